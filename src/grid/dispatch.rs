//! The submitter's side of a run: it queues jobs, answers the runners, and outlasts lost runners and a lost broker.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use async_nats::Subscriber;
use futures_util::StreamExt;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc::unbounded_channel;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::broker::{Broker, BrokerError, Queue, desk_of};
use super::card::Needs;
use super::ledger::{JobError, Ledger, News};
use super::line::{Desk, part_size};
use super::protocol::{Answer, BEAT, Brief, Notice, Order, PROTOCOL, Progress, Question};
use super::seal::KeyPair;

const TICK: Duration = Duration::from_millis(500);
/// A job that idle runners have not had in this long is no longer in its queue.
const OVERDUE: Duration = Duration::from_secs(3);
/// How many times `--lost-after` a queue waits when none of its runners answers.
const DESERTED_AFTER: u32 = 3;

pub struct Dispatch {
    shared: Arc<Shared>,
    _duties: JoinSet<()>,
}

struct Shared {
    broker: Broker,
    notice: Notice,
    ledger: Mutex<Ledger>,
}

/// What is heard of a job while it runs.
pub enum Heard<'a> {
    Taken(&'a str),
    Progress(Progress),
    Lost(&'a str),
}

pub struct Delivery<T> {
    /// With the archive of the files that it wrote.
    pub outcome: Result<(T, Vec<u8>), JobError>,
    /// The last that took it.
    pub runner: Option<String>,
    pub lost: Vec<String>,
}

impl Dispatch {
    pub async fn start(
        broker: Broker,
        queues: Vec<Needs>,
        lease: Duration,
        brief: Brief,
        bundle: Vec<u8>,
    ) -> Result<Self, BrokerError> {
        let (keys, run) = (KeyPair::generate(), hex::encode(rand::random::<[u8; 8]>()));
        let questions = broker.subscribe(desk_of(&run)).await?;
        for number in 0..queues.len() {
            broker.open(Queue { run: &run, number }).await?;
        }
        let notice = Notice { protocol: PROTOCOL, run, key: keys.public, queues, lease, is_over: false };
        let shared = Arc::new(Shared { broker, notice, ledger: Mutex::default() });
        let mut duties = JoinSet::new();
        duties.spawn(shared.clone().answer(questions, Desk::new(keys), brief, bundle));
        duties.spawn(shared.clone().watch_runners());
        duties.spawn(shared.clone().mend_queues());
        Ok(Self { shared, _duties: duties })
    }

    /// The order's needs are among those that the run was started with.
    pub async fn submit<T: DeserializeOwned>(
        &self,
        order: Order,
        cancel: &CancellationToken,
        mut hear: impl FnMut(Heard),
    ) -> Delivery<T> {
        let Shared { broker, notice, .. } = &*self.shared;
        let queue = notice.queues.iter().position(|own| *own == order.needs).expect("each job's needs have a queue");
        let (sender, mut news) = unbounded_channel();
        let job = self.shared.ledger().add(queue, order, sender);
        broker.enqueue(self.shared.queue(queue), job).await;

        let (mut runner, mut lost, mut is_called_off) = (None, Vec::new(), false);
        let outcome = loop {
            let news = tokio::select! {
                news = news.recv() => news,
                () = cancel.cancelled(), if !is_called_off => {
                    is_called_off = true;
                    self.shared.ledger().call_off(job);
                    continue;
                }
            };
            match news.expect("a job's last news is its end") {
                News::Taken(name) => hear(Heard::Taken(runner.insert(name))),
                News::Progress(progress) => hear(Heard::Progress(progress)),
                News::Lost(name) => {
                    hear(Heard::Lost(&name));
                    lost.push(name);
                }
                News::Found => drop(lost.pop()),
                News::Ended(outcome) => break outcome,
            }
        };
        let outcome = outcome.and_then(|(json, files)| match serde_json::from_str(json.get()) {
            Ok(outcome) => Ok((outcome, files)),
            Err(error) => Err(JobError::Refused(runner.clone().unwrap_or_default(), error.to_string())),
        });
        Delivery { outcome, runner, lost }
    }

    pub async fn end(&self) {
        self.shared.broker.end(&Notice { is_over: true, ..self.shared.notice.clone() }).await;
    }
}

impl Shared {
    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn queue(&self, number: usize) -> Queue<'_> {
        Queue { run: &self.notice.run, number }
    }

    async fn answer(self: Arc<Self>, mut questions: Subscriber, mut desk: Desk, brief: Brief, bundle: Vec<u8>) {
        let client = &self.broker.client;
        while let Some(message) = questions.next().await {
            let reply = desk.receive(&message.payload, part_size(client), |question, files| {
                let answer = match question {
                    Question::Brief => return (Answer::Brief(Box::new(brief.clone())), &bundle[..]),
                    Question::Claim { claim, runner } => self.ledger().claim(claim, runner),
                    Question::Beat { claim, progress } => self.ledger().beat(claim, progress),
                    Question::Finish { claim, progress, outcome } => {
                        self.ledger().finish(claim, progress, outcome.map(|json| (json, files)))
                    }
                };
                (answer, &[])
            });
            if let Some(subject) = message.reply {
                _ = client.publish(subject, reply.unwrap_or_default().into()).await;
            }
        }
    }

    /// Repeating the notice also brings in the runners that join during the run.
    async fn watch_runners(self: Arc<Self>) {
        let Notice { queues, lease, .. } = &self.notice;
        let mut last_served = vec![Instant::now(); queues.len()];
        loop {
            let serves = |needs: &Needs, cards: &[_]| cards.iter().any(|card| needs.are_met_by(card));
            let all_served = |cards: &[_]| queues.iter().all(|needs| serves(needs, cards));
            let cards = self.broker.call(Some(&self.notice), all_served).await;
            // A runner that is cut off stops its job after the lease. The margin keeps that before the next start.
            self.ledger().give_up_on_silent(*lease + 2 * BEAT);
            for (number, (needs, served)) in queues.iter().zip(&mut last_served).enumerate() {
                if serves(needs, &cards) {
                    *served = Instant::now();
                } else if served.elapsed() > DESERTED_AFTER * *lease {
                    self.ledger().desert(number, served.elapsed());
                }
            }
            sleep(TICK).await;
        }
    }

    async fn mend_queues(self: Arc<Self>) {
        loop {
            sleep(TICK).await;
            for number in 0..self.notice.queues.len() {
                let queue = self.queue(number);
                let wait = match self.broker.find(queue).await {
                    Some(found) if found.cached_info().num_waiting > 0 => OVERDUE,
                    None if self.broker.open(queue).await.is_ok() => Duration::ZERO,
                    _ => continue,
                };
                let overdue = self.ledger().overdue(number, wait);
                for job in overdue {
                    self.broker.enqueue(queue, job).await;
                }
            }
        }
    }
}
