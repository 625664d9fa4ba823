//! The chat with a scripted model behind either API.

use std::sync::mpsc;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::client::*;
use crate::models::*;
use crate::support::*;

pub fn writes(path: &str, yaml: &str) -> Turn {
    calls("write_flow", json!({ "path": path, "yaml": yaml }))
}

fn reads(path: &str) -> Turn {
    calls("read_file", json!({ "path": path }))
}

fn prefer(studio: &Studio, thorough: bool, verified: bool) {
    studio.call("prefer", json!({ "thorough": thorough, "verified": verified, "privacy": false }));
}

pub fn image() -> Value {
    let mut png = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(2, 2).write_to(&mut png, image::ImageFormat::Png).unwrap();
    json!({ "name": "a.png", "base64": BASE64_STANDARD.encode(png.into_inner()) })
}

#[test]
fn edits_get_a_checkpoint_and_a_diff_and_can_be_restored() {
    for api in [Api::OpenAi, Api::Anthropic] {
        let patch = calls("patch_flow", json!({ "path": "old.flow.yaml", "at": "1", "step": "assertTrue: ${3 > 2}" }));
        let model = Model::scripted([writes("new.flow.yaml", GREEN), patch, says("Both are in."), says("Noted.")]);
        let old = format!("\u{feff}{}", RED.replace('\n', "\r\n"));
        let project = model.serving(workspace(), api).file("old.flow.yaml", &old);
        let studio = Studio::start(&project);
        let feed = studio.turn("Edit them");
        assert_eq!(outline(&feed), "user write_flow checkpoint edit patch_flow edit text finished");
        assert!(feed[5]["diff"].as_str().unwrap().contains("-  - assertTrue: ${2 < 1}\n+  - assertTrue: ${3 > 2}"));
        assert_eq!(studio.chat()["usage"], json!({ "input": 120, "cached": 180, "output": 21 }));

        project.write("new.flow.yaml", "mine");
        assert_eq!(studio.refused("restore", json!({ "index": 2, "force": false })).0, 409);
        assert!(project.read("old.flow.yaml").contains("3 > 2"));
        studio.call("restore", json!({ "index": 2, "force": true }));
        assert!(project.read("old.flow.yaml") == old && !project.path("new.flow.yaml").exists());
        studio.call("restore", json!({ "index": feed.len(), "force": false }));
        assert_eq!(project.read("new.flow.yaml"), "mine");
        studio.turn("Go on");
        assert!(model.texts()[3].contains("has undone your edits"));
    }
}

#[test]
fn the_agent_reaches_neither_secrets_nor_the_config_nor_unseen_edits() {
    let project = workspace().file(".env", "DB_PASSWORD=hunter-22").file("../outside.txt", "far away");
    let config = "env:\n  API_TOKEN: spelt-out-9\nenvironments: {live: {PASSWORD: spelt-out-8}}\n";
    let project = project.file("config.yaml", config).file("a.flow.yaml", GREEN);
    let path = project.path("a.flow.yaml");
    let edited_meanwhile = with(move |_| {
        std::fs::write(path, "# mine").unwrap();
        writes("a.flow.yaml", RED)
    });
    let model = Model::scripted([
        reads(".env"),
        reads("../outside.txt"),
        writes("../b.flow.yaml", GREEN),
        writes("b.flow.yaml", "commands: [tapOnn: x]"),
        reads("config.yaml"),
        writes("config.yaml", "webServer: {command: echo, url: 'http://localhost'}"),
        writes("a.flow.yaml", RED),
        reads("a.flow.yaml"),
        edited_meanwhile,
        says("I could not."),
    ]);
    let project = model.serving(project, Api::OpenAi);
    let feed = Studio::start(&project).turn("It is hunter-22");
    let refused =
        "read_file! read_file! write_flow! write_flow! read_file write_flow! write_flow! read_file write_flow!";
    assert_eq!(outline(&feed), format!("user {refused} text finished"));
    assert_eq!([project.read("a.flow.yaml"), project.read("config.yaml")], ["# mine", config]);
    let told = model.texts().concat() + &stored_text(&project);
    assert!(["hunter-22", "far away", "spelt-out"].iter().all(|value| !told.contains(value)), "{told}");
}

#[test]
fn a_verified_turn_ends_on_a_green_run_or_says_that_it_could_not() {
    let mend = [writes("a.flow.yaml", RED), says("It passes."), writes("a.flow.yaml", GREEN), says("Now it does.")];
    let break_helper = [writes("b.helper.yaml", RED), says("1"), says("2"), says("3"), says("4"), says("An answer.")];
    let model = Model::scripted(mend.into_iter().chain([reads("b.helper.yaml")]).chain(break_helper));
    let caller = "device: none\ncommands:\n  - runFlow: b.helper.yaml\n";
    let project = model.serving(workspace(), Api::Anthropic).file("b.helper.yaml", GREEN).file("c.flow.yaml", caller);
    let studio = Studio::start(&project);
    prefer(&studio, true, true);
    let mended = "user write_flow checkpoint edit text verify! write_flow edit text verify verified";
    assert_eq!(outline(&studio.turn("Write it")), mended);
    assert!(model.texts()[2].contains("did not pass"));

    prefer(&studio, false, true);
    let feed = studio.turn("Change the helper");
    assert!(
        outline(&feed).ends_with("verify! text verify! text verify! text verify! unverified"),
        "{}",
        outline(&feed)
    );
    assert_eq!(feed.last().unwrap()["text"], "Could not get a green run of c.flow.yaml in 4 tries.");
    assert_eq!(outline(&studio.turn("A question")), "user text unverified");
    let effort = |index: usize| model.bodies()[index]["output_config"]["effort"].clone();
    assert_eq!([effort(0), effort(5)], ["high", "low"]);
}

#[test]
fn a_message_in_mid_turn_joins_that_turn_with_its_attachments() {
    let (go, wait) = mpsc::channel::<()>();
    let held = with(move |_| {
        wait.recv().unwrap();
        calls("list_files", json!({}))
    });
    let model = Model::scripted([held, says("Both done.")]);
    let project = model.serving(workspace(), Api::OpenAi);
    let studio = Studio::start(&project);
    studio.say("First");
    wait_until("the model is asked", || model.server.requests().len() == 1);
    assert_eq!(studio.chat()["phase"]["name"], "thinking");
    let file = json!({ "name": "notes.txt", "text": "the attached words" });
    let said = |images, files| json!({ "said": { "text": "Second", "images": vec![image(); images], "files": vec![&file; files] } });
    studio.refused("say", said(5, 0));
    studio.refused("say", said(0, 9));
    studio.refused("say", json!({ "said": { "images": [{ "name": "a.svg", "base64": "PHN2Zz4=" }] } }));
    studio.refused("openChat", json!({}));
    studio.call("say", said(4, 8));
    go.send(()).unwrap();
    assert_eq!(outline(&studio.feed()), "user user list_files text finished");
    assert_eq!((model.texts()[1].matches("the attached words").count(), model.images().len()), (8, 4));
}

#[test]
fn every_turn_ends_with_done_and_a_kill_loses_nothing() {
    let waits = calls("request_secret", json!({ "name": "PASSWORD" }));
    let turns = [
        Turn::Status(401, "bad key"),
        Turn::Silence,
        writes("a.flow.yaml", GREEN),
        waits,
        says("Back."),
        says("Other."),
    ];
    let model = Model::scripted(turns);
    let project = model.serving(workspace(), Api::Anthropic);
    let studio = Studio::start(&project);
    assert!(studio.turn("One")[1]["text"].as_str().unwrap().contains("bad key"));
    studio.say("Two");
    wait_until("the model is asked", || model.server.requests().len() == 2);
    studio.call("stopTurn", json!({}));
    assert_eq!(outline(&studio.feed()), "user failed user stopped");

    let _page = studio.socket("/events");
    studio.say("Three");
    studio.until("asks", |asks| asks[0]["name"] == "PASSWORD");
    drop(studio);
    let mut chats = walkdir::WalkDir::new(project.path("../home")).into_iter().flatten();
    let chat = chats.find(|file| file.path().extension() == Some("jsonl".as_ref())).unwrap().into_path();
    let stored = std::fs::read_to_string(&chat).unwrap();
    assert!(stored.starts_with("{\"version\":1}\n"));
    std::fs::write(&chat, stored + "\n{\"put\":{\"ind").unwrap();

    let studio = Studio::start(&project);
    assert_eq!(outline(&studio.feed()[4..]), "user write_flow checkpoint edit request_secret! interrupted");
    assert_eq!(project.read("a.flow.yaml"), GREEN);
    assert_eq!(outline(&studio.turn("Four")), "user text finished");
    assert!(["One", "Three", "cut short"].iter().all(|part| model.texts()[4].contains(part)));

    studio.call("openChat", json!({}));
    assert_eq!(outline(&studio.turn("Five")), "user text finished");
    assert!(!model.texts()[5].contains("Three"));
    let chats = studio.call("chats", json!({}));
    assert_eq!([&chats[0]["title"], &chats[1]["title"]], ["Five", "One"]);
    studio.call("openChat", json!({ "id": chats[1]["id"] }));
    studio.call("restore", json!({ "index": 6, "force": false }));
    assert!(!project.path("a.flow.yaml").exists());
    std::fs::write(&chat, "{\"version\":2}").unwrap();
    assert!(studio.refused("openChat", json!({ "id": chats[1]["id"] })).1.contains("newer airstep"));
}

#[test]
fn with_masking_on_and_no_masking_model_nothing_is_sent() {
    let model = Model::scripted([says("Leaked")]);
    let project =
        model.serving(workspace(), Api::OpenAi).file("config.yaml", "ai: {privacy: true}").file("pack", "no model");
    let project = project.env(airstep::payload::model::PATH_VARIABLE, "pack");
    assert_eq!(outline(&Studio::start(&project).turn("I am Ada")), "user failed");
    assert!(model.server.requests().is_empty());
}

#[test]
fn the_agent_starts_on_the_last_runs_device_and_can_switch() {
    let [_, _] = engines_among(&["light", "chromium"])[..] else { return };
    let select = |name: &str| calls("select_device", json!({ "name": name }));
    let model = Model::scripted([select(""), select("toaster"), select("chromium"), says("Switched.")]);
    let site = Site::new().page("/", "Hi").serve();
    let flow = format!("commands:\n  - openLink: {}\n", site.url("/"));
    let project = model.serving(workspace(), Api::OpenAi).file("a.flow.yaml", flow);
    Studio::launch(&project, &["--no-open", "--engine", "light"]).run(&["a.flow.yaml"]);
    let studio = Studio::start(&project);
    let feed = studio.turn("Where are you?");
    assert_eq!(outline(&feed), "user select_device select_device! select_device text finished");
    assert!(feed[1]["output"].as_str().unwrap().starts_with("selected: light\n"));
    assert_eq!(studio.until("device", |_| true), "chromium");
}

#[test]
fn with_masking_on_no_attached_image_is_sent_even_one_that_was_waiting() {
    let model = Model::scripted([Turn::Silence, says("Fine.")]);
    let project = model.serving(masking_workspace(), Api::OpenAi);
    let (studio, with_image) = (Studio::start(&project), json!({ "said": { "text": "Look", "images": [image()] } }));
    studio.say("First");
    wait_until("the model is asked", || model.server.requests().len() == 1);
    studio.call("say", with_image.clone());
    for call in ["prefer", "projectPrivacy"] {
        assert!(studio.refused(call, json!({ "privacy": true })).1.contains("stop it"));
    }
    studio.call("stopTurn", json!({}));
    studio.feed();

    studio.call("prefer", json!({ "privacy": true }));
    studio.call("prefer", json!({ "theme": "dark" }));
    assert!(studio.refused("say", with_image).1.contains("cannot be masked"));
    studio.turn("Ask Marta");
    assert!(model.images().is_empty() && model.texts()[1].contains("image was left out"));
    assert!(!model.texts()[1].contains("Marta"));
}

#[test]
fn masking_that_is_turned_on_reaches_the_ai_steps_of_a_page_that_is_open() {
    let Some(engine) = any_engine() else { return };
    let (site, model) =
        (Site::new().page("/", "Marta").serve(), Model::scripted([judges(true, "a"), judges(true, "b")]));
    let project = model.serving(masking_workspace(), Api::OpenAi);
    let studio = Studio::launch(&project, &["--no-open", "--engine", engine]);
    studio.call("gesture", json!({ "gesture": { "kind": "open", "address": site.url("/") } }));
    for privacy in [false, true] {
        studio.call("prefer", json!({ "privacy": privacy }));
        studio.call("gesture", json!({ "gesture": { "kind": "step", "yaml": "assertWithAI: a name" } }));
        assert_eq!(model.texts().last().unwrap().contains("Marta"), !privacy);
    }
}

#[test]
fn the_credentials_in_data_files_are_not_read_out() {
    let cookie = json!({ "cookies": [{ "name": "login", "value": "0badc0ffee4711x", "domain": "shop.test" }] });
    let files = [
        ("state.json", cookie.to_string()),
        ("prod.env", "REGION=north\nexport DB_PASSWORD='pa$$ 0badc0ffee'\nAPI_TOKEN='first\n0badc0ffee-2'".into()),
        ("client.json", r#"{"id": "tester", "client_secret": "0badc0ffee-1"}"#.into()),
        ("users.csv", "USER;PASSWORD\nada;0badc0ffee!".into()),
        ("client.pem", "-----BEGIN PRIVATE KEY-----\n0badc0ffee".into()),
    ];
    let model = Model::scripted(files.iter().map(|(path, _)| reads(path)).chain([says("Read.")]));
    let project = model.serving(workspace(), Api::OpenAi).file("a.flow.yaml", format!("data: users.csv\n{GREEN}"));
    files.iter().for_each(|(path, text)| project.write(path, text));
    Studio::start(&project).turn("Read them");
    let told = &model.texts()[files.len()];
    assert!(["shop.test", "REGION=north", "tester", "ada;***"].iter().all(|kept| told.contains(kept)), "{told}");
    assert!(!told.contains("0badc0ffee") && !stored_text(&project).contains("0badc0ffee"), "{told}");
}

#[test]
fn a_helper_that_only_the_setup_flow_calls_is_verified_through_it() {
    let edits = [reads("b.helper.yaml"), writes("b.helper.yaml", RED), writes("a.flow.yaml", GREEN)];
    let model = Model::scripted(edits.into_iter().chain(["1", "2", "3", "4"].map(says)));
    let project = model.serving(workspace(), Api::OpenAi).file("config.yaml", "setup: login.yaml");
    let project =
        project.file("login.yaml", "device: none\ncommands: [runFlow: b.helper.yaml]").file("b.helper.yaml", GREEN);
    let studio = Studio::start(&project);
    prefer(&studio, false, true);
    assert_eq!(studio.turn("Change it").last().unwrap()["text"], "Could not get a green run of 2 flows in 4 tries.");
}

#[test]
fn the_environments_key_does_not_go_to_the_configs_endpoint() {
    let (own, other) = (Model::scripted([]), Model::scripted([says("Hello")]));
    let config = format!("ai: {{provider: anthropic, endpoint: '{}'}}", other.server.url("/v1"));
    let project = own.serving(workspace(), Api::OpenAi).file("config.yaml", config);
    assert!(Studio::start(&project).turn("Hello")[1]["text"].as_str().unwrap().contains("needs a key"));
    assert!(other.server.requests().is_empty());
}
