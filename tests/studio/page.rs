//! The page in Chromium, worked by the flows in `flows/`.

use serde_json::json;

use crate::chat::writes;
use crate::client::*;
use crate::models::*;
use crate::support::*;

const EMAIL: &str = "s.oconnell@example.org";
const PASSWORD: &str = r#"tr1cky "pa$$" \word"#;

fn app(button: &str) -> String {
    let check = format!("email.value === {EMAIL:?} && password.value === {PASSWORD:?}");
    format!(
        r#"<!doctype html><title>Shop</title><form>
        <label>Email <input id=email></label> <label>Password <input id=password type=password></label>
        <button style="position: fixed; inset: 30%; width: 40%; height: 40%">{button}</button></form>
        <script>document.forms[0].onsubmit = () => (document.body.innerText = {check} ? "Welcome" : "Wrong password", false)</script>"#
    )
}

fn shop() -> Project {
    workspace().file("config.yaml", "webServer: {dir: app}\ntimeout: 2000\n").file("app/index.html", app("Sign in"))
}

#[track_caller]
fn work(studio: &Studio, flow: &str) {
    let flow = repo("tests/studio/flows").join(format!("{flow}.flow.yaml"));
    let driver = Project::new().env("STUDIO", &studio.address).env("EMAIL", EMAIL).env("PASSWORD", PASSWORD);
    driver.run(&["test", "--engine", "chromium", "--timeout", "30000", flow.to_str().unwrap()]).exits(0);
}

#[test]
fn a_flow_is_written_checked_recorded_run_and_reported() {
    let Some(_) = engine("chromium") else { return };
    let project = shop();
    work(&Studio::start(&project), "workbench");
    let recorded = "appId: ${BASE}\ncommands:\n  - launchApp\n  - tapOn: Sign in\n  - assertVisible: Wrong password\n";
    assert_eq!(project.read("wrong.flow.yaml"), recorded);
}

/// The model calls the address by whatever name it was given.
fn login_test_is_recorded_run_broken_healed_and_restored(project: Project, masks: bool) {
    let email = if masks { "PII_EMAIL_1" } else { EMAIL };
    let steps = [
        "openLink: ${BASE}",
        "tapOn: Email",
        &format!("inputText: {email}"),
        "tapOn: Password",
        "inputText: ${PASSWORD}",
        "tapOn: Sign in",
        "assertVisible: Welcome",
    ];
    let flow = steps.iter().fold("name: Login\ncommands:\n".to_owned(), |flow, step| format!("{flow}  - {step}\n"));
    let tries = |steps: &[&str]| Turn::Calls(steps.iter().map(|step| ("try", json!({ "step": step }))).collect());
    let model = Model::scripted([
        tries(&steps[..3]),
        calls("request_secret", json!({ "name": "PASSWORD", "reason": "To sign in <b>once</b>" })),
        tries(&steps[3..5]),
        calls("snapshot", json!({})),
        tries(&steps[5..]),
        writes("login.flow.yaml", &flow),
        calls("run_flow", json!({ "path": "login.flow.yaml", "fresh": true })),
        says(format!("It signs in as {email}. <img src=x onerror=\"document.body.remove()\">")),
        calls("run_details", json!({})),
        calls("heal", json!({ "path": "login.flow.yaml", "write": true })),
        says("The button was renamed."),
    ]);
    let project = model.serving(project, Api::Anthropic);
    let studio = Studio::start(&project);
    studio.call("prefer", json!({ "thorough": false, "verified": false, "privacy": masks }));

    work(&studio, "ask");
    let written = flow.replace(email, EMAIL);
    assert_eq!(project.read("login.flow.yaml"), written);
    project.write("app/index.html", app("Log in"));
    work(&studio, "heal");
    assert_eq!(project.read("login.flow.yaml"), written);
    let feed = outline(&studio.feed());
    assert!(
        !feed.contains('!') && feed.ends_with("heal checkpoint edit text verify verified checkpoint edit notice"),
        "{feed}"
    );

    let (sent, kept) = (model.texts().concat(), stored_text(&project));
    assert!(project.read(".env").contains("tr1cky") && !sent.contains("tr1cky") && !kept.contains("tr1cky"));
    assert_eq!((sent.contains(EMAIL), &*project.read(".gitignore")), (!masks, ".env\n"));
}

#[test]
fn the_agent_writes_and_heals_a_login_test() {
    let Some(_) = engine("chromium") else { return };
    login_test_is_recorded_run_broken_healed_and_restored(shop(), false);
}

/// The masking model needs a release build.
#[test]
fn with_masking_the_model_gets_pseudonyms_and_the_feed_real_values() {
    let Some((_, dist)) = engine("chromium").zip(crate::host::dist()) else { return };
    login_test_is_recorded_run_broken_healed_and_restored(shop().binary(dist), true);
}
