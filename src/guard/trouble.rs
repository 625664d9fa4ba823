//! Why connections failed or stand still, kept so that an error can name the host and the cause.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::Refusal;

/// A shorter wait is not worth a word.
const STALLED_AFTER: Duration = Duration::from_millis(500);
/// A page may name any number of hosts.
const MAX_FAILURES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the name was not found ({0}); check its spelling, the name server or /etc/hosts")]
    UnknownName(String),
    #[error("the name server gave no answer in {} s; add the name to /etc/hosts or use an address", .0.as_secs())]
    SilentNameServer(Duration),
    #[error("connection refused; check that the server is running on that port")]
    NotListening,
    #[error("no connection in {} s; a firewall may be dropping packets", .0.as_secs())]
    NoConnection(Duration),
    #[error("cannot connect: {0}")]
    Unreachable(String),
    #[error("the connection broke: {0}")]
    Broken(String),
    #[error("its certificate is from an unknown authority; name that CA's PEM file in RUNNER_CA_CERT")]
    UnknownAuthority,
    #[error("it wants a client certificate that it trusts; set or correct its `clientCertificate` under `origins`")]
    ClientCertificate,
    #[error("it answered {0}")]
    Denied(hyper::StatusCode),
    #[error("through the proxy {proxy}: {cause} (list the host in NO_PROXY to reach it directly)")]
    UserProxy { proxy: String, cause: Box<Cause> },
    #[error("still waiting for {what} after {:.1} s", waited.as_secs_f32())]
    Stalled { what: String, waited: Duration },
    #[error("airstep cannot tell which user this connection is from; allow netlink sockets or mount /proc")]
    UnknownPeer,
}

impl Cause {
    /// The cause behind the words of a TLS library or an engine, if a setting would mend it.
    pub fn of_tls(words: &str) -> Option<Self> {
        const OF_CLIENTS: [&str; 4] =
            ["CertificateRequired", "alert: UnknownCA", "alert: BadCertificate", "SSL_CLIENT_AUTH"];
        match words {
            _ if words.contains("UnknownIssuer") => Some(Self::UnknownAuthority),
            _ => OF_CLIENTS.iter().any(|sign| words.contains(sign)).then_some(Self::ClientCertificate),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    /// The host, with its port.
    pub host: String,
    pub cause: Cause,
}

impl Trouble {
    /// Whether the server is not at fault.
    pub fn is_about_settings(&self) -> bool {
        matches!(self.cause, Cause::Refused(_) | Cause::UnknownAuthority | Cause::ClientCertificate)
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Cause::Refused(blocked @ Refusal::NotAllowed(_)) => blocked.fmt(formatter),
            cause => write!(formatter, "{}: {cause}", self.host),
        }
    }
}

#[derive(Default)]
struct Entries {
    failures: IndexMap<String, Cause>,
    waits: HashMap<u64, (String, String, Instant)>,
    next_wait: u64,
}

#[derive(Clone, Default)]
pub(super) struct Log(Arc<Mutex<Entries>>);

impl Log {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    pub fn failed(&self, host: &str, cause: Cause) {
        let failures = &mut self.entries().failures;
        if failures.insert(host.to_owned(), cause).is_none() && failures.len() > MAX_FAILURES {
            failures.shift_remove_index(0);
        }
    }

    pub fn reached(&self, host: &str) {
        self.entries().failures.shift_remove(host);
    }

    /// The hosts that `allowedHosts` has blocked.
    pub fn blocked(&self) -> Vec<String> {
        let entries = self.entries();
        let blocked =
            entries.failures.iter().filter(|(_, cause)| matches!(cause, Cause::Refused(Refusal::NotAllowed(_))));
        blocked.map(|(host, _)| host.clone()).collect()
    }

    pub fn forget(&self) {
        self.entries().failures.clear();
    }

    /// Notes a wait for `what` until the result is dropped.
    pub fn wait(&self, host: &str, what: impl Into<String>) -> Wait {
        let mut entries = self.entries();
        entries.next_wait += 1;
        let id = entries.next_wait;
        entries.waits.insert(id, (host.to_owned(), what.into(), Instant::now()));
        Wait { log: self.clone(), id }
    }

    /// One item for each host: the longest stalls first, then the failures in their order.
    pub fn list(&self) -> Vec<Trouble> {
        let entries = self.entries();
        let mut waits: Vec<_> = entries.waits.values().filter(|wait| wait.2.elapsed() >= STALLED_AFTER).collect();
        waits.sort_by_key(|wait| wait.2);
        let mut causes = IndexMap::new();
        for (host, what, since) in waits {
            causes.entry(host).or_insert(Cause::Stalled { what: what.clone(), waited: since.elapsed() });
        }
        causes.extend(entries.failures.iter().map(|(host, cause)| (host, cause.clone())));
        causes.into_iter().map(|(host, cause)| Trouble { host: host.clone(), cause }).collect()
    }
}

pub(super) struct Wait {
    log: Log,
    id: u64,
}

impl Drop for Wait {
    fn drop(&mut self) {
        self.log.entries().waits.remove(&self.id);
    }
}
