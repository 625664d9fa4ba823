//! Lightpanda: verdicts without layout, doubts under `auto`, and screenshots through Servo.

#[path = "light/alone.rs"]
mod alone;
mod support;

use alone::with_only_lightpanda;
use axum::routing::get;
use support::*;

const PRELUDE: &str = "<!doctype html><body><script>const say = (text) => (out.textContent = text);
    addEventListener('click', (event) => event.target.closest('#go') && say('Done'))</script>";

/// One page of `light/pages.txt`, whose head explains the fields.
struct Case {
    name: &'static str,
    verdict: &'static str,
    engines: &'static str,
    html: String,
    steps: String,
}

fn cases() -> impl Iterator<Item = Case> {
    include_str!("light/pages.txt").split("\n## ").skip(1).map(|text| {
        let (head, body) = text.split_once('\n').unwrap();
        let [name, verdict, engines] = head.split(' ').collect::<Vec<_>>().try_into().unwrap();
        let (steps, html): (Vec<_>, Vec<_>) = body.lines().partition(|line| line.starts_with("- "));
        let steps = if steps.is_empty() { "- tapOn: Go\n- assertVisible: Done".into() } else { steps.join("\n") };
        Case { name, verdict, engines, html: format!("{PRELUDE}\n{}<p id=out></p>", html.join("\n")), steps }
    })
}

fn flow(url: &str, steps: &str) -> String {
    format!("appId: {url}\ncommands:\n- launchApp\n{steps}\n")
}

/// Holds the engine to each case's verdict. `may_give_up` names the cases that may be undecided instead.
fn check(project: &Project, engine: &str, cases: Vec<Case>, may_give_up: fn(&Case) -> bool) {
    let server = cases.iter().fold(Site::new(), |site, case| site.page(&format!("/{}", case.name), &case.html)).serve();
    for Case { name, steps, .. } in &cases {
        project.write(&format!("{name}.flow.yaml"), flow(&server.url(&format!("/{name}")), steps));
    }
    let run = project.test(&[".", "--engine", engine, "--viewport", "1280x720", "--timeout", "1500", "--workers", "6"]);
    let wrong = |case: &&Case| match run.flow(case.name)["status"].as_str().unwrap() {
        "passed" => case.verdict != "pass",
        "failed" => run.flow(case.name)["failedStep"].as_u64() != case.verdict.parse().ok(),
        status => status != "undecided" || !may_give_up(case),
    };
    let wrong: Vec<_> = cases.iter().filter(wrong).map(|case| case.name).collect();
    assert!(wrong.is_empty(), "{wrong:?}\n{run}");
}

#[test]
fn auto_is_never_wrong_on_the_traps_and_decides_what_needs_no_layout() {
    if let Some(project) = with_only_lightpanda() {
        check(&project, "auto", cases().collect(), |case| case.engines != "decided");
    }
}

#[test]
fn the_named_engine_judges_what_the_dom_and_css_tell() {
    if let Some(engine) = engine("light") {
        check(&Project::new(), engine, cases().filter(|case| case.engines != "open").collect(), |_| false);
    }
}

#[test]
fn the_verdicts_of_the_traps_are_chromiums() {
    if let Some(engine) = engine("chromium") {
        check(&Project::new(), engine, cases().collect(), |_| false);
    }
}

#[test]
fn auto_decides_the_examples() {
    if let Some(project) = with_only_lightpanda() {
        project.test(&[repo("examples").to_str().unwrap(), "--test-output-dir", "out"]).exits(0).says("on light");
    }
}

#[test]
fn a_doubt_names_its_cause_and_the_way_out() {
    let Some(project) = with_only_lightpanda() else { return };
    let guarded = get(async || {
        let headers = [("content-type", "text/html"), ("content-security-policy", "script-src 'none'")];
        (headers, "<button onclick=\"this.remove()\">Go</button>")
    });
    let covered = "<button>Go</button><aside id=chat style='position:fixed;top:0;width:9em'>Chat</aside>";
    let server = Site::new().route("/guarded", guarded).page("/covered", covered).serve();
    for (path, cause) in
        [("/guarded", "Content-Security-Policy"), ("/covered", r#"<aside id="chat"> has position: fixed"#)]
    {
        project.write("a.yaml", flow(&server.url(path), "- tapOn: Go"));
        project.test(&["a.yaml"]).exits(3).says(cause).says("--engine servo");
    }
}

#[test]
fn input_reaches_frames_of_other_origins_and_tabs_that_a_page_opens() {
    let Some(engine) = engine("light") else { return };
    let form = "<input aria-label=Name><button onclick=\"(opener ?? parent).postMessage(
        `Hello ${document.querySelector('input').value}`, '*'); opener && window.close()\">Send</button>";
    let other = Site::new().page("/", form).serve();
    let url = other.url("/");
    let listen =
        "<script>onmessage = ({ data }) => (document.querySelector('h1').textContent = data)</script><h1></h1>";
    let framed = format!("{listen}<iframe src='{url}'></iframe>");
    let opening = format!("{listen}<button onclick=\"window.open('{url}')\">Open</button>");
    let server = Site::new().page("/framed", &framed).page("/opening", &opening).serve();
    let steps = "- tapOn: Name\n- inputText: Ada\n- tapOn: Send\n- assertVisible: Hello Ada";
    Project::new()
        .file("frame.flow.yaml", flow(&server.url("/framed"), steps))
        .file("tab.flow.yaml", flow(&server.url("/opening"), &format!("- tapOn: Open\n{steps}")))
        .test(&[".", "--engine", engine])
        .exits(0);
}

const PAINTED: &str = "<!doctype html><link rel=stylesheet href=/style.css><script>fetch('/ran')</script>
    <input aria-label=Name oninput=\"document.body.className = 'typed'\"><img src=/blue.svg onload=\"fetch('/ran')\">";
const STYLE: &str = "body { margin: 0 } .typed { background: lime } img { position: fixed; top: 200px; left: 0 }
    input { position: fixed; inset: 0; width: 300px; height: 100px; border: 0; font-size: 80px; color: red }";
const BLUE: &str =
    "<svg xmlns='http://www.w3.org/2000/svg' width='50' height='50'><path d='M0 0h50v50H0' fill='blue'/></svg>";

fn painted_site() -> Server {
    Site::new()
        .page("/", PAINTED)
        .file("/style.css", "text/css", STYLE)
        .file("/blue.svg", "image/svg+xml", BLUE)
        .serve()
}

#[test]
fn a_screenshot_shows_the_current_dom_with_its_form_state_and_runs_no_script_again() {
    let (Some(light), Some(_)) = (engine("light"), engine("servo")) else { return };
    let server = painted_site();
    let steps = "- takeScreenshot: before\n- tapOn: Name\n- inputText: WWW\n- takeScreenshot: after";
    let project = Project::new().file("a.yaml", flow(&server.url("/"), steps));
    let run = project.test(&["a.yaml", "--engine", light, "--test-output-dir", "out"]).exits(0);
    let picture = |step: usize| {
        let path = run.flows()[0]["steps"][step]["files"][0].as_str().unwrap();
        image::open(project.path(path)).unwrap().into_rgb8()
    };
    let (before, after) = (picture(1), picture(4));
    let has_red = |picture: &image::RgbImage| picture.pixels().any(|pixel| pixel.0 == [255, 0, 0]);
    assert_eq!((before[(600, 400)].0, after[(600, 400)].0), ([255, 255, 255], [0, 255, 0]));
    assert_eq!((has_red(&before), has_red(&after)), (false, true));
    assert_eq!(after[(25, 225)].0, [0, 0, 255]);
    assert!(server.requests_to("/ran").len() <= 2, "only the page itself runs its script and its handler");
}

#[test]
fn a_screenshot_without_servo_fails_and_says_why() {
    let Some(engine) = engine("light") else { return };
    let server = painted_site();
    let project = Project::new().env("RUNNER_SERVO_PATH", "/absent/servo");
    let project = project.file("a.yaml", flow(&server.url("/"), "- takeScreenshot: a"));
    project.test(&["a.yaml", "--engine", engine]).fails_at(2).says("a screenshot needs Servo");
}
