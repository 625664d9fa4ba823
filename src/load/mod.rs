//! `airstep load`: many rounds of one flow at once, through the ordinary executor.

mod chart;
mod figures;
mod plan;
mod report;
mod stats;
mod threshold;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::task::JoinSet;
use tokio::time::{Instant, interval, sleep_until};
use tokio_util::sync::CancellationToken;

pub use plan::Plan;
pub use report::Report;
pub use stats::Stats;
pub use threshold::{Check, Threshold, judge, parse_time};

use crate::flow::{Flow, Step};
use crate::request::Client;
use crate::session::event::Status;
use crate::session::{Fault, Options, Round, Share};

const TELL_EVERY: Duration = Duration::from_millis(250);

struct Load {
    plan: Plan,
    share: Share,
    flow: Arc<Flow>,
    options: Options,
    began: Instant,
    /// How many rounds have been handed to a user.
    handed_out: AtomicU64,
    stats: Mutex<Stats>,
}

/// Runs this host's `share` of the plan. The token of `options` ends it early.
pub async fn run(
    plan: Plan,
    share: Share,
    flow: Arc<Flow>,
    mut options: Options,
    tell: &(dyn Fn(String) + Sync),
) -> Stats {
    // Each user keeps a connection open.
    _ = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, hard)| setrlimit(Resource::RLIMIT_NOFILE, hard, hard));
    narrow_variables(&flow, &mut options);

    let (began, stop) = (Instant::now(), options.cancel.child_token());
    let _stops_with_the_run = stop.clone().drop_guard();
    let load = Arc::new(Load { plan, share, flow, options, began, handed_out: 0.into(), stats: Mutex::default() });
    let mut users: JoinSet<_> =
        share.below(plan.users).map(|user| load.clone().act_as(user, stop.child_token())).collect();
    let mut telling = interval(TELL_EVERY);
    loop {
        tokio::select! {
            user = users.join_next() => match user {
                Some(ended) => ended.expect("a round does not panic"),
                None => break,
            },
            () = sleep_until(began + plan.duration + plan.grace), if !stop.is_cancelled() => stop.cancel(),
            _ = telling.tick() => tell(load.status()),
        }
    }
    // At a low rate the last round ends early, and the time still counts.
    load.options.cancel.run_until_cancelled(sleep_until(began + plan.duration)).await;

    let mut stats = std::mem::take(&mut *load.stats());
    stats.elapsed = began.elapsed();
    if let Some(rate) = plan.rate.filter(|_| !load.options.cancel.is_cancelled()) {
        let due = share.below(plan.rounds_before(plan.duration, rate) as usize).len() as u64;
        stats.missed = due.saturating_sub(stats.rounds.count());
    }
    stats.hide(&load.options.secrets);
    stats
}

/// Defining the whole environment for each round would take longer than a request.
fn narrow_variables(flow: &Flow, options: &mut Options) {
    let flows = flow.with_called();
    let may_use_any =
        |step: &Step| step.name == "runScript" || step.uses().file.is_some_and(|file| file.ready().is_none());
    if !flows.iter().flat_map(|flow| flow.all_steps()).any(may_use_any) {
        options.variables = options.variables.for_files(flows.iter().map(|flow| flow.path()), false).into();
    }
}

impl Load {
    fn stats(&self) -> MutexGuard<'_, Stats> {
        self.stats.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn status(&self) -> String {
        let rounds = &self.stats().rounds;
        let (count, p95) =
            (figures::number(rounds.count() as f64), figures::time(rounds.latencies.percentile_ms(95.0)));
        format!("{:.0} s: {count} rounds, {} failed, p95 {p95}", self.began.elapsed().as_secs_f64(), rounds.failed)
    }

    async fn act_as(self: Arc<Self>, user: usize, stop: CancellationToken) {
        let Self { plan, share, flow, began, .. } = &*self;
        let mut options = Options { cancel: stop.clone(), ..self.options.clone() };
        options.case.worker = user;
        options.output.push(format!(".user-{user}"));
        let (mut client, slice) = (Client::new(&options.network), plan.slice().as_nanos());
        if plan.rate.is_none() && !plan.ramp.is_zero() {
            stop.run_until_cancelled(sleep_until(*began + plan.start_of_user(user))).await;
        }
        while !stop.is_cancelled() {
            let number = self.handed_out.fetch_add(1, Ordering::Relaxed) * share.of as u64 + share.index as u64;
            let now = began.elapsed();
            let due = plan.rate.map_or(now, |rate| plan.due(number, rate));
            if now.max(due) >= plan.duration {
                break;
            } else if due > now {
                stop.run_until_cancelled(sleep_until(*began + due)).await;
            }
            let mut options_of_round = options.clone();
            options_of_round.case.row =
                flow.table.as_ref().map(|table| table.rows[number as usize % table.rows.len()].clone());
            let round = Round::run(flow, options_of_round, &mut client, false).await;
            if round.result.engine.is_some() {
                // Downloads would fill the disk.
                _ = std::fs::remove_dir_all(&options.output);
            }
            if self.options.cancel.is_cancelled() {
                break;
            }
            // The wait for a free user counts, or a slow server would hide its worst times.
            let took = now.saturating_sub(due) + Duration::from_secs_f64(round.result.duration_ms / 1000.0);
            let failure = self.failure(&round, stop.is_cancelled());
            {
                let mut stats = self.stats();
                stats.record((now.max(due).as_nanos() / slice) as usize, took, &round.result, failure);
                stats.requests += round.requests as u64;
            }
            tokio::task::coop::consume_budget().await;
        }
    }

    /// A 5xx reply fails a round even where no step checks the status.
    fn failure(&self, Round { result, faults, .. }: &Round, was_stopped: bool) -> Option<String> {
        let reason = match (result.status, faults.iter().find(|fault| matches!(fault, Fault::Reply { .. }))) {
            (_, Some(reply)) => reply.to_string(),
            (Status::Passed, None) => return None,
            (Status::Error, None) if was_stopped => {
                format!("still running {:?} after the end; see --grace", self.plan.grace)
            }
            _ => crate::report::first_failure(result),
        };
        Some(self.options.secrets.redact(&reason).into())
    }
}
