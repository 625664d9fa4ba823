//! The submitter's record of who holds which job.
//!
//! The broker may deliver a job's number any number of times. Only a claim that is granted here lets a runner start, and
//! only one result is taken, so no job runs on two runners at once and each is reported exactly once.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::value::RawValue;
use tokio::sync::mpsc::UnboundedSender;

use super::protocol::{Answer, Claim, Order, Progress};

/// A job that takes this many runners with it is not given to another.
const MAX_LOSSES: usize = 3;

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error("its runner was lost ({}); look at that runner's log, or raise --lost-after for a slow link", .0.join(", "))]
    Lost(Vec<String>),
    #[error("no runner that can take it has answered for {0} s; check the coordinator, and `airstep runner --list`")]
    Deserted(u64),
    #[error("the runner {0} could not run it: {1}")]
    Refused(String, String),
    #[error("the run was interrupted")]
    Interrupted,
}

/// What the one who submitted a job hears of it.
pub enum News {
    Taken(String),
    Progress(Progress),
    Lost(String),
    /// A runner that was given up has brought its result after all, before another started.
    Found,
    Ended(Result<(Box<RawValue>, Vec<u8>), JobError>),
}

struct Holder {
    claim: u64,
    runner: String,
    heard: Instant,
}

struct Job {
    queue: usize,
    order: Order,
    news: UnboundedSender<News>,
    holder: Option<Holder>,
    lost: Vec<Holder>,
    /// When it was last put in its queue, or lost its holder.
    waiting_since: Instant,
    is_called_off: bool,
}

impl Job {
    fn tell(&self, news: News) {
        _ = self.news.send(news);
    }
}

/// Holds the jobs that have not ended.
#[derive(Default)]
pub struct Ledger {
    jobs: HashMap<u64, Job>,
    last_number: u64,
}

impl Ledger {
    pub fn add(&mut self, queue: usize, order: Order, news: UnboundedSender<News>) -> u64 {
        let waiting_since = Instant::now();
        let job = Job { queue, order, news, holder: None, lost: Vec::new(), waiting_since, is_called_off: false };
        self.last_number += 1;
        self.jobs.insert(self.last_number, job);
        self.last_number
    }

    pub fn claim(&mut self, claim: Claim, runner: String) -> Answer {
        let Some(job) = self.jobs.get_mut(&claim.job) else { return Answer::Over };
        match &job.holder {
            Some(holder) if holder.claim == claim.id => {}
            None if job.lost.iter().all(|lost| lost.claim != claim.id) => {
                job.tell(News::Taken(runner.clone()));
                job.holder = Some(Holder { claim: claim.id, runner, heard: Instant::now() });
            }
            _ => return Answer::NotYours,
        }
        Answer::Take(Box::new(job.order.clone()))
    }

    pub fn beat(&mut self, claim: Claim, progress: Progress) -> Answer {
        let Some(job) = self.jobs.get_mut(&claim.job) else { return Answer::Over };
        let Some(holder) = job.holder.as_mut().filter(|holder| holder.claim == claim.id) else {
            return Answer::NotYours;
        };
        holder.heard = Instant::now();
        job.tell(News::Progress(progress));
        if job.is_called_off { Answer::Interrupt } else { Answer::GoOn }
    }

    pub fn finish(
        &mut self,
        claim: Claim,
        progress: Progress,
        outcome: Result<(Box<RawValue>, Vec<u8>), String>,
    ) -> Answer {
        let Some(job) = self.jobs.get(&claim.job) else { return Answer::Over };
        let Some(holder) = job.holder.as_ref().or(job.lost.last()).filter(|holder| holder.claim == claim.id) else {
            return Answer::NotYours;
        };
        if job.holder.is_none() {
            job.tell(News::Found);
        }
        job.tell(News::Progress(progress));
        job.tell(News::Ended(outcome.map_err(|reason| JobError::Refused(holder.runner.clone(), reason))));
        self.jobs.remove(&claim.job);
        Answer::Over
    }

    /// A job that runs is told at its next heartbeat, and still brings a result.
    pub fn call_off(&mut self, number: u64) {
        self.jobs.entry(number).and_modify(|job| job.is_called_off = true);
        self.end_where(|own, job| (own == number && job.holder.is_none()).then_some(JobError::Interrupted));
    }

    /// Takes their jobs from the holders that have been silent for longer than `silence`.
    pub fn give_up_on_silent(&mut self, silence: Duration) {
        self.end_where(|_, job| {
            let holder = job.holder.take_if(|holder| holder.heard.elapsed() > silence)?;
            job.tell(News::Lost(holder.runner.clone()));
            job.lost.push(holder);
            job.waiting_since = Instant::now();
            let is_final = job.is_called_off || !job.order.may_repeat() || job.lost.len() >= MAX_LOSSES;
            is_final.then(|| JobError::Lost(job.lost.iter().map(|lost| lost.runner.clone()).collect()))
        });
    }

    pub fn desert(&mut self, queue: usize, silence: Duration) {
        let error = || JobError::Deserted(silence.as_secs());
        self.end_where(|_, job| (job.queue == queue && job.holder.is_none()).then(error));
    }

    /// The jobs of a queue that no one has taken in this long, oldest first. Their wait starts over.
    pub fn overdue(&mut self, queue: usize, wait: Duration) -> Vec<u64> {
        let mut overdue = Vec::new();
        for (number, job) in &mut self.jobs {
            if job.queue == queue && job.holder.is_none() && job.waiting_since.elapsed() >= wait {
                job.waiting_since = Instant::now();
                overdue.push(*number);
            }
        }
        overdue.sort_unstable();
        overdue
    }

    fn end_where(&mut self, mut reason: impl FnMut(u64, &mut Job) -> Option<JobError>) {
        self.jobs.retain(|number, job| reason(*number, job).map(|error| job.tell(News::Ended(Err(error)))).is_none());
    }
}
