//! `--driver app`, on a real Chromium that the test starts as an app would be.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::json;

use crate::clients::Mcp;
use crate::support::{Project, engine, wait_until};

const PAGE: &str = r#"<!doctype html><meta charset=utf-8><title>Counter</title>
<p id=count></p><p id=stored></p><p id=size></p><input placeholder=Name><button onclick="add()">Add</button>
<a href="about.html" target=_blank>About</a>
<script>
let clicks = 0;
const show = () => { count.textContent = `Clicks: ${clicks}`; stored.textContent = `Stored: ${localStorage.total ?? 0}`; };
const add = () => { clicks++; localStorage.total = Number(localStorage.total ?? 0) + 1; show(); };
show();
(onresize = () => size.textContent = `Width: ${innerWidth}`)();
</script>"#;

struct App {
    child: Child,
    driver: String,
}

impl App {
    /// Its window shows a file, as an Electron app's does.
    fn start(project: &Project) -> Option<Self> {
        engine("chromium")?;
        let engines = project.run(&["engines", "status", "--json"]).json();
        let chromium = engines.as_array()?.iter().find(|engine| engine["name"] == "chromium")?;
        project.write("index.html", PAGE);
        project.write("about.html", "<h1>Version 7</h1>");
        let child = Command::new(chromium["path"].as_str().unwrap())
            .args(["--headless", "--no-sandbox", "--remote-debugging-port=0", "--window-size=700,600"])
            // It must look up no host of its maker's.
            .args(["--disable-background-networking", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"])
            .arg(format!("--user-data-dir={}", project.path("profile").display()))
            .arg(format!("file://{}", project.path("index.html").display()))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // The program may be a script that starts the browser as its child.
            .process_group(0)
            .spawn();
        let mut app = Self { child: child.unwrap(), driver: String::new() };
        wait_until("the app listens", || {
            let announced = std::fs::read_to_string(project.path("profile/DevToolsActivePort")).unwrap_or_default();
            announced.split_once('\n').map(|(port, _)| app.driver = format!("app:{port}")).is_some()
        });
        Some(app)
    }
}

impl Drop for App {
    fn drop(&mut self) {
        _ = killpg(Pid::from_raw(self.child.id().cast_signed()), Signal::SIGTERM);
        _ = self.child.wait();
    }
}

#[test]
fn an_apps_own_window_is_driven_and_left_as_it_is() {
    let project = Project::new();
    let Some(app) = App::start(&project) else { return };
    let run = |steps: &str| {
        project.write("flow.yaml", format!("appId: com.example.desktop\ncommands: [{steps}]"));
        project.test(&["flow.yaml", "--driver", &app.driver])
    };
    let first =
        run("tapOn: Add, tapOn: Name, inputText: Ёжик, assertVisible: 'Clicks: 1', assertVisible: 'Width: 700'")
            .exits(0);
    assert_eq!(first.report["platform"], "app");
    // Another process finds the same document.
    run("assertVisible: {value: Ёжик}, tapOn: Add, assertVisible: 'Clicks: 2'").exits(0);
    run("launchApp, assertVisible: 'Clicks: 0', assertVisible: 'Stored: 2', clearState, assertVisible: 'Stored: 0'")
        .exits(0);
    run("assertVisible: {text: 'Clicks: 9', timeout: 200}").fails_at(1);
    run("stopApp").fails_at(1).says("stopApp needs a browser that airstep starts");
    run("tapOn: About, assertVisible: Version 7, closeTab, assertVisible: Add").exits(0);

    let mut client = Mcp::start(&project, &["--driver", &app.driver]);
    let add = client.snapshot().has("page \"Counter\" file://").ref_of("button \"Add\"");
    client.ok("act", json!({ "ref": add })).has("text \"Clicks: 1\"");
}
