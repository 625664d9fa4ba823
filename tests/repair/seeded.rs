//! `heal` after seeded changes to real apps. A script in each page reports which element every click reached.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::routing::get;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::support::{Project, Server, Site, engine, repo};

#[derive(Clone, Deserialize)]
struct App {
    folder: String,
    page: String,
    #[serde(default)]
    library: bool,
    truth: Vec<String>,
    flow: String,
}

#[derive(Deserialize)]
struct Set {
    changes: BTreeMap<String, Vec<String>>,
    breakages: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Default)]
struct Tally {
    healed: usize,
    refused: Vec<String>,
    wrong: Vec<String>,
    left_alone: usize,
}

const WITNESS: &str = "<script>addEventListener('click', ({ target }) => {
  const truth = TRUTH, own = target.closest('[o]')?.getAttribute('o') ?? truth.findIndex((css) => target.closest(css));
  const row = target.closest('tr, li'), place = row && !row.querySelector('a') ? [...row.parentNode.children].indexOf(row) : '';
  fetch(`/click?${window.visit ??= Math.random()}:${String(window.clicks = (window.clicks ?? 0) + 1).padStart(2, 0)}-${own}-${place}`);
}, true)</script>";

fn read<T: DeserializeOwned>(name: &str) -> T {
    toml::from_str(&std::fs::read_to_string(repo("tests/repair").join(name)).unwrap()).unwrap()
}

/// The app, which gets its edits once `is_changed` is set.
fn serve(app: App, edits: Vec<String>, is_changed: Arc<AtomicBool>, used: Arc<Mutex<HashSet<String>>>) -> Server {
    let file = move |Path(path): Path<String>| async move {
        let from_npm = path.strip_prefix("npm/").map(|path| repo("node_modules").join(path));
        let is_edited = is_changed.load(Ordering::SeqCst) && (from_npm.is_none() || app.library);
        let mut text = std::fs::read_to_string(from_npm.unwrap_or(repo(&app.folder).join(&path)))
            .map_err(|_| StatusCode::NOT_FOUND)?;
        if app.page.starts_with(&path) {
            text += &WITNESS.replace("TRUTH", &json!(app.truth).to_string());
        }
        for [old, new] in edits.as_chunks().0.iter().filter(|_| is_edited) {
            if text.contains(old) {
                used.lock().unwrap().insert(old.clone());
                text = text.replace(old, new);
            }
        }
        let kind = format!("{}; charset=utf-8", mime_guess::from_path(&path).first_or_text_plain());
        Ok::<_, StatusCode>(([(header::CONTENT_TYPE, kind)], text))
    };
    let parcel = r#"{"id": 7, "state": "shipped"}"#;
    Site::new().page("/click", "").file("/api/parcel", "application/json", parcel).route("/{*path}", get(file)).serve()
}

/// What the clicks reached, for each run so far.
fn clicks(site: &Server) -> Vec<BTreeSet<String>> {
    let mut runs = BTreeMap::<String, BTreeSet<String>>::new();
    for click in site.requests_to("/click") {
        let (visit, reached) = click.query.split_once(':').unwrap();
        runs.entry(visit.into()).or_default().insert(reached.into());
    }
    runs.into_values().collect()
}

fn try_case(name: &str, case: &[String], app: &App, is_breakage: bool, has_record: bool, tally: &Mutex<Tally>) {
    let name = format!("{}: {name}", case[0]);
    let (is_changed, used) = (Arc::<AtomicBool>::default(), Arc::<Mutex<HashSet<_>>>::default());
    let site = serve(app.clone(), case[1..].to_vec(), is_changed.clone(), used.clone());
    let flow = format!("- openLink: {}\n{}", site.url(&format!("/{}", app.page)), app.flow);
    let project = Project::new().env("RUNNER_ENGINE", "servo").file("a.yaml", &flow).file("b.yaml", &flow);
    project.run(&["test", if has_record { "a.yaml" } else { "b.yaml" }, "--timeout", "30000"]).exits(0);
    let right = clicks(&site).remove(0);
    is_changed.store(true, Ordering::SeqCst);

    let run = project.run(&["heal", "a.yaml", "--write", "--timeout", "2000"]);
    let unused: Vec<_> = case[1..].iter().step_by(2).filter(|old| !used.lock().unwrap().contains(*old)).collect();
    assert!(unused.is_empty(), "{name}: the app has no {unused:?}");
    let is_healed = run.stdout.starts_with("HEALED");
    assert!(is_healed || run.stdout.starts_with("NOT HEALED"), "{name}: {run}");
    let healed = project.read("a.yaml");
    let mut expected = app
        .flow
        .lines()
        .filter(|line| line.contains("assert"))
        .map(|line| line.rsplit_once("text:").map_or(line, |(_, text)| text));
    assert!(expected.all(|text| healed.contains(text)), "{name}: {healed}");
    // Beside the passing run, heal's rerun must have made exactly those clicks.
    let is_right = !is_breakage && clicks(&site).iter().filter(|run| **run == right).count() > 1;

    let mut tally = tally.lock().unwrap();
    let account = format!("{name}\n{}", run.stdout);
    eprintln!("{account}");
    match (is_healed, is_breakage) {
        (true, _) if is_right => tally.healed += 1,
        (true, _) => tally.wrong.push(account),
        (false, _) if healed != flow => tally.wrong.push(account),
        (false, true) => tally.left_alone += 1,
        (false, false) => tally.refused.push(name),
    }
}

/// The share of the changes that were healed. No heal may be wrong.
fn measure(set: &str, has_record: bool) -> Option<f64> {
    engine("servo")?;
    let (apps, Set { changes, breakages }): (BTreeMap<String, App>, _) = (read("apps.toml"), read(set));
    let all = changes.iter().map(|case| (case, false)).chain(breakages.iter().map(|case| (case, true)));
    let (queue, tally) = (Mutex::new(all), Mutex::default());
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        // Much of each case is a wait for an element that never comes.
        for _ in 0..4 {
            scope.spawn(|| {
                while let Some(((name, case), is_breakage)) = next() {
                    try_case(name, case, &apps[&case[0]], is_breakage, has_record, &tally);
                }
            });
        }
    });
    let Tally { healed, refused, wrong, left_alone } = tally.into_inner().unwrap();
    eprintln!(
        "{set}, {} record: {healed} of {} changes healed, {} wrong, {left_alone} of {} breakages left alone; not healed: {refused:?}",
        if has_record { "with a" } else { "with no" },
        changes.len(),
        wrong.len(),
        breakages.len(),
    );
    assert!(wrong.is_empty(), "wrong heals:\n{}", wrong.join("\n"));
    Some(healed as f64 / changes.len() as f64)
}

#[test]
fn heal_mends_most_changes_and_no_breakage() {
    let Set { changes, breakages } = read("first.toml");
    assert!(changes.len() >= 40 && breakages.len() >= 15);
    assert!(measure("first.toml", true).is_none_or(|share| share >= 0.85));
}

#[test]
#[ignore = "long"]
fn heal_holds_on_a_set_that_it_was_not_tuned_to() {
    assert!(measure("second.toml", true).is_none_or(|share| share >= 0.85));
}

#[test]
#[ignore = "long"]
fn with_no_record_heal_mends_less_and_is_still_never_wrong() {
    for set in ["first.toml", "second.toml"] {
        assert!(measure(set, false).is_none_or(|share| share > 0.0));
    }
}
