//! Playwright Test on the installed Chromium, and the TypeScript compiler.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

/// How a test ended: `None` is a pass, and otherwise the line of the spec file and the message.
pub type Outcomes = BTreeMap<String, Option<(usize, String)>>;

pub fn link_modules(project: &Project, modules: &Path) -> Option<()> {
    if !modules.is_dir() {
        skip(&format!("{} is not installed; scripts/test.sh does that", modules.display()));
        return None;
    }
    _ = std::os::unix::fs::symlink(modules, project.path("node_modules"));
    Some(())
}

fn headless_shell() -> Option<PathBuf> {
    let found = std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join("chromium-headless-shell"))
        .find(|path| path.is_file());
    found.or_else(|| {
        skip("chromium-headless-shell is not installed");
        None
    })
}

/// Runs the specs of a folder. `wait` is for actions and checks, where the tests do not set their own.
pub fn run_tests(project: &Project, folder: &str, wait: u32, variables: &[(&str, &str)]) -> Option<Outcomes> {
    link_modules(project, &repo("node_modules"))?;
    let options = json!({ "actionTimeout": wait, "launchOptions": { "executablePath": headless_shell()? } });
    let config =
        json!({ "testDir": folder, "workers": 2, "reporter": "json", "expect": { "timeout": wait }, "use": options });
    project.write("run.config.mjs", format!("export default {config};"));
    let mut node = Command::new("node");
    node.arg(repo("node_modules/@playwright/test/cli.js")).args(["test", "--config", "run.config.mjs"]);
    let report = run(node.current_dir(project.path("")).envs(variables.iter().copied())).json();
    assert_eq!(report["errors"], json!([]));
    let mut outcomes = Outcomes::new();
    collect(&report, &mut outcomes);
    Some(outcomes)
}

fn collect(suite: &Value, outcomes: &mut Outcomes) {
    suite["suites"].as_array().into_iter().flatten().for_each(|inner| collect(inner, outcomes));
    for spec in suite["specs"].as_array().into_iter().flatten() {
        let result = &spec["tests"][0]["results"][0];
        let stack = result["error"]["stack"].as_str().unwrap_or_default();
        let line = stack.split(".spec.ts:").nth(1).and_then(|rest| rest.split(':').next()?.parse().ok());
        let failure = (result["status"] != "passed").then(|| (line.unwrap_or_default(), stack.to_owned()));
        outcomes.insert(spec["title"].as_str().unwrap().into(), failure);
    }
}

/// Strictly, against the project's node_modules.
pub fn type_check(project: &Project, folder: &str, types: &[&str]) {
    let options = json!({ "strict": true, "noEmit": true, "skipLibCheck": true, "target": "es2022", "module": "nodenext", "types": types });
    project.write("tsconfig.json", json!({ "compilerOptions": options, "include": [folder] }).to_string());
    run(Command::new(repo("node_modules/.bin/tsc")).current_dir(project.path(""))).exits(0);
}

/// Marks the exported tests that should fail. A failure that Playwright expects costs it no new browser.
pub fn expect_failures(project: &Project, verdicts: &BTreeMap<String, bool>) {
    for path in std::fs::read_dir(project.path("exports")).unwrap().map(|entry| entry.unwrap().path()) {
        let spec = std::fs::read_to_string(&path).unwrap();
        if verdicts.iter().any(|(title, passes)| !passes && spec.contains(&format!("test('{title}',"))) {
            std::fs::write(path, spec.replacen("=> {\n", "=> { test.fail();\n", 1)).unwrap();
        }
    }
}

pub fn assert_playwright_agrees(
    project: &Project,
    folder: &str,
    verdicts: &BTreeMap<String, bool>,
    variables: &[(&str, &str)],
) {
    let Some(mut outcomes) = run_tests(project, folder, 1500, variables) else { return };
    assert_eq!(outcomes.len(), verdicts.len());
    outcomes.retain(|title, failure| failure.is_none() != verdicts[title]);
    assert!(outcomes.is_empty(), "{outcomes:#?}");
}
