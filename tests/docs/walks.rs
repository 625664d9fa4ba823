//! Runs the examples of each page. An example that is neither run here nor listed in `NOT_RUN` fails a test.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::routing::any;
use regex::Regex;
use saphyr_parser::{Event, Parser};
use serde_json::{Value, json};

use crate::assert_none;
use crate::clients::{HOME, LOGIN, Mcp};
use crate::markdown::PAGES;
use crate::reader::{NOT_RUN, Reader, to_be_run, unaccounted};
use crate::support::{Project, Site, any_engine, repo};

macro_rules! walks {
    ($($name:ident: $page:literal,)+) => {
        const WALKED: &[&str] = &[$($page),+];

        mod the_examples_work {$(
            #[test]
            fn $name() {
                let Some(mut reader) = super::Reader::open($page) else { return };
                super::$name(&mut reader);
                reader.finish();
            }
        )+}
    };
}

walks! {
    readme: "README.md",
    air_gap: "docs/air-gap.md",
    ci: "docs/ci.md",
    cli: "docs/cli.md",
    convert: "docs/convert.md",
    from_maestro: "docs/from-maestro.md",
    from_playwright: "docs/from-playwright.md",
    load: "docs/load.md",
    mcp: "docs/mcp.md",
    repair: "docs/repair.md",
    reports: "docs/reports.md",
    running: "docs/running.md",
    traces: "docs/traces.md",
}

#[test]
fn no_other_page_has_an_example_to_run() {
    let others = PAGES.iter().filter(|page| !WALKED.contains(&page.path.as_str()));
    assert_none(unaccounted(&others.flat_map(to_be_run).collect::<Vec<_>>()));
}

#[test]
fn each_reason_not_to_run_an_example_still_applies() {
    let examples: Vec<_> = PAGES.iter().flat_map(to_be_run).collect();
    let unused = NOT_RUN.iter().filter(|(part, _)| !examples.iter().any(|example| example.is_named_by(part)));
    assert_none(unused.map(|(part, _)| format!("no example has {part:?}; remove it from NOT_RUN")));
}

/// A quick flow on the example app.
const GREETING: &str = "appId: http://localhost:3000\ncommands: [launchApp, assertVisible: Welcome back]";

fn yaml_block(reader: &Reader) -> &'static str {
    &reader.page.blocks.iter().find(|block| block.language == "yaml").unwrap().text
}

fn readme(reader: &mut Reader) {
    reader.run("airstep init").exits(0);
    reader.run("airstep test").exits(0).says("2 passed");
    reader.write("first.flow.yaml", yaml_block(reader));
    reader.run("airstep test first.flow.yaml").exits(0).says("1 passed");
    assert!(reader.project.read("report.html").contains("Weekend in the hills"));
    reader.run("init --agents").exits(0).says("created .mcp.json");
    reader.run("airstep navigate").exits(0).says("e3 button \"Sign in\"").says("error e1 textbox \"Email\"");
    reader.shell("airstep close").exits(0);

    std::os::unix::fs::symlink(repo("examples"), reader.project.path("examples")).unwrap();
    let command = reader.take("cargo run").text.replace("cargo run --release --", "airstep");
    reader.shell(&command).exits(0).says("4 passed");
}

fn air_gap(reader: &mut Reader) {
    reader.run("airstep licenses").exits(0).says("MIT OR Apache-2.0");
    reader.run("licenses --full").exits(0).says("Permission is hereby granted");
}

/// Runs what each recipe gives to a shell, with the variables that its system would set.
fn ci(reader: &mut Reader) {
    const SHARDS: usize = 4;
    for number in 1..=SHARDS {
        reader.write(&format!("e2e/{number}.yaml"), "device: none\ncommands: [assertTrue: true]");
    }
    let in_groovy = Regex::new("sh '(.*)'").unwrap();
    let scalars = |yaml: &str| -> Vec<String> {
        let events = Parser::new_from_str(yaml).map(|event| event.unwrap().0);
        events.filter_map(|event| if let Event::Scalar(text, ..) = event { Some(text.into()) } else { None }).collect()
    };
    let kubernetes = [scalars(&reader.take("kind: Job").text), vec![reader.take("merge /results").text]].concat();
    let jenkins = in_groovy.captures_iter(&reader.take("pipeline {").text).map(|found| found[1].into()).collect();
    let recipes = [
        (scalars(&reader.take("CI_NODE_INDEX").text), "report.html"),
        (scalars(&reader.take("runs-on").text), "report.html"),
        (jenkins, "reports/report.html"),
        (kubernetes, "results/report.html"),
    ];
    let on_this_host = |script: &str| {
        let script = script.replace("tools/airstep", "airstep").replace("${{ matrix.shard }}", "$SHARD");
        script.replace(" /", " ").replace("http://shop", "http://localhost:3000")
    };
    for (mut scripts, report) in recipes {
        scripts.retain(|script| script.contains("airstep "));
        let [test, merge] = &scripts[..] else { panic!("expected a run and a merge: {scripts:?}") };
        for shard in 1..=SHARDS {
            let variables = format!(
                "SHARD={shard} CI_NODE_INDEX={shard} CI_NODE_TOTAL={SHARDS} JOB_COMPLETION_INDEX={}",
                shard - 1
            );
            reader.shell(&format!("{variables}\n{}", on_this_host(test))).exits(0).says("1 passed");
        }
        reader.shell(&on_this_host(merge)).exits(0);
        assert!(reader.project.read(report).contains("4 passed"), "{merge}");
        reader.shell("rm -rf airstep-output report.html").exits(0);
    }
}

fn cli(reader: &mut Reader) {
    for action in ["airstep navigate", "airstep fill", "airstep click"] {
        reader.run(action).exits(0).says("success");
    }
    reader.run("airstep text").exits(0).says("Welcome back");
    reader.run("airstep save").exits(0);
    reader.run("airstep close").exits(0);
    reader.shell("airstep test login.flow.yaml").exits(0).says("1 passed");
}

fn convert(reader: &mut Reader) {
    reader.run("airstep import curl").exits(0);
    reader.write(
        "sign-in.yaml",
        "name: Sign in\nappId: ${BASE}\ncommands:\n- launchApp\n- tapOn: Password\n- inputText: ${PASSWORD}\n\
         - tapOn: { role: button, name: Sign in }\n- assertNotVisible: Wrong password",
    );
    reader.shell("airstep export playwright sign-in.yaml --out exports").exits(0);
    let shown = reader.take("test('Sign in'").text;
    reader.shell("cat exports/sign-in.spec.ts").says(&shown);
}

fn from_maestro(reader: &mut Reader) {
    reader.write(".maestro/greeting.yaml", "url: http://localhost:3000\n---\n- launchApp\n- assertVisible: welcome .*");
    reader.run("airstep validate").exits(0).says("1 flow valid");
    reader.run("airstep test").exits(0).says("1 passed");
}

fn from_playwright(reader: &mut Reader) {
    reader.write(
        "tests/greeting.spec.ts",
        "import { expect, test } from '@playwright/test';
         test('greets', async ({ page }) => {
           await page.goto('/');
           await expect(page.getByRole('heading')).toHaveText('Welcome back');
         });",
    );
    reader.run("airstep import playwright").exits(0);
    // The app is running already.
    let config = yaml_block(reader).lines().filter(|line| !line.starts_with("webServer"));
    reader.write("config.yaml", &config.collect::<Vec<_>>().join("\n"));
    reader.shell("airstep test -e BASE=http://localhost:3000").exits(0).says("1 passed");
}

fn load(reader: &mut Reader) {
    let order = |body: String| async move {
        axum::http::StatusCode::from_u16(if body.contains("null") { 500 } else { 201 }).unwrap()
    };
    reader.serve(Site::new().route("/orders", any(order)));
    reader.write("order.yaml", "- request: { method: POST, url: 'http://localhost:3000/orders', json: { count: 1 } }");
    reader.run("airstep fuzz").exits(1).says("500");
}

fn mcp(reader: &mut Reader) {
    let mut json = |part| serde_json::from_str::<Value>(&reader.take(part).text).unwrap();
    let (servers, steps) = (json("mcpServers"), json("fill_form"));
    reader.shell("airstep init --agents").exits(0);
    assert_eq!(reader.project.read_json(".mcp.json"), servers);

    let (site, project) = (Site::new().page("/", LOGIN).page("/home", HOME).serve(), Project::new());
    let mut client = Mcp::at(&project, any_engine().unwrap(), &site.url("/"));
    client.ok("browser_case", json!({ "steps": steps.to_string() })).has("CASE PASSED");
}

fn repair(reader: &mut Reader) {
    let depot = |label: &str| {
        let page = format!(
            "<h1 id=depot>Depot</h1><button onclick='box.hidden = false'>Rename</button>
             <div id=box role=dialog hidden><label>Name <input id=field></label>
             <button id=save>{label}</button></div>
             <script>save.addEventListener('click', () => depot.textContent = 'Depot ' + field.value)</script>"
        );
        Site::new().page("/", &page)
    };
    reader.write(
        "depot.flow.yaml",
        "name: Rename the depot\nappId: ${BASE}\ncommands:\n- launchApp\n- assertVisible: Depot\n- tapOn: Rename\n\
         - tapOn: Name\n- inputText: North\n- tapOn: Save\n- assertVisible: { id: depot, text: Depot North }\n",
    );
    reader.serve(depot("Save"));
    reader.shell("airstep test depot.flow.yaml -e BASE=http://localhost:3000").exits(0);
    reader.serve(depot("Apply"));
    reader.write("config.yaml", "timeout: 1000\nenv: { BASE: 'http://localhost:3000' }");
    reader.run("airstep heal").exits(0);

    reader.serve(
        Site::new().page("/", "<form><input aria-label=Note><button id=add data-testid=add>Add</button></form>"),
    );
    reader.shell("airstep navigate localhost:3000 && airstep snapshot").exits(0);
    reader.run("airstep suggest").exits(0);
    reader.shell("airstep close").exits(0);

    reader.write("a.flow.yaml", &format!("commands:\n{}- tapOn: Accept\n", "- back\n".repeat(10)));
    reader.run("replace 4").exits(0).says("+- tapOn: { testId: save }");
    reader.run("insert end").exits(0).says("+- assertVisible: Saved");
    reader.run("delete line:12").exits(0).says("-- tapOn: Accept");
}

fn reports(reader: &mut Reader) {
    reader.write("e2e/greeting.yaml", GREETING);
    reader.run("--output report.html").exits(0);
    reader.run("--report junit ").exits(0);
    reader.run("--output out/").exits(0);
    assert_eq!(reader.project.read_json("out/report.json")["passed"], true);
    for folder in [".", "out"] {
        assert!(reader.project.read(&format!("{folder}/report.xml")).contains("<testcase name=\"greeting\""));
        assert!(reader.project.read(&format!("{folder}/report.html")).contains("1 passed"));
    }
    assert_eq!(reader.run("--output - ").exits(0).json()["passed"], true);

    reader.write("e2e/second.yaml", GREETING);
    reader.shell("for n in 1 2; do airstep test e2e --shard $n/2 --output shards/$n.json; done").exits(0);
    reader.run("airstep report merge").exits(0);
    assert!(reader.project.read("report.html").contains("2 passed"));
}

fn running(reader: &mut Reader) {
    reader.run("airstep init").exits(0);
    reader.run("airstep test ").exits(0).says("2 passed");
    reader.write("e2e/plain.yaml", GREETING);
    reader.write("e2e/smoke.yaml", "tags: [smoke]\ndevice: none\ncommands: [assertTrue: true]");
    reader.write("login.yaml", GREETING);
    reader.run("e2e login.yaml").exits(0).says("3 passed");
    reader.run("--include-tags").exits(0).says("1 passed");
}

fn traces(reader: &mut Reader) {
    static IS_UP: AtomicBool = AtomicBool::new(false);
    let health = any(|| async { IS_UP.swap(true, Ordering::Relaxed).to_string() });
    reader.serve(Site::new().page("/", "Welcome back").route("/health", health));
    reader.write("e2e/greeting.yaml", GREETING);
    reader
        .write("e2e/health.yaml", "- request: { url: 'http://localhost:3000/health', assert: { json: { $: true } } }");
    reader.run("--trace --output").exits(1).says("1 passed, 1 failed");
    assert!(reader.project.read_json("airstep-output/greeting/trace.json")["version"].is_number());
    reader.run("--rerun-failed").exits(0).says("1 passed").never_says("greeting");
}
