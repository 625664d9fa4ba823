//! `airstep doctor`: runs a built-in flow on each engine, and says what works on this host.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use axum::response::Html;

use crate::config::{EngineChoice, EngineKind, Fence};
use crate::engine::Browsers;
use crate::engine::host::{self, Found, HostError, Launch, Located};
use crate::flow::{Flow, Loader};
use crate::guard::Network;
use crate::payload::{self, PayloadError, model, places};
use crate::privacy::{self, Masker};
use crate::session::event::Status;
use crate::session::{Options, Session};

const PAGE: &str = "<!doctype html><meta charset=utf-8><input id=name>\
    <button onclick=\"this.after('Hello, ' + document.getElementById('name').value)\">Greet</button>";
const STEPS: &str =
    "[launchApp, tapOn: {id: name}, inputText: Ёжик, tapOn: Greet, assertVisible: {contains: 'Hello, Ёжик'}";

#[derive(clap::Args)]
pub struct Args {}

/// Exits 1 if an engine or a model that is here does not work, or if no engine is here.
pub async fn run(_args: Args) -> super::Outcome {
    let network = Network::from_env()?;
    describe_host(&network);
    let url = serve_page().await.map_err(|error| {
        format!("cannot listen on 127.0.0.1 ({error}); engines need loopback, so bring it up with `ip link set lo up`")
    })?;
    let default = host::choose(EngineChoice::Auto).ok().map(|(kind, _)| kind);
    let (mut working, mut broken) = (0, 0);
    for kind in [EngineKind::Servo, EngineKind::Light, EngineKind::Chromium] {
        let absence = match host::find(kind) {
            Err(error @ HostError::NotFound(_)) => Some(error.to_string()),
            Ok(Found::Payload(payload)) if !payload.is_available() => Some(PayloadError::Offline.to_string()),
            _ => None,
        };
        if let Some(reason) = absence {
            line(kind, &format!("absent: {reason}"));
            continue;
        }
        match try_engine(kind, &url, &network).await {
            Ok(verdict) => {
                working += 1;
                line(kind, &format!("ok{}: {verdict}", if default == Some(kind) { ", the default" } else { "" }));
            }
            Err(error) => {
                broken += 1;
                line(kind, &format!("FAILED: {error}"));
            }
        }
    }
    match try_model().await {
        Ok(verdict) => line("model", &verdict),
        Err(error) => {
            broken += 1;
            line("model", &format!("FAILED: {error}"));
        }
    }
    Ok(if working > 0 && broken == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn try_model() -> Result<String, Box<dyn Error + Send + Sync>> {
    let Some(found) = model::find() else { return Ok("absent: masking needs `airstep privacy install`".into()) };
    let started = Instant::now();
    // No pattern rule finds a name.
    let masked = Masker::new(Default::default()).mask("Please refund Marta Oyelaran today.").await?;
    if masked.contains("Marta") {
        return Err(format!("the model {found} did not find a name").into());
    }
    let vectors = privacy::source::instruction_set();
    Ok(format!("ok: loaded and masked a name in {} ms\n{found} ({vectors} kernel)", started.elapsed().as_millis()))
}

fn line(topic: impl std::fmt::Display, text: &str) {
    println!("{topic:<10}{}", text.replace('\n', "\n          "));
}

fn describe_host(network: &Network) {
    let build = if payload::EMBEDDED { "with the engines inside" } else { "with no engine inside" };
    line("airstep", &format!("{}, {build}", env!("CARGO_PKG_VERSION")));
    let capacity = host::capacity();
    line("host", &format!("{} CPUs and {} MB of memory to use", capacity.cpus, capacity.memory >> 20));
    let caches = places::caches().into_iter().map(|folder| match places::why_no_run(&folder) {
        None => folder.display().to_string(),
        Some(reason) => format!("{} (nothing is run there: {reason})", folder.display()),
    });
    line("cache", &caches.collect::<Vec<_>>().join(", else "));
    match Launch::new() {
        Ok(launch) => line("temp", &launch.scratch().with_file_name("").display().to_string()),
        Err(error) => line("temp", &format!("FAILED: {error}")),
    }
    line("network", &network.describe());
    if !host::landlock_available() {
        line("kernel", "has no Landlock, so engines can read what you can; Linux 5.13 and later have it");
    }
}

async fn serve_page() -> std::io::Result<String> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    // A loopback interface that is down still allows the bind.
    tokio::net::TcpStream::connect(address).await?;
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(Html(PAGE))).into_future());
    Ok(format!("http://{address}/"))
}

async fn try_engine(kind: EngineKind, url: &str, network: &Network) -> Result<String, Box<dyn Error + Send + Sync>> {
    let located = host::locate(EngineChoice::Named(kind)).await?;
    // Lightpanda paints nothing itself.
    let (screenshot, done) = match kind {
        EngineKind::Light => ("", "loaded, typed and clicked"),
        _ => (", takeScreenshot: doctor", "loaded, typed, clicked and took a screenshot"),
    };
    let mut loader = Loader::new(Fence::default());
    let flow = loader.load_text(Path::new("doctor"), &format!("appId: {url}\ncommands: {STEPS}{screenshot}]"));
    let flow = loader.finish(flow)?;
    let started = Instant::now();
    run_flow(&flow, kind, network).await?;
    Ok(format!("{done} in {} ms\n{}", started.elapsed().as_millis(), describe_engine(&located)))
}

async fn run_flow(flow: &Flow, kind: EngineKind, network: &Network) -> Result<(), Box<dyn Error + Send + Sync>> {
    let (browsers, output) = (Browsers::new(network.clone(), None), Launch::new()?);
    let mut session = Session::new(Options {
        device: Default::default(),
        model: Err(crate::ai::SetupError::NoEndpoint),
        browsers: browsers.clone(),
        engine: EngineChoice::Named(kind),
        viewport: Default::default(),
        timeout: None,
        output: output.scratch().to_owned(),
        variables: Default::default(),
        secrets: Default::default(),
        network: network.clone(),
        fence: Fence::default(),
        case: Default::default(),
        observer: None,
        shard_index: 0,
        cancel: Default::default(),
    });
    let result = session.run_flow(flow, &mut |_| {}).await;
    session.close().await;
    browsers.shutdown().await;
    if result.status == Status::Passed {
        return Ok(());
    }
    let problem = result.steps.into_iter().find_map(|step| step.problem).or(result.problem);
    Err(problem.unwrap_or_default().message.into())
}

fn describe_engine(located: &Located) -> String {
    let traits = [
        (located.runs_from_memory(), "runs from memory, which makes each start slower"),
        (located.is_confined(), "confined by Landlock"),
        (located.kind != EngineKind::Light && !located.carries_fonts(), "uses this host's fonts"),
    ];
    let traits: String = traits.iter().filter(|(holds, _)| *holds).map(|(_, text)| format!("; {text}")).collect();
    format!("{} ({}{traits})", located.program.display(), located.origin)
}
