//! `--grid`: sends a run's flows to the runners, and brings back their results and files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use url::Url;

use super::bundle::Bundle;
use super::card::{self, Card, Label, Needs};
use super::dispatch::{Delivery, Dispatch, Heard};
use super::protocol::{Attempted, Brief, Order, Task};
use super::{Broker, GridError, archive};
use crate::config::files::cannot;
use crate::device::Driver;
use crate::flow::Flow;
use crate::guard;
use crate::report::{Checksum, Console, FlowInfo, one_line};
use crate::session::event::{Event, FlowResult, Status, StepResult};
use crate::session::{self, Hider, Start};
use crate::suite::{self, Project, Remote, SuiteError, Venue};

/// What the command line asks of the grid.
#[derive(Clone)]
pub struct Wishes {
    pub labels: Vec<Label>,
    pub send: Vec<PathBuf>,
    pub lost_after: Duration,
}

/// One run on the grid.
pub struct Grid {
    pub(super) dispatch: Dispatch,
    /// The runners that could take some of its jobs when it began.
    pub(super) runners: Vec<Card>,
    /// What all its jobs need.
    common: Needs,
    checksums: Mutex<Vec<Checksum>>,
}

fn needs_of(flow: &Flow, session: &session::Options, common: &Needs) -> Needs {
    match session.device.driver_for(flow, &session.variables) {
        Some(phone) if phone.is_phone() => {
            let devices = session.device.named().map(Into::into).collect();
            Needs { driver: Some(phone.to_string()), devices, ..common.clone() }
        }
        driver => Needs { engine: driver.map(|_| session.engine), ..common.clone() },
    }
}

fn is_loopback(address: &str) -> bool {
    Url::parse(address).is_ok_and(|url| url.host().as_ref().is_some_and(guard::is_loopback))
}

/// The runner could not hide a secret of this process that it was not sent.
fn hide_again(steps: &mut [StepResult], hider: &Hider) {
    for step in steps {
        hider.step(step);
        hide_again(&mut step.steps, hider);
    }
}

impl Wishes {
    /// With `each_runner`, the first flow can also be sent to one chosen runner.
    pub async fn open(
        &self,
        project: &Project,
        flows: &[&Flow],
        options: &suite::Options,
        session: &session::Options,
        each_runner: bool,
    ) -> Result<Grid, GridError> {
        if let Some(app @ Driver::App(_)) = session.device.driver {
            return Err(GridError::Unfit(format!("--driver {app}"), "a runner cannot drive an app on this host"));
        }
        let working_folder = std::env::current_dir().map_err(cannot("find", Path::new(".")))?;
        let bundle = Bundle::gather(&project.config, flows, &self.send)?;
        let server = project.config.settings.web_server.as_ref();
        let base = server.and_then(|server| server.url.as_ref()).map(|url| url.trim_end_matches('/').to_owned());
        let loopback = base.as_deref().filter(|base| is_loopback(base)).map(|_| card::loopback().unwrap_or_default());
        let common = Needs { labels: Label::named(&self.labels), loopback, ..Needs::default() };

        let (mut queues, mut examples) = (Vec::new(), Vec::new());
        for (flow, needs) in flows.iter().map(|flow| (flow, needs_of(flow, session, &common))) {
            if !queues.contains(&needs) {
                queues.push(needs);
                examples.push(flow.path());
            }
        }
        let broker = Broker::connect(&session.network).await?;
        let unserved =
            |cards: &[Card]| queues.iter().position(|needs| !cards.iter().any(|card| needs.are_met_by(card)));
        let mut runners = broker.call(None, |cards| !each_runner && unserved(cards).is_none()).await;
        if let Some(index) = unserved(&runners) {
            let anywhere = Needs { loopback: None, ..queues[index].clone() };
            return Err(match runners.iter().find(|card| anywhere.are_met_by(card)) {
                Some(card) => GridError::Loopback(base.unwrap_or_default(), one_line(&card.name)),
                None if runners.is_empty() => GridError::NoRunners(broker.place),
                None => GridError::NoMatch {
                    flow: examples[index].display().to_string(),
                    needs: anywhere.to_string(),
                    runners,
                },
            });
        }
        runners.retain(|card| {
            queues.iter().take(if each_runner { 1 } else { queues.len() }).any(|needs| needs.are_met_by(card))
        });
        if each_runner {
            let first = queues[0].clone();
            queues.extend(runners.iter().map(|card| Needs { runner: Some(card.id.clone()), ..first.clone() }));
        }

        let brief = Brief {
            config: project.config.path.clone(),
            variables: project.variables.for_files(bundle.paths(), flows.iter().any(|flow| flow.needs_model)),
            base,
            engine: session.engine,
            viewport: session.viewport,
            timeout: session.timeout,
            shard_index: session.shard_index,
            trace: options.trace,
            tells_steps: options.verbose,
            tells_checksums: !project.reports.is_empty(),
            working_folder: working_folder.clone(),
        };
        let dispatch = Dispatch::start(broker, queues, self.lost_after, brief, bundle.pack(&working_folder)?).await?;
        Ok(Grid { dispatch, runners, common, checksums: Mutex::default() })
    }
}

impl Remote for Wishes {
    fn open<'a>(
        &'a self,
        project: &'a Project,
        flows: &'a [&'a Flow],
        options: &'a suite::Options,
        session: &'a session::Options,
    ) -> BoxFuture<'a, Result<Arc<dyn Venue>, SuiteError>> {
        async move { Ok(Arc::new(self.open(project, flows, options, session, false).await?) as Arc<dyn Venue>) }.boxed()
    }
}

impl Grid {
    pub(super) fn order(&self, flow: &Flow, session: &session::Options, task: Task) -> Order {
        let (output, start) = (session.output.clone(), session.case.start.clone());
        Order { flow: flow.path().into(), output, needs: needs_of(flow, session, &self.common), start, task }
    }

    async fn run(
        &self,
        flow: &Flow,
        session: session::Options,
        info: &FlowInfo,
        console: &Console,
    ) -> (FlowResult, Option<Arc<Start>>) {
        let session::Case { row, worker, seed, locks, .. } = session.case.clone();
        let task = if info.setup { Task::Setup { seed } } else { Task::Attempt { row, worker, seed, locks } };
        let order = self.order(flow, &session, task);
        let (mut running, hider) = (None, Hider::new(&session));
        let hear = |heard: Heard| match heard {
            Heard::Taken(runner) => {
                running =
                    Some(console.flow_started(&FlowInfo { name: format!("{} on {runner}", info.name), ..info.clone() }))
            }
            Heard::Lost(runner) => {
                running = None;
                console.print(&one_line(&format!("! the runner {runner} was lost while it ran {}", info.name)));
            }
            Heard::Progress(mut progress) => {
                progress.steps.iter_mut().for_each(|(_, step)| hider.step(step));
                let finished = progress.steps.iter().map(|(depth, step)| Event::StepFinished { step, depth: *depth });
                let started = progress.title.as_deref().map(|title| Event::StepStarted { title, depth: 0 });
                finished
                    .chain(started)
                    .for_each(|event| running.iter().for_each(|running| running.show(event.clone())));
            }
        };
        let Delivery { outcome, runner, lost } = self.dispatch.submit::<Attempted>(order, &session.cancel, hear).await;
        let (mut result, start) = match outcome {
            Ok((Attempted { mut result, start, checksums }, files)) => {
                if let Err(error) = archive::unpack(&files, &session.output) {
                    (result.status, result.problem) =
                        (Status::Error, Some(format!("cannot keep its files: {error}").into()));
                }
                hide_again(&mut result.steps, &hider);
                result.problem.iter_mut().for_each(|problem| hider.problem(problem));
                self.note_checksums(checksums, runner.as_deref().unwrap_or_default());
                (result, start)
            }
            Err(error) => (suite::unfinished(&session.secrets.redact(&format!("not finished: {error}"))), None),
        };
        (result.runner, result.lost_runners) = (runner, lost);
        (result, start)
    }

    fn note_checksums(&self, checksums: Vec<Checksum>, runner: &str) {
        let mut known = self.checksums.lock().unwrap_or_else(PoisonError::into_inner);
        for checksum in checksums.into_iter().map(|own| Checksum { name: format!("{} on {runner}", own.name), ..own }) {
            if !known.contains(&checksum) {
                known.push(checksum);
            }
        }
    }
}

impl Venue for Grid {
    /// With twice the slots, a runner that ends a job finds the next one queued.
    fn workers(&self) -> usize {
        2 * self.runners.iter().map(|card| card.slots).sum::<usize>()
    }

    fn attempt<'a>(
        &'a self,
        flow: &'a Flow,
        options: session::Options,
        info: &'a FlowInfo,
        console: &'a Console,
    ) -> BoxFuture<'a, (FlowResult, Option<Arc<Start>>)> {
        self.run(flow, options, info, console).boxed()
    }

    fn close(&self) -> BoxFuture<'_, Vec<Checksum>> {
        let checksums = |()| std::mem::take(&mut *self.checksums.lock().unwrap_or_else(PoisonError::into_inner));
        self.dispatch.end().map(checksums).boxed()
    }
}
