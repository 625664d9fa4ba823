//! Carries out an order on a runner, in the ordinary executor, fenced into the run's folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use serde_json::value::RawValue;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::archive::{self, ArchiveError};
use super::bundle::place;
use super::card::Device;
use super::protocol::{Answer, Attempted, Brief, Order, Progress, Task};
use crate::ai::Model;
use crate::config::{Config, EngineKind, Fence};
use crate::device::{Choice, Driver};
use crate::engine::host::{HostError, Scratch};
use crate::engine::{Browsers, EngineError};
use crate::flow::{Diagnostics, Flow, Loader};
use crate::guard::{HostPattern, Network};
use crate::report::Checksum;
use crate::secrets::Secrets;
use crate::session::event::{Event, StepResult};
use crate::session::{self, Case, Session, Start, StepError, Tracing};
use crate::suite::{self, Login, Server, ServerError, Setup};
use crate::{fuzz, load};

/// Stands in a login for the folder that each runner serves at a port of its own.
const SERVED: &str = "http://served.invalid";

#[derive(Debug, thiserror::Error)]
pub enum WorkError {
    #[error("the submitter gave no brief")]
    NoBrief,
    #[error("its device is no longer ready")]
    DeviceGone,
    #[error("{}", .0.summary())]
    Invalid(#[from] Diagnostics),
    #[error("the outcome cannot be sent: {0}")]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Step(#[from] StepError),
    #[error(transparent)]
    Host(#[from] HostError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error(transparent)]
    Fuzz(#[from] fuzz::FuzzError),
}

/// What a runner keeps from one run to the next. Its own guard, proxies and roots hold for every job.
#[derive(Clone)]
pub struct Host {
    network: Network,
    /// Its clones take turns on each device.
    choice: Choice,
    browsers: Arc<Browsers>,
    own_checksum: Arc<OnceCell<Option<Checksum>>>,
}

impl Host {
    pub fn new(network: Network, choice: Choice) -> Self {
        Self { browsers: Browsers::new(network.clone(), None), network, choice, own_checksum: Arc::default() }
    }

    /// Those that are ready, of the ones that `--device` names if it names any.
    pub async fn devices(&self) -> Vec<Device> {
        let named: Vec<_> = self.choice.named().collect();
        let attached = self.choice.attached().await.unwrap_or_default().into_iter();
        let offered = attached.filter(|device| device.is_ready() && (named.is_empty() || named.contains(&&*device.id)));
        offered.map(|device| Device { driver: device.driver.to_string(), id: device.id }).collect()
    }

    async fn checksums(&self, engine: Option<EngineKind>) -> Vec<Checksum> {
        let hash = || async { tokio::task::spawn_blocking(Checksum::of_airstep).await.ok().flatten() };
        let own = self.own_checksum.get_or_init(hash).await.clone();
        own.into_iter().chain(engine.and_then(|kind| suite::checksum_of(kind, &self.browsers))).collect()
    }

    pub(super) async fn close(&self) {
        self.browsers.shutdown().await;
    }
}

/// One run's files and settings on this runner. Dropping it removes them.
pub(super) struct Site {
    host: Host,
    brief: Brief,
    folder: Scratch,
    session: session::Options,
    server: Option<Server>,
    flows: Mutex<HashMap<PathBuf, Arc<Flow>>>,
}

/// Where a path of the submitter's lies here. Its `..` parts stay, so that results spell it as the submitter does.
fn local(folder: &Scratch, brief: &Brief, path: &Path) -> PathBuf {
    let (root, working_folder) = (folder.path().join("files"), place(&brief.working_folder, Path::new("")));
    path.strip_prefix("/").map_or_else(|_| root.join(working_folder).join(path), |absolute| root.join(absolute))
}

impl Site {
    pub async fn open(host: &Host, (answer, bundle): (Answer, Vec<u8>)) -> Result<Self, WorkError> {
        let Answer::Brief(brief) = answer else { return Err(WorkError::NoBrief) };
        let (folder, Host { network, browsers, .. }) = (Scratch::new()?, host);
        tokio::task::block_in_place(|| archive::unpack(&bundle, &folder.path().join("files")))?;
        let fence = Fence::around([folder.path()]);
        let config = match brief.config.as_ref().map(|path| local(&folder, &brief, path)) {
            Some(path) => fence.check(&path).map_err(StepError::from).map(|()| Config::load(&path))??,
            None => Config::default(),
        };
        let settings = &config.settings;
        // A `command` is never run here.
        let server = match settings.web_server.as_ref().and_then(|server| server.dir.as_ref().map(|dir| (server, dir)))
        {
            Some((server, dir)) => {
                fence.check(dir).map_err(StepError::from)?;
                Some(Server::start(server, config.folder(), network).await?)
            }
            None => None,
        };
        let (mut variables, secrets) = (brief.variables.clone(), Secrets::default());
        server.iter().map(|server| &server.base).chain(&brief.base).for_each(|base| variables.set_base(base));
        variables.hide(&secrets);
        let session = session::Options {
            browsers: browsers.clone(),
            engine: brief.engine,
            device: host.choice.under(settings),
            viewport: brief.viewport,
            timeout: brief.timeout,
            output: PathBuf::new(),
            model: Model::read(&settings.ai, &variables, network, &secrets),
            variables: Arc::new(variables),
            secrets,
            network: network.clone(),
            fence,
            case: Case { tracing: brief.trace.map(Tracing::new), ..Case::default() },
            observer: None,
            shard_index: brief.shard_index,
            cancel: CancellationToken::new(),
        };
        let mut site = Self { host: host.clone(), brief: *brief, folder, session, server, flows: Mutex::default() };
        site.session.adopt(settings).await?;
        Ok(site)
    }

    /// Gives the outcome, and an archive of the files that the job wrote.
    pub async fn work(
        &self,
        order: Order,
        offered: &[Device],
        progress: &Mutex<Progress>,
        cancel: CancellationToken,
    ) -> Result<(Box<RawValue>, Vec<u8>), WorkError> {
        let flow = self.flow(&order.flow)?;
        let output = self.folder.path().join(format!("job-{:016x}", rand::random::<u64>()));
        let mut options = session::Options { output: output.clone(), cancel, ..self.session.clone() };
        options.secrets = options.secrets.for_one_flow();
        options.device.ids = order.needs.devices_among(offered).cloned().collect();
        options.device.driver = Some(options.device.ids.first().map_or(Driver::Web, |id| Driver::of(id)));
        if order.needs.driver.is_some() && options.device.ids.is_empty() {
            return Err(WorkError::DeviceGone);
        }
        options.case.start = self.moved(order.start, |own| (SERVED, own))?;
        options.case.start.iter().for_each(|start| hide(start, &options.secrets));

        let progress = || progress.lock().unwrap_or_else(PoisonError::into_inner);
        let tell = |title| progress().title = Some(title);
        let mut events = |event: Event| match event {
            Event::StepStarted { title, .. } => tell(title.into()),
            Event::StepFinished { step, depth } if self.brief.tells_steps => {
                progress().steps.push((depth, StepResult { steps: Vec::new(), problem: None, ..step.clone() }))
            }
            Event::StepFinished { .. } => {}
        };
        let (result, start) = match order.task {
            Task::Setup { seed } => {
                options.case.seed = seed;
                match Setup::default().log_in(&flow, options, &mut events).await {
                    Login::Ran(result, start) => (*result, self.moved(start, |own| (own, SERVED))?),
                    Login::Kept(_) => unreachable!("a new setup has kept nothing"),
                }
            }
            Task::Attempt { row, worker, seed, locks } => {
                options.case = Case { row, worker, seed, locks, ..options.case };
                let mut session = Session::new(options);
                let result = session.run_flow(&flow, &mut events).await;
                session.close().await;
                (result, None)
            }
            Task::Load { plan, share, hosts } => {
                self.confine(&mut options, &flow, &hosts).await?;
                return self.hand_over(&load::run(plan, share, flow, options, &tell).await, &output, &order.output);
            }
            Task::Fuzz { plan, share, hosts } => {
                self.confine(&mut options, &flow, &hosts).await?;
                let harvest =
                    fuzz::Subject::new(flow, plan.seed, &options)?.search(plan, share, options, &tell).await?;
                return self.hand_over(&harvest, &output, &order.output);
            }
        };
        let checksums = if self.brief.tells_checksums { self.host.checksums(result.engine).await } else { Vec::new() };
        self.hand_over(&Attempted { result, start, checksums }, &output, &order.output)
    }

    fn flow(&self, path: &Path) -> Result<Arc<Flow>, Diagnostics> {
        let mut flows = self.flows.lock().unwrap_or_else(PoisonError::into_inner);
        if !flows.contains_key(path) {
            let mut loader = Loader::new(self.session.fence.clone());
            let flow = loader.load(&local(&self.folder, &self.brief, path));
            flows.insert(path.into(), loader.finish(flow)?);
        }
        Ok(flows[path].clone())
    }

    /// Also starts the engine, which is no part of what is measured.
    async fn confine(&self, options: &mut session::Options, flow: &Flow, hosts: &[String]) -> Result<(), WorkError> {
        let hosts: Vec<HostPattern> = hosts.iter().filter_map(|host| host.parse().ok()).collect();
        options.confine_to(flow, &hosts).await?;
        if flow.needs_screen {
            options.browsers.prepare(options.engine).await?;
        }
        Ok(())
    }

    /// A login with one address in place of another, if this site serves a folder.
    fn moved<'a>(
        &'a self,
        start: Option<Arc<Start>>,
        from_and_to: fn(&'a str) -> (&'a str, &'a str),
    ) -> serde_json::Result<Option<Arc<Start>>> {
        let Some((from, to)) = self.server.as_ref().map(|server| from_and_to(&server.base)) else { return Ok(start) };
        serde_json::from_str(&serde_json::to_string(&start)?.replace(from, to))
    }

    /// Paths in the outcome, and in its messages, become the submitter's.
    fn hand_over(
        &self,
        outcome: &impl Serialize,
        output: &Path,
        theirs: &Path,
    ) -> Result<(Box<RawValue>, Vec<u8>), WorkError> {
        let files = archive::pack_folder(output);
        _ = std::fs::remove_dir_all(output);
        let spelt = |path: &Path| serde_json::to_string(&path.join("")).map(|json| json[1..json.len() - 1].to_owned());
        let mut json = serde_json::to_string(outcome)?.replace(&spelt(output)?, &spelt(theirs)?);
        for theirs in ["", "/"].map(Path::new) {
            json = json.replace(&spelt(&local(&self.folder, &self.brief, theirs))?, &spelt(theirs)?);
        }
        Ok((RawValue::from_string(json)?, files?))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        tokio::spawn(Server::stop_any(self.server.take()));
    }
}

/// Another runner may have seen these issued, and this one has not.
fn hide(start: &Start, secrets: &Secrets) {
    start.browsers.values().for_each(|state| state.hide(secrets));
    start.variables.iter().for_each(|(name, value)| secrets.add_kept(name, value));
    let cookies = start.cookies.iter().filter_map(|(_, line)| line.split(';').next()?.split_once('='));
    cookies.for_each(|(name, value)| secrets.add_kept(name.trim(), value.trim()));
}
