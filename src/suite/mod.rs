//! Runs many flows: `airstep test`.

mod analysis;
mod output;
mod project;
mod remote;
mod rerun;
mod runner;
mod schedule;
mod server;
mod setup;
mod stage;
mod watch;

use std::collections::HashSet;
use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use crate::ai::{Model, SetupError};
use crate::config::{EngineChoice, EngineKind, Fence, ReportFormat, Viewport};
use crate::device::{Choice, DeviceError, Driver};
use crate::engine::host::{self, Found, capacity};
use crate::engine::{Browsers, EngineError};
use crate::flow::{Diagnostics, Tags};
use crate::guard::{Network, SettingError};
use crate::report::{self, Checksum, Console, Report, ReportError, Shard};
use crate::secrets::Secrets;
use crate::session::{self, Case, StepError, TraceScreens, Tracing};
pub use output::OutputFolder;
pub use project::Project;
pub use remote::{Remote, Venue};
use rerun::LastRun;
use runner::Runner;
pub use runner::unfinished;
use schedule::Job;
pub use schedule::default_workers;
pub use server::{Server, ServerError};
pub use setup::{Login, Setup};
pub use stage::{Stage, with_one_flow};
use watch::Watch;

/// The exit code of a run that could not be made.
pub const NOT_RUN: u8 = 2;

/// What the command line asks for. The config fills in what is `None` or empty.
#[derive(Default)]
pub struct Options {
    pub paths: Vec<PathBuf>,
    pub config: Option<PathBuf>,
    pub env_set: Option<String>,
    pub variables: Vec<(String, String)>,
    pub tags: Tags,
    pub formats: Vec<ReportFormat>,
    pub report_path: Option<PathBuf>,
    pub output_folder: Option<PathBuf>,
    pub engine: Option<EngineChoice>,
    pub device: Choice,
    pub cdp_url: Option<String>,
    pub viewport: Option<Viewport>,
    pub timeout: Option<Duration>,
    pub workers: Option<NonZeroUsize>,
    pub shard: Option<Shard>,
    pub retries: u32,
    pub seed: Option<u64>,
    pub trace: Option<TraceScreens>,
    /// With a JSON report, or else by the record in the output folder.
    pub rerun_failed: Option<Option<PathBuf>>,
    pub watch: bool,
    pub verbose: bool,
    pub analyze: bool,
    /// Runs the flows, in place of this host.
    pub remote: Option<Box<dyn Remote>>,
}

#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    #[error(transparent)]
    Invalid(#[from] Diagnostics),
    #[error("RUNNER_ENGINE: {0}")]
    EngineVariable(String),
    #[error("{0}: {1}")]
    NeedsModel(String, SetupError),
    #[error("cannot write to the output folder {path}: {source}; choose another with --test-output-dir")]
    Output { path: PathBuf, source: io::Error },
    #[error("cannot watch for edits: {0}")]
    Watch(#[from] notify::Error),
    #[error("no flow was selected by --rerun-failed: {0}")]
    NothingToRerun(String),
    #[error("the config cannot be used: {0}")]
    Config(StepError),
    #[error("interrupted before any flow ran")]
    Interrupted,
    /// From a layer above: the grid, `load` or `fuzz`.
    #[error(transparent)]
    Other(#[from] Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Network(#[from] SettingError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error(transparent)]
    Report(#[from] ReportError),
}

/// Runs the flows, prints what happens and returns the exit code. `cancel` ends the run with its reports written.
pub async fn test(options: Options, cancel: CancellationToken) -> u8 {
    with_suite(
        options,
        cancel,
        async |suite| if suite.options.watch { suite.watch().await } else { suite.once().await },
    )
    .await
}

async fn with_suite(
    options: Options,
    cancel: CancellationToken,
    work: impl AsyncFnOnce(&mut Suite) -> Result<u8, SuiteError>,
) -> u8 {
    let secrets = Secrets::default();
    let network = match Network::from_env() {
        Ok(network) => network,
        Err(error) => return complain(&error.into(), &secrets),
    };
    let browsers = Browsers::new(network.clone(), options.cdp_url.clone());
    let mut suite =
        Suite { options, cancel, secrets, network, browsers, host: None, server: None, setup: Arc::default() };
    let outcome = work(&mut suite).await;
    tokio::join!(suite.browsers.shutdown(), Server::stop_any(suite.server));
    outcome.unwrap_or_else(|error| complain(&error, &suite.secrets))
}

/// Runs the flows for a surface that has the app and the browsers running, and whose sessions start from `host`.
pub async fn test_within(options: Options, host: session::Options, setup: Arc<Setup>) -> Result<u8, SuiteError> {
    let session::Options { cancel, secrets, network, browsers, .. } = host.clone();
    Suite { options, cancel, secrets, network, browsers, host: Some(host), server: None, setup }.once().await
}

fn complain(error: &SuiteError, secrets: &Secrets) -> u8 {
    match error {
        SuiteError::Invalid(diagnostics) => diagnostics.print(secrets),
        other => anstream::eprintln!("error: {}", secrets.redact(&other.to_string())),
    }
    NOT_RUN
}

/// What outlives one run under `--watch`.
struct Suite {
    options: Options,
    cancel: CancellationToken,
    secrets: Secrets,
    network: Network,
    browsers: Arc<Browsers>,
    host: Option<session::Options>,
    server: Option<Server>,
    setup: Arc<Setup>,
}

impl Suite {
    async fn once(&mut self) -> Result<u8, SuiteError> {
        let project = Project::load(&self.options, &self.secrets)?;
        let mut jobs = project.jobs(&self.options);
        if let Some(report) = &self.options.rerun_failed {
            // An invalid flow is not among the jobs, and is the better reason.
            if project.plan.diagnostics.has_errors() {
                project.check(&self.secrets)?;
            }
            let last =
                LastRun::read(&report.clone().unwrap_or(rerun::record_in(project.output.path(), self.options.shard)))?;
            last.narrow(&mut jobs)?;
            self.options.seed = self.options.seed.or(last.seed);
        }
        self.run(&project, jobs).await
    }

    async fn watch(&mut self) -> Result<u8, SuiteError> {
        let mut watch = Watch::new(&[&self.options.paths[..], self.options.config.as_slice()].concat())?;
        // `None` while some flows may not have run since their last edit.
        let mut edited: Option<HashSet<PathBuf>> = None;
        loop {
            let outcome = match Project::load(&self.options, &self.secrets) {
                Ok(project) => {
                    watch.follow(&project)?;
                    let mut jobs = project.jobs(&self.options);
                    edited.iter().for_each(|edited| watch::narrow(&mut jobs, edited));
                    self.run(&project, jobs).await
                }
                Err(error) => Err(error),
            };
            let ran = outcome.is_ok();
            let code = outcome.unwrap_or_else(|error| complain(&error, &self.secrets));
            if !self.cancel.is_cancelled() {
                anstream::eprintln!("Watching for edits. Ctrl-C quits.\n");
            }
            let Some(edits) = self.cancel.run_until_cancelled(watch.edits()).await else { return Ok(code) };
            edited = Some(edits?).filter(|_| ran);
        }
    }

    /// Checks the project, starts what the jobs need, and gives what their sessions start from.
    async fn set_up(
        &mut self,
        project: &Project,
        jobs: &[Job],
        setup: Option<&Job>,
    ) -> Result<(session::Options, Option<EngineKind>), SuiteError> {
        project.check(&self.secrets)?;
        let model = Model::read(&project.config.settings.ai, &project.variables, &self.network, &self.secrets);
        let model = self.host.as_ref().map_or(model, |host| host.model.clone());
        let asker =
            jobs.iter().chain(setup).find(|job| job.flow.needs_model).map(|job| job.flow.path().display().to_string());
        if let (Err(error), Some(asker)) = (&model, asker.or(self.options.analyze.then(|| "--analyze".into()))) {
            return Err(SuiteError::NeedsModel(asker, error.clone()));
        }
        let prepared = self.cancel.clone().run_until_cancelled_owned(self.prepare(project, jobs)).await;
        let engine = prepared.ok_or(SuiteError::Interrupted)??;

        let (options, settings) = (&self.options, &project.config.settings);
        let mut variables = self.host.as_ref().map_or(&project.variables, |host| &host.variables).clone();
        self.server.iter().for_each(|server| variables.set_base(&server.base));
        let mut session = session::Options {
            engine: project.engine,
            device: options.device.under(settings),
            viewport: options.viewport.or(settings.viewport).unwrap_or_default(),
            timeout: options.timeout.or(settings.timeout),
            output: project.output.path().into(),
            variables: Arc::new(variables),
            secrets: self.secrets.clone(),
            network: self.network.clone(),
            browsers: self.browsers.clone(),
            model,
            fence: self.host.as_ref().map_or_else(Fence::default, |host| host.fence.clone()),
            observer: self.host.as_ref().and_then(|host| host.observer.clone()),
            case: Case { tracing: options.trace.map(Tracing::new), ..Case::default() },
            shard_index: options.shard.map_or(0, |shard| shard.index - 1),
            cancel: self.cancel.clone(),
        };
        session.adopt(settings).await.map_err(SuiteError::Config)?;
        Ok((session, engine))
    }

    async fn run(&mut self, project: &Project, jobs: Vec<Job>) -> Result<u8, SuiteError> {
        let setup = schedule::setup_job(&project.plan, project.config.folder(), &jobs);
        let (started_at, clock) = (Timestamp::now(), Instant::now());
        // Only the first run of a file hashes it, beside the flows.
        let own_checksum = (!project.reports.is_empty()).then(|| tokio::task::spawn_blocking(Checksum::of_airstep));
        let (session, engine) = self.set_up(project, &jobs, setup.as_ref()).await?;
        let (options, settings, model) = (&self.options, &project.config.settings, session.model.clone());
        let flows: Vec<_> = jobs.iter().chain(&setup).map(|job| &*job.flow).collect();
        let venue = match &options.remote {
            Some(remote) => Some(remote.open(project, &flows, options, &session).await?),
            None => None,
        };
        let default_workers =
            || venue.as_ref().map_or_else(|| schedule::default_workers(engine, capacity()), |venue| venue.workers());
        let seed = options.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let runner = Arc::new(Runner {
            session,
            seed,
            setup: self.setup.clone(),
            console: Console::new(jobs.len() + setup.iter().len(), options.verbose, &project.reports),
            retries: options.retries,
            workers: options.workers.map_or_else(default_workers, usize::from),
            venue: venue.clone(),
            continue_on_failure: settings.execution_order.continue_on_failure,
        });
        let mut flows = runner.run_all(setup, jobs).await;
        let checksums_elsewhere = match &venue {
            Some(venue) => Some(venue.close().await),
            None => None,
        };
        if let (true, Ok(model)) = (options.analyze, &model) {
            self.cancel.run_until_cancelled(analysis::analyze(&mut flows, model, &runner.console)).await;
        }

        let shard = options.shard.map(|shard| schedule::identify(&project.plan, shard));
        let duration_ms = clock.elapsed().as_secs_f64() * 1000.0;
        let mut report = Report { started_at, duration_ms, shard, seed: Some(seed), checksums: Vec::new(), flows };
        if let Some(own) = own_checksum {
            let local = || report.engines().into_iter().filter_map(|kind| checksum_of(kind, &self.browsers)).collect();
            let engines: Vec<_> = checksums_elsewhere.unwrap_or_else(local);
            report.checksums = own.await.ok().flatten().into_iter().chain(engines).collect();
        }
        rerun::remember(&report, &rerun::record_in(project.output.path(), options.shard));
        if let Some(Err(error)) = venue.map(|_| report::store::save(&report, project.config.folder(), "grid")) {
            anstream::eprintln!("warning: the studio will not list this run: {error}");
        }
        report::publish(&report, &project.reports, &runner.console)?;
        Ok(report.tally().exit_code())
    }

    /// Starts the app and, if any flow needs one, the engine, side by side.
    async fn prepare(&mut self, project: &Project, jobs: &[Job]) -> Result<Option<EngineKind>, SuiteError> {
        let engine = async {
            let flows = jobs.iter().filter(|_| self.options.remote.is_none()).map(|job| &*job.flow).collect();
            let needed = self.options.device.check(flows, &project.variables).await?.contains(&Driver::Web);
            Ok::<_, SuiteError>(if needed { Some(self.browsers.prepare(project.engine).await?) } else { None })
        };
        let wanted = project.config.settings.web_server.as_ref().filter(|_| !jobs.is_empty() && self.host.is_none());
        let server = async {
            Server::stop_any(self.server.take_if(|server| !wanted.is_some_and(|wanted| server.serves(wanted)))).await;
            if let (Some(wanted), None) = (wanted, &self.server) {
                self.server = Some(Server::start(wanted, project.config.folder(), &self.network).await?);
            }
            Ok(())
        };
        Ok(tokio::try_join!(engine, server)?.0)
    }
}

/// `None` for a browser that airstep did not start.
pub fn checksum_of(kind: EngineKind, browsers: &Browsers) -> Option<Checksum> {
    let program = match (kind, host::find(kind)) {
        (EngineKind::Chromium, _) => browsers.chromium_program()?,
        (_, Ok(Found::Payload(payload))) => {
            return Some(Checksum { name: kind.to_string(), sha256: payload.sha256() });
        }
        (_, Ok(Found::File { program, .. })) => program,
        (_, Err(_)) => return None,
    };
    Checksum::of_program(kind.to_string(), &program)
}
