//! What submitters and runners tell each other. Only a [`Notice`] and a runner's card travel unsealed.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::card::Needs;
use super::seal::PublicKey;
use crate::config::{EngineChoice, Variables, Viewport};
use crate::flow::Row;
use crate::report::Checksum;
use crate::session::event::{FlowResult, StepResult};
use crate::session::{Share, Start, TraceScreens};
use crate::{fuzz, load};

/// Raised when a message changes. A runner works only for submitters of its own number.
pub const PROTOCOL: u32 = 1;
/// How often a runner tells the broker and the submitter that it still has a job.
pub const BEAT: Duration = Duration::from_millis(300);

/// A submitter repeats it to all runners for as long as its run lasts.
#[derive(Clone, Serialize, Deserialize)]
pub struct Notice {
    pub protocol: u32,
    pub run: String,
    pub key: PublicKey,
    pub queues: Vec<Needs>,
    /// A runner that has not reached the submitter in this long has lost its job.
    pub lease: Duration,
    pub is_over: bool,
}

/// One taking of one job.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Claim {
    pub job: u64,
    pub id: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Question {
    /// The answer carries the bundle.
    Brief,
    Claim {
        claim: Claim,
        runner: String,
    },
    Beat {
        claim: Claim,
        progress: Progress,
    },
    /// It carries the files that the job wrote.
    Finish {
        claim: Claim,
        progress: Progress,
        outcome: Result<Box<RawValue>, String>,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Brief(Box<Brief>),
    Take(Box<Order>),
    GoOn,
    Interrupt,
    NotYours,
    /// The job has ended, so its number may leave the queue.
    Over,
}

/// What holds for every job of a run. Paths are as the submitter has them, here and in an order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Brief {
    pub working_folder: PathBuf,
    pub config: Option<PathBuf>,
    pub variables: Variables,
    /// The address of a `webServer` command, which runs beside the submitter.
    pub base: Option<String>,
    pub engine: EngineChoice,
    pub viewport: Viewport,
    pub timeout: Option<Duration>,
    pub shard_index: usize,
    pub trace: Option<TraceScreens>,
    pub tells_steps: bool,
    pub tells_checksums: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Order {
    pub flow: PathBuf,
    pub output: PathBuf,
    pub needs: Needs,
    pub start: Option<Arc<Start>>,
    pub task: Task,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    /// It and the next end in an [`Attempted`].
    Setup {
        seed: Option<u64>,
    },
    Attempt {
        row: Option<Arc<Row>>,
        worker: usize,
        seed: Option<u64>,
        locks: Option<Vec<String>>,
    },
    /// It ends in `load::Stats`.
    Load {
        plan: load::Plan,
        share: Share,
        hosts: Vec<String>,
    },
    /// It ends in a `fuzz::Harvest`.
    Fuzz {
        plan: fuzz::Plan,
        share: Share,
        hosts: Vec<String>,
    },
}

impl Order {
    /// A part of a load or fuzz run that began again would outlast the run's bound in time.
    pub fn may_repeat(&self) -> bool {
        matches!(self.task, Task::Setup { .. } | Task::Attempt { .. })
    }

    pub fn title(&self) -> String {
        let verb = match self.task {
            Task::Setup { .. } => "setup",
            Task::Attempt { .. } => "test",
            Task::Load { .. } => "load",
            Task::Fuzz { .. } => "fuzz",
        };
        format!("{verb} {}", self.flow.display())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Attempted {
    pub result: FlowResult,
    pub start: Option<Arc<Start>>,
    pub checksums: Vec<Checksum>,
}

/// Since the last message.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    /// What the job is doing.
    pub title: Option<String>,
    /// With their depths, and without their nested steps.
    pub steps: Vec<(usize, StepResult)>,
}
