//! Runners that are lost or leave, a broker that restarts, and a run that is interrupted.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{ConnectInfo, Path};
use axum::response::Html;
use axum::routing::{any, get};
use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::cluster::{Cluster, Runner, flow};
use crate::support::{Site, any_engine, skip, wait_until};

/// In a network namespace of the test's own, as are the addresses of the runners.
const HUB: &str = "10.77.0.1";

fn ip(commands: &[&str]) {
    for command in commands {
        assert!(Command::new("ip").args(command.split(' ')).status().unwrap().success(), "ip {command}");
    }
}

/// The calling thread is in the hub's namespace. The runner's own ends with it.
fn runner_in_a_namespace(cluster: &Cluster, number: u8) -> Runner {
    let hub = nix::unistd::gettid();
    std::thread::scope(|scope| {
        let (linked, is_linked) = std::sync::mpsc::channel();
        let (routed, is_routed) = std::sync::mpsc::channel();
        let runner = scope.spawn(move || {
            unshare(CloneFlags::CLONE_NEWNET).unwrap();
            ip(&["link set lo up", &format!("link add eth0 type veth peer name r{number} netns {hub}")]);
            ip(&[&format!("addr add 10.77.{number}.2/24 dev eth0"), "link set eth0 up"]);
            linked.send(()).unwrap();
            is_routed.recv().unwrap();
            ip(&[&format!("route add {HUB} via 10.77.{number}.1")]);
            cluster.runner(&format!("r{number}"), &[])
        });
        is_linked.recv().unwrap();
        ip(&[&format!("addr add 10.77.{number}.1/24 dev r{number}"), &format!("link set r{number} up")]);
        routed.send(()).unwrap();
        runner.join().unwrap()
    })
}

#[test]
fn three_runners_finish_300_flows_once_each_while_one_is_killed_and_the_broker_restarts() {
    let Some(engine) = any_engine() else { return };
    if Command::new("ip").arg("-V").output().is_err() || unshare(CloneFlags::CLONE_NEWNET).is_err() {
        return skip("network namespaces need root and iproute2");
    }
    ip(&["link set lo up", &format!("addr add {HUB}/32 dev lo")]);
    let Some(mut cluster) = Cluster::at(HUB, &["--jetstream"]) else { return };
    let runners = [1, 2, 3].map(|number| runner_in_a_namespace(&cluster, number));

    // After 60 visits the app keeps the first runner waiting, so that it is killed with a job in hand.
    let (visits, is_held) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicBool::new(false)));
    let (log, hold) = (visits.clone(), is_held.clone());
    let visit = move |ConnectInfo(from): ConnectInfo<SocketAddr>, Path(name): Path<String>| async move {
        log.lock().unwrap().push(name);
        if log.lock().unwrap().len() > 60 && from.ip().to_string() == "10.77.1.2" {
            hold.store(true, SeqCst);
            std::future::pending::<()>().await;
        }
        tokio::time::sleep(Duration::from_millis(30)).await;
        Html("<h1>Done</h1>")
    };
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind((HUB, 0))).unwrap();
    let app = format!("http://{}/visit", listener.local_addr().unwrap());
    let service =
        axum::Router::new().route("/visit/{name}", get(visit)).into_make_service_with_connect_info::<SocketAddr>();
    runtime.spawn(async move { axum::serve(listener, service).await });

    let project = cluster.project();
    for name in 0..300 {
        let text = match name % 20 {
            0 => format!("commands: [launchApp: '{app}/{name}', assertVisible: Done]"),
            _ => flow(&[&format!("request: {{ url: '{app}/{name}', assert: {{ status: 200 }} }}")]),
        };
        project.write(&format!("{name}.yaml"), text);
    }
    let run =
        project.start(&["test", ".", "--grid", "--engine", engine, "--lost-after", "6s", "--output", "report.json"]);
    wait_until("the first runner is held", || is_held.load(SeqCst));
    runners[0].process.signal(Signal::SIGKILL);
    wait_until("half have run", || visits.lock().unwrap().len() >= 150);
    cluster.kill_broker();
    assert!(visits.lock().unwrap().len() < 300, "the run was over before the restart");
    std::thread::sleep(Duration::from_millis(500));
    cluster.start_broker();

    let run = run.finish().exits(0).says("300 passed").says("Delivered again after a runner was lost");
    assert_eq!(run.stdout.matches("✓ passed").count(), 300);
    let (report, visits) = (project.read_json("report.json"), visits.lock().unwrap());
    let flows = report["flows"].as_array().unwrap();
    assert_eq!([flows.len(), flows.iter().map(|flow| &flow["name"]).collect::<HashSet<_>>().len()], [300, 300]);
    assert!(["r1", "r2", "r3"].iter().all(|name| flows.iter().any(|flow| flow["runner"] == *name)));
    assert!(flows.iter().any(|flow| flow["lostRunners"] == json!(["r1"])));
    for flow in flows {
        let (ran, lost) = (visits.iter().filter(|name| flow["name"] == **name).count(), flow["lostRunners"].as_array());
        assert!((1..=1 + lost.map_or(0, Vec::len)).contains(&ran), "it ran {ran} times: {flow}");
    }
}

#[test]
fn a_run_whose_runners_are_all_gone_ends_as_an_error() {
    let Some(cluster) = Cluster::new() else { return };
    let (runner, server) = (cluster.runner("only", &[]), Site::new().stall("/").serve());
    let project = cluster.project().file("a.yaml", flow(&[&format!("request: {}", server.url("/"))]));
    let run = project.start(&["test", "a.yaml", "--grid", "--lost-after", "2s"]);
    wait_until("it runs", || !server.requests().is_empty());
    runner.process.signal(Signal::SIGKILL);
    run.finish().exits(2).says("the runner only was lost").says("no runner that can take it has answered");
}

#[test]
fn an_interrupted_run_stops_its_jobs_and_still_reports_each_flow() {
    let Some(cluster) = Cluster::new() else { return };
    let (_runner, server) = (cluster.runner("only", &[]), Site::new().stall("/").serve());
    let project = cluster.project();
    (0..6).for_each(|n| project.write(&format!("{n}.yaml"), flow(&[&format!("request: {}", server.url("/"))])));
    let run = project.start(&["test", ".", "--grid"]);
    wait_until("both slots are taken", || server.requests().len() == 2);
    run.signal(Signal::SIGINT);
    run.finish().exits(2).says("6 errors");
    // A runner answers first, and frees the slot after.
    wait_until("both slots are free", || project.run(&["runner", "--list"]).stdout.contains("2 of 2 slots free"));
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_runner_that_is_told_to_leave_finishes_its_job_first() {
    let Some(cluster) = Cluster::new() else { return };
    let server = Site::new().route("/", any(|| tokio::time::sleep(Duration::from_millis(700)))).serve();
    let runner = cluster.runner("only", &[]);
    let project = cluster.project().file("a.yaml", flow(&[&format!("request: {}", server.url("/"))]));
    let run = project.start(&["test", "a.yaml", "--grid"]);
    wait_until("it runs", || !server.requests().is_empty());
    runner.process.signal(Signal::SIGTERM);
    run.finish().exits(0).never_says("lost");
    runner.process.finish().exits(0).says("has left");
}

#[test]
fn a_runner_that_is_cut_off_stops_its_job_which_then_runs_again() {
    let Some(cluster) = Cluster::new() else { return };
    let was_called = Arc::new(AtomicBool::new(false));
    let stall_once = move || async move {
        if !was_called.swap(true, SeqCst) {
            std::future::pending::<()>().await;
        }
    };
    let (runner, server) = (cluster.runner("only", &[]), Site::new().route("/", any(stall_once)).serve());
    let project = cluster.project().file("a.yaml", flow(&[&format!("request: {}", server.url("/"))]));
    let run = project.start(&["test", "a.yaml", "--grid", "--lost-after", "3s", "--output", "report.xml"]);
    wait_until("it runs", || !server.requests().is_empty());
    cluster.signal_broker(Signal::SIGSTOP);
    runner.process.wait_for("given up", 1);
    cluster.signal_broker(Signal::SIGCONT);
    run.finish().exits(0);
    assert!(project.read("report.xml").contains(r#"name="lostRunners" value="only""#));
    assert_eq!(server.requests().len(), 2);
}
