//! Moving tests in and out: the results are run by the real curl, Playwright Test and airstep.

mod clients;
#[path = "convert/curl.rs"]
mod curl;
#[path = "convert/export.rs"]
mod export;
#[path = "convert/import.rs"]
mod import;
#[path = "convert/playwright.rs"]
mod playwright;
#[path = "convert/site.rs"]
mod site;
mod support;

use clients::Mcp;
use serde_json::json;
use support::*;

const FLOW: &str = "appId: http://localhost:8080\ncommands:\n  - launchApp\n  - tapOn: Save\n";
const SPEC: &str = "import { test } from '@playwright/test';\ntest('opens', async ({ page }) => {\n  await page.goto('http://localhost/');\n});\n";

#[test]
fn every_conversion_is_a_tool_too() {
    let project = Project::new().file("config.yaml", "exports: e2e-out").file("save.flow.yaml", FLOW);
    let mut mcp = Mcp::start(&project, &[]);
    let step = mcp
        .ok("convert_curl", json!({ "curl": "curl http://localhost/a --json '{\"n\":1}'" }))
        .has("json: { n: 1 }")
        .text;
    mcp.ok("request_to_curl", json!({ "step": step })).has("--data-raw '{\"n\":1}'");
    mcp.ok("request_to_curl", json!({ "step": { "url": "http://localhost/b" } })).has("curl -L 'http://localhost/b'");
    mcp.fails("convert_curl", json!({ "curl": "curl --ntlm http://localhost/" })).has("--ntlm has no counterpart");

    let flow = mcp.ok("import_playwright", json!({ "source": SPEC })).has("- openLink: http://localhost/").text;
    mcp.ok("validate_flow", json!({ "yaml": flow }));
    mcp.ok("import_playwright", json!({ "source": SPEC, "out": "flows" })).has("wrote flows/source.flow.yaml");
    mcp.fails("import_playwright", json!({ "source": SPEC.replace("goto", "pdf") }))
        .has("source.spec.ts:3: `page.pdf`");

    mcp.ok("export_playwright", json!({ "path": "save.flow.yaml" })).has("e2e-out/save.spec.ts");
    mcp.ok("export_extester", json!({ "path": "save.flow.yaml", "out": "code" })).has("code/save.test.ts");
    assert!(project.read("code/save.test.ts").contains("await tap('Save');"));
}

#[test]
fn a_file_with_other_content_is_replaced_only_on_request() {
    let project = Project::new().file("save.flow.yaml", FLOW).file("a.spec.ts", SPEC);
    let commands: [(&[&str], _); 2] = [
        (&["export", "playwright", "save.flow.yaml"], "exports/save.spec.ts"),
        (&["import", "playwright", "a.spec.ts", "--out", "flows"], "flows/a.flow.yaml"),
    ];
    for (command, path) in commands {
        project.run(command).exits(0).says(&format!("wrote {path}"));
        project.run(command).exits(0).says(&format!("unchanged {path}"));
        project.write(path, "mine");
        project.run(command).exits(2).says("nothing was written").says(path);
        assert_eq!(project.read(path), "mine");
        project.run(&[command, &["--overwrite"]].concat()).exits(0).says(&format!("replaced {path}"));
    }
}

#[test]
fn a_fenced_import_reads_and_writes_nothing_outside() {
    use airstep::convert::{Specs, curl, import_playwright};
    let project = Project::new()
        .file("in/a.spec.ts", SPEC.replace("'http://localhost/'", "require('../out.json').url"))
        .file("out.json", r#"{"url": "http://private/"}"#);
    let fence = airstep::config::Fence::around([project.path("in")]);
    let paths = [project.path("in")];
    let open = import_playwright(Specs::Paths(&paths), None, &Default::default()).unwrap();
    let fenced = import_playwright(Specs::Paths(&paths), None, &fence).unwrap();
    assert!(open.text().contains("private") && !fenced.text().contains("private") && !fenced.gaps.is_empty());
    assert!(fenced.write(&project.path("elsewhere"), true, &fence).is_err());

    let command = format!("curl http://localhost/ -d @{}", project.path("out.json").display());
    let read = curl::to_steps(&airstep::config::yaml::Source::new("c".as_ref(), &command).unwrap(), &fence).unwrap();
    assert!(!read.text().contains("private") && !read.gaps.is_empty());
}
