//! `airstep runner`: takes jobs from the queues whose needs it meets.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_nats::jetstream::{AckKind, Message};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tokio::time::{Instant, interval, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::broker::{self, Broker, BrokerError, Queue, desk_of};
use super::card::Card;
use super::line::Line;
use super::protocol::{Answer, BEAT, Claim, Notice, Order, PROTOCOL, Progress, Question};
use super::work::{Host, Site, WorkError};
use crate::report::printable;

/// How many leases a run may be silent before its files and secrets are dropped.
const FORGET_AFTER: u32 = 4;

struct Runner {
    broker: Broker,
    /// Its devices come and go.
    card: Mutex<Card>,
    name: String,
    host: Host,
    slots: Arc<Semaphore>,
    /// No further job is taken.
    leaving: CancellationToken,
}

/// This runner's part in one run.
struct Part {
    notice: Notice,
    line: Line,
    /// Fetched for the first job.
    site: OnceCell<Result<Site, Arc<WorkError>>>,
    over: CancellationToken,
}

/// Serves until `leave`, and then finishes the jobs that it holds.
pub async fn serve(broker: Broker, card: Card, host: Host, leave: CancellationToken) -> Result<(), BrokerError> {
    let mut calls = broker.calls().await?;
    _ = broker.client.flush().await;
    log(&format!("{} has joined the grid at {}: {}", card.name, broker.place, card.offer()));
    let slots = Arc::new(Semaphore::new(card.slots));
    let (name, all_slots) = (card.name.clone(), card.slots);
    let runner = Arc::new(Runner { broker, card: card.into(), name, host, slots, leaving: leave });
    tokio::spawn(runner.clone().watch_devices());
    let busy = || all_slots - runner.slots.available_permits();
    let mut parts: HashMap<String, (Instant, Arc<Part>)> = HashMap::new();
    let (mut sweep, mut was_connected) = (interval(BEAT), true);
    while !(runner.leaving.is_cancelled() && busy() == 0) {
        tokio::select! {
            Some(call) = calls.next() => {
                if let Some(subject) = call.reply.filter(|_| !runner.leaving.is_cancelled()) {
                    let card = serde_json::to_vec(&Card { busy: busy(), ..runner.card().clone() });
                    _ = runner.broker.client.publish(subject, card.unwrap_or_default().into()).await;
                }
                if let Ok(notice) = serde_json::from_slice::<Notice>(&call.payload) {
                    runner.note(notice, &mut parts);
                }
            }
            _ = sweep.tick() => {
                let silent = parts.extract_if(|_, (heard, part)| heard.elapsed() > FORGET_AFTER * part.notice.lease);
                silent.for_each(|(_, (_, part))| part.over.cancel());
                let is_connected = runner.broker.client.connection_state() == async_nats::connection::State::Connected;
                if std::mem::replace(&mut was_connected, is_connected) != is_connected {
                    log(if is_connected { "the coordinator is back" } else { "the coordinator is away; trying again" });
                }
            }
        }
    }
    _ = timeout(BEAT, runner.broker.client.flush()).await;
    runner.host.close().await;
    log(&format!("{} has left the grid", runner.name));
    Ok(())
}

fn log(text: &str) {
    use std::io::Write;
    // A log that cannot be written must not end the runner.
    _ = writeln!(std::io::stdout(), "{:.0} {}", jiff::Timestamp::now(), printable(text).replace('\n', " "));
}

impl Runner {
    fn card(&self) -> MutexGuard<'_, Card> {
        self.card.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn watch_devices(self: Arc<Self>) {
        loop {
            sleep(10 * BEAT).await;
            let devices = self.host.devices().await;
            self.card().devices = devices;
        }
    }

    fn note(self: &Arc<Self>, notice: Notice, parts: &mut HashMap<String, (Instant, Arc<Part>)>) {
        if notice.is_over {
            parts.remove(&notice.run).inspect(|(_, part)| part.over.cancel());
        } else if let Some((heard, _)) = parts.get_mut(&notice.run) {
            *heard = Instant::now();
        } else if notice.protocol == PROTOCOL
            && let Some(line) = Line::new(self.broker.client.clone(), desk_of(&notice.run), &notice.key)
        {
            let part = Arc::new(Part { notice, line, site: OnceCell::new(), over: CancellationToken::new() });
            for number in 0..part.notice.queues.len() {
                tokio::spawn(self.clone().take_jobs(part.clone(), number));
            }
            parts.insert(part.notice.run.clone(), (Instant::now(), part));
        }
    }

    async fn take_jobs(self: Arc<Self>, part: Arc<Part>, number: usize) {
        let (needs, mut queue) = (&part.notice.queues[number], None);
        let mut jobs = JoinSet::new();
        loop {
            while jobs.try_join_next().is_some() {}
            // The slot is not kept while waiting, or an empty queue would starve the others.
            drop(self.slots.acquire().await);
            let (room, asked) = (needs.room_in(&self.card()), Instant::now());
            if self.leaving.is_cancelled() || part.over.is_cancelled() {
                return jobs.detach_all();
            } else if jobs.len() >= room && jobs.join_next().await.is_some() {
                continue;
            } else if room > 0 && queue.is_none() {
                queue = self.broker.find(Queue { run: &part.notice.run, number }).await;
            }
            let pulled = match queue.as_ref().filter(|_| room > 0) {
                Some(queue) => broker::pull(queue).await,
                None => None,
            };
            let slot = self.slots.clone().try_acquire_owned().ok().filter(|_| !self.leaving.is_cancelled());
            match (pulled, slot) {
                (Some(ticket), Some(slot)) => drop(jobs.spawn(self.clone().take(part.clone(), ticket, slot))),
                (Some(ticket), None) => _ = ticket.ack_with(AckKind::Nak(None)).await,
                (None, slot) => {
                    drop(slot);
                    sleep_until(asked + BEAT).await;
                }
            }
        }
    }

    async fn take(self: Arc<Self>, part: Arc<Part>, ticket: Message, _slot: OwnedSemaphorePermit) {
        let job = String::from_utf8_lossy(&ticket.payload).parse().unwrap_or_default();
        let (claim, asked) = (Claim { job, id: rand::random() }, Instant::now());
        let question = Question::Claim { claim, runner: self.name.clone() };
        let mut answer = part.line.ask_by(asked + part.notice.lease, &question).await;
        if let Some(Answer::Take(order)) = answer {
            answer = Box::pin(self.carry_out(&part, &ticket, claim, *order, asked)).await;
        }
        let is_over = matches!(answer, Some(Answer::Over));
        _ = ticket.ack_with(if is_over { AckKind::Ack } else { AckKind::Nak(Some(BEAT)) }).await;
    }

    /// Gives the submitter's last word, if it could be reached.
    async fn carry_out(
        &self,
        part: &Part,
        ticket: &Message,
        claim: Claim,
        order: Order,
        granted: Instant,
    ) -> Option<Answer> {
        let (title, progress, cancel) = (order.title(), Mutex::new(Progress::default()), part.over.child_token());
        let news = || std::mem::take(&mut *progress.lock().unwrap_or_else(PoisonError::into_inner));
        let (forfeit, devices) = (CancellationToken::new(), self.card().devices.clone());
        let beating = async {
            let mut heard = granted;
            loop {
                sleep(BEAT).await;
                let asked = Instant::now();
                _ = timeout(BEAT, ticket.ack_with(AckKind::Progress)).await;
                match part.line.ask_by(heard + part.notice.lease, &Question::Beat { claim, progress: news() }).await {
                    Some(Answer::GoOn) => {}
                    Some(Answer::Interrupt) => cancel.cancel(),
                    // Another runner may get the job now, so this one must stop, and its result counts for nothing.
                    _ => {
                        forfeit.cancel();
                        cancel.cancel();
                        std::future::pending::<()>().await;
                    }
                }
                heard = asked;
            }
        };
        let working = async {
            let fetch =
                || async { Site::open(&self.host, part.line.ask(&Question::Brief, &[]).await).await.map_err(Arc::new) };
            let outcome = match cancel.run_until_cancelled(part.site.get_or_init(fetch)).await {
                Some(Ok(site)) => {
                    match AssertUnwindSafe(site.work(order, &devices, &progress, cancel.clone())).catch_unwind().await {
                        Ok(outcome) => outcome.map_err(|error| error.to_string()),
                        Err(_) => Err("airstep itself failed; please report the panic in the runner's log".into()),
                    }
                }
                Some(Err(error)) => Err(error.to_string()),
                None => Err("the run was interrupted".into()),
            };
            if forfeit.is_cancelled() {
                return None;
            }
            let (outcome, files) = match outcome {
                Ok((json, files)) => (Ok(json), files),
                Err(reason) => (Err(reason), Vec::new()),
            };
            let question = Question::Finish { claim, progress: news(), outcome };
            Some(
                part.over
                    .run_until_cancelled(part.line.ask(&question, &files))
                    .await
                    .map_or(Answer::Over, |(answer, _)| answer),
            )
        };
        let answer = tokio::select! { answer = working => answer, never = beating => never };
        let end =
            if matches!(answer, Some(Answer::Over)) { "done" } else { "given up, since its run was out of reach" };
        log(&format!("{title}: {end} after {} ms", granted.elapsed().as_millis()));
        answer
    }
}
