//! Running flows, and telling of their steps as they happen.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::bench::{self, Desk};
use super::error::refuse;
use super::{Result, Studio, history};
use crate::config::yaml::{self, Source};
use crate::config::{EngineChoice, EngineKind, ReportFormat};
use crate::flow::Flow;
use crate::mcp::{Reply, ToolError};
use crate::page::Camera;
use crate::report::{FlowInfo, FlowReport, Report, store};
use crate::session::event::{Event, FlowResult, Status, StepStatus};
use crate::session::observer::{Follower, Observer};
use crate::suite;

const ORIGIN: &str = "studio";
/// The stored report has all of them.
const MAX_LINES: usize = 300;

#[derive(Default)]
pub struct Runs {
    pub progress: watch::Sender<Progress>,
    /// Held by the one run that is under way.
    lane: tokio::sync::Mutex<()>,
    cancel: Mutex<CancellationToken>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    /// A run that the studio started, and can stop, is under way.
    is_busy: bool,
    /// Of flows that run side by side, one is followed at a time.
    is_following: bool,
    name: String,
    lines: Vec<Line>,
    status: Option<Status>,
    duration_ms: f64,
    /// The flows that have ended.
    passed: usize,
    failed: usize,
    /// Why there was no run, or what went wrong outside any step.
    problem: Option<String>,
    /// The id of the stored run.
    stored: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    title: String,
    depth: usize,
    /// `None` while it runs.
    status: Option<StepStatus>,
    duration_ms: f64,
    path: PathBuf,
    line: u32,
    problem: Option<String>,
}

pub struct Verdict {
    pub is_green: bool,
    pub account: String,
}

impl Runs {
    pub fn stop(&self) {
        self.cancel.lock().unwrap().cancel();
    }
}

impl Studio {
    /// No paths mean the flows of the config.
    pub fn start_run(self: &Arc<Self>, paths: Vec<PathBuf>) -> Result<()> {
        self.chat.refuse_if_busy()?;
        if self.runs.lane.try_lock().is_err() {
            return refuse("a run is under way; stop it first");
        }
        let studio = self.clone();
        tokio::spawn(async move { studio.run(&paths, &studio.stop).await });
        Ok(())
    }

    pub async fn run(self: &Arc<Self>, paths: &[PathBuf], cancel: &CancellationToken) -> Verdict {
        let _lane = self.runs.lane.lock().await;
        let cancel = cancel.child_token();
        *self.runs.cancel.lock().unwrap() = cancel.clone();
        self.runs.progress.send_replace(Progress { is_busy: true, ..Progress::default() });
        let running = async {
            let desk = self.desk().await?;
            _ = self.connect(&desk)?;
            match paths {
                [path] if is_one_case(path) => run_alone(&desk, path, &cancel).await,
                _ => self.run_suite(&desk, paths, &cancel).await,
            }
        };
        let verdict = Box::pin(running).await.map_err(|error| self.bench.redact(&error.to_string()));
        self.runs.progress.send_modify(|progress| {
            progress.is_busy = false;
            progress.problem = verdict.as_ref().err().cloned().or(progress.problem.take());
        });
        verdict.unwrap_or_else(|account| Verdict { is_green: false, account })
    }

    async fn run_suite(
        self: &Arc<Self>,
        desk: &Desk,
        paths: &[PathBuf],
        cancel: &CancellationToken,
    ) -> Result<Verdict> {
        let (workspace, config, folder) = (&desk.workspace, bench::config()?, bench::project_folder());
        let variables = workspace.variables_for(&config, None, Vec::new()).await?;
        let mut host = workspace.options_for(&config, variables, cancel);
        host.observer = Some(Arc::new(Watcher { studio: self.clone(), stores: false }));
        let id = store::reserve(&folder, Timestamp::now(), ORIGIN)?;
        let options = suite::Options {
            paths: if paths.is_empty() && config.path.is_none() { vec![".".into()] } else { paths.into() },
            config: config.path,
            engine: Some(host.engine),
            device: host.device.clone(),
            formats: vec![ReportFormat::Json],
            report_path: Some(store::path(&folder, &id)),
            ..suite::Options::default()
        };
        workspace.sessions.close_all().await;
        suite::test_within(options, host, workspace.setup.clone()).await?;
        let report = store::read(&folder, &id)?;
        let (is_green, failed) = (report.passed(), report.flows.iter().filter(|flow| !flow.passed).count());
        self.runs.progress.send_modify(|progress| {
            (progress.passed, progress.failed) = (report.flows.len() - failed, failed);
            (progress.stored, progress.duration_ms) = (Some(id), report.duration_ms);
        });
        Ok(Verdict { is_green, account: history::account(&report) })
    }
}

/// A flow with `data` is a case for each row.
fn is_one_case(path: &Path) -> bool {
    let documents = Source::read(path).ok().and_then(|source| yaml::parse(&Arc::new(source)).ok());
    documents.is_some_and(|documents| documents.first().is_none_or(|header| header.get("data").is_none()))
}

/// Its page stays open, so that recording can go on from where it ended.
async fn run_alone(desk: &Desk, path: &Path, cancel: &CancellationToken) -> Result<Verdict> {
    desk.workspace.sessions.close_all().await;
    let arguments = [("path".into(), json!(path)), ("fresh".into(), true.into())].into_iter().collect();
    match desk.server.answer("run_flow", arguments, cancel, watch::Sender::default()).await {
        Ok(Reply::Text(account)) => Ok(Verdict { is_green: true, account }),
        Err(ToolError::Verdict(account)) => Ok(Verdict { is_green: false, account }),
        other => other.map_err(Into::into).and_then(|_| refuse("the run gave no verdict")),
    }
}

pub struct Watcher {
    studio: Arc<Studio>,
    /// A suite writes its own report.
    stores: bool,
}

impl Watcher {
    pub fn of_lone_flows(studio: &Arc<Studio>) -> Self {
        Self { studio: studio.clone(), stores: true }
    }
}

struct Following {
    studio: Arc<Studio>,
    is_shown: bool,
    to_store: Option<(FlowInfo, Timestamp)>,
}

impl Observer for Watcher {
    fn page_opened(&self, camera: Camera) {
        self.studio.screen.add(camera);
    }

    fn flow_started(&self, flow: &Flow) -> Box<dyn Follower> {
        let is_shown = self.studio.runs.progress.send_if_modified(|progress| {
            let (passed, failed) = if self.stores { (0, 0) } else { (progress.passed, progress.failed) };
            let (is_busy, is_free, name) = (progress.is_busy, !progress.is_following, flow.name().into());
            if is_free {
                *progress = Progress { is_busy, is_following: true, name, passed, failed, ..Progress::default() };
            }
            is_free
        });
        let (name, path, tags) = (flow.name().into(), flow.path().into(), flow.header.tags.clone());
        let to_store = self.stores.then(|| (FlowInfo { name, path, tags, ..FlowInfo::default() }, Timestamp::now()));
        Box::new(Following { studio: self.studio.clone(), is_shown, to_store })
    }
}

impl Follower for Following {
    fn event(&mut self, event: &Event) {
        if !self.is_shown {
            return;
        }
        self.studio.screen.stir();
        self.studio.runs.progress.send_modify(|Progress { lines, .. }| {
            if lines.len() == MAX_LINES {
                lines.remove(0);
            }
            match *event {
                Event::StepStarted { title, depth } => {
                    lines.push(Line { title: title.into(), depth, ..Line::default() })
                }
                Event::StepFinished { step, depth } => {
                    let line = Line {
                        title: step.title.clone(),
                        depth,
                        status: Some(step.status),
                        duration_ms: step.duration_ms,
                        path: step.location.path.clone(),
                        line: step.location.line,
                        problem: step.problem.as_ref().map(|problem| problem.message.clone()),
                    };
                    match lines.iter_mut().rfind(|line| line.status.is_none() && line.depth == depth) {
                        Some(started) => *started = line,
                        None => lines.push(line),
                    }
                }
            }
        });
    }

    fn finished(mut self: Box<Self>, result: &FlowResult) {
        let light = EngineKind::Light;
        let stored = self.to_store.take().map(|(info, started_at)| {
            let configured = self.studio.bench.desk_if_any().map(|desk| desk.workspace.options.engine);
            let is_named = self.studio.bench.engine().or(configured) == Some(EngineChoice::Named(light));
            let flow = FlowReport::new(info, result.clone(), Vec::new());
            let flows = vec![FlowReport { dom_only: is_named && result.engine == Some(light), ..flow }];
            let report = Report { started_at, duration_ms: result.duration_ms, flows, ..Report::default() };
            store::save(&report, &bench::project_folder(), ORIGIN)
        });
        self.studio.runs.progress.send_modify(|progress| {
            *if result.status == Status::Passed { &mut progress.passed } else { &mut progress.failed } += 1;
            if self.is_shown {
                (progress.status, progress.duration_ms) = (Some(result.status), result.duration_ms);
                progress.problem = result.problem.as_ref().map(|problem| problem.message.clone());
            }
            match stored {
                Some(Ok(id)) => progress.stored = Some(id),
                Some(Err(error)) => _ = progress.problem.get_or_insert(format!("this run is not kept: {error}")),
                None => {}
            }
        });
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        if self.is_shown {
            self.studio.runs.progress.send_modify(|progress| {
                progress.is_following = false;
                progress.status.get_or_insert(Status::Error);
                progress.lines.iter_mut().for_each(|line| _ = line.status.get_or_insert(StepStatus::Error));
            });
        }
    }
}
