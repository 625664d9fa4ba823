//! `suggest`, `patch_flow` and `heal`, through MCP and the command line.

mod clients;
#[path = "repair/patching.rs"]
mod patching;
#[path = "repair/seeded.rs"]
mod seeded;
mod support;

use std::sync::{Arc, Mutex};

use axum::response::Html;
use axum::routing::get;
use clients::Mcp;
use serde_json::json;
use support::{Project, Run, Server, Site, engine, engines};

/// A page that a test changes, and a project whose flows have passed on it.
struct Stage {
    project: Project,
    page: Arc<Mutex<String>>,
    site: Server,
}

impl Stage {
    fn new(engine: &str, page: &str, flow: &str) -> Self {
        let page = Arc::new(Mutex::new(format!("<!doctype html><meta charset=utf-8>{page}")));
        let shown = page.clone();
        let site = Site::new().route("/", get(async move || Html(shown.lock().unwrap().clone()))).serve();
        let project = Project::new().env("RUNNER_ENGINE", engine).file("a.yaml", flow);
        project.write("config.yaml", format!("timeout: 800\nenv: {{ SITE: {} }}\n", site.url("/")));
        Self { project, page, site }
    }

    fn passed(self) -> Self {
        self.project.run(&["test", "a.yaml", "--timeout", "20000"]).exits(0);
        self
    }

    fn change(&self, old: &str, new: &str) {
        let mut page = self.page.lock().unwrap();
        assert!(page.contains(old));
        *page = page.replace(old, new);
    }

    fn heal(&self) -> Run {
        self.project.run(&["heal", "a.yaml", "--write"])
    }

    #[track_caller]
    fn is_refused(&self, cause: &str) {
        let before = self.project.read("a.yaml");
        self.heal().exits(1).says("NOT HEALED").says(cause);
        assert_eq!(self.project.read("a.yaml"), before);
    }
}

const FORM: &str = r#"<h1>Order</h1><label>Name <input id=who></label> <input type=password aria-label=Password>
<p><button id=save onclick="out.textContent = 'Saved'">Save</button> <button>Cancel</button></p><p id=out></p>"#;
const SAVES: &str = "- openLink: ${SITE}\n- tapOn: Save\n- assertVisible: Saved\n";

#[test]
fn heal_shows_its_diff_and_writes_only_when_asked() {
    for engine in engines() {
        let flow = "\u{feff}# smoke\r\n- openLink: ${SITE}\r\n- tapOn:\r\n    label: Save it\r\n    text: 'Save' # main\r\n- assertVisible: Saved";
        let stage = Stage::new(engine, FORM, flow).passed();
        stage.heal().exits(0).says("nothing to heal");
        stage.change(">Save<", ">Send it<");
        stage.project.run(&["heal", "a.yaml"]).exits(0).says("+    text: 'Send it' # main").says("--write");
        assert_eq!(stage.project.read("a.yaml"), flow);
        let mut mcp = Mcp::start(&stage.project, &[]);
        mcp.ok("suggest", json!({ "path": "a.yaml" })).has("a.yaml:3").has("{ id: save }  # id");
        mcp.ok("heal", json!({ "path": "a.yaml", "write": true })).has("HEALED and written").has("the same id");
        assert_eq!(stage.project.read("a.yaml"), flow.replace("'Save'", "'Send it'"));

        // The rerun is the new record.
        stage.change(">Send it<", ">Submit<");
        stage.heal().exits(0).says("'Submit'");
        assert_eq!(stage.project.path("").read_dir().unwrap().count(), 2, "nothing is left in the project");
    }
}

#[test]
fn heal_reaches_called_files_hooks_and_maestros_form() {
    let Some(engine) = engine("servo") else { return };
    let flow = "url: ${SITE}\nonFlowStart:\n  - launchApp\n  - fill:\n      id: who\n      with: Ada\n---\n- runFlow: save.helper.yaml\n";
    let stage = Stage::new(engine, FORM, flow);
    let helper =
        "- repeat:\n    times: 2\n    commands:\n      - tapOn: { text: Save, repeat: 1 }\n- assertVisible: Saved\n";
    stage.project.write("save.helper.yaml", helper);
    let stage = stage.passed();
    stage.change("id=who", "id=customer");
    stage.change(">Save<", ">Save (now)<");
    stage.heal().exits(0);
    assert_eq!(stage.project.read("a.yaml"), flow.replace("who", "customer"));
    assert_eq!(stage.project.read("save.helper.yaml"), helper.replace("Save,", "Save (now),"));
}

#[test]
fn heal_refuses_when_in_doubt() {
    let Some(engine) = engine("servo") else { return };
    let button = r#"<button id=save onclick="out.textContent = 'Saved'">Save</button>"#;
    let bare = |label: &str| button.replace("id=save ", "").replace(">Save<", &format!(">{label}<"));
    let stage = Stage::new(engine, FORM, SAVES).passed();
    stage.change(button, &(bare("Save order") + &bare("Save copy")));
    stage.is_refused("two elements fit about as well");

    for (flow, old, new, cause) in [
        ("- tapOn: Cancel\n", ">Cancel<", ">Leave<", "passes without this step"),
        ("- assertVisible: Save\n", ">Save<", ">Save order<", "never healed"),
        ("- tapOn: { text: Save, enabled: true }\n", ">Save<", " disabled>Save order<", "other conditions"),
        ("- tapOn: ${'Save'}\n", ">Save<", ">Save now<", "change the variable"),
        (
            "- tapOn: Save\n- runFlow: { when: { visible: Save }, commands: [scroll] }\n",
            ">Save<",
            ">Save now<",
            "a.yaml:3",
        ),
        (
            "- tapOn: Save\n- assertNotVisible: { text: Save, below: \"${'Name'}x\" }\n",
            ">Save<",
            ">Save now<",
            "a.yaml:3",
        ),
        ("- tapOn: Save\n- assertNotVisible: { text: Error, rightOf: Save }\n", ">Save<", ">Save now<", "a.yaml:3"),
        ("- tapOn: { text: Save, below: Order }\n", ">Order<", ">Error<", "relies on `Order`"),
        ("- tapOn: Name\n- inputText: Save\n- eraseText\n- tapOn: Save\n", ">Save<", ">Save now<", "itself supplies"),
    ] {
        let stage = Stage::new(engine, FORM, &format!("- openLink: ${{SITE}}\n{flow}")).passed();
        stage.change(old, new);
        stage.is_refused(cause);
    }
}

#[test]
fn heal_mends_and_proves_every_row_of_the_data_by_that_rows_record() {
    let Some(engine) = engine("servo") else { return };
    let row = |name| format!(r#"<tr><td>{name}<td><button onclick="out.textContent = 'Editing {name}'">Edit</button>"#);
    let page = format!("{FORM}<table>{}{}</table>", row("Ada"), row("Bob"));
    let flow = "data: rows.csv\ncommands:\n- openLink: ${SITE}\n- tapOn: { text: Edit, rightOf: '${name}' }\n- assertVisible: Editing ${name}\n\
        - runFlow: { when: { true: \"${name == 'Bob'}\" }, commands: [tapOn: Save, assertVisible: Saved] }\n";
    let stage = Stage::new(engine, &page, flow);
    stage.project.write("rows.csv", "name\nAda\nBob\n");
    let stage = stage.passed();

    // Only the second row reaches this step.
    stage.change(">Save<", ">Save now<");
    stage.project.run(&["suggest", "a.yaml"]).exits(0).says("(row 2)");
    stage.change(">Edit<", ">Edit entry<");
    stage.change("'Editing Bob'", "'Editing nobody'");
    stage.is_refused("(row 2)");
    stage.change("'Editing nobody'", "'Editing Bob'");
    stage.heal().exits(0);
    assert_eq!(stage.project.read("a.yaml"), flow.replace("Edit,", "Edit entry,").replace("Save,", "Save now,"));
}

#[test]
fn with_no_record_only_the_same_words_are_healed() {
    let Some(engine) = engine("servo") else { return };
    let stage = Stage::new(engine, &FORM.replace("id=save ", ""), SAVES);
    stage.change(">Save<", ">Save order<");
    stage.is_refused("no passing run");
    stage.project.run(&["suggest", "a.yaml"]).exits(0).says("{ role: button, name: Save order }");
    stage.change(">Save order<", ">Save changes<");
    stage.heal().exits(0).says("+- tapOn: Save changes");
}

#[test]
fn a_file_that_changes_during_the_heal_is_not_overwritten() {
    let Some(engine) = engine("servo") else { return };
    let stage = Stage::new(engine, FORM, SAVES).passed();
    let (path, edited) = (stage.project.path("a.yaml"), format!("{SAVES}# mine\n"));
    let text = edited.clone();
    let editor = Site::new().route("/", get(async move || std::fs::write(&path, &text).unwrap())).serve();
    stage.change(">Save<", &format!(" onmousedown=\"fetch('{}')\">Save now<", editor.url("/")));
    stage.heal().exits(2).says("has changed since it was read");
    assert_eq!(stage.project.read("a.yaml"), edited);
}

#[test]
fn the_record_has_a_version_and_no_secret_or_page_text() {
    let Some(engine) = engine("servo") else { return };
    let page = FORM.replace("'Saved'", "'Saved Ada'").replace(">Cancel<", " id=key>Use s3cr3t-value<");
    let flow = "- openLink: ${SITE}\n- tapOn: Password\n- inputText: typed-pass\n- tapOn: Save\n- tapOn: { id: key }\n- assertVisible: { id: out }\n";
    let mut stage = Stage::new(engine, &page, flow);
    let cache = stage.project.path("../cache");
    stage.project = stage.project.env("RUNNER_CACHE_DIR", cache.display()).env("API_KEY", "s3cr3t-value");
    let stage = stage.passed();
    let file = cache.join("trails").read_dir().unwrap().next().unwrap().unwrap().path();
    let record = std::fs::read_to_string(&file).unwrap();
    assert!(record.starts_with(r#"{"version":1,"#) && record.contains("Use ***"), "{record}");
    assert!(["s3cr3t", "typed-pass", "Ada"].iter().all(|text| !record.contains(text)), "{record}");

    stage.change("id=key", "id=token");
    stage.project.run(&["heal", "a.yaml"]).exits(0).says("{ id: token }").never_says("s3cr3t");
    std::fs::write(&file, record.replace(r#""version":1"#, r#""version":2"#)).unwrap();
    stage.is_refused("no passing run");
}

#[test]
fn each_suggestion_matches_its_element_alone_and_the_most_durable_comes_first() {
    let page = r#"<form id=new><input name=title aria-label=Title id=":r1:"><button data-testid=add id=add>Add</button></form>
<table><tr><td>P-1<td><button>Edit</button><tr><td>P-10<td><button>Edit</button></table>"#;
    for engine in engines() {
        let stage = Stage::new(engine, page, "");
        let mut mcp = Mcp::at(&stage.project, engine, &stage.site.url("/"));
        let snapshot = mcp.snapshot();
        for (element, first) in [
            (r#"button "Add""#, "{ testId: add }"),
            (r#"textbox "Title""#, "{ role: textbox, name: Title }"),
            (r#"button "Edit""#, if engine == "light" { "nth-child" } else { "rightOf: P-1 }" }),
        ] {
            let reference = snapshot.ref_of(element);
            let said = mcp.ok("suggest", json!({ "ref": reference }));
            let selectors: Vec<_> =
                said.text.lines().skip(1).map(|line| line.rsplit_once("  # ").unwrap().0.trim()).collect();
            assert!(selectors[0].contains(first), "{}", said.text);
            for selector in selectors {
                mcp.ok("resolve", json!({ "selector": selector })).has(": 1\n").has(&format!("e{reference} "));
            }
        }
        mcp.ok("suggest", json!({ "step": "tapOn: Add item" })).has("likeliest first:\ne").has("{ testId: add }");
        mcp.ok("suggest", json!({ "selector": "Edit" })).has(r#"in:row "P-1""#).has(r#"in:row "P-10""#);
        mcp.fails("suggest", json!({ "selector": "Zebra" })).has("nothing is like");
        mcp.fails("suggest", json!({})).has("give one of");

        stage.project.run(&["navigate", &stage.site.url("/")]).exits(0);
        let runs = ["form button", "tapOn: Add item"].map(|subject| stage.project.run(&["suggest", subject]));
        stage.project.run(&["close"]).exits(0);
        runs.into_iter().for_each(|run| drop(run.exits(0).says("{ testId: add }  # test id")));
    }
}
