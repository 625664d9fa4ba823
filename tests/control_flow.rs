//! Control flow, hooks, variables and scripts. None of these flows starts a browser.

mod support;

use serde_json::Value;
use support::*;

const T: &str = "device: none\n";
const M: &str = "url: http://localhost\n";

fn tapstep(header: &str, steps: &str) -> String {
    format!("{T}{header}\ncommands:\n{steps}")
}

fn maestro(header: &str, steps: &str) -> String {
    format!("{M}{header}\n---\n{steps}")
}

fn test(flow: String) -> Run {
    Project::new().file("a.yaml", flow).test(&["a.yaml"])
}

/// A step that logs an expression, in either form.
fn say(expression: &str) -> String {
    format!("evalScript: \"${{console.log({expression})}}\"")
}

/// What the scripts logged, in order.
#[track_caller]
fn said(run: &Run) -> String {
    fn collect(steps: &Value, lines: &mut Vec<String>) {
        for step in steps.as_array().into_iter().flatten() {
            collect(&step["steps"], lines);
            let log = step["log"].as_array().into_iter().flatten().filter(|_| step["command"] != "retry");
            lines.extend(log.map(|line| line.as_str().unwrap().to_owned()));
        }
    }
    let mut lines = Vec::new();
    collect(&run.flows()[0]["steps"], &mut lines);
    lines.join(" ")
}

#[track_caller]
fn statuses(run: &Run) -> String {
    let steps = run.flows()[0]["steps"].as_array().unwrap();
    steps.iter().map(|step| step["status"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_flow_without_a_device_starts_no_engine() {
    let run = test(tapstep("", "- assertTrue: 1 + 1 === 2")).exits(0);
    assert!(run.flows()[0]["engine"].is_null());
}

#[test]
fn the_first_failure_stops_the_list_and_the_end_hook_still_runs() {
    let header = format!("before: [{}]\nafter: [{}]", say("'before'"), say("'after'"));
    let run = test(tapstep(&header, &format!("- {}\n- assertTrue: 1 > 2\n- {}", say("1"), say("3")))).fails_at(2);
    assert_eq!(said(&run), "before 1 after");
    assert_eq!(statuses(&run), "passed passed failed skipped passed");
}

#[test]
fn a_failed_start_hook_skips_the_commands() {
    let run = test(maestro(
        &format!("onFlowStart: [assertTrue: false]\nonFlowComplete: [{}]", say("'end'")),
        &format!("- {}", say("1")),
    ));
    assert_eq!(said(&run), "end");
    assert!(run.exits(1).flows()[0]["failedStep"].is_null());
}

#[test]
fn a_failed_end_hook_fails_the_flow_and_only_tapstep_goes_on_with_it() {
    let hook = format!("[assertTrue: false, {}]", say("'last'"));
    assert_eq!(said(&test(tapstep(&format!("after: {hook}"), "- assertTrue: true")).exits(1)), "last");
    assert_eq!(said(&test(maestro(&format!("onFlowComplete: {hook}"), "- assertTrue: true")).exits(1)), "");
    test(tapstep("after: [evalScript: throw 'second']", "- evalScript: throw 'first'")).fails_at(1).says("first");
}

#[test]
fn optional_turns_a_failure_into_a_warning_but_not_an_error() {
    let steps = "- assertTrue: { condition: 'false', optional: true }\n- runFlow: { optional: true, commands: [assertTrue: 0] }\n- assertTrue: 1";
    assert_eq!(statuses(&test(tapstep("", steps)).exits(0)), "warned warned passed");
    let project = Project::new().file("a.yaml", tapstep("", "- runFlow: { optional: true, file: \"${'a.yaml'}\" }"));
    project.test(&["a.yaml"]).exits(2).says("a flow that calls itself");
}

#[test]
fn the_deepest_nesting_fits_the_stack() {
    let project =
        Project::new().file("a.yaml", tapstep("viewport: 9x9", "- retry: { file: \"${'a.yaml'}\", maxRetries: 0 }"));
    project
        .run(&["test", "a.yaml", "--report", "json,html,junit", "--output", "reports"])
        .exits(2)
        .says("steps nest more than");
}

#[test]
fn repeat_checks_both_limits_before_each_round() {
    let count = "commands: [evalScript: output.n++]";
    let steps = format!(
        "- evalScript: output.n = 0\n- repeat: {{ times: 2, {count} }}\n- {0}\n- repeat: {{ while: {{ true: output.n < 5 }}, {count} }}\n- {0}
- repeat: {{ times: '${{1 + 1}}', while: {{ true: output.n < 99 }}, {count} }}\n- {0}\n- repeat: {{ times: 0, {count} }}",
        say("output.n")
    );
    let run = test(tapstep("", &steps)).exits(0);
    assert_eq!(said(&run), "2 5 7");
    assert!(statuses(&run).ends_with("skipped"));
    test(tapstep("", "- repeat: { times: 3, commands: [assertTrue: false] }")).fails_at(1);
}

#[test]
fn retry_runs_the_whole_block_again_and_maestro_caps_it() {
    let retry = |max: &str, needed: u32| {
        format!(
            "- retry:\n    {max}\n    commands:\n      - {}\n      - assertTrue: ${{output.n >= {needed}}}",
            say("output.n = (output.n ?? 0) + 1")
        )
    };
    assert_eq!(said(&test(tapstep("", &retry("maxRetries: 9", 6))).exits(0)), "1 2 3 4 5 6");
    assert_eq!(said(&test(maestro("", &retry("maxRetries: 9", 6))).fails_at(1)), "1 2 3 4");
    assert_eq!(said(&test(tapstep("", &retry("", 6))).fails_at(1)), "1 2");
}

#[test]
fn a_condition_is_judged_by_its_text() {
    let values = ["''", "'FALSE'", "undefined", "null", "0", "'0.0'", "' '", "true", "'no'", "-1", "[]", "({})"];
    let step = |(index, value)| {
        format!("- runFlow: {{ when: {{ true: \"${{{value}}}\" }}, commands: [{}] }}\n", say(&format!("{index}")))
    };
    let steps: String = values.iter().enumerate().map(step).collect();
    assert_eq!(said(&test(maestro("", &steps)).exits(0)), "7 8 9 10 11");
}

#[test]
fn a_condition_stops_at_the_platform() {
    let steps = format!(
        "- runFlow: {{ when: {{ platform: iOS, true: throw 1 }}, commands: [assertTrue: 0] }}\n- runFlow: {{ when: {{ platform: web }}, commands: [{}] }}",
        say("maestro.platform")
    );
    let run = test(tapstep("", &steps)).exits(0);
    assert_eq!((statuses(&run).as_str(), said(&run).as_str()), ("skipped passed", "web"));
}

#[test]
fn code_without_braces_runs_only_in_tapsteps_form() {
    test(tapstep("", "- assertTrue: 1 > 2")).fails_at(1);
    test(maestro("", "- assertTrue: 1 > 2")).exits(0).says("does not run");
    assert_eq!(said(&test(tapstep("env: { A: x }", "- evalScript: console.log(`${A}!`)"))), "x!");
    assert_eq!(said(&test(maestro("", "- evalScript: console.log(1)"))), "");
}

#[test]
fn assert_true_compares_as_text() {
    test(tapstep("env: { A: 007 }", "- assertTrue: { equals: ['${A}', 007], contains: [abc, b] }")).exits(0);
    test(tapstep("", "- assertTrue: { equals: [1.10, 1.1] }")).fails_at(1).says("1.10");
    test(tapstep("", "- assertTrue: { contains: [abc, B] }")).fails_at(1);
}

#[test]
fn a_called_file_has_its_own_hooks_form_folder_and_scope() {
    let called = maestro(
        &format!("env: {{ B: own }}\nonFlowStart: [{}]\nonFlowComplete: [{}]", say("'in'"), say("'out'")),
        "- runScript: s.js\n- assertTrue: 1 > 2",
    );
    let project = Project::new()
        .file(
            "a.yaml",
            tapstep(
                "",
                &format!(
                    "- runFlow: {{ file: sub/b.yaml, env: {{ A: given, B: given }} }}\n- {}",
                    say("A, B, local, output.kept + 1")
                ),
            ),
        )
        .file("sub/b.yaml", called)
        .file("sub/s.js", "var local = 1; output.kept = 41; console.log(A, B, MAESTRO_FILENAME); A = 'changed' // end");
    assert_eq!(said(&project.test(&["a.yaml"]).exits(0)), "in given own b out undefined undefined undefined 42");
}

#[test]
fn tapsteps_precedence_runs_from_defaults_to_the_callers_env() {
    let from = |start: usize, value: &str, form: &str| {
        "ABCDEFGH"
            .chars()
            .skip(start)
            .map(|name| form.replace('N', &name.to_string()).replace('V', value))
            .collect::<String>()
    };
    let header =
        format!("params: {{{}}}\nenv: {{{}}}", from(0, "default", "N: {default: V},"), from(5, "header", "N: V,"));
    let mut project = Project::new()
        .file(".env", from(1, "dotenv", "N=V\n"))
        .file(
            "config.yaml",
            format!("env: {{{}}}\nenvironments: {{ci: {{{}}}}}", from(3, "config", "N: V,"), from(4, "set", "N: V,")),
        )
        .file("a.yaml", tapstep(&header, "- runFlow: { file: b.helper.yaml, env: { H: caller } }"))
        .file(
            "b.helper.yaml",
            format!("env: {{ G: called, H: called }}\ncommands: [{}]", say("A, B, C, D, E, F, G, H")),
        );
    for name in ["C", "D", "E", "F", "G", "H"] {
        project = project.env(name, "process");
    }
    let run = project.test(&["a.yaml", "--env-set", "ci", "-e", "G=flag", "-e", "H=flag"]).exits(0);
    assert_eq!(said(&run), "default dotenv process config set header flag caller");
    project.test(&["a.yaml", "--env-set", "cj"]).exits(2).says("there is no environment named `cj`");
}

#[test]
fn maestros_precedence_lets_the_header_win_and_hides_other_process_variables() {
    let project = Project::new()
        .env("HIDDEN", "process")
        .env("MAESTRO_B", "process")
        .env("MAESTRO_C", "process")
        .file("config.yaml", "env: { A: '${HIDDEN}-config', MAESTRO_B: config }")
        .file(
            "a.yaml",
            maestro(
                "env: { D: header, E: '${D}' }",
                &format!("- {}", say("HIDDEN, A, MAESTRO_B, MAESTRO_C, D, E, MAESTRO_SHARD_ID")),
            ),
        );
    let run = project.test(&["a.yaml", "-e", "MAESTRO_C=flag", "-e", "D=flag"]).exits(0);
    assert_eq!(said(&run), "undefined process-config process flag header flag 1");
}

#[test]
fn r42_an_override_wins_everywhere_and_a_misspelling_names_its_line() {
    let header = format!("env:\n  USER: ada\n  MAIL: ${{USER}}@example.com\nbefore: [{}]", say("USER, MAIL"));
    for typo in ["${USRE}", "${USRE + '!'}", "${USRE * 2}"] {
        let project = Project::new().file("a.yaml", tapstep(&header, &format!("- setClipboard: {typo}")));
        let run = project.test(&["a.yaml", "-e", "USER=bob"]).fails_at(1);
        assert_eq!(said(&run), "bob bob@example.com");
        run.says("a.yaml:7: the variable USRE is not set; did you mean `USER`?");
    }
    test(tapstep("", "- setClipboard: ${output.none}")).fails_at(1).says("is undefined");
    test(tapstep("env: { A: '${NONE}' }", "- assertTrue: 1")).exits(1).says("a.yaml:2: the variable NONE is not set");
    test(maestro("", "- assertTrue: { equals: ['${USRE}', undefined] }")).exits(0);
}

#[test]
fn a_value_is_inserted_as_text_and_never_evaluated_again() {
    let steps = format!(
        "- setClipboard: '${{A}} \\${{A}} ${{PORT || 80}} ${{({{a: \"}}\"}}).a}}'\n- {}",
        say("maestro.copiedText")
    );
    let run = Project::new().file("a.yaml", tapstep("", &steps)).test(&["a.yaml", "-e", "A=${1 + 1}: [x"]).exits(0);
    assert_eq!(said(&run), "${1 + 1}: [x ${A} 80 }");
}

#[test]
fn a_computed_number_is_checked_when_it_runs() {
    let flow = tapstep("env: { N: many }", "- assertTrue: 1\n- repeat: { times: '${N}', commands: [assertTrue: 1] }");
    test(flow).fails_at(2).says("`times` needs a whole number");
}

#[test]
fn a_required_parameter_stops_test_but_not_validate() {
    let project = Project::new()
        .file("a.yaml", tapstep("params: { WHO: { required: true, description: the buyer } }", "- assertTrue: 1"));
    project.run(&["validate", "a.yaml"]).exits(0);
    project.test(&["a.yaml"]).exits(2).says("WHO (the buyer)");
    project.test(&["a.yaml", "-e", "WHO=ada"]).exits(0);
}

#[test]
fn a_flow_file_finds_the_config_of_a_folder_above_it() {
    let project = Project::new()
        .file("e2e/config.yaml", "env: { A: found }")
        .file("e2e/flows/a.yaml", tapstep("", &format!("- {}", say("A"))));
    assert_eq!(said(&project.test(&["e2e/flows/a.yaml"]).exits(0)), "found");
    project.write("e2e/config.yaml", "env: { A: found }\ndatabase: of another program");
    assert_eq!(said(&project.test(&["e2e/flows/a.yaml"]).exits(0)), "undefined");
}

#[test]
fn r17_an_empty_selection_is_an_error() {
    let project =
        Project::new().file("empty/notes.txt", "").file("a.yaml", tapstep("tags: [smoke]", "- assertTrue: 1"));
    project.test(&["empty"]).exits(2).says("no flow was selected");
    project.test(&[".", "--include-tags", "nightly"]).exits(2).says("no flow was selected");
    project.write("broken.yaml", "tags: [draft]\ncommands: [bogus]");
    project.test(&[".", "--include-tags", "nightly,smoke"]).exits(0);
}

#[test]
fn flows_share_no_script_state() {
    let flow = tapstep(
        "",
        "- assertTrue: output.seen === undefined && leak === undefined\n- evalScript: output.seen = leak = 1\n- assertTrue: leak",
    );
    Project::new().file("a.yaml", &flow).file("b.yaml", &flow).test(&[".", "--workers", "1"]).exits(0);
}

#[test]
fn a_script_that_throws_names_its_file_and_line() {
    let project =
        Project::new().file("a.yaml", tapstep("", "- runScript: s.js")).file("s.js", "const a = 1;\nnull.b;\n");
    project.test(&["a.yaml"]).fails_at(1).says("TypeError").says("(s.js:2)");
    project.write("s.js", "\n\nlet let;");
    project.test(&["a.yaml"]).fails_at(1).says("SyntaxError").says("(s.js:3)");
}

#[test]
fn scripts_have_their_helpers() {
    let steps = r#"
- assertTrue: ${json('{"a":[2]}').a[0] === 2 && relativePoint(0.07, 0.501) === '7%,51%'}
- assertTrue: ${/^\S+ \S+/.test(faker.name().fullName()) && /@example\.com$/.test(faker.internet().emailAddress())}
- assertTrue: ${faker.number().numberBetween(3, 4) === 3 && faker.address().fullAddress().length > 9}
- assertTrue: "${faker.expression(`#{number.numberBetween '7' '8'}-#{Name.firstName}`).startsWith('7-')}"
- evalScript: ${faker.animal().name()}"#;
    test(maestro("", steps)).fails_at(5).says("faker does not support animal.name");
}

#[test]
fn secret_variables_are_in_no_result() {
    let steps = format!(
        "- {}\n- evalScript: throw API_TOKEN + PIN\n- runFlow: {{ env: {{ PASSWORD: never-ran-1 }}, commands: [assertTrue: 1] }}",
        say("'x'.repeat(3995) + API_TOKEN, PIN")
    );
    let project = Project::new()
        .file("config.yaml", "secrets: [PIN]")
        .file("a.yaml", tapstep("env: { PIN: pin-of-ada }", &steps));
    let run = project.env("API_TOKEN", "tok-123456789").test(&["a.yaml", "--verbose"]).fails_at(2);
    for secret in ["tok-1", "pin-of-ada", "never-ran-1"] {
        assert!(!format!("{run}{}", run.report).contains(secret), "{secret} leaked: {run}{}", run.report);
    }
}

#[test]
fn steps_that_need_a_device_or_a_model_never_pass() {
    for step in [
        "toggleAirplaneMode",
        "setAirplaneMode: enabled",
        "setOrientation: landscapeLeft",
        "clearKeychain",
        "addMedia: [a.yaml]",
        "pressKey: Volume Up",
    ] {
        let name = step.split(':').next().unwrap();
        test(maestro("", &format!("- {step}")))
            .fails_at(1)
            .says(&format!("{name} needs a device; this flow runs on the web"));
    }
    test(maestro("", "- setPermissions: { permissions: { sms: allow } }")).fails_at(1).says("`sms` needs a device");
    test("appId: com.example.app\n---\n- launchApp".into()).exits(2).says("no Android device is attached");
    for step in ["assertWithAI: fine", "assertNoDefectsWithAI", "extractTextWithAI: total"] {
        test(maestro("", &format!("- {step}"))).exits(2).says("AI commands");
    }
}

#[test]
fn an_interrupt_ends_a_busy_script_and_keeps_the_steps_so_far() {
    let server = Site::new().page("/", "").serve();
    let steps = format!("- assertTrue: 1\n- evalScript: http.get('{}'); for (;;);\n- assertTrue: 1", server.url("/"));
    let project = Project::new().file("a.yaml", tapstep("", &steps));
    let started = project.start(&["test", "a.yaml", "--report", "json", "--output", "report.json"]);
    wait_until("the script runs", || !server.requests().is_empty());
    started.signal(nix::sys::signal::SIGINT);
    let run = started.finish();
    let run = Run { report: project.read_json("report.json"), ..run };
    assert_eq!(statuses(&run), "passed error skipped");
    run.says("interrupted");
}
