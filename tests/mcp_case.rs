//! `browser_case`: every kind of step and assertion, passing and failing.

mod clients;
mod support;

use clients::{HOME, LOGIN, Mcp};
use serde_json::{Value, json};
use support::{Project, Site, any_engine, engines, engines_among};

const FORM: &str = r#"<title>Order form</title><a href=/next>Next</a><p id=spinner>Loading now</p><p id=note hidden>Secret note</p>
<input id=name onkeydown="if (event.key == 'Escape') out.textContent = 'escaped'"><input id=gift type=checkbox><input id=file type=file onchange="out.textContent = this.files[0].name">
<select id=size multiple><option value=s>Small<option value=l>Large<option>Huge</select><select id=land><option>Peru<option value=us>United States</select>
<button id=off disabled data-why=stock>Buy</button><ul><li>One<li>Two</ul><p id=out>Total 12.50</p><script>setTimeout(() => spinner.remove(), 600)</script>"#;

#[test]
fn a_login_passes_and_its_saved_state_starts_the_next_case() {
    let site = Site::new().page("/", LOGIN).page("/home", HOME).serve();
    let steps = r##"[{"do":"fill_form","fields":[{"selector":"#user","value":"demo"}],"submit":"button[type=submit]"},
        {"do":"wait","text":"Welcome"}, {"do":"assert","kind":"text_contains","expected":"Welcome, demo"}]"##;
    for engine in engines() {
        let project = Project::new();
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        assert!(
            mcp.ok("browser_case", json!({ "url": site.url("/"), "steps": steps }))
                .text
                .ends_with("CASE PASSED (3/3 steps)")
        );
        assert_eq!(mcp.eval("document.cookie"), "", "the case had a session of its own");

        let snapshot = mcp.snapshot();
        let by_ref = json!([{ "do": "fill_form", "fields": [{ "ref": snapshot.ref_of("textbox"), "value": "ada" }], "submitRef": snapshot.ref_of("button") }]);
        mcp.ok("browser_case", json!({ "steps": by_ref }));
        let state = mcp.ok("browser_storage_state", json!({})).text;
        let greeted = json!([{ "do": "assert", "kind": "text_contains", "expected": "Welcome, ada" }]);
        mcp.ok("browser_case", json!({ "url": site.url("/home"), "storageState": state, "steps": greeted }))
            .has("CASE PASSED (1/1 steps)");
    }
}

#[test]
fn every_step_does_its_work_and_every_assertion_can_fail() {
    let site = Site::new().page("/", FORM).page("/next", "Next page").serve();
    let assert = |kind: &str, selector: Option<&str>, expected: Value| json!({ "do": "assert", "kind": kind, "selector": selector, "expected": expected });
    let attribute = |expected: &str| json!({ "do": "assert", "kind": "attribute", "selector": "#off", "attribute": "data-why", "expected": expected });
    let passing = [
        json!({ "do": "goto", "url": site.url("/next") }),
        json!({ "do": "back" }),
        assert("title_contains", None, json!("Order")),
        json!({ "do": "forward" }),
        assert("url_contains", None, json!("/next")),
        json!({ "do": "goto", "url": "/" }),
        json!({ "do": "act", "selector": "#name", "kind": "fill", "value": "lost" }),
        json!({ "do": "reload" }),
        json!({ "do": "wait", "gone": "#spinner" }),
        assert("text_absent", None, json!("Loading now")),
        assert("text_matches", Some("#out"), json!(r"^Total \d+\.\d\d$")),
        json!({ "do": "fill_form", "fields": [{ "selector": "#name", "value": "Ada" }, { "selector": "#land", "value": "us" }] }),
        assert("value", Some("#name"), json!("Ada")),
        assert("value", Some("#land"), json!("United States")),
        json!({ "do": "key", "selector": "#name", "key": "Escape" }),
        assert("text_contains", Some("#out"), json!("escaped")),
        json!({ "do": "select", "selector": "#size", "values": ["s", "Huge"] }),
        assert("value", Some("#size"), json!("Huge")),
        json!({ "do": "check", "selector": "#gift" }),
        assert("checked", Some("#gift"), Value::Null),
        json!({ "do": "check", "selector": "#gift", "checked": false }),
        assert("checked", Some("#gift"), json!("false")),
        json!({ "do": "upload", "selector": "#file", "files": ["a.txt"] }),
        json!({ "do": "wait", "selector": "#out", "text": "a.txt", "ms": 5000 }),
        assert("visible", Some("li"), Value::Null),
        assert("hidden", Some("#note"), Value::Null),
        assert("count", Some("li"), json!("2")),
        attribute("stock"),
        assert("enabled", Some("#name"), Value::Null),
        assert("disabled", Some("#off"), Value::Null),
    ];
    let failing = [
        assert("text_contains", None, json!("Secret note")),
        assert("text_contains", None, json!("Ada")),
        assert("text_matches", None, json!("Total$")),
        assert("text_absent", None, json!("Two")),
        assert("visible", Some("#note"), Value::Null),
        assert("hidden", Some("#off"), Value::Null),
        assert("value", Some("#name"), json!("Ad")),
        assert("count", Some("li"), json!(3)),
        assert("url_contains", None, json!("/next")),
        assert("title_contains", None, json!("Cart")),
        attribute("sto"),
        assert("checked", Some("#gift"), Value::Null),
        assert("checked", Some("#name"), json!(false)),
        assert("enabled", Some("#off"), Value::Null),
        assert("disabled", Some("#name"), Value::Null),
        assert("disabled", Some("#absent"), Value::Null),
        json!({ "do": "wait", "gone": "Two" }),
        json!({ "do": "wait", "selector": "li", "gone": true }),
        json!({ "do": "wait", "ref": 999, "gone": true }),
    ];
    for engine in engines() {
        let project = Project::new().file("a.txt", "a");
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        mcp.ok("browser_case", json!({ "steps": passing.to_vec() })).has("CASE PASSED (30/30 steps)");
        for mut step in failing.clone() {
            step["ms"] = 100.into();
            let steps = json!([{ "do": "wait", "ms": 0 }, step, { "do": "goto", "url": "/next" }]);
            assert!(
                mcp.fails("browser_case", json!({ "steps": steps })).text.ends_with("CASE FAILED at step 2"),
                "{step}"
            );
        }
        mcp.ok("browser_read", json!({})).lacks("Next page");
    }
}

#[test]
fn the_pointer_and_the_viewport_are_real() {
    let page = r#"<style>#menu a { display: none } #menu:hover a { display: block } #narrow { display: none } @media (max-width: 500px) { #narrow { display: block } }</style>
        <div id=card onmousedown="held = true">Card</div><div id=bin style="margin: 80px" onmouseup="if (held) this.textContent = 'Dropped'">Bin</div>
        <p id=narrow>Narrow</p><div id=menu>Menu<a href=/>Entry</a></div><script>held = false</script>"#;
    let site = Site::new().page("/", page).serve();
    let steps = json!([
        { "do": "assert", "kind": "hidden", "selector": "#menu a" }, { "do": "hover", "selector": "#menu" }, { "do": "assert", "kind": "visible", "selector": "#menu a" },
        { "do": "drag", "selector": "#card", "to": "#bin" }, { "do": "wait", "text": "Dropped" },
        { "do": "resize", "width": 400, "height": 600 }, { "do": "wait", "selector": "#narrow" },
    ]);
    for engine in engines_among(&["servo", "chromium"]) {
        Mcp::start(&Project::new(), &["--engine", engine])
            .ok("browser_case", json!({ "url": site.url("/"), "steps": steps }));
    }
}

#[test]
fn a_malformed_case_runs_no_step() {
    let Some(engine) = any_engine() else { return };
    let (site, project) = (Site::new().page("/", FORM).serve(), Project::new());
    let mut mcp = Mcp::start(&project, &["--engine", engine]);
    for (steps, advice) in [
        ("[]", "at least one"),
        ("[{", "not valid JSON"),
        (r#"[{"do":"reload"},{"do":"tap"}]"#, "step 2: `do`"),
        (r#"[{"do":"assert","kind":"text_contains","expect":"x"}]"#, "expected"),
        (r#"[{"do":"assert","kind":"text_contains","expected":""}]"#, "`expected` is missing"),
        (r#"[{"do":"assert","kind":"text_matches","expected":"("}]"#, "regular expression"),
        (r#"[{"do":"wait"}]"#, "what to wait for"),
    ] {
        mcp.fails("browser_case", json!({ "url": site.url("/"), "steps": steps })).has(advice);
    }
    assert!(site.requests().is_empty());
}
