//! `patch` changes its step, and no other byte.

use std::os::unix::fs::PermissionsExt;

use airstep::config::Fence;
use airstep::flow::Loader;
use airstep::repair::{Operation, Patch, patch_flow};
use airstep::secrets::Secrets;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::clients::Mcp;
use crate::support::Project;

/// Steps as people write them. Further lines are indented from the dash.
const STEPS: [&str; 16] = [
    "back",
    "tapOn: Сохранить 🙂",
    "tapOn: 'it''s # no comment'",
    r#"tapOn: "a \" b \\""#,
    "tapOn: { text: \"a, b]\", index: 0 }",
    "{ tapOn: Save }",
    "tapOn:\n    text: Save # inside\n    # between\n    index: 1",
    "tapOn: {\n      text: Save,\n    }",
    "inputText: |\n    one # text\n\n      - two",
    "inputText: >- # folded\n    one\n    two",
    "inputText: plain\n    and more",
    "inputText: \"quoted\n    and more\"",
    "inputText: !!str 007",
    "repeat:\n    times: 2\n    commands:\n    - back",
    "retry: { commands: [back, { tapOn: X }] }",
    "assertTrue:\n    equals:\n      - a\n      - a",
];

/// A step, the lines above it, and whether a comment follows it.
fn step() -> impl Strategy<Value = (&'static str, &'static str, bool)> {
    (
        prop::sample::select(&STEPS[..]),
        prop::sample::select(&["", "\n", "# - über\n", "\n# a\n# b\n"][..]),
        any::<bool>(),
    )
}

fn indented(text: &str, margin: usize) -> String {
    let line = |line: &str| if line == "\n" { line.into() } else { format!("{:margin$}{line}", "") };
    text.split_inclusive('\n').map(line).collect()
}

/// What comes before the list, its margin, what comes after, and the start of its addresses.
const FRAMES: [(&str, usize, &str, &str); 7] = [
    ("", 0, "", ""),
    ("%YAML 1.2\n---\n# head\nappId: http://a.test # app\ncommands:\n", 2, "tags: [a]\n", ""),
    ("commands: &all # steps\n", 0, "# end\n", ""),
    ("url: http://a.test\n--- # go\n", 0, "...\n", ""),
    ("commands: [back]\nafter:\n", 4, "", "after."),
    ("url: http://a.test\nonFlowStart:\n", 2, "---\n- back\n", "before."),
    ("- back\n- repeat:\n    commands:\n", 6, "    times: 2\n- back\n", "2."),
];

fn encode(text: &str, is_crlf: bool, encoding: u8) -> Vec<u8> {
    let text = if is_crlf { text.replace('\n', "\r\n") } else { text.into() };
    match encoding {
        0 => text.into_bytes(),
        1 => format!("\u{feff}{text}").into_bytes(),
        _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    }
}

fn apply(project: &Project, operation: Operation, at: String, step: Option<String>) -> Result<Vec<u8>, String> {
    let (path, patch) = (project.path("a.yaml"), Patch { operation, at, steps: step, was: None });
    patch_flow(&path, &patch, true, &Fence::default(), &Secrets::default()).map_err(|error| error.to_string())?;
    Ok(std::fs::read(path).unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..ProptestConfig::default() })]

    /// The expected file is built from parts, with no parser.
    #[test]
    fn a_patch_gives_the_file_that_was_written_with_that_step(
        steps in prop::collection::vec(step(), 2..5),
        new in prop::sample::select(&STEPS[..]),
        (head, margin, tail, prefix) in prop::sample::select(&FRAMES[..]),
        (place, operation, by_line) in (any::<prop::sample::Index>(), prop::sample::select(&Operation::NAMES[..]), any::<bool>()),
        (is_crlf, encoding, ends_bare) in (any::<bool>(), 0..3u8, any::<bool>()),
    ) {
        let is_block = |step: &str| step.contains([ '|', '>' ]);
        let spell = |step: &str, remark: bool| format!("- {step}{}\n", if remark && !is_block(step) { "  # why" } else { "" });
        let mut parts: Vec<_> = steps.iter().map(|(step, above, remark)| (above.to_string(), spell(step, *remark))).collect();
        // A block scalar at the very end owns the last line break.
        let ends_bare = ends_bare && !is_block(new) && !steps.iter().any(|(step, ..)| is_block(step));
        let file = |parts: &[(String, String)]| {
            let list: String = parts.iter().map(|(above, step)| indented(&format!("{above}{step}"), margin)).collect();
            let text = format!("{head}{list}{tail}");
            encode(if ends_bare { &text[..text.len() - 1] } else { &text }, is_crlf, encoding)
        };
        let (index, operation) = (place.index(parts.len()), operation.1);
        let project = Project::new().file("a.yaml", file(&parts));
        let above: String = parts[..index].iter().flat_map(|(above, step)| [above.as_str(), step]).collect();
        let line = format!("{head}{above}{}", parts[index].0).lines().count() + 1;
        let at = if by_line && !steps[index].0.starts_with("retry") { format!("line:{line}") } else { format!("{prefix}{}", index + 1) };

        let has_remark = parts[index].1.ends_with("why\n");
        prop_assume!(!(operation == Operation::Replace && has_remark && is_block(new)));
        match operation {
            Operation::Replace => parts[index].1 = spell(new, has_remark),
            Operation::Insert if index == 0 => parts[0].1.insert_str(0, &spell(new, false)),
            Operation::Insert => parts[index - 1].1 += &spell(new, false),
            Operation::InsertAfter => parts[index].1 += &spell(new, false),
            Operation::Delete => parts[index].1.clear(),
        }
        let got = apply(&project, operation, at, (operation != Operation::Delete).then(|| format!("- {new}\n")));
        let text = |bytes: Vec<u8>| bytes.escape_ascii().to_string();
        prop_assert_eq!(got.map(text), Ok(text(file(&parts))));
    }

    #[test]
    fn in_brackets_an_inserted_step_is_that_step_and_deleting_it_restores_the_file(
        list in prop::sample::select(&["[back, back]", "[ back,back, ]", "[\n  back, # one\n  {tapOn: X}\n]", "[tapOn: a, 'back']"][..]),
        new in prop::sample::select(&STEPS[..]),
        index in 0..3usize,
    ) {
        let text = format!("commands: {list} # end\n");
        let project = Project::new().file("a.yaml", &text).file("new.yaml", format!("- {new}\n"));
        apply(&project, Operation::Insert, (index + 1).to_string(), Some(format!("- {new}\n"))).unwrap();
        let load = |name| Loader::default().load(&project.path(name)).unwrap();
        prop_assert_eq!(&load("a.yaml").steps[index], &load("new.yaml").steps[0]);
        let restored = apply(&project, Operation::Delete, (index + 1).to_string(), None).unwrap();
        prop_assert_eq!(String::from_utf8(restored).unwrap(), text);
    }
}

const FLOW: &str = "env: { PASSWORD: hunter2-x }\ncommands:\n  - tapOn: Save # main\n  - &twice back\n  - *twice\n";

#[test]
fn a_patch_that_cannot_be_made_whole_writes_nothing() {
    let project = Project::new().file("a.yaml", FLOW);
    for (args, cause) in [
        (&["replace", "1", "tapon: X"][..], "`tapon` is not a command"),
        (&["replace", "1", "runFlow: absent.yaml"], "absent.yaml does not exist"),
        (&["replace", "1", "tapOn: ["], "invalid YAML"),
        (&["replace", "1"], "give the new step"),
        (&["delete", "4"], "that list has 3"),
        (&["delete", "line:2"], "that line holds none"),
        (&["insert", "after.end", "back"], "no list of steps"),
        (&["delete", "1", "--was", "tapOn: Send"], "is `tapOn: Save`"),
        (&["replace", "2", "scroll"], "anchor or alias"),
    ] {
        project.run(&[&["patch", "a.yaml"], args].concat()).exits(2).says(cause);
    }
    let dry = project.run(&["patch", "a.yaml", "insert", "1", "back", "--dry-run"]);
    dry.exits(0).says("+  - back").says("not written");
    std::fs::set_permissions(project.path("a.yaml"), PermissionsExt::from_mode(0o444)).unwrap();
    project.run(&["patch", "a.yaml", "delete", "1"]).exits(2).says("read-only");
    assert_eq!(project.read("a.yaml"), FLOW);
}

#[test]
fn patch_flow_mends_an_invalid_step_through_a_link_and_keeps_the_mode() {
    let project = Project::new().file("real.yaml", "commands:\n  - tapon: Save # main\nenv: { PASSWORD: hunter2-x }\n");
    std::fs::set_permissions(project.path("real.yaml"), PermissionsExt::from_mode(0o600)).unwrap();
    std::os::unix::fs::symlink("real.yaml", project.path("a.yaml")).unwrap();
    let mut mcp = Mcp::start(&project, &[]);
    mcp.ok(
        "patch_flow",
        json!({ "path": "a.yaml", "at": 1, "step": "inputText: |\n  a\n  b\n", "was": "tapon: Save" }),
    )
    .has("-  - tapon: Save # main\n+  - inputText: \"a\\nb\\n\" # main")
    .lacks("hunter2");
    mcp.ok("patch_flow", json!({ "path": "a.yaml", "op": "insert", "at": "end", "step": ["back", { "tapOn": "X" }] }));
    let steps: Vec<_> =
        Loader::default().load(&project.path("real.yaml")).unwrap().steps.iter().map(|step| step.name).collect();
    assert_eq!(steps, ["inputText", "back", "tapOn"]);
    assert_eq!(project.path("real.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_diff_shows_no_password_of_the_header() {
    let flow = "{ params: { TOKEN: { default: hunter1-x } }, origins: { 'http://a.test': { basicAuth: { username: ada, password: hunter2-x } } }, commands: [back] }";
    let project = Project::new().file("a.yaml", flow).file("b.yaml", "- tapOn: [");
    project.run(&["patch", "a.yaml", "insert", "end", "scroll"]).exits(0).says("ada").never_says("hunter");
    project.run(&["patch", "b.yaml", "delete", "1"]).exits(2).never_says("error: error");
}
