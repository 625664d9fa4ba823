//! Runs jobs on workers, each attempt in a session of its own.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::Semaphore;

use super::schedule::Job;
use crate::config::{EngineChoice, EngineKind};
use crate::report::{Console, FlowInfo, FlowReport};
use crate::session::event::{FlowResult, Status};
use crate::session::{self, Session};

pub struct Runner {
    /// Its `output` is the run's output folder.
    pub session: session::Options,
    pub console: Console,
    pub retries: u32,
    pub workers: usize,
    pub continue_on_failure: bool,
}

impl Runner {
    /// Gives one report for each job, in their order, whatever happens.
    pub async fn run_all(self: &Arc<Self>, jobs: Vec<Job>) -> Vec<FlowReport> {
        let (ordered, parallel): (Vec<_>, Vec<_>) = jobs.into_iter().partition(|job| job.ordered);
        let mut reports: Vec<FlowReport> = Vec::new();
        for job in ordered {
            let stopped = !self.continue_on_failure && !self.session.cancel.is_cancelled();
            reports.push(match reports.iter().find(|report| stopped && !report.passed) {
                Some(blocker) => self.skip(&job, &blocker.info),
                None => self.run(&job).await,
            });
        }

        let workers = Arc::new(Semaphore::new(self.workers.min(parallel.len())));
        let mut tasks = Vec::new();
        for job in parallel {
            let (runner, worker) = (self.clone(), workers.clone().acquire_owned().await);
            tasks.push(tokio::spawn(async move {
                let _busy = worker;
                // Boxed, or the handle would keep the whole future until the run ends.
                Box::pin(runner.run(&job)).await
            }));
        }
        for task in tasks {
            reports.push(task.await.expect("a panic in a session is caught"));
        }
        reports
    }

    fn skip(&self, job: &Job, blocker: &FlowInfo) -> FlowReport {
        let reason = format!("not run: \"{}\" comes before it in flowsOrder and did not pass", blocker.name);
        let report = FlowReport { skipped: true, ..FlowReport::new(job.info(), unfinished(&reason), Vec::new()) };
        self.console.flow_finished(&report);
        report
    }

    async fn run(&self, job: &Job) -> FlowReport {
        let (info, cancel) = (job.info(), &self.session.cancel);
        if cancel.is_cancelled() {
            return FlowReport::new(info, unfinished("not run: the run was interrupted"), Vec::new());
        }
        let mut earlier = Vec::new();
        let mut result = self.attempt(job, &info, 0).await;
        for retry in 1..=self.retries {
            // An undecided flow would be so again.
            if matches!(result.status, Status::Passed | Status::Undecided) || cancel.is_cancelled() {
                break;
            }
            earlier.push(std::mem::replace(&mut result, self.attempt(job, &info, retry).await));
        }
        let light = EngineKind::Light;
        let dom_only = self.session.engine == EngineChoice::Named(light) && result.engine == Some(light);
        let report = FlowReport { dom_only, ..FlowReport::new(info, result, earlier) };
        self.console.flow_finished(&report);
        report
    }

    async fn attempt(&self, job: &Job, info: &FlowInfo, retry: u32) -> FlowResult {
        let mut options = self.session.clone();
        options.output.extend(&job.folder);
        if retry > 0 {
            options.output.push(format!("retry-{retry}"));
        }
        let running = self.console.flow_started(info);
        let attempt = async {
            let mut session = Session::new(options);
            let result = session.run_flow(&job.flow, &mut |event| running.show(event)).await;
            session.remember(&job.flow, &result);
            session.close().await;
            result
        };
        let finished = AssertUnwindSafe(attempt).catch_unwind().await;
        finished.unwrap_or_else(|_| unfinished("airstep itself failed during this flow; please report the panic above"))
    }
}

fn unfinished(reason: &str) -> FlowResult {
    let problem = Some(reason.into());
    FlowResult { status: Status::Error, engine: None, failed_step: None, problem, duration_ms: 0.0, steps: Vec::new() }
}
