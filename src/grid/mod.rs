//! The grid: runners on other hosts, which a NATS server hands the jobs of `test`, `load` and `fuzz`.
//!
//! JetStream queues job numbers and delivers them again when a runner is lost. All else goes between a runner and the
//! submitter as sealed messages that the broker does not keep. docs/grid.md shows the path of a job.

mod archive;
mod broker;
mod bundle;
mod card;
mod dispatch;
mod ledger;
mod line;
mod protocol;
mod rounds;
mod runner;
mod seal;
mod submit;
mod work;

pub use broker::Broker;
pub use card::{Card, Label};
pub use runner::serve;
pub use submit::{Grid, Wishes};
pub use work::Host;

use crate::suite::SuiteError;

#[derive(Debug, thiserror::Error)]
pub enum GridError {
    #[error("no runner has joined the grid at {0}; start one with `airstep runner`")]
    NoRunners(String),
    #[error("no runner can take {flow}, which needs {needs}; the runners are:{}", runners.iter().map(|card| format!("\n  {}: {}", card.name, card.offer())).collect::<String>())]
    NoMatch { flow: String, needs: String, runners: Vec<Card> },
    #[error("every runner that could take this is busy; try again when `airstep runner --list` shows a free one")]
    Busy,
    #[error(
        "the webServer answers at {0}, where the runner {1} would find its own host; \
         give it a `url` that the runners can reach"
    )]
    Loopback(String, String),
    #[error("{0}: {1}")]
    Unfit(String, &'static str),
    #[error("a part of the run did not finish: {0}")]
    Job(#[from] ledger::JobError),
    #[error(transparent)]
    Broker(#[from] broker::BrokerError),
    #[error(transparent)]
    Archive(#[from] archive::ArchiveError),
    #[error(transparent)]
    File(#[from] crate::config::files::FileError),
}

impl From<GridError> for SuiteError {
    fn from(error: GridError) -> Self {
        Self::Other(error.into())
    }
}
