//! AI steps, `--analyze` and the agent, against a scripted model server and real engines.

#[path = "ai/agent.rs"]
mod agent;
mod clients;
mod host;
#[path = "ai/llama.rs"]
mod llama;
#[path = "../src/privacy/model/made_up.rs"]
mod made_up;
#[path = "ai/masking.rs"]
mod masking;
mod models;
mod support;

use host::flow;
use models::*;
use serde_json::json;
use support::*;

const CART: &str = "<title>Cart</title><h1>Your cart</h1><p>Order 4471, total 12.50</p>";

/// Runs `steps` on a page of `html`.
fn test(model: &Model, api: Api, engine: &str, html: &str, steps: &[&str]) -> Run {
    let site = Site::new().page("/", html).serve();
    let project = model.serving(Project::new(), api).file("a.yaml", flow(&site.url("/"), steps));
    project.env("RUNNER_AI_TIMEOUT", 2).env("API_TOKEN", "tok-4f9a77c1").test(&["a.yaml", "--engine", engine, "-v"])
}

const REQUIRED: &str = "assertWithAI: {assertion: the cart has a total}";

#[test]
fn the_three_steps_work_over_both_apis() {
    for (engine, api) in engines_among(&["servo", "chromium"]).into_iter().zip([Api::OpenAi, Api::Anthropic]) {
        let model = Model::scripted([
            judges(true, "итог виден"),
            says("Sure!\n```json\n{\"reason\": \"tidy\", \"passed\": true}\n```"),
            says(json!({ "value": "Order 4471" })),
            says(json!({ "value": "total 12.50" })),
            says(json!({ "value": "12.50" })),
        ]);
        let steps = [
            REQUIRED,
            "assertNoDefectsWithAI: {optional: false}",
            "extractTextWithAI: the order",
            r"extractTextWithAI: {query: the total, into: total, pattern: '^\d+\.\d\d$'}",
            "assertTrue: {equals: ['${aiText} ${total}', Order 4471 12.50]}",
        ];
        test(&model, api, engine, CART, &steps).exits(0).says("the model: итог виден").never_says("warning");
        assert!(model.texts().iter().all(|text| text.contains("Order 4471, total 12.50")));
        assert!(model.texts()[0].contains("the cart has a total"));
        assert!(model.images().len() == 5 && model.images().iter().all(|image| image.dimensions() == (1280, 800)));
        let request = &model.server.requests()[0];
        if api == Api::Anthropic {
            assert_eq!((&*request.path, request.header("x-api-key")), ("/v1/messages", Some("sk-ant-made-up-key")));
            assert_eq!(request.header("anthropic-version"), Some("2023-06-01"));
            let thought = json!({ "type": "thinking", "thinking": "Hm", "signature": "signed" });
            assert_eq!(model.bodies()[4]["messages"][1]["content"][0], thought);
        } else {
            assert_eq!(request.header("authorization"), Some("Bearer sk-made-up-key-1"));
        }
    }
}

#[test]
fn a_miss_or_a_models_fault_warns_when_bare_and_fails_when_required() {
    let Some(engine) = any_engine() else { return };
    let model = Model::scripted([
        judges(false, "it is empty"),
        Turn::Status(401, "bad key sk-made-up-key-1"),
        judges(false, "no total"),
    ]);
    let run = test(&model, Api::OpenAi, engine, CART, &["assertWithAI: one item", "extractTextWithAI: a", REQUIRED]);
    run.fails_at(4).says("2 warnings").says("no total").says("check `ai.key`").never_says("sk-made-up-key-1");
}

#[test]
fn nothing_but_a_whole_and_clear_yes_passes() {
    let Some(engine) = any_engine() else { return };
    let twice = |text: &str| vec![says(text), says(text)];
    for (api, turns, complaint) in [
        (Api::OpenAi, twice("Yes, it passed: true"), "no usable answer"),
        (Api::OpenAi, twice(r#"{"passed": "false"}"#), "no usable answer"),
        (Api::OpenAi, twice(r#"The page says {"passed": true}. I say {"passed": false}"#), "no usable answer"),
        (Api::OpenAi, vec![Turn::CutOff(r#"{"passed": true}"#.into())], "broke off"),
        (Api::Anthropic, vec![Turn::CutOff(r#"{"passed": true}"#.into())], "broke off"),
        (Api::Anthropic, vec![Turn::Silence], "RUNNER_AI_TIMEOUT"),
    ] {
        test(&Model::scripted(turns), api, engine, CART, &[REQUIRED]).fails_at(2).says(complaint);
    }
    let model = Model::scripted(twice(r#"{"value": "none"}"#));
    test(&model, Api::OpenAi, engine, CART, &[r"extractTextWithAI: {query: a, pattern: '\d'}"])
        .fails_at(2)
        .says("twice missed");
    let long = "<p>A long line of a very long page, which goes on</p>".repeat(2500);
    test(&Model::scripted([judges(true, "fine")]), Api::OpenAi, engine, &long, &[REQUIRED]).exits(3).says("too long");
}

#[test]
fn a_busy_server_is_tried_again_a_bounded_number_of_times() {
    let Some(engine) = any_engine() else { return };
    let model =
        Model::scripted([Turn::Status(429, "slow down"), Turn::Status(529, "overloaded"), judges(true, "fine")]);
    test(&model, Api::Anthropic, engine, CART, &[REQUIRED]).exits(0);
    let model = Model::scripted((0..9).map(|_| Turn::Status(503, "loading")));
    test(&model, Api::OpenAi, engine, CART, &[REQUIRED]).fails_at(2).says("503 Service Unavailable: loading");
    assert_eq!(model.bodies().len(), 4);
}

#[test]
fn a_model_that_reads_only_text_judges_the_snapshot_but_never_the_looks() {
    let Some(engine) = engine("servo") else { return };
    let model = Model::scripted([
        Turn::Status(500, "image input is not supported"),
        judges(true, "fine"),
        judges(true, "fine"),
    ]);
    let run = test(&model, Api::OpenAi, engine, CART, &[REQUIRED, "assertNoDefectsWithAI: {optional: false}"]);
    run.fails_at(3).says("got no screenshot").says("cannot be judged with no screenshot");
    assert_eq!((model.bodies().len(), model.images().len()), (2, 1));
}

/// R35 and R37.
#[test]
fn secrets_and_prefilled_passwords_reach_no_request() {
    let page = "<body style=margin:0><p style='margin:0;font:40px serif'>tok-4f9a77c1</p><p>Plain words</p>\
        <input type=password aria-label=Password value=prefilled-91x>";
    for engine in engines() {
        let model = Model::scripted([judges(true, "fine")]);
        test(&model, Api::OpenAi, engine, page, &[REQUIRED]).exits(0);
        let sent = model.texts().concat();
        assert!(
            sent.contains("password filled") && !sent.contains("prefilled-91x") && !sent.contains("4f9a77c1"),
            "{sent}"
        );
        assert_eq!(model.images().len(), usize::from(engine != "light"));
        for image in model.images() {
            assert!((5..40).all(|y| (0..200).all(|x| image.get_pixel(x, y).0 == [0; 3])), "{engine}");
            assert_eq!(image.get_pixel(600, 400).0, [255; 3]);
        }
    }
}

#[test]
fn with_no_model_the_run_is_refused_before_anything_starts() {
    let site = Site::new().page("/", CART).serve();
    let project = Project::new()
        .file("a.yaml", flow(&site.url("/"), &["assertWithAI: fine"]))
        .file("b.yaml", flow(&site.url("/"), &[]));
    for args in [&["test", "a.yaml"][..], &["test", "b.yaml", "--analyze"], &["agent", "Look", "--url", &site.url("/")]]
    {
        project.run(args).exits(2).says("AI commands need a model endpoint");
    }
    assert!(site.requests().is_empty());
}

#[test]
fn analysis_explains_failed_flows_in_every_report_and_changes_no_verdict() {
    let Some(engine) = any_engine() else { return };
    let (site, model) = (Site::new().page("/", CART).serve(), Model::scripted([says("The <b>label</b> was renamed.")]));
    let config =
        format!("ai: {{endpoint: '{}', model: scripted, key: '${{MY_KEY}}'}}\ntimeout: 100", model.server.url(""));
    let project = Project::new()
        .file("config.yaml", config)
        .file(".env", "MY_KEY=from-dot-env-1")
        .env("RUNNER_AI_ENDPOINT", site.url("/unused"))
        .file("bad.yaml", flow(&site.url("/"), &["assertVisible: Your basket"]))
        .file("good.yaml", flow(&site.url("/"), &[]));
    let args = ["test", ".", "--analyze", "--engine", engine, "--report", "json,junit,html", "--output", "out/"];
    project.run(&args).exits(1).says("label</b> was renamed");
    assert_eq!(project.read_json("out/report.json")["flows"][0]["analysis"], "The <b>label</b> was renamed.");
    assert!(["xml", "html"].iter().all(|kind| project.read(&format!("out/report.{kind}")).contains("was renamed")));
    let [sent] = &model.texts()[..] else { panic!("one flow failed") };
    assert!(sent.contains("Your basket") && sent.contains("heading \"Your cart\""), "{sent}");
    assert_eq!(model.server.requests()[0].header("authorization"), Some("Bearer from-dot-env-1"));
    project.run(&args).exits(1).says("no analysis");
}
