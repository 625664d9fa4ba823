//! Engines that crash, hang or grow, and runs that are killed.

mod clients;
mod host;
mod support;

use std::fs;
use std::process::Command;

use clients::Mcp;
use host::{assert_gone_in_five_seconds, descendants, flow, signal};
use nix::sys::signal::Signal;
use serde_json::json;
use support::*;

fn site() -> Server {
    let cookies = "<p id=out></p><script>out.textContent = `before: [${document.cookie}]`;
                   document.cookie = `flow${location.search.slice(1)}=1`</script>";
    let grow = "const kept = []; setInterval(() => kept.push(new Uint8Array(5e7).fill(1)), 10)";
    Site::new()
        .page("/", "<h1>Fine</h1>")
        .page("/cookie", cookies)
        .page("/loop", "<button onclick='for (;;);'>Go</button>")
        .page("/grow", &format!("<button onclick='{grow}'>Go</button>"))
        .page("/done", "")
        .stall("/stall")
        .serve()
}

/// Three flows, of which the second opens `path` and takes `steps`.
fn three_flows(site: &Server, path: &str, steps: &[&str]) -> Project {
    let fine = flow(&site.url("/"), &["assertVisible: Fine"]);
    Project::new().file("1.yaml", &fine).file("2.yaml", flow(&site.url(path), steps)).file("3.yaml", &fine)
}

/// Starts a run, and returns once a flow is waiting for /stall.
fn start_until_stalled(project: &Project, site: &Server, engine: &str, workers: &str) -> Started {
    let args = ["test", ".", "--engine", engine, "--workers", workers, "--report", "json", "--output", "report.json"];
    let child = project.start(&args);
    wait_until("a flow stalls", || !site.requests_to("/stall").is_empty());
    child
}

fn finish(project: &Project, child: Started) -> Run {
    let result = child.finish();
    Run { report: project.read_json("report.json"), ..result }
}

fn statuses(result: &Run) -> Vec<&str> {
    result.flows().iter().map(|flow| flow["status"].as_str().unwrap()).collect()
}

fn signal_engines(airstep: &Started, with: Signal) -> Vec<u32> {
    let engines = descendants(airstep.id());
    assert!(!engines.is_empty());
    engines.iter().for_each(|engine| signal(*engine, with));
    engines
}

#[test]
fn a_killed_engine_costs_one_flow_an_error() {
    for engine in engines() {
        let site = site();
        let project = three_flows(&site, "/stall", &[]);
        let child = start_until_stalled(&project, &site, engine, "1");
        signal_engines(&child, Signal::SIGKILL);
        let result = finish(&project, child).exits(2).says("SIGKILL");
        assert_eq!(statuses(&result), ["passed", "error", "passed"], "{engine}: {result}");
    }
}

#[test]
fn an_endless_script_costs_one_flow_an_error() {
    let site = site();
    let project = three_flows(&site, "/loop", &["tapOn: Go", "assertVisible: Never"]);
    std::thread::scope(|scope| {
        for engine in engines() {
            let project = &project;
            scope.spawn(move || {
                let result = project.test(&["--engine", engine, "--workers", "1", "--timeout", "3000", "."]);
                let result = result.says("endless script");
                assert_eq!(statuses(&result), ["passed", "error", "passed"], "{engine}: {result}");
            });
        }
    });
}

#[test]
fn a_page_that_eats_memory_costs_one_flow_an_error() {
    let site = site();
    let steps = ["tapOn: Go", "assertVisible: { text: Never, timeout: 30000 }"];
    let project = three_flows(&site, "/grow", &steps).env("RUNNER_ENGINE_MEMORY_MB", 600);
    for engine in engines() {
        let result = project.test(&["--engine", engine, "--workers", "1", "."]).says("more than 600 MB");
        assert_eq!(statuses(&result), ["passed", "error", "passed"], "{engine}: {result}");
    }
}

#[test]
fn nine_flows_on_three_workers_share_no_cookie_and_survive_a_death() {
    for engine in engines() {
        let (site, project) = (site(), Project::new());
        for number in 1..=9 {
            let last = match number {
                4 => format!("openLink: {}", site.url("/stall")),
                _ => format!("request: {{ url: '{}' }}", site.url("/done")),
            };
            let steps = ["assertVisible: 'before: []'", &last];
            project.write(&format!("{number}.yaml"), flow(&site.url(&format!("/cookie?{number}")), &steps));
        }
        let child = start_until_stalled(&project, &site, engine, "3");
        wait_until("the other flows are done", || site.requests_to("/done").len() == 8);
        signal_engines(&child, Signal::SIGKILL);
        let result = finish(&project, child).exits(2);
        let mut expected = ["passed"; 9];
        expected[3] = "error";
        assert_eq!(statuses(&result), expected, "{engine}: {result}");
    }
}

#[test]
fn ctrl_c_still_writes_the_report() {
    let Some(engine) = any_engine() else { return };
    let site = site();
    let project = three_flows(&site, "/stall", &[]);
    let child = start_until_stalled(&project, &site, engine, "1");
    let engines = descendants(child.id());
    child.signal(Signal::SIGINT);
    let result = finish(&project, child);
    assert!(result.code != Some(0) && statuses(&result)[..2] == ["passed", "error"], "{result}");
    assert_gone_in_five_seconds(&engines);
}

#[test]
fn even_a_frozen_engine_dies_with_airstep_and_the_next_run_clears_up() {
    for engine in engines() {
        let (site, temporary) = (site(), tempfile::tempdir().unwrap());
        let project = three_flows(&site, "/stall", &[]).env("TMPDIR", temporary.path().display());
        let child = start_until_stalled(&project, &site, engine, "1");
        let engines = signal_engines(&child, Signal::SIGSTOP);
        child.signal(Signal::SIGKILL);
        assert_gone_in_five_seconds(&engines);

        let leftovers = || fs::read_dir(temporary.path()).unwrap().count();
        assert!(leftovers() > 0);
        project.test(&["--engine", engine, "1.yaml"]).exits(0);
        assert_eq!(leftovers(), 0, "{engine}");
    }
}

#[test]
fn nothing_outlives_an_mcp_server_however_it_ends() {
    let site = site();
    let endings: [fn(&mut Mcp); 4] = [
        |server| drop(server.stdin.take()),
        |server| signal(server.child.id(), Signal::SIGTERM),
        |server| signal(server.child.id(), Signal::SIGKILL),
        |server| {
            let mut client = Command::new("sleep").arg("60").stdout(server.stdin.take().unwrap()).spawn().unwrap();
            client.kill().and_then(|()| client.wait()).unwrap();
        },
    ];
    for engine in engines() {
        let project = Project::new();
        for end in endings {
            let mut mcp = Mcp::at(&project, engine, &site.url("/"));
            let processes = [vec![mcp.child.id()], descendants(mcp.child.id())].concat();
            end(&mut mcp);
            assert_gone_in_five_seconds(&processes);
        }
    }
}

#[test]
fn a_crash_under_one_mcp_browser_leaves_the_other_working() {
    let Some(engine) = engine("servo") else { return };
    let (site, project) = (site(), Project::new());
    let mut mcp = Mcp::at(&project, engine, &site.url("/"));
    let open = json!({"url": site.url("/")});
    let first = *descendants(mcp.child.id()).iter().min().unwrap();
    mcp.ok("browser_open", open.clone());
    signal(first, Signal::SIGKILL);
    assert_gone_in_five_seconds(&[first]);

    mcp.fails("browser_read", json!({"sessionId": "s1"})).has("crashed");
    mcp.ok("browser_read", json!({"sessionId": "s2"})).has("Fine");
    mcp.ok("browser_open", open);
}

#[test]
fn engines_get_none_of_the_users_variables() {
    for engine in engines() {
        let site = site();
        let project =
            three_flows(&site, "/stall", &[]).env("DEPLOY_TOKEN", "hunter2").env("HTTPS_PROXY", "127.0.0.1:1");
        let child = start_until_stalled(&project, &site, engine, "1");
        let variables = fs::read_to_string(format!("/proc/{}/environ", descendants(child.id())[0])).unwrap();
        child.signal(Signal::SIGTERM);
        child.finish();
        assert!(
            variables.contains("HOME=") && !variables.contains("hunter2") && !variables.contains("HTTPS_PROXY"),
            "{variables}"
        );
    }
}
