//! Reading flows and configs, and what `validate` and `schema` say.

mod support;

use std::path::Path;

use airstep::config::yaml::template;
use airstep::flow::{Command, Loader, Selector, Step, Text};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use support::*;

const FLOW: &str = "appId: http://localhost\ncommands:\n  - launchApp\n";

fn validate(flow: impl AsRef<[u8]>) -> Run {
    Project::new().file("a.yaml", flow).run(&["validate", "a.yaml"])
}

fn command(step: &str) -> Command {
    Step::parse(step).unwrap_or_else(|errors| panic!("{errors}")).command.ready().unwrap().clone()
}

#[test]
fn scalars_are_typed_as_written() {
    for text in ["007", "1.10", "no", "2027-01-02", "1e3", "0x1F", "null", "~", "True", "1_000", "12:30"] {
        assert_eq!(command(&format!("inputText: {text}")), Command::InputText(Text { text: text.into() }));
    }
}

#[test]
fn every_problem_is_listed_with_its_line_and_a_guess() {
    let flow = "appid: http://localhost\ncommands:\n  - tapon: Save\n  - tapOn: { txt: Save, index: first }\n  - pressKey: Entr\n  - runFlow: logn.helper.yaml\n";
    let project = Project::new().file("a.yaml", flow).file("login.helper.yaml", "- back");
    let run = project.file("b.yaml", "- assertVisible:\n").file("c.yaml", FLOW).run(&["validate", "."]).exits(1);
    run.says("a.yaml:1:1")
        .says("did you mean `appId`?")
        .says("3 |   - tapon: Save")
        .says("did you mean `tapOn`?")
        .says("did you mean `text`?")
        .says("`index` needs a whole number")
        .says("did you mean `Enter`?")
        .says("did you mean `login.helper.yaml`?")
        .says("b.yaml:1:3")
        .says("2 of 3 flows invalid: 7 errors");
}

#[test]
fn steps_that_could_be_misread_are_refused() {
    let cases = [
        ("tapOn: #save", "`tapOn` needs a value"),
        ("tapOn:\n    css: #save", "`#` starts a comment"),
        ("tapOn:Save", "write a colon and a space"),
        ("inputText: !secret", "as a tag"),
        ("tapOn: { text: a, text: b }", "`text` is given twice"),
        ("tapOn: { text: ${A} }", "put quotes around a value that holds"),
        ("inputText: ${NAME", "never closed"),
        ("assertTrue: ${A} == 1", "mixes `${…}` with other code"),
        ("assertVisible: { point: '1,2' }", "`point` alone names none"),
        ("tapOn: { point: '101%,2%' }", "is not a point"),
        ("tapOn: { text: a, of: 2 }", "needs `index`"),
        ("tapOn: { text: a, timeout: 5s }", "a number of milliseconds"),
        ("tapOn: { text: '${A}', repat: 2 }", "did you mean `repeat`?"),
        ("inputText: { text: a, timeout: 5 }", "has no key `timeout`"),
        ("back: twice", "needs no value"),
        ("selectOption: { id: a }", "either `option` or `optionValue`"),
        ("swipe: { start: '1,1' }", "both `start` and `end`"),
        ("scrollUntilVisible: { text: a, speed: 110 }", "from 0 to 100"),
        ("repeat: { commands: [back] }", "needs `times` or `while`"),
        ("runFlow: { when: {}, commands: [back] }", "`when` needs `visible`"),
        ("runFlow: { env: { A: }, commands: [back] }", "has no value"),
        ("retry: { maxRetries: 2 }", "either `file` or `commands`"),
        ("request: { url: /a, json: {}, body: b }", "not both"),
        ("request: { url: /a, assert: {} }", "`assert` needs `status`"),
        ("request: { url: /a, extract: { id: id } }", "is not a JSONPath"),
        ("sql: { exec: a, extract: { id: $ } }", "`exec` gives no rows"),
        ("setPermissions: { permissions: { camra: allow } }", "did you mean `camera`?"),
    ];
    for (step, reason) in cases {
        let errors = Step::parse(&format!("- {step}")).map(|step| step.to_string()).expect_err(step).summary();
        assert!(errors.contains(reason), "{step}: {errors}");
    }
}

#[test]
fn what_is_wrong_with_a_whole_file_is_named() {
    validate("appId: a\n").exits(1).says("this flow has no commands");
    validate("commands: []\n").exits(1).says("`commands` is empty");
    validate(format!("{FLOW}---\n- back\n")).exits(1).says("a file holds one flow");
    validate("url: a\n---\n- back\n---\n- back\n").exits(1).says("a file holds one flow");
    validate("url: a\njsEngine: rhino\n---\n- back\n").exits(1).says("Rhino");
    validate("commands:\n\t- back\n").exits(1).says("not tabs");
    validate(format!("```yaml\n{FLOW}```\n")).exits(1).says("remove the Markdown fences");
    validate(FLOW.replacen(' ', "\u{a0}", 1)).exits(1).says("no-break space");
    validate("- assertNotVisible: “Error”\n").exits(0).says("curly quotes are part of the text");
    validate(b"- inputText: caf\xe9\n").exits(1).says("a.yaml:1 is not valid UTF-8");
    validate("- back\n\0- bogus\n").exits(1).says("a.yaml:2");
    validate("- sql: { query: select 1 }\n").exits(1).says("`sql` needs a database");
}

#[test]
fn an_unknown_header_key_is_an_error_only_in_tapsteps_form() {
    validate(format!("owner: me\n{FLOW}")).exits(1).says("has no key `owner`");
    validate("url: a\nowner: me\n---\n- back\n").exits(0).never_says("owner");
    validate("url: a\ntag: [smoke]\n---\n- back\n").exits(0).says("did you mean `tags`?");
}

#[test]
fn an_excerpt_hides_secrets() {
    let project = Project::new().file("a.yaml", "env: { PASSWORD: hunter2, B: }\ncommands: [tapon: from-dotenv]");
    let run = project.file(".env", "API_TOKEN=from-dotenv").run(&["validate", "a.yaml"]).exits(1);
    run.says("PASSWORD: ***").says("tapon: ***").never_says("hunter2");
}

#[test]
fn a_label_inside_a_maestro_selector_only_warns() {
    validate("url: a\n---\n- extendedWaitUntil: { visible: { text: a, optional: true } }\n")
        .exits(0)
        .says("has no effect");
}

#[test]
fn files_as_people_save_them_are_read_like_clean_ones() {
    let utf16: Vec<u8> = format!("\u{feff}{FLOW}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts =
        [format!("\u{feff}{FLOW}"), FLOW.replace('\n', "\r\n"), FLOW.replace('\n', "\r"), format!("---\n{FLOW}---\n")];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        validate(bytes).exits(0).says("1 flow valid");
    }
}

#[test]
fn aliases_and_merge_keys_work() {
    let text = "- tapOn: &save { text: Save, index: 1 }\n- tapOn: { <<: *save, index: 2 }\n- tapOn: *save\n";
    let flow = Loader::default().load_text(Path::new("a.yaml"), text).unwrap();
    let lines: Vec<_> = flow.steps.iter().map(|step| step.command.ready().unwrap().to_string()).collect();
    assert_eq!(
        lines,
        ["tapOn: { text: Save, index: 1 }", "tapOn: { text: Save, index: 2 }", "tapOn: { text: Save, index: 1 }"]
    );
}

#[test]
fn bombs_and_oversized_files_are_refused() {
    let levels =
        (1..30).map(|level| format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(",")));
    validate(format!("a0: &a0 lol\n{}", levels.collect::<String>())).exits(1).says("aliases expand this file");
    validate("- &a [*a]").exits(1).says("inside the value it names");
    validate(format!("{}{}", "[".repeat(200), "]".repeat(200))).exits(1).says("more than 64 levels");
    validate("- back\n".repeat(700_000)).exits(1).says("larger than 4 MiB");
    validate("- bogus\n".repeat(100_000)).exits(1).says("the rest are not listed");
    let keys: String = (0..50_000).map(|index| format!("a{index}: b,")).collect();
    validate(format!("- tapOn: {{{keys}}}")).exits(1).says("a.yaml:1:11").says("the rest are not listed");
}

#[test]
fn a_cycle_is_named() {
    let project =
        Project::new().file("a.yaml", "- runFlow: sub/b.yaml").file("sub/b.yaml", "- retry: { file: ../a.yaml }");
    project.run(&["validate", "a.yaml"]).exits(1).says("a.yaml → sub/b.yaml → sub/../a.yaml");
}

#[test]
fn a_called_file_is_read_and_reported_once() {
    // Each level calls the next twice, so reading it anew for each call would never end.
    let project = Project::new().file("a.yaml", "- runFlow: 0.helper.yaml").file("b.yaml", "- runFlow: 0.helper.yaml");
    for level in 0..30 {
        project.write(&format!("{level}.helper.yaml"), format!("- runFlow: {}.helper.yaml\n", level + 1).repeat(2));
    }
    project.file("30.helper.yaml", "- bogus").run(&["validate", "."]).exits(1).says("2 of 2 flows invalid: 1 error");
}

#[test]
fn screen_steps_are_invalid_without_a_device() {
    let project = Project::new().file("screen.helper.yaml", "- back");
    for step in ["back", "runFlow: screen.helper.yaml", "runFlow: { when: { visible: a }, commands: [evalScript: 1] }"]
    {
        project.write("a.yaml", format!("device: none\ncommands:\n  - {step}\n"));
        project.run(&["validate", "a.yaml"]).exits(1).says("this flow has `device: none`");
    }
}

#[test]
fn steps_for_the_other_platform_warn_unless_they_are_guarded() {
    validate(format!("{FLOW}  - toggleAirplaneMode\n")).exits(0).says("toggleAirplaneMode needs a device");
    validate("appId: com.example\n---\n- hover: a\n").exits(0).says("hover needs a browser");
    validate(format!("{FLOW}  - setPermissions: {{ permissions: {{ camera: allow, sms: allow }} }}\n"))
        .exits(0)
        .says("the permission `sms` needs a device");
    let guarded = "  - runFlow: { when: { platform: android }, commands: [toggleAirplaneMode] }\n";
    validate(format!("{FLOW}{guarded}")).exits(0).never_says("warning");
}

#[test]
fn a_folder_gives_its_own_files_and_deep_flow_files() {
    let project = Project::new();
    for path in ["a.yaml", "b.YML", "deep/er/c.flow.yaml"] {
        project.write(path, FLOW);
    }
    for path in ["deep/d.yaml", "e.helper.yaml", "node_modules/f.flow.yaml", ".gitlab-ci.yml", "deep/config.flow.txt"] {
        project.write(path, "- bogus");
    }
    std::os::unix::fs::symlink("a.yaml", project.path("link.yaml")).unwrap();
    project.run(&["validate", ".", "a.yaml"]).exits(0).says("4 flows valid");
}

#[test]
fn the_patterns_of_one_folder_do_not_hide_the_flows_of_another() {
    let project = Project::new().file("one/config.yaml", "flows: sub/*").file("one/sub/a.yaml", FLOW);
    let project = project.file("two/b.yaml", FLOW).file("two/config.yaml", "");
    project.run(&["validate", "one", "two"]).exits(0).says("2 flows valid").says("two/config.yaml is not used");
}

#[test]
fn what_cannot_be_checked_exits_2_and_a_bad_config_exits_1() {
    let project = Project::new().file("a.yaml", FLOW);
    project.run(&["validate", "b.yaml"]).exits(2).says("did you mean `a.yaml`?");
    project.run(&["validate", "a.yaml", "--config", "none.yaml"]).exits(2).says("none.yaml");
    project.write("config.yaml", "webserver: { dir: app }\n");
    project.run(&["validate"]).exits(0).says("did you mean `webServer`?");
    project.write("config.yaml", "timeout: soon\nwebServer: { command: x }\n");
    project.run(&["validate"]).exits(1).says("milliseconds").says("both `command` and `url`");
    project.write("config.yaml", "environments: { ci: {} }\ndefaultEnvironment: prod\n");
    project.run(&["validate"]).exits(1).says("there is no environment named `prod`");
}

#[test]
fn a_config_above_a_flow_counts_despite_a_fault_unless_it_is_another_programs() {
    let project = Project::new().file("shop/a.yaml", FLOW);
    let validate = |config: &str| {
        project.write("config.yaml", config);
        project.run(&["validate", "shop/a.yaml"])
    };
    validate("secrets: [CARD]\nallowedHosts: [app.corp]\ntimeuot: 5").exits(0).says("did you mean `timeout`");
    validate("secrets: [CARD]\ntimeout: soon").exits(1).says("`timeout` needs");
    validate("secrets: [CARD]\nenv:\n\tA: 1").exits(1).says("not tabs");
    validate("timeout: soon\ndatabase: shop").exits(0).never_says("timeout");
}

#[test]
fn a_misspelt_name_in_flows_order_warns() {
    let project = Project::new().file("second.yaml", FLOW).file("first.yaml", format!("name: Sign up\n{FLOW}"));
    project.write("config.yaml", "executionOrder: { flowsOrder: [first, secnd, elsewhere] }");
    project.run(&["validate"]).exits(0).says("`Sign up`").says("did you mean `second`?").says("2 warnings");
    project.run(&["validate", "second.yaml"]).exits(0).never_says("warning");
}

#[test]
fn a_selector_is_json_for_the_page() {
    let Command::AssertVisible(selector) =
        command("assertVisible: { testId: a, leftOf: b, traits: long-text, point: '5%,1%' }")
    else {
        panic!()
    };
    let point = json!({ "x": 5.0, "y": 1.0, "percent": true });
    assert_eq!(
        json!(selector),
        json!({ "testId": "a", "leftOf": { "text": "b" }, "traits": ["long-text"], "point": point })
    );
}

#[test]
fn ai_steps_are_optional_unless_they_are_a_tapstep_mapping() {
    let optional = |text: &str| {
        let flow = Loader::default().load_text(Path::new("a.yaml"), text).unwrap();
        assert!(flow.needs_model);
        *flow.steps[0].optional.ready().unwrap()
    };
    assert!(optional("- assertWithAI: fine") && optional("- assertNoDefectsWithAI"));
    assert!(optional("url: a\n---\n- extractTextWithAI: { query: a, outputVariable: b }"));
    assert!(!optional("- assertWithAI: { assertion: fine }"));
}

#[test]
fn the_reference_names_every_command_and_key() {
    let reference = std::fs::read_to_string(repo("docs/flows.md")).unwrap();
    let (flow, config) = (airstep::flow::schema::flow(), airstep::flow::schema::config());
    let definitions = &flow["definitions"];
    for mapping in
        [&definitions["step"]["anyOf"][1], &definitions["selector"]["anyOf"][1], &flow["anyOf"][0], &config["anyOf"][0]]
    {
        for name in mapping["properties"].as_object().unwrap().keys() {
            assert!(reference.contains(&format!("`{name}")), "docs/flows.md lacks {name}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_survives_being_printed_as_a_step(text in r#"[ -~\n\t\x00\x7f\u{85}\u{a0}\u{2028}\u{feff}é🙂]{0,12}|[-:# a1.,\[{]{0,4}"#) {
        prop_assume!(!template::is_template(&text));
        let nested = Selector { index: Some(1), ..Selector::text(&text) };
        for original in [Command::InputText(Text { text: text.clone() }), Command::Hover(nested)] {
            let line = original.to_string();
            prop_assert!(!line.contains('\n'));
            prop_assert_eq!(command(&line), original, "{}", line);
        }
    }

    #[test]
    fn an_escaped_text_is_a_template_of_itself(text in r"[$\\{}a`'/]{0,12}") {
        let escaped = template::escape(&text);
        let parts = template::split(&escaped).into_iter().map(|part| match part {
            template::Part::Text(text) => text,
            other => panic!("{other:?}"),
        });
        prop_assert_eq!(parts.collect::<String>(), text);
    }

    #[test]
    fn no_input_crashes_the_reader_or_its_messages(
        pieces in prop::collection::vec(r#"- |tapOn|commands|env|repeat|when|: |\n|\n  |---|&a |\*a|<<|\$\{|[{}\[\],'"`/\\#!?|>é🙂\t]"#, 0..24),
    ) {
        let mut loader = Loader::default();
        let flow = loader.load_text(Path::new("a.yaml"), &pieces.concat());
        prop_assert_eq!(flow.is_none(), loader.diagnostics.to_string().contains("error"));
    }
}
