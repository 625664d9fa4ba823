//! The snapshot notation and the reading modes, on every engine.

mod clients;
mod support;

use clients::{Mcp, tokens};
use serde_json::json;
use support::{Project, Site, any_engine, engines, engines_among};

fn on_each_engine(html: &str, test: impl Fn(&mut Mcp)) {
    let site = Site::new().page("/", html).page("/inner", "<button>In a frame</button>").serve();
    for engine in engines() {
        let project = Project::new();
        test(&mut Mcp::at(&project, engine, &site.url("/")));
    }
}

fn cells(row: usize) -> [String; 5] {
    let status = ["Paid", "Open", "Late"][row % 3];
    [
        format!("A-{}", 1000 + row),
        format!("Customer {row}"),
        ["Milk", "Eggs"][row % 2].into(),
        status.into(),
        format!("${}.50", row * 3),
    ]
}

fn table(rows: usize) -> String {
    let row = |row| format!("<tr><td>{}<td><button>Edit</button> <button>Delete</button>", cells(row).join("<td>"));
    let rows: String = (1..=rows).map(row).collect();
    format!("<table aria-label=Orders><tr><th>Order<th>Customer<th>Item<th>Status<th>Total<th>Actions{rows}</table>")
}

#[test]
fn each_element_has_its_handle_state_twins_and_anchor() {
    let html = r#"<title>Notes</title><style>.off { display: none }</style><h1>My <b>notes</b></h1><p>Read the <a href=/a>guide</a>.</p><p class=off>Unseen</p>
        <form><label>Title <input id=title value=Milk></label><label><input type=checkbox checked> Pin</label><label><input type=checkbox class=off> Styled</label>
        <select aria-label=Kind><option>A<option selected>B</select><button disabled>Add</button><textarea aria-label=Body readonly>a
b</textarea></form><details><summary>More</summary>Folded</details><span data-testid=total>3 in all</span><div onclick="1">Tap me</div>
        <ul><li>Milk <button data-testid=note-delete>Delete</button><li>Eggs <button data-testid=note-delete>Delete</button></ul>
        <div class=card><h3>Tea</h3><button>Buy</button></div><div class=card><h3>Jam</h3><button>Buy</button></div>
        <iframe src=/inner></iframe><div id=host></div><script>host.attachShadow({ mode: 'open' }).innerHTML = '<button>In a shadow</button>'; document.getElementById('title').focus()</script>"#;
    on_each_engine(html, |mcp| {
        let expected = [
            "page \"Notes\" http://",
            "/ settled\n",
            " heading \"My notes\"\ntext \"Read the\"\ne2 link \"guide\"\n",
            r#"e1 textbox "Title" #title ="Milk" focused in:form"#,
            r#"checkbox "Pin" checked in:form"#,
            r#"checkbox "Styled" unchecked"#,
            r#"combobox "Kind" ="B" options:["A","B"]"#,
            r#"button "Add" disabled"#,
            r#"textbox "Body" ="a\nb" readonly"#,
            r#"button "More" collapsed"#,
            r#"text "3 in all" $total"#,
            r#"clickable "Tap me""#,
            "list: 2 rows",
            r#"button "Delete" $note-delete x2 in:row "Eggs""#,
            r#"button "Buy" x2 in:row "Jam""#,
            r#"button "In a frame" in:frame"#,
            r#"button "In a shadow""#,
        ];
        let snapshot = expected
            .iter()
            .fold(mcp.snapshot(), |said, part| said.has(part))
            .lacks("Unseen")
            .lacks("Folded")
            .lacks("text \"Title");
        mcp.ok("act", json!({ "ref": snapshot.ref_of("checkbox \"Styled\""), "kind": "check" }));
        mcp.snapshot().has(r#"checkbox "Styled" checked"#);
        mcp.ok("snapshot", json!({ "ref": snapshot.ref_of("list:") })).has("Eggs").lacks("Title");
        mcp.ok("browser_read", json!({}))
            .has("My notes\nRead the guide.\n")
            .has("In a frame")
            .has("In a shadow")
            .lacks("Unseen")
            .lacks("Folded");
        mcp.ok("browser_read", json!({ "mode": "markdown" }))
            .has("# My **notes**")
            .has("[guide](http://127")
            .has("- Milk")
            .lacks("Unseen");
        mcp.ok("browser_read", json!({ "mode": "html", "selector": "h1" })).has("<h1>My <b>notes</b></h1>");
    });
}

#[test]
fn a_frame_of_another_origin_is_read_and_worked_by_ref() {
    let inner = Site::new()
        .page("/", "<title>Pay</title><button onclick=\"this.textContent = 'Paid'\">Pay now</button>")
        .serve();
    let site = Site::new().page("/", &format!("<iframe src='{}'></iframe>", inner.url("/"))).serve();
    for engine in engines_among(&["servo", "chromium"]) {
        let project = Project::new();
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        let pay = mcp.snapshot().ref_of(r#"button "Pay now" in:frame "Pay""#);
        mcp.ok("browser_act", json!({ "ref": pay }));
        mcp.ok("browser_read", json!({})).has("Paid");
    }
}

#[test]
fn a_ref_stays_with_its_element_and_goes_to_no_other() {
    on_each_engine(
        "<div id=bar><button onclick='document.title = `archived`'>Archive</button></div><p id=list></p>",
        |mcp| {
            let archive = mcp.snapshot().ref_of(r#"button "Archive""#);
            mcp.eval("bar.prepend(Object.assign(document.createElement('button'), { textContent: 'Erase' }))");
            let after = mcp.snapshot();
            assert!(after.ref_of(r#"button "Archive""#) == archive && after.ref_of(r#"button "Erase""#) > archive);
            mcp.ok("browser_act", json!({ "ref": archive }));
            assert_eq!(mcp.eval("document.title"), "archived");

            mcp.eval("bar.innerHTML = bar.innerHTML");
            mcp.ok("browser_act", json!({ "ref": archive })).has("drawn anew").has(r#"button "Archive""#);
            mcp.eval("bar.innerHTML = '<button>Archive</button><button>Archive</button>'");
            mcp.fails("browser_act", json!({ "ref": archive })).has("stale");

            mcp.ok("browser_act", json!({ "kind": "reload" }));
            mcp.fails("browser_act", json!({ "ref": archive })).has("stale");
            assert!(mcp.snapshot().ref_of("button") > after.ref_of(r#"button "Erase""#));
        },
    );
}

#[test]
fn two_hundred_rows_fold_to_few_tokens_with_nothing_lost() {
    on_each_engine(&table(200), |mcp| {
        let snapshot = mcp
            .ok("browser_snapshot", json!({}))
            .has(r#"table "Orders": 200 rows"#)
            .has("\nOrder | Customer | Item")
            .lacks("[page");
        for row in 1..=200 {
            let line = format!("\n{} | e{} Edit | e{} Delete", cells(row).join(" | "), 2 * row - 1, 2 * row);
            assert!(snapshot.text.contains(&line), "{line}");
        }
        let cost = tokens(&snapshot.text);
        assert!(cost <= 5500, "{cost} tokens");
        mcp.ok("browser_act", json!({ "ref": 400 })).has(r#"button "Delete" in:row "A-1200""#);
        mcp.ok("browser_read", json!({ "mode": "markdown" })).has("| A-1001 | Customer 1 | Eggs |");
    });
}

#[test]
fn five_thousand_rows_come_in_pages_and_a_wait_stays_short() {
    let Some(engine) = any_engine() else { return };
    let site = Site::new().page("/", &table(5000)).serve();
    let project = Project::new();
    let mut mcp = Mcp::at(&project, engine, &site.url("/"));
    let first = mcp.snapshot().has("5000 rows").has("more lines left out; ask for page 2");
    assert!(tokens(&first.text) < 12_500);
    let pages: usize = first.text.rsplit_once("[page 1 of ").unwrap().1.split(':').next().unwrap().parse().unwrap();
    mcp.ok("snapshot", json!({ "page": pages })).has("A-6000 | Customer 5000").has("the last");
    mcp.fails("snapshot", json!({ "page": pages + 1 })).has(&format!("the last is {pages}"));
    assert_eq!(mcp.ok("browser_wait_for", json!({ "ms": 1000 })).text.lines().count(), 1);
    mcp.ok("browser_read", json!({})).has("ask for page 2");
}

#[test]
fn regions_fit_any_page_in_about_25_lines() {
    let links: String = (1..=4).map(|number| format!("<li><a href=/{number}>Link {number}</a>")).collect();
    let html = format!(
        "<header><button>A</button><button>B</button><a href=/in>Log in</a></header><nav><ul>{links}</ul></nav>{}<button>Loose</button>",
        table(20)
    );
    on_each_engine(&html, |mcp| {
        let regions = json!({ "detail": "regions" });
        mcp.ok("snapshot", regions.clone())
            .has("\nheader: 2 buttons, 1 link \"Log in\"")
            .has("\nnav: 4 links")
            .has("\ntable \"Orders\": 20 rows")
            .has(" button \"Loose\"");
        mcp.eval("for (let n = 0; n < 300; n++) document.body.insertAdjacentHTML('beforeend', `<form><input></form><a href=/>L${n}</a>`)");
        let crowded = mcp.ok("snapshot", regions).has("more containers").has("links");
        assert_eq!(crowded.text.lines().count(), 25);
    });
}

#[test]
fn no_password_or_secret_is_shown_in_any_form() {
    let html = "<input type=password aria-label=Old value=served-by-server><input id=new type=password oninput='echo.textContent = this.value; console.log(this.value)'><p id=echo></p>";
    on_each_engine(html, |mcp| {
        let mut said = vec![
            mcp.ok("browser_act", json!({ "selector": "#new", "kind": "fill", "value": "typed-by-agent" })),
            mcp.snapshot().has(r#"textbox "Old" password filled"#).has("***"),
            mcp.ok("browser_eval", json!({ "script": "[...document.querySelectorAll('input')].map((field) => field.value)" })),
            mcp.ok("browser_console", json!({})).has("***"),
            mcp.fails("browser_case", json!({ "steps": [{ "do": "assert", "kind": "value", "selector": "[value]", "expected": "x", "ms": 1 }] })),
        ];
        said.extend(["text", "markdown", "html"].map(|mode| mcp.ok("browser_read", json!({ "mode": mode }))));
        said.into_iter().for_each(|said| drop(said.lacks("served-by-server").lacks("typed-by-agent")));
    });
}

#[test]
fn a_page_that_is_still_at_work_says_so() {
    let Some(engine) = any_engine() else { return };
    let site = Site::new().page("/", "<a href=/stall>Go</a>").stall("/stall").serve();
    let project = Project::new();
    let mut mcp = Mcp::at(&project, engine, &site.url("/"));
    mcp.step("tapOn: Go").has("unsettled: waiting for").has("net: GET /stall pending");
    mcp.snapshot().has(" unsettled: waiting for");
}

#[test]
fn a_failed_flow_carries_a_snapshot() {
    let Some(engine) = any_engine() else { return };
    let site = Site::new().page("/", "<button>Here</button>").serve();
    let project = Project::new().file("a.yaml", format!("- openLink: {}\n- tapOn: There", site.url("/")));
    let run = project.test(&["--engine", engine, "--timeout", "200", "a.yaml"]).fails_at(2);
    assert!(run.flows()[0]["steps"][1]["problem"]["snapshot"].as_str().unwrap().contains(r#"button "Here""#));
}
