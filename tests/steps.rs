//! The step commands and their background browser.

mod clients;
mod support;

use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use clients::{descendants, is_running};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use support::{Project, Run, Server, Site, any_engine, engines, run, shared, wait_until};

const AIRSTEP: &str = env!("CARGO_BIN_EXE_airstep");
const LOGIN: &str = r#"<title>Login</title><h1>Login to Your Account</h1><p class=notification-banner>Back soon</p><p id=loading-spinner>Wait</p>
<button id=menu-toggle>Menu</button><span class=dropdown-trigger>More</span>
<form class=content action=/home onsubmit="email.value && password.value || (event.preventDefault(), errors.hidden = false)">
<input name=email id=email oninput="fired.value = 'yes'"><input type=hidden name=fired id=fired><input name=password id=password type=password>
<select id=country name=country><option>Peru<option value=us>United States</select><input type=checkbox name=stay><button type=submit>Sign In</button></form>
<div id=errors hidden><p id=email-error class="field-error error-message">Email is required</p><p id=password-error class=field-error>Password is required</p></div>
<footer style="margin-top: 3000px">End</footer><script>setTimeout(() => document.getElementById('loading-spinner').remove(), 500)</script>"#;

/// A project whose sockets are its own, and whose browser ends with the test.
struct Shell(Project);

impl Shell {
    fn new(engine: &str) -> Self {
        eprintln!("on {engine}");
        let project = Project::new().env("RUNNER_ENGINE", engine).env("LANG", "C");
        let runtime = project.path("..");
        Self(project.env("XDG_RUNTIME_DIR", runtime.display()).env("RUNNER_IDLE_SECONDS", 120))
    }

    #[track_caller]
    fn out(&self, args: &[&str]) -> String {
        self.run(args).exits(0).stdout.trim_end().into()
    }

    fn sockets(&self) -> PathBuf {
        self.path(format!("../airstep-steps-{}", nix::unistd::geteuid()))
    }

    /// The process that listens on the only socket.
    fn browser(&self) -> u32 {
        let socket = self.sockets().read_dir().unwrap().next().unwrap().unwrap().path();
        let marker = format!("XDG_RUNTIME_DIR={}", self.path("..").display());
        assert!(socket.exists());
        let is_it = |id: &u32| {
            let read = |file| {
                String::from_utf8_lossy(&std::fs::read(format!("/proc/{id}/{file}")).unwrap_or_default()).into_owned()
            };
            read("cmdline").contains("background-browser") && read("environ").contains(&marker)
        };
        std::fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
            .find(is_it)
            .unwrap()
    }

    /// Runs another program in this project's folder and environment.
    fn other(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let (like, mut command) = (self.command(&[]), Command::new(program));
        command
            .current_dir(self.path(""))
            .env_clear()
            .envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command
    }
}

impl Deref for Shell {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        self.run(&["close"]);
    }
}

fn site() -> Server {
    Site::new().page("/", LOGIN).page("/home", "<title>Home</title><h1>Welcome</h1>").serve()
}

#[test]
fn a_session_of_commands_logs_in_and_saves_a_flow_that_does_the_same() {
    const TEXT: &str = "Ёжик straße 東京 🙂";
    for engine in engines() {
        let (site, shell) = (site(), Shell::new(engine));
        assert_eq!(shell.out(&["url"]), "about:blank");
        shell.out(&["navigate", &site.url("/")]);
        shell.out(&["wait", "#loading-spinner", "--state=hidden"]);
        shell.out(&["wait", ".content", "--state=visible"]);
        shell.out(&["wait", "#errors", "--state", "attached"]);
        assert_eq!([shell.out(&["url"]), shell.out(&["title"])], [site.url("/"), "Login".into()]);
        assert!(shell.out(&["text", "body"]).starts_with("Login to Your Account\nBack soon\n"));
        assert!(shell.out(&["html"]).contains("<title>Login</title>"));
        assert!(shell.out(&["click", "button:has-text('Sign In')"]).starts_with("success"));
        assert_eq!(shell.out(&["text", ".error-message"]), "Email is required");
        assert_eq!(shell.out(&["eval", "document.querySelectorAll('.field-error').length"]), "2");
        assert_eq!(
            shell.run(&["find-all", ".field-error"]).json(),
            serde_json::json!([{ "selector": "#email-error", "text": "Email is required" }, { "selector": "#password-error", "text": "Password is required" }])
        );
        shell.out(&["hover", ".dropdown-trigger"]);
        shell.out(&["scroll", "footer"]);
        shell.out(&["type", "input[name=email]", "-wrong"]);
        shell.out(&["keys", "Ctrl+a"]);
        shell.out(&["keys", "Backspace"]);
        shell.out(&["type", "input[name=email]", TEXT]);
        shell.run(&["fill", "input[name=password]", "secret123"]).exits(0).never_says("secret123");
        shell.out(&["select", "#country", "United States"]);
        let snapshot = shell.out(&["snapshot"]);
        shell.out(&[
            "check",
            snapshot.lines().find(|line| line.contains("checkbox")).unwrap().split(' ').next().unwrap(),
        ]);
        shell
            .run(&["try", "tapOn: Sign In", "--expect", "assertVisible: Welcome"])
            .says("done tapOn")
            .says("expect: ok")
            .never_says("secret123");
        shell.run(&["network"]).says("/home?").never_says("secret123");

        shell.run(&["save", "login.flow.yaml"]).exits(0).says("PASSWORD");
        assert!(!shell.read("login.flow.yaml").contains("secret123"));
        shell.test(&["login.flow.yaml", "-e", "PASSWORD=secret123"]).exits(0);
        let sent: Vec<_> = site
            .requests_to("/home")
            .iter()
            .map(|request| ["email", "fired", "password", "country", "stay"].map(|name| request.field(name).unwrap()))
            .collect();
        assert_eq!(sent, [[TEXT, "yes", "secret123", "us", "on"]; 2]);
        shell.out(&["back"]);
        assert_eq!(shell.run(&["--json", "title"]).json(), serde_json::json!({ "ok": true, "result": "Login" }));
        if engine != "light" {
            shell.run(&["scroll", "down"]).exits(0);
            shell.out(&["screenshot", "-o", "state.png"]);
            assert_eq!(image::image_dimensions(shell.path("state.png")).unwrap(), (1280, 800));
        }
    }
}

#[test]
fn errors_go_to_stderr_and_leave_the_browser_as_it_was() {
    let Some(engine) = any_engine() else { return };
    let (site, shell) = (site(), Shell::new(engine));
    shell.write("config.yaml", "timeout: 200");
    shell.out(&["navigate", &site.url("/")]);
    let missed = shell.run(&["click", "#submit-btn"]).exits(1);
    assert_eq!([&*missed.stdout, &*missed.stderr], ["", "No element found for selector '#submit-btn'\n"]);
    shell.run(&["click", "button"]).exits(1).says("ambiguous").says(r#"button "Menu""#);
    shell.run(&["click", "Sign In"]).exits(1).says("write 'text=Sign In'");
    shell
        .run(&["try", "hover: Menu", "--expect", "assertVisible: Nope"])
        .exits(1)
        .says("done hover")
        .says("expect: failed");
    shell.run(&["click", "e999"]).exits(1).says("stale");
    shell.run(&["wait", "#never"]).exits(1);
    shell.run(&["eval", "nope()"]).exits(1).says("ReferenceError");
    shell.run(&["navigate", "file:///etc/hostname"]).exits(1);
    shell.run(&["keys", "Entr"]).exits(2).says("Enter");
    shell.run(&["save", "config.yaml"]).exits(2).says("--force");
    assert_eq!(shell.run(&["text", "#never", "--json"]).exits(1).json()["ok"], false);
    assert_eq!(shell.out(&["title"]), "Login");
}

#[test]
fn paths_follow_each_commands_folder_and_the_app_is_still_served() {
    let Some(engine) = any_engine() else { return };
    let shell = Shell::new(engine);
    shell.write("config.yaml", "webServer: { dir: app }");
    shell.write("app/index.html", "<title>Served</title>");
    shell.out(&["url"]);
    for args in [["navigate", "/"], ["save", "a.yaml"]] {
        run(shell.command(&args).current_dir(shell.path("app"))).exits(0);
    }
    assert_eq!(shell.out(&["title"]), "Served");
    // The app's port differs from run to run.
    assert_eq!(shell.read("app/a.yaml"), "commands:\n  - openLink: \"${BASE}/\"\n");
}

#[test]
fn find_all_gives_each_match_a_selector_of_its_own() {
    let Some(engine) = any_engine() else { return };
    let page = "<p id=twin>a</p><p id=twin>b</p><div><p class=x>c</p><p class='x 1y'>d</p></div><div><p id='a b'>e</p></div><div id=host></div>
        <script>host.attachShadow({ mode: 'open' }).innerHTML = '<p>f</p>'</script>";
    let (site, shell) = (Site::new().page("/", page).serve(), Shell::new(engine));
    shell.out(&["navigate", &site.url("/")]);
    let listed = shell.run(&["find-all", "p"]).json();
    assert_eq!(listed.as_array().unwrap().len(), 6);
    for one in listed.as_array().unwrap() {
        let again = shell.run(&["find-all", one["selector"].as_str().unwrap()]).json();
        assert_eq!(again, serde_json::json!([one]));
    }
}

#[test]
fn commands_that_start_together_share_one_private_browser_and_sessions_do_not() {
    let Some(engine) = any_engine() else { return };
    let shell = Shell::new(engine);
    let started: Vec<_> = (0..5).map(|_| shell.start(&["eval", "window.n = (window.n ?? 0) + 1"])).collect();
    let mut counts: Vec<_> = started.into_iter().map(|command| command.finish().exits(0).stdout).collect();
    counts.sort();
    assert_eq!(counts.concat(), "1\n2\n3\n4\n5\n");
    assert_eq!(shell.sockets().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    let mut all = descendants(shell.browser());
    all.push(shell.browser());

    let other = shell.out(&["eval", "typeof n", "--session", "other"]);
    shell.out(&["close", "--session", "other"]);
    assert_eq!([other, shell.out(&["eval", "n"])], ["undefined", "5"]);
    shell.out(&["close"]);
    wait_until("the browser has ended", || !all.iter().any(|id| is_running(*id)));
    assert_eq!(shell.sockets().read_dir().unwrap().count(), 0);
}

#[test]
fn a_browser_that_was_killed_idle_or_outdated_gives_way_to_a_new_one() {
    let Some(engine) = any_engine() else { return };
    let shell = Shell::new(engine);
    let is_new = |run: Run| assert_eq!(run.exits(0).stdout, "1\n");
    let count = ["eval", "window.n = (window.n ?? 0) + 1"];
    is_new(shell.run(&count));
    let first = shell.browser();
    kill(Pid::from_raw(first.cast_signed()), Signal::SIGKILL).unwrap();
    wait_until("it has ended", || !is_running(first));
    is_new(shell.run(&count));

    let older = shell.browser();
    run(Command::new("cp").arg(AIRSTEP).arg(shell.path("newer"))).exits(0);
    is_new(run(shell.other(shell.path("newer")).args(count).env("RUNNER_IDLE_SECONDS", "2")).says("earlier airstep"));
    let newer = shell.browser();
    wait_until("both have ended", || !is_running(older) && !is_running(newer));
}

#[test]
fn a_browser_that_cannot_start_says_why_and_does_not_stay() {
    let Some(engine) = any_engine() else { return };
    let shell = Shell::new(engine);
    run(shell.command(&["url"]).env("RUNNER_ENGINE", "gecko")).exits(2).says("RUNNER_ENGINE");
    run(shell.command(&["url", "--engine", "servo"]).env("RUNNER_SERVO_PATH", "/absent"))
        .exits(2)
        .says("RUNNER_SERVO_PATH");
    assert_eq!(shell.out(&["url"]), "about:blank");
}

#[test]
fn an_interrupted_command_frees_the_browser() {
    let Some(engine) = any_engine() else { return };
    let (site, shell) = (Site::new().page("/", "").serve(), Shell::new(engine));
    shell.out(&["navigate", &site.url("/")]);
    let waiting = shell.start(&["eval", "fetch('/started'), new Promise(() => {})"]);
    wait_until("the script runs", || !site.requests_to("/started").is_empty());
    drop(waiting);
    assert_eq!(shell.out(&["eval", "1 + 1"]), "2");
}

#[test]
fn the_published_python_agent_passes_its_login_test_through_a_link() {
    let (Some(engine), Some(page)) = (any_engine(), shared("seeds/vibe-check-react.txt")) else { return };
    let page = std::fs::read_to_string(page).unwrap();
    let class = &page[page.find("import subprocess").unwrap()..];
    let class = &class[..class.find("self.max_steps}\n\n").unwrap() + "self.max_steps}\n".len()];
    let (site, shell) = (site(), Shell::new(engine));
    let model = r#"
class Scripted:
    moves = ['navigate "URL"', 'click "button:has-text(\'Sign In\')"', 'find-all ".field-error"']
    def generate(self, prompt):
        if self.moves:
            return "VIBE " + self.moves.pop(0)
        seen = all(part in prompt for part in ["- URL: URL\n", "Email is required", '#password-error', "Error count: 0"])
        return "PASS both errors show" if seen and "ERROR" not in prompt else "FAIL " + prompt
print(VibeCheckReActAgent(Scripted()).run("Empty fields show errors"))
"#;
    shell.write(
        "agent.py",
        class.to_owned()
            + &model
                .replace("URL\"", &format!("{}\"", site.url("/")))
                .replace("URL\\n", &format!("{}\\n", site.url("/"))),
    );
    std::os::unix::fs::symlink(AIRSTEP, shell.path("vibe-check")).unwrap();
    let path = format!("{}:{}", shell.path("").display(), std::env::var("PATH").unwrap());
    run(shell.other("python3").arg("agent.py").env("PATH", path)).exits(0).says("'status': 'pass'");
}

#[test]
fn a_saved_flow_keeps_every_check_and_action_and_runs_from_another_folder() {
    let page = "<form action=/sent><input type=date name=day id=day><input type=file name=file id=file>
        <select multiple name=tag id=tags><option>Red<option>Green<option>Blue</select><button>Send</button></form>";
    for engine in engines() {
        let (site, shell) = (Site::new().page("/", page).page("/sent", "<h1>Sent</h1>").serve(), Shell::new(engine));
        shell.write("files/a.txt", "A");
        shell.out(&["navigate", &site.url("/")]);
        shell.out(&["reload"]);
        shell.out(&["fill", "#day", "2031-04-15"]);
        shell.out(&["upload", "#file", "files/a.txt"]);
        shell.out(&["select", "#tags", "Red", "Blue"]);
        shell.out(&["try", "tapOn: Send", "--expect", "assertUrl: { contains: /sent }"]);
        let snapshot = shell.out(&["snapshot"]);
        shell.out(&["wait", snapshot.lines().last().unwrap().split(' ').next().unwrap()]);
        shell.out(&["save", "flows/a.yaml"]);

        let flow = shell.read("flows/a.yaml");
        for part in ["- reload\n", "../files/a.txt", "- assertUrl: { contains: /sent }\n", "- assertVisible: Sent\n"] {
            assert!(flow.contains(part), "no {part} in {flow}");
        }
        shell.test(&["flows/a.yaml"]).exits(0);
        let sent: Vec<_> = site.requests_to("/sent").into_iter().map(|request| request.query).collect();
        assert_eq!(sent, ["day=2031-04-15&file=a.txt&tag=Red&tag=Blue"; 2]);
    }
}

#[test]
fn an_answer_that_cannot_be_written_is_an_error() {
    let Some(shell) = any_engine().map(Shell::new) else { return };
    let output = shell.other(AIRSTEP).arg("url").stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write the output"));
}
