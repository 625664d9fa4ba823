mod support;

use roxmltree::{Document, Node};
use serde_json::json;
use support::{Project, Site, any_engine, engine};

const PASSING: &str = "- assertTrue: ${true}\n";
const FAILING: &str = "- assertTrue: ${false}\n";

fn elements<'a>(document: &'a Document, tag: &str) -> Vec<Node<'a, 'a>> {
    document.descendants().filter(|node| node.has_tag_name(tag)).collect()
}

fn numbered_flows(count: usize) -> Project {
    (1..=count).fold(Project::new(), |project, number| project.file(&format!("flows/{number}.yaml"), PASSING))
}

fn run_shard(project: &Project, shard: &str, output: &str) {
    project.run(&["test", "flows", "--shard", shard, "--output", output]).exits(0);
}

#[test]
fn the_json_report_has_the_documented_shape() {
    let project = Project::new().file("good.yaml", PASSING).file("bad.yaml", [PASSING, FAILING].concat());
    let run = project.test(&["."]).exits(1);
    assert_eq!((&run.report["version"], &run.report["passed"]), (&json!(1), &json!(false)));
    let fields =
        |name| json!(["path", "passed", "status", "engine", "failedStep"].map(|key| run.flow(name).get(key).unwrap()));
    assert_eq!(fields("bad"), json!(["./bad.yaml", false, "failed", null, 2]));
    assert_eq!(fields("good"), json!(["./good.yaml", true, "passed", null, null]));
    assert!(run.report.get("steps").is_none());

    let alone = project.test(&["good.yaml"]).exits(0);
    assert_eq!(
        (&alone.report["platform"], &alone.report["steps"][0]["command"]),
        (&json!("web"), &json!("assertTrue"))
    );
}

#[test]
fn r46_flows_of_one_name_are_distinct_junit_cases() {
    let failing = PASSING.repeat(3) + "- assertTrue: { equals: [Grace, Ada] }\n";
    let project = Project::new().file("shop/login.yaml", PASSING).file("admin/login.yaml", failing);
    project.run(&["test", "shop", "admin", "--format", "JUNIT"]).exits(1);
    let xml = project.read("report.xml");
    let document = Document::parse(&xml).unwrap();
    let classes: Vec<_> =
        elements(&document, "testcase").iter().filter_map(|case| case.attribute("classname")).collect();
    assert_eq!(classes, ["shop/login.yaml", "admin/login.yaml"]);
    let [failure] = elements(&document, "failure")[..] else { panic!("{xml}") };
    for part in ["step 4", "admin/login.yaml:4:", "expected:", "actual:", "Grace", "Ada"] {
        assert!(failure.text().unwrap().contains(part), "{part} is not in {xml}");
    }
}

#[test]
fn r47_control_characters_and_markup_from_a_page_stay_text() {
    let Some(engine) = any_engine() else { return };
    let page = r"<p id=out></p><script>
        const text = 'Saved \x1b[31m\0 ]]> <\/script><b> & \uffff done';
        out.textContent = text; console.error(text + '\n::error::forged');
    </script>";
    let server = Site::new().page("/", page).serve();
    let flow = format!("- openLink: {}\n- assertVisible: {{ text: Saved done, timeout: 100 }}", server.url("/"));
    let project = Project::new().file("a.yaml", flow);
    let run =
        project.run(&["test", "a.yaml", "--engine", engine, "--report", "junit,html"]).exits(1).never_says("\x1b");
    assert!(run.stdout.lines().all(|line| !line.trim_start().starts_with("::")), "{run}");

    let xml = project.read("report.xml");
    let document = Document::parse(&xml).unwrap();
    let account = elements(&document, "failure")[0].text().unwrap();
    assert!(account.contains(r"Saved \u{1b}[31m\u{0} ]]> </script><b> & \u{ffff} done"), "{account}");
    assert_eq!(project.read("report.html").matches("</script>").count(), 2);
}

#[test]
fn junit_takes_a_flows_properties() {
    let flow = "url: http://localhost\nproperties: { junitId: T-7, junitClassname: shop.Cart, owner: A & B }\n---\n";
    let project = Project::new().file("a.yaml", flow.to_owned() + PASSING);
    let xml = project.run(&["test", "a.yaml", "--report", "junit", "--output", "-"]).exits(0).stdout;
    let document = Document::parse(&xml).unwrap();
    let case = elements(&document, "testcase")[0];
    assert_eq!([case.attribute("id"), case.attribute("classname")], [Some("T-7"), Some("shop.Cart")]);
    let owner =
        elements(&document, "property").into_iter().find(|property| property.attribute("name") == Some("owner"));
    assert_eq!(owner.unwrap().attribute("value"), Some("A & B"));
}

#[test]
fn a_failed_optional_step_is_a_warning_in_every_report() {
    let project =
        Project::new().file("a.yaml", "- assertTrue: { condition: '${false}', optional: true, label: Nice to have }");
    project
        .run(&["test", "a.yaml", "--report", "junit,json"])
        .exits(0)
        .says("1 passed, 1 warning")
        .says("Nice to have");
    assert!(project.read("report.xml").contains("warning at a.yaml:1:3 (Nice to have)"));
    assert_eq!(project.read_json("report.json")["summary"]["warnings"], 1);
}

#[test]
fn an_explicit_light_engine_is_said_to_judge_by_the_dom() {
    let Some(light) = engine("light") else { return };
    let server = Site::new().page("/", "<p>Hello").serve();
    let project = Project::new().file("a.yaml", format!("- openLink: {}\n- assertVisible: Hello", server.url("/")));
    let run = project.run(&["test", "a.yaml", "--engine", light, "--report", "junit,json"]);
    run.exits(0).says("on light").says("DOM and simple CSS alone");
    assert!(project.read("report.xml").contains("DOM and simple CSS alone"));
    assert_eq!(project.read_json("report.json")["flows"][0]["domOnly"], true);
}

#[test]
fn the_html_report_shows_a_failure_and_its_screenshot_in_a_browser() {
    let Some(chromium) = engine("chromium") else { return };
    let app = Site::new().page("/", "<button>Save &lt;b&gt;draft</button>").serve();
    let failing = format!("- openLink: {}\n- tapOn: {{ text: Save draft, timeout: 100 }}", app.url("/"));
    let project = Project::new().file("flows/calm.yaml", PASSING).file("flows/saving.yaml", failing);
    project.run(&["test", "flows", "--engine", chromium, "--output", "report.html"]).exits(1);

    let viewer = Site::new().file("/", "text/html", project.read("report.html")).serve();
    let steps = "
- assertVisible: 1 of 2 flows did not pass
- assertVisible: { role: heading, contains: saving }
- assertVisible: { css: dd, contains: Save <b>draft }
- assertVisible: { css: figure img, height: 374, tolerance: 20 }
- tapOn: { css: 'input[type=search]' }
- inputText: calm
- assertNotVisible: { css: .row, contains: saving }
- tapOn: { css: .row }
- assertVisible: { role: heading, contains: calm }";
    project.write("look.yaml", format!("- openLink: {}{steps}", viewer.url("/")));
    project.run(&["test", "look.yaml", "--engine", chromium]).exits(0);
    assert_eq!(viewer.requests().len(), 1);
}

#[test]
fn the_configs_report_is_relative_to_it_and_flags_beat_it() {
    let config = "report: { format: junit, output: out/run.xml }";
    let project = Project::new().file("e2e/config.yaml", config).file("e2e/a.yaml", PASSING);
    project.run(&["test", "e2e"]).exits(0);
    project.run(&["test", "e2e", "--report", "json"]).exits(0);
    project.run(&["test", "e2e", "--output", "mine.html"]).exits(0);
    assert!(project.read("e2e/out/run.xml").starts_with("<?xml"));
    assert_eq!(project.read_json("e2e/out/run.json")["passed"], true);
    assert!(project.read("mine.html").starts_with("<!doctype html>"));
}

#[test]
fn a_report_with_nowhere_to_go_is_refused_before_any_flow_runs() {
    let project = Project::new().file("a.yaml", PASSING);
    project
        .run(&["test", "a.yaml", "--output", "a.yaml/report.json"])
        .exits(2)
        .says("cannot write")
        .never_says("passed");
    project.run(&["test", "a.yaml", "--output", "report.txt"]).exits(2).says("cannot tell the report format");
    project.run(&["test", "a.yaml", "--report", "json,html", "--output", "r.json"]).exits(2).says("a folder");
}

#[test]
fn a_link_given_as_the_report_is_written_through() {
    let project = Project::new().file("a.yaml", PASSING).file("real.json", "");
    std::os::unix::fs::symlink("real.json", project.path("link.json")).unwrap();
    project.run(&["test", "a.yaml", "--output", "link.json"]).exits(0);
    assert_eq!(project.read_json("real.json")["passed"], true);
}

#[test]
fn merged_shards_hold_each_flow_once_even_with_more_shards_than_flows() {
    let project = numbered_flows(2);
    (1..=3).for_each(|index| run_shard(&project, &format!("{index}/3"), &format!("{index}.json")));
    project.run(&["report", "merge", "3.json", "2.json", "1.json", "--output", "all.json"]).exits(0).says("2 passed");
    let merged = project.read_json("all.json");
    assert_eq!(
        [&merged["flows"][0]["name"], &merged["flows"][1]["name"], &merged["shard"]],
        [&json!("1"), &json!("2"), &json!(null)]
    );
}

#[test]
fn merge_refuses_missing_repeated_foreign_and_damaged_reports() {
    let project = numbered_flows(3);
    run_shard(&project, "1/2", "first.json");
    run_shard(&project, "2/2", "second.json");
    project.write("flows/4.yaml", PASSING);
    run_shard(&project, "2/2", "foreign.json");
    project.write("cut.json", &project.read("second.json")[..200]);
    project.write("future.json", r#"{"version": 99}"#);
    for (files, message) in [
        ("first.json", "no report was given for shard 2/2"),
        ("first.json second.json first.json", "the same results"),
        ("first.json foreign.json", "not shards of one run"),
        ("first.json cut.json", "cut.json is not a JSON report"),
        ("future.json", "update airstep"),
        ("first.json absent.json", "cannot read absent.json"),
    ] {
        let args: Vec<_> = ["report", "merge", "--output", "all.json"].into_iter().chain(files.split(' ')).collect();
        project.run(&args).exits(2).says(message);
        assert!(!project.path("all.json").exists());
    }
}

/// This text must never change: it stands for the reports that users have stored.
#[test]
fn a_version_1_report_opens() {
    let stored = r#"{"version":1,"startedAt":"2027-01-02T10:00:00Z","durationMs":9.5,"flows":[{"name":"Pay","path":"pay.yaml",
        "passed":false,"status":"undecided","engine":"light","failedStep":1,"durationMs":9,"steps":[{"command":"tapOn",
        "title":"tapOn Buy","phase":"commands","status":"undecided","startMs":0,"durationMs":9,
        "location":{"path":"pay.yaml","line":1,"column":3,"source":"- tapOn: Buy"},"problem":{"message":"cannot tell"}}]}]}"#;
    let project = Project::new().file("old.json", stored);
    project.run(&["report", "merge", "old.json", "--output", "old.xml"]).exits(0).says("1 undecided");
    let xml = project.read("old.xml");
    let document = Document::parse(&xml).unwrap();
    assert_eq!(elements(&document, "error")[0].attribute("message"), Some("step 1 (tapOn Buy): cannot tell"));
}
