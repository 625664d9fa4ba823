//! The four agent programs, each played by stand-in.mjs.

use serde_json::{Value, json};

use crate::chat::image;
use crate::client::*;
use crate::clients::is_running;
use crate::support::*;

const PROGRAMS: [(&str, &str); 4] =
    [("claude-code", "claude"), ("codex", "codex"), ("gemini", "gemini"), ("opencode", "opencode")];

fn start(project: Project, (provider, program): (&str, &str)) -> (Project, Studio) {
    install(
        &project,
        program,
        &format!("#!/bin/sh\nexec node {:?} {program} \"$@\"\n", repo("tests/studio/stand-in.mjs")),
    );
    let (path, log) =
        (format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap()), project.path("log"));
    let project = project.env("PATH", path).env("STAND_IN_LOG", log.display()).file("log", "");
    let project =
        project.file(".env", "DB_PASSWORD=hunter-22").file("notes.txt", "Ask s.oconnell@example.org for hunter-22");
    let studio = Studio::start(&project);
    studio.call("choose", json!({ "provider": provider, "endpoint": "", "model": "", "key": "made-up-key-77" }));
    (project, studio)
}

fn log(project: &Project) -> Vec<Value> {
    project.read("log").lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

#[test]
fn each_program_works_through_the_bridge_and_goes_on_with_its_session() {
    for program in PROGRAMS {
        let (project, studio) = start(workspace().file("opencode.json", r#"{"theme": "mine"}"#), program);
        studio.call("prefer", json!({ "thorough": true, "verified": true, "privacy": false }));
        studio.call("say", json!({ "said": { "text": "WRITE it", "images": [image()] } }));
        let feed = outline(&studio.feed()).replace(" notice", "");
        assert_eq!(feed, "user read_file write_flow checkpoint edit text verify verified", "{:?}", studio.feed());
        assert_eq!(project.read("a.flow.yaml"), GREEN);
        assert_eq!(studio.turn("Thanks")[1]["text"], "Done for you");
        assert_eq!(studio.chat()["usage"], json!({ "input": 80, "cached": 120, "output": 14 }), "{program:?}");
        let failed = studio.turn("FAIL");
        assert!(outline(&failed) == "user failed" && failed[1]["text"].as_str().unwrap().contains("plan has run out"));

        let log = log(&project);
        assert_eq!(
            (&log[0]["session"], &log[0]["images"], &log[3]["session"]),
            (&Value::Null, &json!(1), &json!("s1"))
        );
        assert_eq!(log[1]["text"], "Ask s.oconnell@example.org for ***");
        assert_eq!(log[0]["args"].to_string().contains("--effort=high"), program.1 == "claude");
        let settings = project.read_json("opencode.json");
        assert_eq!((&settings["theme"], settings["mcp"].is_object()), (&json!("mine"), program.1 == "opencode"));
        assert_eq!(project.read("config.yaml"), format!("ai:\n  provider: {}\n", program.0));
    }
}

#[test]
fn a_message_in_mid_turn_goes_in_at_once_or_waits_for_the_next() {
    let outlines = ["user user text finished", "user user text finished text finished"];
    for (program, expected) in PROGRAMS.into_iter().zip(outlines) {
        let (project, studio) = start(workspace(), program);
        studio.say("HOLD");
        wait_until("the program has started", || log(&project).len() == 1);
        studio.say("And this");
        project.write("log.go", "");
        assert_eq!(outline(&studio.feed()), expected);
        assert!(log(&project)[1]["prompt"].as_str().unwrap().ends_with("And this"));
    }
}

#[test]
fn a_program_ends_with_its_turn_and_with_the_studio() {
    let (project, studio) = start(workspace(), PROGRAMS[1]);
    studio.say("HOLD");
    wait_until("the program has started", || log(&project).len() == 1);
    studio.call("stopTurn", json!({}));
    assert_eq!(outline(&studio.feed()), "user stopped");
    studio.say("HOLD");
    wait_until("the program has started again", || log(&project).len() == 2);
    drop(studio);
    wait_until("both have ended", || !log(&project).iter().any(|run| is_running(run["pid"].as_u64().unwrap() as u32)));
}

#[test]
fn a_programs_prompt_and_tool_results_are_masked() {
    let Some(dist) = crate::host::dist() else { return };
    let (project, studio) = start(workspace().binary(dist).env("RUNNER_PRIVACY", 1), PROGRAMS[0]);
    let feed = studio.turn("WRITE it for s.oconnell@example.org!");
    assert!(
        !project.read("log").contains("oconnell") && log(&project)[1]["text"].as_str().unwrap().contains("PII_EMAIL_1")
    );
    assert_eq!(feed[feed.len() - 2]["text"], "Done for s.oconnell@example.org");
}
