//! Tries the cases, and shortens each flow that shows a fault.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::{Finding, FuzzError, Harvest, Plan, Subject};
use crate::config::yaml::Node;
use crate::flow::Loader;
use crate::report::first_failure;
use crate::request::Client;
use crate::session::event::{Phase, Status, StepResult, StepStatus};
use crate::session::{Fault, Options, Round, Share};

/// The rest of the time is kept for shortening.
const SEARCH_PART: f64 = 0.8;
/// A step that a refused value has made impossible need not wait long.
const LEAST_WAIT: Duration = Duration::from_secs(2);
/// A shorter value is left as it is.
const LONG_VALUE: usize = 40;

/// Faults of one kind from one input are one finding.
fn kind(fault: &Fault) -> String {
    match fault {
        Fault::Reply { status, method, .. } => format!("{status} {method}"),
        Fault::Uncaught(message) => message.split_whitespace().take(2).collect(),
    }
}

/// The same in every run, whatever ids the app gives out.
fn likeness(fault: &Fault) -> String {
    let text = fault.to_string();
    kind(fault)
        + &text
            .split(['/', ' '])
            .filter(|word| !word.contains(|letter: char| letter.is_ascii_digit()))
            .collect::<String>()
}

/// Whether a hook kept the flow from starting, or a request at any depth got no reply.
fn tells_nothing(step: &StepResult) -> bool {
    // A request that was answered has its status in its log.
    let is_unanswered = step.command == "request" && !step.log.iter().any(|line| line.contains('→'));
    step.status == StepStatus::Failed
        && (is_unanswered || step.phase == Phase::Before || step.steps.iter().any(tells_nothing))
}

struct Search<'a> {
    subject: &'a Subject,
    options: Options,
    /// The likenesses of the faults that the flow's own values cause.
    usual: Vec<String>,
    harvest: Mutex<Harvest>,
}

struct Worker<'a> {
    search: &'a Search<'a>,
    number: usize,
    client: Client,
}

impl Subject {
    /// Tries this host's `share` of the cases. The token of `options` ends it early.
    pub async fn search(
        &self,
        plan: Plan,
        share: Share,
        mut options: Options,
        tell: &(dyn Fn(String) + Sync),
    ) -> Result<Harvest, FuzzError> {
        options.cancel = options.cancel.child_token();
        let (stop, mut bound) = (options.cancel.clone(), JoinSet::new());
        bound.spawn(sleep(plan.duration).map(move |()| stop.cancel()));
        let search_ends = Instant::now() + plan.duration.mul_f64(SEARCH_PART);
        options.output.push(".cases");
        options.case.worker = share.index;
        let plain = Round::run(&self.flow, options.clone(), &mut Client::new(&options.network), true).await;
        if plain.result.status != Status::Passed {
            return Err(FuzzError::FailsAsItIs(options.secrets.redact(&first_failure(&plain.result)).into()));
        }
        let slowest = plain.result.steps.iter().map(|step| step.duration_ms).fold(0.0, f64::max);
        options.timeout.get_or_insert(Duration::from_secs_f64(3.0 * slowest / 1000.0).max(LEAST_WAIT));
        let search = Search {
            subject: self,
            options,
            usual: plain.faults.iter().map(likeness).collect(),
            harvest: Mutex::default(),
        };
        plain.faults.iter().for_each(|fault| search.note(None, fault));

        let worker = |number| Worker {
            search: &search,
            number: number * share.of + share.index,
            client: Client::new(&search.options.network),
        };
        let (cases, next): (Vec<_>, _) = (share.below(self.cases.len()).collect(), AtomicUsize::new(0));
        let (cases, next, search) = (&cases, &next, &search);
        let trying = (0..plan.workers).map(worker).map(|mut worker| async move {
            while let Some(case) =
                cases.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| Instant::now() < search_ends)
            {
                worker.try_case(*case).await;
                let harvest = search.harvest();
                tell(format!("{} of {} cases, {} found", harvest.tried, cases.len(), harvest.findings.len()));
            }
        });
        join_all(trying.collect::<Vec<_>>()).await;

        let found = &Mutex::new(std::mem::take(&mut search.harvest().findings));
        let shortening = (0..plan.workers).map(worker).map(|mut worker| async move {
            let take = || found.lock().unwrap_or_else(PoisonError::into_inner).pop();
            while let Some(finding) = take() {
                let finding = worker.shorten(finding).await;
                search.harvest().note(finding);
            }
        });
        join_all(shortening.collect::<Vec<_>>()).await;
        _ = std::fs::remove_dir_all(&search.options.output);
        let mut harvest = std::mem::take(&mut *search.harvest());
        harvest.unjudged.sort();
        harvest.hide(&search.options.secrets);
        Ok(harvest)
    }
}

impl Search<'_> {
    fn harvest(&self) -> MutexGuard<'_, Harvest> {
        self.harvest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn all_steps(&self) -> Vec<usize> {
        (0..self.subject.draft.steps.len()).collect()
    }

    fn note(&self, case: Option<usize>, fault: &Fault) {
        self.harvest().note(Finding {
            case,
            input: case.map(|case| self.subject.cases[case].0),
            kind: kind(fault),
            fault: fault.to_string(),
            others: Vec::new(),
            steps: self.all_steps(),
            length: None,
            repeats: false,
        });
    }
}

impl Worker<'_> {
    /// `None` if it was cut short. Unless it `keeps_usual`, the faults are only those that a value has caused.
    async fn run(&mut self, steps: &[Node], keeps_usual: bool) -> Option<Result<Round, String>> {
        let Search { subject, options, usual, .. } = self.search;
        let mut loader = Loader::new(options.fence.clone());
        let flow = loader.load_text(subject.flow.path(), &subject.draft.text(steps));
        let flow = match loader.finish(flow) {
            Ok(flow) => flow,
            Err(invalid) => return Some(Err(invalid.summary())),
        };
        let mut options = options.clone();
        options.case.worker = self.number;
        let mut round = Box::pin(Round::run(&flow, options, &mut self.client, true)).await;
        round.faults.retain(|fault| keeps_usual || !usual.contains(&likeness(fault)));
        (!self.search.options.cancel.is_cancelled()).then_some(Ok(round))
    }

    async fn try_case(&mut self, case: usize) {
        let search = self.search;
        let (subject, input) = (search.subject, search.subject.cases[case].0);
        let steps = subject.steps(Some(input), Some(subject.value(case, None)), &search.all_steps());
        let reason = match self.run(&steps, false).await {
            // The value may be what hangs the app.
            None => Some("it was still running when the time ran out".into()),
            Some(Err(reason)) => Some(reason),
            Some(Ok(Round { faults, .. })) if !faults.is_empty() => {
                let mut kinds = std::collections::HashSet::new();
                faults
                    .iter()
                    .filter(|fault| kinds.insert(kind(fault)))
                    .for_each(|fault| search.note(Some(case), fault));
                None
            }
            Some(Ok(Round { result, .. })) => {
                let never_came = result.status == Status::Failed
                    && result.failed_step.is_some_and(|step| step <= subject.inputs[input].step);
                let is_unjudged = never_came
                    || result.steps.iter().any(tells_nothing)
                    || matches!(result.status, Status::Error | Status::Undecided);
                is_unjudged.then(|| first_failure(&result))
            }
        };
        let mut harvest = search.harvest();
        harvest.tried += 1;
        harvest.unjudged.extend(reason.map(|reason| (case, reason)));
    }

    async fn shows(&mut self, finding: &Finding) -> bool {
        let round = self.run(&self.search.subject.steps_of(finding), finding.case.is_none()).await;
        matches!(round, Some(Ok(round)) if round.faults.iter().any(|fault| kind(fault) == finding.kind))
    }

    /// Whether the same steps go well with the flow's own value. If not, a step that they need is gone.
    async fn has_control(&mut self, finding: &Finding) -> bool {
        let round = self.run(&self.search.subject.steps(finding.input, None, &finding.steps), false).await;
        matches!(round, Some(Ok(round)) if round.result.status == Status::Passed && round.faults.is_empty())
    }

    /// Drops each step that the fault does not need, and then finds the shortest part of a long value that causes it.
    async fn shorten(&mut self, mut finding: Finding) -> Finding {
        let subject = self.search.subject;
        finding.repeats = self.shows(&finding).await;
        if !finding.repeats {
            return finding;
        }
        let own_step = finding.input.map(|input| subject.inputs[input].step);
        for step in finding.steps.clone().into_iter().rev().filter(|step| Some(*step) != own_step) {
            let mut shorter = finding.clone();
            shorter.steps.retain(|kept| *kept != step);
            let is_dropped_anyway = subject.steps_of(&shorter).len() == subject.steps_of(&finding).len();
            if is_dropped_anyway || self.shows(&shorter).await && self.has_control(&shorter).await {
                finding = shorter;
            }
        }
        let length =
            finding.case.and_then(|case| subject.value(case, None)).map_or(0, |value| value.key().chars().count());
        let (mut harmless, mut harmful) = (0, length);
        while length > LONG_VALUE && harmful - harmless > 1 {
            let middle = usize::midpoint(harmless, harmful);
            let shorter = Finding { length: Some(middle), ..finding.clone() };
            if self.shows(&shorter).await {
                (finding, harmful) = (shorter, middle);
            } else {
                harmless = middle;
            }
        }
        finding
    }
}
