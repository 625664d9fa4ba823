//! Runs jobs on workers, each attempt in a session of its own.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::task::JoinSet;

use super::Venue;
use super::schedule::Job;
use super::setup::{Login, Setup};
use crate::config::{EngineChoice, EngineKind};
use crate::report::{Console, FlowInfo, FlowReport};
use crate::session::event::{FlowResult, Status};
use crate::session::{self, Session, Start};

pub struct Runner {
    /// Its `output` is the run's output folder.
    pub session: session::Options,
    pub console: Console,
    pub retries: u32,
    pub workers: usize,
    pub continue_on_failure: bool,
    pub seed: u64,
    pub setup: Arc<Setup>,
    /// `None` for this host.
    pub venue: Option<Arc<dyn Venue>>,
}

/// A job, with what the run has given it.
struct Turn {
    job: Job,
    start: Option<Arc<Start>>,
    worker: usize,
    locks: Vec<String>,
}

impl Runner {
    /// Gives one report for the setup, if it runs, and one for each job in their order, whatever happens.
    pub async fn run_all(self: &Arc<Self>, setup: Option<Job>, jobs: Vec<Job>) -> Vec<FlowReport> {
        let mut reports = Vec::new();
        let start = match &setup {
            Some(setup) => self.log_in(setup, &mut reports).await,
            None => None,
        };
        let first = reports.len();
        let (mut parallel, mut placed) = (VecDeque::new(), Vec::new());
        for job in jobs {
            let setup = setup.as_ref().filter(|setup| Setup::serves(&setup.flow, &job.flow));
            let mut turn = Turn { job, start: setup.and(start.clone()), worker: 0, locks: Vec::new() };
            let stopped = turn.job.ordered && !self.continue_on_failure && !self.session.cancel.is_cancelled();
            let blocker = reports[first..].iter().find(|report| stopped && !report.passed);
            let hindrance = match (setup, blocker) {
                (Some(setup), _) if start.is_none() => Some(format!("the setup flow \"{}\"", setup.flow.name())),
                (_, blocker) => {
                    blocker.map(|report| format!("\"{}\" comes before it in flowsOrder and", report.info.name))
                }
            };
            if hindrance.is_none() && turn.job.has_locks() {
                turn.locks = Session::new(self.options(&turn, 0)).locks_of(&turn.job.flow).await;
            }
            let position = parallel.len() + placed.len();
            match (hindrance, turn.job.ordered) {
                (Some(hindrance), true) => reports.push(self.skip(&turn.job, &hindrance)),
                (Some(hindrance), false) => placed.push((position, self.skip(&turn.job, &hindrance))),
                (None, true) => reports.push(self.run(&turn).await),
                (None, false) => parallel.push_back((position, turn)),
            }
        }
        placed.extend(self.run_side_by_side(parallel).await);
        placed.sort_by_key(|(position, _)| *position);
        reports.extend(placed.into_iter().map(|(_, report)| report));
        reports
    }

    /// A job whose lock is held waits without taking a worker.
    async fn run_side_by_side(self: &Arc<Self>, mut waiting: VecDeque<(usize, Turn)>) -> Vec<(usize, FlowReport)> {
        let mut idle: BTreeSet<_> = (0..self.workers.min(waiting.len())).collect();
        let (mut held, mut running, mut reports) = (HashSet::new(), JoinSet::new(), Vec::new());
        loop {
            while !idle.is_empty()
                && let Some(next) =
                    waiting.iter().position(|(_, turn)| !turn.locks.iter().any(|lock| held.contains(lock)))
                && let Some(((position, mut turn), worker)) = waiting.remove(next).zip(idle.pop_first())
            {
                turn.worker = worker;
                held.extend(turn.locks.clone());
                let runner = self.clone();
                running.spawn(async move { (position, Box::pin(runner.run(&turn)).await, turn) });
            }
            let Some(finished) = running.join_next().await else { return reports };
            let (position, report, turn) = finished.expect("a panic in a session is caught");
            turn.locks.iter().for_each(|lock| _ = held.remove(lock));
            idle.insert(turn.worker);
            reports.push((position, report));
        }
    }

    /// It is never retried, since each try may count towards a lock-out.
    pub async fn log_in(&self, job: &Job, reports: &mut Vec<FlowReport>) -> Option<Arc<Start>> {
        let turn = Turn { job: job.clone(), start: None, worker: 0, locks: Vec::new() };
        let info = FlowInfo { setup: true, ..self.info(job) };
        if let Some(venue) = &self.venue {
            let (result, start) = venue.attempt(&job.flow, self.options(&turn, 0), &info, &self.console).await;
            reports.push(self.finish(info, result, Vec::new()));
            return start;
        }
        let running = self.console.flow_started(&info);
        let login =
            Box::pin(self.setup.log_in(&job.flow, self.options(&turn, 0), &mut |event| running.show(event))).await;
        drop(running);
        match login {
            Login::Kept(start) => Some(start),
            Login::Ran(result, start) => {
                reports.push(self.finish(info, *result, Vec::new()));
                start
            }
        }
    }

    fn info(&self, job: &Job) -> FlowInfo {
        job.info(&self.session.variables)
    }

    fn skip(&self, job: &Job, hindrance: &str) -> FlowReport {
        let reason = format!("not run: {hindrance} did not pass");
        let report = FlowReport { skipped: true, ..FlowReport::new(self.info(job), unfinished(&reason), Vec::new()) };
        self.console.flow_finished(&report);
        report
    }

    async fn run(&self, turn: &Turn) -> FlowReport {
        let (info, cancel) = (self.info(&turn.job), &self.session.cancel);
        if cancel.is_cancelled() {
            return FlowReport::new(info, unfinished("not run: the run was interrupted"), Vec::new());
        }
        let mut earlier = Vec::new();
        let mut result = self.attempt(turn, &info, 0).await;
        for retry in 1..=self.retries {
            // An undecided flow would be so again.
            if matches!(result.status, Status::Passed | Status::Undecided) || cancel.is_cancelled() {
                break;
            }
            earlier.push(std::mem::replace(&mut result, self.attempt(turn, &info, retry).await));
        }
        self.finish(info, result, earlier)
    }

    fn finish(&self, info: FlowInfo, result: FlowResult, earlier: Vec<FlowResult>) -> FlowReport {
        let light = EngineKind::Light;
        let dom_only = self.session.engine == EngineChoice::Named(light) && result.engine == Some(light);
        let report = FlowReport { dom_only, ..FlowReport::new(info, result, earlier) };
        self.console.flow_finished(&report);
        report
    }

    fn options(&self, Turn { job, start, worker, locks }: &Turn, retry: u32) -> session::Options {
        let mut options = self.session.clone();
        options.output.extend(&job.folder);
        if retry > 0 {
            options.output.push(format!("retry-{retry}"));
        }
        options.secrets = options.secrets.for_one_flow();
        let case = &mut options.case;
        (case.start, case.row, case.worker) = (start.clone(), job.row.clone(), *worker);
        (case.seed, case.locks) = (Some(job.seed(self.seed, retry)), Some(locks.clone()));
        options
    }

    async fn attempt(&self, turn: &Turn, info: &FlowInfo, retry: u32) -> FlowResult {
        if let Some(venue) = &self.venue {
            return venue.attempt(&turn.job.flow, self.options(turn, retry), info, &self.console).await.0;
        }
        let (flow, running) = (&turn.job.flow, self.console.flow_started(info));
        let attempt = async {
            let mut session = Session::new(self.options(turn, retry));
            let result = session.run_flow(flow, &mut |event| running.show(event)).await;
            session.remember(flow, &result);
            session.close().await;
            result
        };
        let finished = AssertUnwindSafe(attempt).catch_unwind().await;
        finished.unwrap_or_else(|_| unfinished("airstep itself failed during this flow; please report the panic above"))
    }
}

/// The result of a flow that could not be run.
pub fn unfinished(reason: &str) -> FlowResult {
    FlowResult {
        status: Status::Error,
        engine: None,
        device: None,
        failed_step: None,
        problem: Some(reason.into()),
        duration_ms: 0.0,
        blocked: Vec::new(),
        trace: None,
        har: None,
        runner: None,
        lost_runners: Vec::new(),
        steps: Vec::new(),
    }
}
