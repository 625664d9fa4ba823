//! Masking in front of each kind of model call. The real masking model needs a release build, so these run dist/airstep.

use std::process::Command;

use base64::prelude::*;
use nix::sched::{CloneFlags, unshare};
use serde_json::json;

use crate::agent::{finishes, tries};
use crate::clients::Mcp;
use crate::host::{dist, flow};
use crate::models::*;
use crate::support::*;

const NAME: &str = "Siobhan O'Connell";
const PRIVATE: [&str; 6] = ["Siobhan", "Connell", "s.oconnell", "555-0142", "prefilled-91x", "Larchmont"];
/// Each private value is red and each picture blue, so neither colour may be left in a screenshot.
const PROFILE: &str = r#"<title>Profile</title><style>b, .own { color: red; font: 22px serif } i::after { content: attr(title) }</style>
<h1 style="color: green">Customer profile</h1>
<p>Customer name: <b id=name>Siobhan O'Connell</b></p>
<p>Call her on <b>+1 415 <span>555-0142</span></b> today</p>
<p style="width: 20px; white-space: nowrap">She lives at <b>48 Larchmont Avenue, Springfield</b></p>
<p><i class=own title="s.oconnell@example.org"></i></p>
<iframe srcdoc="<p style='color: red'>s.oconnell@example.org</p>"></iframe>
<canvas id=photo width=60 height=60></canvas><span id=sealed></span>
<form action=/sent><label>Email <input class=own name=email value="s.oconnell@example.org"></label>
<label>Password <input type=password value=prefilled-91x></label>
<label>Recipient <input name=to></label><button>Send</button></form>
<script>
const pen = photo.getContext('2d');
pen.fillStyle = 'blue';
pen.fillRect(0, 0, 60, 60);
sealed.attachShadow({ mode: 'closed' }).innerHTML = '<b style="color: red">s.oconnell@example.org</b>';
</script>"#;

fn masked() -> Option<Project> {
    Some(Project::new().binary(dist()?).env("RUNNER_PRIVACY", 1))
}

fn site() -> Server {
    Site::new().page("/", PROFILE).page("/sent", "<h1>Sent</h1>").serve()
}

#[track_caller]
fn assert_private(text: &str) {
    assert!(PRIVATE.iter().all(|value| !text.contains(value)), "{text}");
}

#[track_caller]
fn assert_blacked_out(image: &image::RgbImage) {
    let count = |channel: usize| {
        let stands_out = |pixel: &&image::Rgb<u8>| {
            (0..3).all(|other| other == channel || pixel[channel].saturating_sub(pixel[other]) > 110)
        };
        image.pixels().filter(stands_out).count()
    };
    assert_eq!((count(0), count(2)), (0, 0), "red and blue pixels");
    assert!(count(1) > 200, "the heading is gone");
}

/// What stands for the customer's name in a snapshot.
fn pseudonym(text: &str) -> String {
    let found = regex::Regex::new(r"(?s)Customer name:.*?(PII_PERSON_\d+)").unwrap().captures(text);
    found.unwrap_or_else(|| panic!("no pseudonym in {text}"))[1].into()
}

/// R1.
#[test]
fn with_only_loopback_and_an_empty_cache_no_private_value_is_in_any_request() {
    let Some(dist) = dist() else { return };
    // A network namespace belongs to one thread, and to the sockets and processes that it makes.
    if unshare(CloneFlags::CLONE_NEWNET).is_err() {
        return skip("making namespaces needs root");
    }
    run(Command::new("ip").args(["link", "set", "lo", "up"])).exits(0);
    let model = Model::scripted([
        judges(true, "fine"),
        with(|body| says(json!({ "value": pseudonym(body) }))),
        says("No idea."),
    ]);
    let steps = [
        "takeScreenshot: profile",
        &format!("assertWithAI: {{assertion: \"The customer is {NAME}\"}}"),
        "extractTextWithAI: {query: the customer}",
        &format!("assertTrue: {{equals: ['${{aiText}}', \"{NAME}\"]}}"),
        "assertVisible: {text: Nothing, timeout: 1}",
    ];
    let (site, project) = (site(), Project::new());
    project.write("config.yaml", format!("ai: {{endpoint: '{}', model: m, privacy: true}}", model.server.url("")));
    project.write("a.yaml", flow(&site.url("/"), &steps));
    let mut traced = Command::new("strace");
    traced.args([
        "--seccomp-bpf",
        "-f",
        "-qq",
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg",
        "-s",
        "0",
        "-o",
        "trace",
        "env",
        "-i",
    ]);
    traced.arg(format!("HOME={}", project.path("../home").display())).arg(dist).args(["test", "a.yaml", "--analyze"]);
    run(traced.current_dir(project.path(""))).exits(1).says("step 6").says("No idea.");

    let trace = project.read("trace");
    let addresses: Vec<_> = trace.lines().filter(|line| line.contains("AF_INET")).collect();
    assert!(
        !addresses.is_empty()
            && addresses.iter().all(|line| line.contains("\"127.0.0.1\"") && !line.contains("htons(53)"))
    );
    let sent = model.texts();
    assert!(sent.len() == 3 && sent.iter().all(|text| text.contains("Customer profile")));
    sent.iter().for_each(|text| assert_private(text));
    assert!(sent[0].contains(&format!("The customer is {}", pseudonym(&sent[0]))), "{}", sent[0]);
    assert_eq!(model.images().len(), 2);
    model.images().iter().for_each(assert_blacked_out);
}

/// R38 and R39.
#[test]
fn the_agent_types_real_values_and_sends_only_pseudonyms() {
    for api in [Api::OpenAi, Api::Anthropic] {
        let Some(project) = masked() else { return };
        let model = Model::scripted([
            tries("tapOn: Recipient"),
            with(|body| calls("try", json!({ "step": { "inputText": { "text": pseudonym(body) } } }))),
            with(|body| tries(&format!("inputText: ' and {}'", pseudonym(body)))),
            with(|body| says(format!("Now I write to {}", pseudonym(body)))),
            tries("tapOn: Send"),
            tries("assertVisible: Sent"),
            finishes("pass"),
        ]);
        let site = site();
        let run = model.serving(project, api).run(&["agent", "Send it to the customer", "--url", &site.url("/")]);
        run.exits(0).says(&format!("Now I write to {NAME}\n"));
        assert_eq!(site.requests_to("/sent")[0].field("to").unwrap(), format!("{NAME} and {NAME}"));
        model.texts().iter().for_each(|text| assert_private(text));
    }
}

#[test]
fn mcp_results_are_masked_and_a_typed_pseudonym_becomes_the_real_value() {
    for engine in engines() {
        let Some(project) = masked() else { return };
        let site = site();
        let mut mcp = Mcp::at(&project, engine, &site.url("/"));
        let snapshot = mcp.snapshot().has("Customer profile");
        let (name, field) = (pseudonym(&snapshot.text), snapshot.ref_of("textbox \"Recipient\""));
        let said = [
            snapshot,
            mcp.ok("browser_read", json!({ "mode": "html" })),
            mcp.ok("browser_eval", json!({ "script": "[{ text: document.body.textContent }]" })),
            mcp.fails("try", json!({ "step": "tapOn: {text: Siobhan Connell, timeout: 1}" })),
            mcp.ok("browser_act", json!({ "ref": field, "kind": "fill", "value": name })).has(&name),
            mcp.step(&format!("inputText: '+{name}'")),
            mcp.ok("browser_eval", json!({ "script": format!("'{name}'.length") })).has(&NAME.len().to_string()),
            mcp.ok(
                "browser_case",
                json!({ "sessionId": "s1", "steps": format!(r#"[{{"do":"wait","text":"{name}"}}]"#) }),
            ),
        ];
        said.iter().for_each(|said| assert_private(&said.text));
        for arguments in [json!({}), json!({ "fullPage": true })] {
            if engine == "light" {
                mcp.fails("browser_screenshot", arguments).has("masking is on");
            } else {
                let png =
                    BASE64_STANDARD.decode(mcp.ok("browser_screenshot", arguments).content["data"].as_str().unwrap());
                assert_blacked_out(&image::load_from_memory(&png.unwrap()).unwrap().to_rgb8());
            }
        }
        assert_private(&mcp.step("tapOn: Send").text);
        assert_eq!(site.requests_to("/sent")[0].field("to").unwrap(), format!("{NAME}+{NAME}"));
    }
}

#[test]
fn background_pictures_are_grey_behind_what_stands_on_them_and_come_back() {
    let blue = image::RgbImage::from_pixel(2, 2, image::Rgb([0, 0, 255]));
    let mut png = std::io::Cursor::new(Vec::new());
    blue.write_to(&mut png, image::ImageFormat::Png).unwrap();
    let picture = format!("url(data:image/png;base64,{})", BASE64_STANDARD.encode(png.into_inner()));
    let page = format!(
        r#"<style>body, .card, i::before {{ background: {picture}; transition: all 9s }}
        i::before {{ content: ''; position: fixed; inset: 600px 0 0 }} u::after {{ content: {picture} }}</style>
        <div class=card><h1 style="color: green">Customer profile</h1><b style="color: red">Marta</b></div><i></i><u>x</u>
        <p style="background: {picture} !important"><span>Stubborn</span></p><div id=host></div>
        <iframe srcdoc="<body style='background: {picture}'><p>Inner</p>"></iframe>
        <script>host.attachShadow({{ mode: 'open' }}).innerHTML = '<p style="background: {picture}"><b>In</b></p>'</script>"#
    );
    for engine in engines_among(&["servo", "chromium"]) {
        let (site, model) = (Site::new().page("/", &page).serve(), Model::scripted([judges(true, "fine")]));
        let steps = [
            "assertWithAI: {assertion: fine}",
            "assertNotVisible: {css: '[data-airstep-cover]'}",
            "takeScreenshot: after",
        ];
        let project = model.serving(Project::new(), Api::OpenAi).file("a.yaml", flow(&site.url("/"), &steps));
        airstep::privacy::pack::convert(crate::made_up::weights().path(), &project.path("tiny.pack")).unwrap();
        let project = project.env("RUNNER_PRIVACY", 1).env("RUNNER_PRIVACY_MODEL_PATH", "tiny.pack");
        project.test(&["a.yaml", "--engine", engine]).exits(0);
        assert_blacked_out(&model.images()[0]);
        let after = image::open(project.path("airstep-output/after.png")).unwrap().to_rgb8();
        assert!(after.get_pixel(900, 500)[2] > after.get_pixel(900, 500)[0], "{engine}");
    }
}

#[test]
fn a_missing_or_damaged_masking_model_stops_the_call() {
    let Some(engine) = any_engine() else { return };
    let (site, model) = (site(), Model::scripted([judges(true, "fine")]));
    for path in ["absent", "damaged"] {
        let project = model
            .serving(Project::new(), Api::OpenAi)
            .file("damaged", "not a model")
            .file("a.yaml", flow(&site.url("/"), &["assertWithAI: optional, and still stopped"]))
            .env("RUNNER_PRIVACY", "on")
            .env("RUNNER_PRIVACY_MODEL_PATH", path);
        project.test(&["a.yaml", "--engine", engine]).exits(2).says("nothing was sent");
        project.run(&["agent", "Look", "--url", &site.url("/"), "--engine", engine]).exits(2).says("nothing was sent");
        Mcp::start(&project, &["--engine", engine])
            .fails("browser_open", json!({ "url": site.url("/sent") }))
            .has("masking is on");
    }
    assert!(model.bodies().is_empty() && site.requests_to("/sent").is_empty());
    Project::new().file("config.yaml", "ai: {privacy: true}\ntimeout: soon").run(&["mcp"]).exits(2).says("timeout");
}
