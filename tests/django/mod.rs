//! The flows of a real app, whole and broken, on both engines with layout.

use std::process::Command;

use crate::support::{Project, Run, engines_among, repo, run, skip};

/// A flow, an edit that breaks it, and what its failure must say.
#[rustfmt::skip]
const BREAKS: [(&str, &str, &str, &str); 21] = [
    ("add", "inputText: zoë", "inputText: map", "\"Map Maker\" is still visible"),
    ("bad-login", "pressKey: Enter", "pressKey: Tab", "nothing visible matches { contains: Please enter"),
    ("bulk-action", "leftOf: Workbook Bulk 2", "leftOf: Workbook Bulk 3", "the column slug is not as expected"),
    ("calendar", "  - tapOn: \">\"\n", "", "the column released is not as expected"),
    ("delete", "  - tapOn: Yes, I’m sure\n", "", "nothing visible matches \"The book"),
    ("edit", "  - tapOn: Extras\n", "", "inside a closed <details>"),
    ("export", "  - tapOn: Select all 25 books\n", "", "Atlas 25,20.00"),
    ("filter", "of: 2", "of: 3", "one of 2 by that name"),
    ("inline-rows", "text: Remove, index: 0, of: 2", "text: Remove", "is ambiguous: it matches 2"),
    ("list-edit", "dismissDialog: You have unsaved", "dismissDialog: You have no", "You have unsaved changes"),
    ("logout", "  - tapOn: Log out\n  - assertVisible: Logged out\n", "", "/admin/login/"),
    ("new-user", "  - check: Staff status\n", "", "the page shows the error \"Please enter the correct"),
    ("pagination", "name: \"3\"", "name: \"2\"", "nothing visible matches \"Atlas 25\""),
    ("password-change", "PASSWORD: \"${NEW_PASSWORD}\" }", "PASSWORD: the-old-one }", "\"Site administration\""),
    ("permissions", "ACCOUNT: reader", "ACCOUNT: admin", "\"Users\" is still visible"),
    ("popup", "inputText: West Press", "inputText: North Press", "with this Name already exists"),
    ("search", "with: atlas 2", "with: atlas 3", "nothing visible matches { contains: 8 results }"),
    ("sort", "tapOn: Price", "hover: Price", "nothing visible matches { text: Atlas 15"),
    ("two-lists", "tapOn: Poetry", "hover: Poetry", "it is disabled"),
    ("upload", "text: \"Sample:\"", "text: \"Summary:\"", "is not a file input"),
    ("validation", "with: \"-3\"", "with: \"3\"", "its text differs"),
];

fn copy_of_the_app() -> Option<Project> {
    let Ok(python) = std::env::var("DJANGO_PYTHON") else {
        skip("DJANGO_PYTHON names no Python with Django");
        return None;
    };
    let project = Project::new().binary(repo("tests/django/loopback.sh"));
    run(Command::new("cp").arg("-r").arg(repo("tests/django/.")).arg(project.path(""))).exits(0);
    Some(project.env("DJANGO_PYTHON", python).env("AIRSTEP", env!("CARGO_BIN_EXE_airstep")))
}

fn test_on(project: &Project, engine: &str) -> Run {
    project.test(&["--engine", engine, "--timeout", "4000", "--workers", "2"])
}

#[test]
#[ignore = "needs Django; scripts/long.sh runs it"]
fn the_admins_flows_pass_with_only_loopback() {
    let Some(project) = copy_of_the_app() else { return };
    for engine in engines_among(&["servo", "chromium"]) {
        test_on(&project, engine).exits(0);
    }
}

#[test]
#[ignore = "needs Django; scripts/long.sh runs it"]
fn each_broken_flow_fails_at_the_same_step_on_both_engines_and_says_why() {
    let Some(project) = copy_of_the_app() else { return };
    for (name, whole, broken, _) in BREAKS {
        let path = format!("flows/{name}.flow.yaml");
        project.write(&path, project.read(&path).replacen(whole, broken, 1));
    }
    let failed_steps = |engine| {
        let run = test_on(&project, engine).exits(1);
        eprintln!("{run}");
        BREAKS.map(|(name, .., cause)| {
            let is_it = |flow: &&serde_json::Value| flow["path"] == format!("flows/{name}.flow.yaml");
            let flow = run.flows().iter().find(is_it).unwrap();
            assert_eq!(flow["status"], "failed", "{name} on {engine}");
            let account = run.stdout.split("✗ ").find(|account| account.starts_with(&format!("failed {name} ")));
            assert!(account.unwrap().contains(cause), "{name} on {engine} does not say {cause}");
            (name, flow["failedStep"].clone())
        })
    };
    let steps: Vec<_> = engines_among(&["servo", "chromium"]).into_iter().map(failed_steps).collect();
    assert!(steps.windows(2).all(|pair| pair[0] == pair[1]), "{steps:?}");
}
