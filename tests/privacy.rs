//! `airstep privacy`. The real model needs a release build, so its tests run dist/airstep; the rest use a tiny one.

mod host;
#[path = "../src/privacy/model/made_up.rs"]
mod made_up;
mod support;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Stdio;

use host::dist;
use regex::Regex;
use serde_json::Value;
use support::*;

const MODEL_PATH: &str = "RUNNER_PRIVACY_MODEL_PATH";

/// The lean build with an empty cache, and a tiny pack beside it.
fn lean() -> Project {
    let project = Project::new().env("RUNNER_CACHE_DIR", "cache");
    airstep::privacy::pack::convert(made_up::weights().path(), &project.path("tiny.pack")).unwrap();
    project
}

fn piped(project: &Project, args: &[&str], input: impl AsRef<[u8]>) -> Run {
    project.write("input", input);
    run(project.command(&[&["privacy"], args].concat()).stdin(File::open(project.path("input")).unwrap()))
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_missing_model_stops_the_masking_and_an_installed_one_does_it() {
    let project = lean().env("SHOP_PASSWORD", "winter-coat");
    let text = "Marta <m@example.org> has winter-coat.\r\n\nAsk Marta";
    assert_eq!(piped(&project, &["mask"], text).exits(2).says("airstep privacy install").stdout, "");
    project.run(&["privacy", "status"]).exits(1).says("not on this host").says("masking off");
    project.run(&["privacy", "install"]).exits(2).says("RUNNER_OFFLINE forbids");

    project.run(&["privacy", "install", "--from", "tiny.pack"]).exits(0);
    project.write("config.yaml", "ai: { privacy: true }");
    project.run(&["privacy", "status"]).exits(0).says("ready").says("masking on");
    project.run(&["privacy", "install"]).exits(0).says("ready");
    let masked = "PII_PERSON_1 <PII_EMAIL_1> has PII_SECRET_1.\r\n\nAsk PII_PERSON_1";
    for input in [text, masked] {
        assert_eq!(piped(&project, &["mask"], input).exits(0).stdout, masked);
    }
    assert_eq!(piped(&project, &["mask"], "").exits(0).stdout, "");
    project.run(&["engines", "clean"]).exits(0);
    project.run(&["engines", "verify"]).exits(0).says("privacy-filter.pack");
}

#[test]
fn a_project_in_the_e2e_folder_gives_its_secrets_and_its_setting() {
    let project = lean().env(MODEL_PATH, "tiny.pack").file("e2e/config.yaml", "ai: { privacy: true }");
    let project = project.file("e2e/.env", "SHOP_PASSWORD=winter-coat");
    assert_eq!(piped(&project, &["mask"], "a winter-coat").exits(0).stdout, "a PII_SECRET_1");
    project.run(&["privacy", "status"]).says("masking on");
}

#[test]
fn a_damaged_or_wrong_model_is_an_error_and_never_a_fallback() {
    let project = lean();
    project.run(&["privacy", "install", "--from", "tiny.pack"]).exits(0);
    let sound = fs::read(project.path("tiny.pack")).unwrap();
    project.write("short.pack", &sound[..sound.len() / 2]);
    project.write("empty.pack", "");
    project.write("weights/config.json", "{}");
    for (path, problem) in
        [("short.pack", "cut short"), ("empty.pack", "cut short"), ("absent", "No such file"), ("weights", "SHA-256")]
    {
        project.run(&["privacy", "install", "--from", path]).exits(2).says(problem);
        let result = run(project.command(&["privacy", "mask"]).env(MODEL_PATH, path));
        result.exits(2).says(MODEL_PATH).says(problem);
    }

    // It has passed its check once, and then changes with its size and time kept.
    piped(&project, &["mask"], "Marta").exits(0);
    let installed = File::options().write(true).open(project.path("cache/privacy-filter.pack")).unwrap();
    let modified = installed.metadata().unwrap().modified().unwrap();
    installed.write_all_at(&[!sound[sound.len() / 2]], sound.len() as u64 / 2).unwrap();
    installed.set_modified(modified).unwrap();
    piped(&project, &["mask"], "Marta").exits(2).says("does not match its checksum").never_says("Marta");
    project.run(&["engines", "verify"]).exits(1).says("DAMAGED");
}

#[test]
fn a_download_that_is_not_the_pinned_model_leaves_nothing() {
    let pin = airstep::payload::model::pin();
    let hub = Site::new().page(&format!("/{}/resolve/{}/config.json", pin.name, pin.revision), "{}").serve();
    for (endpoint, problem) in [(hub.url("/"), "has the SHA-256"), (hub.url("/elsewhere"), "answered 404")] {
        let project = lean().env("RUNNER_OFFLINE", "").env("HF_ENDPOINT", endpoint);
        project.run(&["privacy", "install"]).exits(2).says(problem).says("--from");
        assert_eq!(fs::read_dir(project.path("cache")).unwrap().count(), 0);
    }
}

#[test]
fn json_lines_keep_their_other_fields_and_bad_input_is_named() {
    let project = lean().env(MODEL_PATH, "tiny.pack");
    let lines = "\u{feff}{\"n\":1,\"text\":\"Marta\"}\r\n\r\n{\"text\":\"\\\"Marta\\\"\",\"by\":\"Marta\"}\n\n";
    let masked = "{\"n\":1,\"text\":\"PII_PERSON_1\"}\n{\"text\":\"\\\"PII_PERSON_1\\\"\",\"by\":\"Marta\"}\n";
    assert_eq!(piped(&project, &["mask", "--jsonl"], lines).exits(0).stdout, masked);
    piped(&project, &["mask", "--jsonl"], "{\"text\":\"a\"}\n[\"Marta\"]").exits(2).says("line 2").never_says("Marta");
    for utf_16 in [&b"\xff\xfeM\0"[..], b"M\0a\0r\0t\0a\0"] {
        piped(&project, &["mask"], utf_16).exits(2).says("UTF-8");
    }
    piped(&project, &["mask"], "a".repeat(5 << 20)).exits(2).says("the limit is 4 MB");
}

#[test]
fn a_person_keeps_one_pseudonym_through_three_messages() {
    let Some(dist) = dist() else { return };
    let project = Project::new().binary(dist);
    let mut masker = host::start(project.command(&["privacy", "mask", "--jsonl"]).stdin(Stdio::piped()));
    let mut answers = BufReader::new(masker.stdout.take().unwrap()).lines();
    for (name, number) in [("Marta Oyelaran", 1), ("Dmitri Halloran", 2), ("Marta Oyelaran", 1)] {
        writeln!(masker.stdin.as_ref().unwrap(), r#"{{"text":"Please refund {name} today."}}"#).unwrap();
        assert_eq!(
            answers.next().unwrap().unwrap(),
            format!(r#"{{"text":"Please refund PII_PERSON_{number} today."}}"#)
        );
    }
    assert!(masker.wait().unwrap().success());
}

#[test]
fn the_unquantised_model_labels_tokens_as_the_reference_does() {
    let (Some(dist), Some(reference)) = (dist(), shared("privacy/reference-labels.jsonl")) else { return };
    let weights = airstep::payload::places::build_cache().unwrap().join("downloads/model");
    if !weights.join("model.safetensors").exists() {
        return skip("scripts/fetch-engines.sh has not fetched the weights");
    }
    let reference = fs::read_to_string(reference).unwrap();
    let project = Project::new().binary(dist).env(MODEL_PATH, weights.display());
    let (ours, reference) =
        (json_lines(&piped(&project, &["labels"], &reference).exits(0).stdout), json_lines(&reference));
    let all = |lines: &[Value], key: &str| -> Vec<Value> {
        lines.iter().flat_map(|line| line[key].as_array().unwrap().clone()).collect()
    };
    assert_eq!(all(&ours, "ids"), all(&reference, "ids"));
    let expected = all(&reference, "labels");
    let same = all(&ours, "labels").iter().zip(&expected).filter(|(ours, expected)| ours == expected).count();
    assert!(same * 1000 >= expected.len() * 995, "{same} of {}", expected.len());
}

/// Masks a file of cases. It gives the private spans that show a letter or digit, and the harmless strings that are gone.
fn misses(dist: &Path, cases: &Path) -> (Vec<Value>, Vec<Value>) {
    let cases = fs::read_to_string(cases).unwrap();
    let masked =
        json_lines(&piped(&Project::new().binary(dist.to_owned()), &["mask", "--jsonl"], &cases).exits(0).stdout);
    assert_eq!(masked.len(), cases.lines().count());
    let pseudonym = Regex::new(r"PII_[A-Z]+_\d+").unwrap();
    let (mut shown, mut lost) = (Vec::new(), Vec::new());
    for (case, masked) in json_lines(&cases).iter().zip(&masked) {
        let (text, masked) = (case["text"].as_str().unwrap(), masked["text"].as_str().unwrap());
        let kept: Vec<_> = pseudonym.split(masked).map(regex::escape).collect();
        let replaced = Regex::new(&format!("(?s)^{}$", kept.join("(.+?)"))).unwrap().captures(text).expect(masked);
        let is_hidden = |at: usize| replaced.iter().skip(1).flatten().any(|part| part.range().contains(&at));
        for span in case["private"].as_array().unwrap() {
            let value = span["text"].as_str().unwrap();
            let start = text.find(value).unwrap();
            if value.char_indices().any(|(at, letter)| letter.is_alphanumeric() && !is_hidden(start + at)) {
                shown.push(span.clone());
            }
        }
        lost.extend(
            case["keep"].as_array().unwrap().iter().filter(|kept| !masked.contains(kept.as_str().unwrap())).cloned(),
        );
    }
    (shown, lost)
}

#[test]
fn the_shipped_model_hides_the_shared_cases() {
    let (Some(dist), Some(cases)) = (dist(), shared("privacy/cases.jsonl")) else { return };
    let (shown, lost) = misses(&dist, &cases);
    assert!(
        shown.len() <= 3 && shown.iter().all(|span| span["kind"] == "name" || span["kind"] == "street"),
        "{shown:?}"
    );
    assert!(lost.len() <= 5, "{lost:?}");
}

/// The cases are made up and model-labelled. Another processor rounds differently, which may tip a close call.
#[test]
fn the_shipped_model_hides_people_in_snapshots_and_leaves_the_rest() {
    let Some(dist) = dist() else { return };
    let (shown, lost) = misses(&dist, &repo("tests/privacy/cases.jsonl"));
    assert!(shown.len() <= 1 && lost.len() <= 2, "shown: {shown:?}\nlost: {lost:?}");
}
