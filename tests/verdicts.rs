//! Runs sets of flows whose verdicts on Chromium are known, and holds each engine to them.

#[path = "light/alone.rs"]
mod alone;
mod django;
mod support;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use support::*;

/// The flows of a set by how their verdict compares with Chromium's, each with the engine's words.
#[derive(Debug, Default)]
struct Tally {
    agreed: Vec<String>,
    undecided: BTreeMap<String, String>,
    wrong: BTreeMap<String, String>,
}

impl Tally {
    fn of(set: &Path, project: &Project, args: &[&str]) -> Self {
        let expected: BTreeMap<String, Value> =
            serde_json::from_slice(&std::fs::read(set.join("expected.json")).unwrap()).unwrap();
        let flows = set.join("flows");
        let run = project
            .test(&[&[flows.to_str().unwrap(), "--viewport", "1280x720", "--test-output-dir", "out"], args].concat());
        assert_eq!(run.flows().len(), expected.len(), "{run}");
        let mut tally = Self::default();
        for flow in run.flows() {
            let name =
                flow["path"].as_str().unwrap().rsplit('/').next().unwrap().trim_end_matches(".flow.yaml").to_owned();
            let (wanted, status) = (&expected[&name], flow["status"].as_str().unwrap());
            let problem = flow["steps"].as_array().unwrap().iter().find_map(|step| step["problem"]["message"].as_str());
            let words = format!("{status} at step {}: {}", flow["failedStep"], problem.unwrap_or_default());
            match (status, wanted["verdict"].as_str().unwrap()) {
                ("passed", "pass") => tally.agreed.push(name),
                ("failed", "fail") if flow["failedStep"] == wanted["step"] => tally.agreed.push(name),
                ("undecided", _) => drop(tally.undecided.insert(name, words)),
                _ => drop(tally.wrong.insert(name, words)),
            }
        }
        eprintln!("{} agree; undecided: {:#?}", tally.agreed.len(), tally.undecided);
        tally
    }

    /// Sets aside a difference that docs/engines.md lists as unnoticed, which must still be there.
    #[track_caller]
    fn fails_falsely_on(mut self, name: &str) -> Self {
        let words = self.wrong.remove(name).unwrap_or_default();
        assert!(words.starts_with("failed"), "{name} no longer fails: {words}");
        self.undecided.insert(name.to_owned(), words);
        self
    }

    #[track_caller]
    fn assert_never_wrong(self) -> Self {
        assert!(self.wrong.is_empty(), "wrong verdicts: {:#?}", self.wrong);
        self
    }

    #[track_caller]
    fn agrees_on(self, percent: usize) -> Self {
        let all = self.agreed.len() + self.undecided.len() + self.wrong.len();
        assert!(self.agreed.len() * 100 >= all * percent, "{} of {all} agree: {self:#?}", self.agreed.len());
        self
    }
}

struct NodeServer(Child);

impl Drop for NodeServer {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn shared_cases(project: &Project, args: &[&str]) -> Option<Tally> {
    let set = shared("verdicts")?;
    let mut node = Command::new("node");
    node.arg(set.join("serve.mjs")).env("VERDICT_MODULES", repo("node_modules")).stdout(Stdio::piped());
    let mut server = NodeServer(node.spawn().unwrap());
    let base = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    Some(Tally::of(
        &set,
        project,
        &[&["-e", &format!("BASE={base}"), "--timeout", "5000", "--workers", "6"], args].concat(),
    ))
}

fn own_cases(part: &str, engine: &str) -> Tally {
    let set = repo("tests/differential").join(part);
    let config = set.join("config.yaml");
    Tally::of(
        &set,
        &Project::new(),
        &["--engine", engine, "--config", config.to_str().unwrap(), "--timeout", "4000", "--workers", "3"],
    )
}

fn libraries_are_built() -> bool {
    let built = repo("tests/differential/libraries/site/dist").is_dir();
    if !built {
        skip("the UI libraries are not bundled; scripts/test.sh does that");
    }
    built
}

#[test]
fn chromium_agrees_on_every_shared_case() {
    if let Some(tally) = engine("chromium").and_then(|engine| shared_cases(&Project::new(), &["--engine", engine])) {
        tally.assert_never_wrong().agrees_on(100);
    }
}

#[test]
fn servo_is_never_wrong_on_the_shared_cases_and_decides_nearly_all() {
    if let Some(tally) = engine("servo").and_then(|engine| shared_cases(&Project::new(), &["--engine", engine])) {
        let tally = tally.assert_never_wrong();
        assert!(tally.undecided.len() <= 2, "{:#?}", tally.undecided);
    }
}

#[test]
fn auto_on_lightpanda_is_never_wrong_on_the_shared_cases_and_decides_the_plain_ones() {
    if let Some(tally) = alone::with_only_lightpanda().and_then(|project| shared_cases(&project, &[])) {
        let tally = tally.assert_never_wrong().agrees_on(65);
        assert!(tally.undecided.keys().all(|name| !name.starts_with("plain-")), "{:#?}", tally.undecided);
    }
}

#[test]
fn lightpanda_by_name_agrees_on_most_shared_cases() {
    if let Some(tally) = engine("light").and_then(|engine| shared_cases(&Project::new(), &["--engine", engine])) {
        tally.agrees_on(90);
    }
}

#[test]
fn servo_is_never_wrong_on_controls_and_css() {
    if let Some(engine) = engine("servo") {
        own_cases("web", engine).fails_falsely_on("api-navigation").assert_never_wrong().agrees_on(75);
    }
}

#[test]
fn servo_is_never_wrong_on_real_libraries() {
    if let Some(engine) = engine("servo").filter(|_| libraries_are_built()) {
        own_cases("libraries", engine).assert_never_wrong().agrees_on(90);
    }
}

#[test]
#[ignore = "slow; scripts/long.sh runs it"]
fn the_differential_verdicts_are_still_chromiums() {
    if let Some(engine) = engine("chromium").filter(|_| libraries_are_built()) {
        own_cases("web", engine).assert_never_wrong().agrees_on(100);
        own_cases("libraries", engine).assert_never_wrong().agrees_on(100);
    }
}

#[test]
#[ignore = "slow; scripts/long.sh runs it"]
fn servo_gives_the_same_verdicts_ten_times_with_every_core_loaded() {
    let Some(engine) = engine("servo") else { return };
    for _ in 0..std::thread::available_parallelism().unwrap().get() {
        std::thread::spawn(|| {
            loop {
                std::hint::spin_loop()
            }
        });
    }
    let runs = (0..10).filter_map(|_| shared_cases(&Project::new(), &["--engine", engine]));
    let undecided: Vec<Vec<String>> =
        runs.map(|tally| tally.assert_never_wrong().undecided.into_keys().collect()).collect();
    assert!(undecided.windows(2).all(|pair| pair[0] == pair[1]), "{undecided:?}");
}
