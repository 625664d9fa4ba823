//! `init --agents`, `skill` and `update`.

mod support;

use std::fs;
use std::process::Command;

use serde_json::json;
use sha2::{Digest, Sha256};
use support::{Project, Site, run};

const SKILL: &str = "skills/airstep/SKILL.md";

#[test]
fn init_agents_adds_to_what_is_there_and_only_once() {
    let servers = "\u{feff}{\r\n\"note\": 1, \"mcpServers\": { \"other\": { \"command\": \"x\" } }}";
    let project = Project::new().file(".mcp.json", servers).file("CLAUDE.md", "# Mine\r\nKeep this");
    std::os::unix::fs::symlink("CLAUDE.md", project.path("AGENTS.md")).unwrap();
    project.run(&["init", "--agents"]).exits(0);
    let expected = json!({ "note": 1, "mcpServers": { "other": { "command": "x" }, "airstep": { "command": "airstep", "args": ["mcp"] } } });
    assert_eq!(project.read_json(".mcp.json"), expected);
    let guide = project.read("CLAUDE.md");
    assert!(
        guide.starts_with("# Mine\r\nKeep this\r\n\r\n")
            && guide.contains("tapOn")
            && !guide.replace("\r\n", "").contains('\n')
    );

    project.run(&["init", "--agents"]).exits(0).says("kept");
    assert_eq!(project.read("AGENTS.md"), guide);
}

#[test]
fn init_agents_writes_nothing_beside_a_file_that_it_cannot_merge() {
    for broken in ["{ \"mcpServers\": ", "[]", "{ \"mcpServers\": [] }"] {
        let project = Project::new().file(".mcp.json", broken);
        project.run(&["init", "--agents"]).exits(2).says("nothing was written");
        assert!(project.read(".mcp.json") == broken && !project.path("AGENTS.md").exists());
    }
}

#[test]
fn the_flow_in_the_guide_is_valid() {
    let project = Project::new();
    project.run(&["init", "--agents"]).exits(0).says("created AGENTS.md");
    let guide = project.read("AGENTS.md");
    project.write("a.flow.yaml", guide.split("```").nth(1).unwrap().strip_prefix("yaml").unwrap());
    project.run(&["validate", "a.flow.yaml"]).exits(0);
}

#[test]
fn the_skill_goes_to_each_agent_that_is_there_and_keeps_edits() {
    let project = Project::new();
    project.run(&["skill", "install"]).exits(2).says("~/.claude");
    let agents = [".claude", ".codex", ".gemini", ".config/opencode"];
    agents.iter().for_each(|agent| project.write(&format!("../home/{agent}/settings"), ""));
    project.run(&["skill", "refresh"]).exits(0).says("not installed");
    project.run(&["skill", "install"]).exits(0);
    let copy = |agent: &str| format!("../home/{agent}/{SKILL}");
    let skill = project.read(&copy(".agents"));
    assert!(
        skill.starts_with("---\nname: airstep\n") && agents.iter().all(|agent| project.read(&copy(agent)) == skill)
    );
    assert!(!project.path("../home/.cursor").exists());
    assert_eq!(project.run(&["skill", "install"]).stdout.matches("up to date").count(), 5);

    project.write(&copy(".codex"), format!("{skill}my rule"));
    fs::remove_file(project.path(copy(".gemini"))).unwrap();
    project.run(&["skill", "status"]).exits(0).says("outdated").says("not installed");
    let refreshed = project.run(&["skill", "refresh"]).exits(0).stdout;
    let kept = refreshed.lines().find_map(|line| line.split_once("your edited copy is now ")).unwrap().1;
    assert!(project.read(kept).ends_with("my rule") && project.read(&copy(".codex")) == skill);
    assert!(!project.path(copy(".gemini")).exists());
}

#[test]
fn update_swaps_the_file_only_for_one_that_matches_its_checksum_and_runs() {
    let new = "#!/bin/sh\necho airstep 9.9 \"$@\"\n";
    let sum = |text: &str| hex::encode(Sha256::digest(text));
    let site = Site::new()
        .file("/new", "text/plain", new)
        .file("/new.sha256", "text/plain", format!("{}  airstep\r\n", sum(new).to_uppercase()))
        .serve();
    let project = Project::new().file("new", new).file("junk", "\0junk").file("bin/keep", "");
    run(Command::new("cp").arg(env!("CARGO_BIN_EXE_airstep")).arg(project.path("bin/airstep"))).exits(0);
    let update = |args: &[&str]| {
        run(Command::new(project.path("bin/airstep"))
            .arg("update")
            .args(args)
            .current_dir(project.path(""))
            .env_clear())
    };
    let size = fs::metadata(project.path("bin/airstep")).unwrap().len();

    update(&[]).exits(2).says("--from");
    update(&["--from", "new"]).exits(2).says("new.sha256");
    update(&["--from", "new", "--sha256", "abc"]).exits(2).says("64");
    update(&["--from", "new", "--sha256", &sum("other")]).exits(2).says("nothing was changed");
    update(&["--from", "junk", "--sha256", &sum("\0junk")]).exits(2).says("does not run");
    update(&["--from", &site.url("/absent"), "--sha256", &sum(new)]).exits(2).says("404");
    assert_eq!(fs::metadata(project.path("bin/airstep")).unwrap().len(), size);

    update(&["--from", &site.url("/new")]).exits(0).says("is now airstep 9.9").says("airstep 9.9 skill refresh");
    assert_eq!(project.read("bin/airstep"), new);
    assert_eq!(project.path("bin").read_dir().unwrap().count(), 2);
}
