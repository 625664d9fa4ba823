//! The NATS server: connecting to it, the roll call of runners, and the JetStream queues of job numbers.

use std::net::IpAddr;
use std::time::Duration;

use async_nats::jetstream::consumer::{AckPolicy, PullConsumer, pull};
use async_nats::jetstream::stream::{self, RetentionPolicy, StorageType};
use async_nats::jetstream::{self, Context};
use async_nats::{Client, ConnectErrorKind, ConnectOptions, ServerAddr, Subscriber};
use futures_util::StreamExt;
use tokio::time::timeout;

use super::card::Card;
use super::protocol::{BEAT, Notice};
use crate::guard::Network;

const STREAM: &str = "AIRSTEP_JOBS";
const CALLS: &str = "airstep.calls";
const CONNECT_PATIENCE: Duration = Duration::from_secs(5);
const ANSWER_PATIENCE: Duration = Duration::from_secs(2);
/// Runners answer a call at about the same time, so this long a silence after a good answer ends it.
const STRAGGLERS: Duration = Duration::from_millis(25);
/// The same, while a runner is still being looked for.
const SLOW_STRAGGLERS: Duration = Duration::from_secs(1);
/// What a submitter that was killed left behind goes after this long.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(3600);

#[derive(Debug, thiserror::Error)]
pub enum BrokerError {
    #[error("the grid needs COORDINATOR_URL, the address of a NATS server, such as nats://grid.corp:4222")]
    NoAddress,
    // The value may hold a password, so it is not shown.
    #[error("COORDINATOR_URL is not the address of a NATS server; write it as nats://HOST:4222 or tls://HOST:4222")]
    BadAddress,
    #[error("the coordinator at {0} refused API_TOKEN; set it to the token that nats-server was started with")]
    WrongToken(String),
    #[error("the coordinator at {0} asks for a token; set API_TOKEN")]
    NoToken(String),
    #[error(
        "the coordinator at {0} lets anyone in, who could then be sent a run's secrets; \
start nats-server with --auth \"$API_TOKEN\", or for one host with --addr 127.0.0.1"
    )]
    Open(String),
    #[error("cannot reach the coordinator at {0} ({1}); check COORDINATOR_URL, and that nats-server runs there")]
    Unreachable(String, String),
    #[error("the coordinator at {0} gives no job queue ({1}); start nats-server with --jetstream")]
    NoQueue(String, String),
}

#[derive(Clone)]
pub struct Broker {
    pub client: Client,
    jetstream: Context,
    /// Hosts and ports, with no credentials.
    pub place: String,
}

/// One of a run's queues. All its jobs need the same of a runner.
#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub run: &'a str,
    pub number: usize,
}

impl Queue<'_> {
    fn consumer(self) -> String {
        format!("{}-{}", self.run, self.number)
    }

    fn subject(self) -> String {
        format!("airstep.jobs.{}.{}", self.run, self.number)
    }
}

/// Where the submitter of a run takes questions.
pub fn desk_of(run: &str) -> String {
    format!("airstep.desks.{run}")
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Broker {
    /// Fails at once if the server is not there. A connection that breaks later is made again, for ever.
    pub async fn connect(network: &Network) -> Result<Self, BrokerError> {
        let address = |text: &str| text.trim().parse().ok().filter(|server: &ServerAddr| !server.is_websocket());
        let servers = setting("COORDINATOR_URL").ok_or(BrokerError::NoAddress)?;
        let servers: Option<Vec<_>> = servers.split(',').map(address).collect();
        let servers = servers.filter(|all| all.iter().all(|server| server.clone().into_inner().has_host()));
        let servers = servers.ok_or(BrokerError::BadAddress)?;
        let place: Vec<_> = servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
        let (place, token) = (place.join(", "), setting("API_TOKEN"));

        let options = token.clone().map_or_else(ConnectOptions::new, ConnectOptions::with_token);
        let options = options
            .name("airstep")
            .tls_client_config(network.tls())
            .tls_optional()
            .ping_interval(Duration::from_secs(3));
        let options =
            options.reconnect_delay_callback(|tries| Duration::from_millis(100 * tries.clamp(1, 11) as u64 - 100));
        let client = match timeout(CONNECT_PATIENCE, options.connect(servers)).await {
            Ok(Ok(client)) => client,
            Ok(Err(error)) if error.kind() == ConnectErrorKind::AuthorizationViolation => {
                return Err(if token.is_some() { BrokerError::WrongToken(place) } else { BrokerError::NoToken(place) });
            }
            Ok(Err(error)) => return Err(BrokerError::Unreachable(place, error.to_string())),
            Err(_) => return Err(BrokerError::Unreachable(place, format!("no answer in {CONNECT_PATIENCE:?}"))),
        };
        let server = client.server_info();
        let is_for_one_host =
            server.host == "localhost" || server.host.parse().is_ok_and(|own: IpAddr| own.is_loopback());
        if !server.auth_required && !is_for_one_host {
            return Err(BrokerError::Open(place));
        }
        let mut jetstream = jetstream::new(client.clone());
        jetstream.set_timeout(ANSWER_PATIENCE);
        Ok(Self { client, jetstream, place })
    }

    pub async fn subscribe(&self, subject: String) -> Result<Subscriber, BrokerError> {
        let subscribed = self.client.subscribe(subject).await;
        subscribed.map_err(|error| BrokerError::Unreachable(self.place.clone(), error.to_string()))
    }

    /// Each is a JSON `Option<Notice>`, and wants a card in reply.
    pub async fn calls(&self) -> Result<Subscriber, BrokerError> {
        self.subscribe(CALLS.into()).await
    }

    /// Tells every runner of a run, or only asks who is there. Waits longer while the cards are not `enough`.
    pub async fn call(&self, notice: Option<&Notice>, enough: impl Fn(&[Card]) -> bool) -> Vec<Card> {
        let mut cards = Vec::new();
        let calling = async {
            let inbox = self.client.new_inbox();
            let mut replies = self.client.subscribe(inbox.clone()).await.ok()?;
            self.client.publish_with_reply(CALLS, inbox, serde_json::to_vec(&notice).ok()?.into()).await.ok()?;
            loop {
                let wait = match cards.len() {
                    0 => CONNECT_PATIENCE,
                    _ if enough(&cards) => STRAGGLERS,
                    _ => SLOW_STRAGGLERS,
                };
                // A status is the server's word that no runner listens.
                let reply = timeout(wait, replies.next()).await.ok()?.filter(|reply| reply.status.is_none())?;
                cards.extend(serde_json::from_slice::<Card>(&reply.payload));
            }
        };
        let _: Result<Option<()>, _> = timeout(CONNECT_PATIENCE, calling).await;
        cards.sort_by(|one, other| one.name.cmp(&other.name));
        cards
    }

    /// The stream is kept in memory, so the broker's disk never sees a run. A submitter refills it after a restart.
    pub async fn open(&self, queue: Queue<'_>) -> Result<(), BrokerError> {
        let no_queue = |error: &dyn std::error::Error| BrokerError::NoQueue(self.place.clone(), error.to_string());
        let stream = stream::Config {
            name: STREAM.into(),
            subjects: vec!["airstep.jobs.>".into()],
            retention: RetentionPolicy::WorkQueue,
            storage: StorageType::Memory,
            max_age: FORGOTTEN_AFTER,
            ..Default::default()
        };
        let stream = self.jetstream.get_or_create_stream(stream).await.map_err(|error| no_queue(&error))?;
        let consumer = pull::Config {
            durable_name: Some(queue.consumer()),
            filter_subject: queue.subject(),
            ack_policy: AckPolicy::Explicit,
            ack_wait: 6 * BEAT,
            max_ack_pending: -1,
            max_waiting: 10_000,
            inactive_threshold: FORGOTTEN_AFTER,
            ..Default::default()
        };
        stream.create_consumer(consumer).await.map(drop).map_err(|error| no_queue(&error))
    }

    /// `None` while the broker is away, or has lost the queue.
    pub async fn find(&self, queue: Queue<'_>) -> Option<PullConsumer> {
        timeout(ANSWER_PATIENCE, self.jetstream.get_consumer_from_stream(queue.consumer(), STREAM)).await.ok()?.ok()
    }

    /// A job that does not arrive is put in again when runners are seen to wait without it.
    pub async fn enqueue(&self, queue: Queue<'_>, job: u64) {
        if let Ok(stored) = self.jetstream.publish(queue.subject(), job.to_string().into()).await {
            _ = stored.await;
        }
    }

    /// Tells the runners, and takes the run's queues out of the broker if it can be reached.
    pub async fn end(&self, notice: &Notice) {
        let ending = async {
            self.client.publish(CALLS, serde_json::to_vec(notice).ok()?.into()).await.ok()?;
            let stream = self.jetstream.get_stream_no_info(STREAM).await.ok()?;
            for queue in (0..notice.queues.len()).map(|number| Queue { run: &notice.run, number }) {
                _ = stream.delete_consumer(&queue.consumer()).await;
                _ = stream.purge().filter(queue.subject()).await;
            }
            Some(())
        };
        _ = timeout(ANSWER_PATIENCE, ending).await;
    }
}

/// The next job of a queue, if one comes within a second.
pub async fn pull(queue: &PullConsumer) -> Option<jetstream::Message> {
    const WAIT: Duration = Duration::from_secs(1);
    let pulling = async { queue.batch().max_messages(1).expires(WAIT).messages().await.ok()?.next().await?.ok() };
    // A broker that restarts forgets the pull without a word.
    timeout(WAIT + BEAT, pulling).await.ok()?
}
