//! The docs hold: the references are generated, the examples work and the links resolve.

mod clients;
mod support;

#[path = "docs/blocks.rs"]
mod blocks;
#[path = "docs/markdown.rs"]
mod markdown;
#[path = "docs/reader.rs"]
mod reader;
#[path = "docs/reference.rs"]
mod reference;
#[path = "docs/walks.rs"]
mod walks;

use std::fs;

use markdown::{PAGES, Page};
use support::{Project, repo};

/// Lists every fault, so that one run shows all that needs mending.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

#[test]
fn the_generated_files_are_current() {
    let schema = |kind| Project::new().run(&["schema", kind]).exits(0).stdout;
    let files = [
        ("docs/commands.md", reference::commands()),
        ("docs/tools.md", reference::tools()),
        ("docs/flow.schema.json", schema("flow")),
        ("docs/config.schema.json", schema("config")),
    ];
    let stale = files.iter().filter(|(path, text)| fs::read_to_string(repo(path)).ok().as_ref() != Some(text));
    if std::env::var_os("AIRSTEP_TEST_REWRITE").is_some_and(|value| value == "1") {
        stale.for_each(|(path, text)| fs::write(repo(path), text).unwrap());
    } else {
        assert_none(stale.map(|(path, _)| format!("{path} is out of date; run `{}`", reference::REWRITE)));
    }
}

#[test]
fn every_command_and_argument_has_help() {
    let mut faults = Vec::new();
    for command in reference::below(&reference::definition()) {
        let name = command.get_bin_name().unwrap();
        faults.extend(command.get_about().is_none().then(|| format!("`{name}` has no help")));
        let bare = reference::arguments(command).filter(|argument| argument.get_help().is_none());
        faults.extend(bare.map(|argument| format!("`{name} {argument}` has no help")));
    }
    assert_none(faults);
}

#[test]
fn help_and_completions_have_the_flags_of_the_step_commands() {
    let project = Project::new();
    project.run(&["help", "click"]).exits(0).says("--session");
    project.run(&["completions", "bash"]).exits(0).says("--session");
}

#[test]
fn an_unknown_command_gets_a_tip_that_leads_somewhere() {
    let project = Project::new().file("my flow.yaml", "- back");
    project.run(&["my flow.yaml"]).exits(2).says("`airstep test 'my flow.yaml'`");
    project.run(&["run"]).exits(2).says("`airstep test PATH`");
    project.run(&["clik"]).exits(2).says("'click'");
    project.run(&["background"]).exits(2).never_says("background-browser");
    project.run(&["report", "my flow.yaml"]).exits(2).never_says("airstep test");
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let resolves = |page: &Page, target: &str| {
        let (path, anchor) = target.split_once('#').unwrap_or((target, ""));
        let file = if path.is_empty() { repo(&page.path) } else { repo(&page.path).with_file_name(path) };
        let Ok(file) = file.canonicalize() else { return false };
        let is_target = |page: &&Page| repo(&page.path).canonicalize().unwrap() == file;
        anchor.is_empty() || PAGES.iter().find(is_target).is_some_and(|page| page.anchors.contains(&anchor.into()))
    };
    assert_none(PAGES.iter().flat_map(|page| {
        let broken =
            page.links.iter().filter(|link| url::Url::parse(&link.text).is_err() && !resolves(page, &link.text));
        broken.map(|link| format!("{}: {} leads nowhere", link.place, link.text))
    }));
}

#[test]
fn the_readme_lists_every_page() {
    let links = &markdown::page("README.md").links;
    let unlisted =
        PAGES.iter().filter(|page| page.path != "README.md" && links.iter().all(|link| link.text != page.path));
    assert_none(unlisted.map(|page| format!("README.md has no link to {}", page.path)));
}
