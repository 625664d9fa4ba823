//! Why a call did not do its work, in words that say what to try next.

use std::fmt::Write;

use crate::config::OutsideFence;
use crate::flow::Diagnostics;
use crate::page::{Dialog, Miss, PageError, Shortfall};
use crate::session::StepError;
use crate::session::event::Problem;

#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    #[error("{}", miss_text(.0))]
    Missed(Box<Miss>),
    #[error("{}", problem_text(.0.problem()))]
    Step(#[from] StepError),
    #[error("e{0} is stale: no element of this page has that ref now; take a new snapshot and use a ref from it")]
    StaleRef(u64),
    #[error(
        "{0} is open; answer it first, with try `tapOn: OK` or `tapOn: Cancel`, or with browser_act {{kind: \"dialog\", value: \"accept\" or \"dismiss\"}}"
    )]
    Dialog(Dialog),
    #[error("this session's engine crashed or hung, and its page is gone; open an address to start again")]
    Lost,
    #[error("there is no session {id}; {}", open_ones(open))]
    UnknownSession { id: String, open: Vec<String> },
    #[error("no browser is open; call browser_open with a url first")]
    NoSession,
    #[error("name the session in `sessionId`; {}", open_ones(.0))]
    WhichSession(Vec<String>),
    #[error(
        "{0} sessions are open, and there is no room for more; close one with browser_close, or raise RUNNER_MAX_SESSIONS"
    )]
    Full(usize),
}

impl LiveError {
    pub fn failed(message: impl Into<String>) -> Self {
        StepError::failed(message.into()).into()
    }
}

fn open_ones(ids: &[String]) -> String {
    match ids {
        [] => "none is open (idle ones are closed), so call browser_open".into(),
        _ if ids.len() > 10 => format!("{} are open, from {} to {}", ids.len(), ids[0], ids[ids.len() - 1]),
        _ => format!("open now: {}", ids.join(", ")),
    }
}

fn miss_text(miss: &Miss) -> String {
    let Miss { target, .. } = miss;
    let (mut text, next) = match &miss.shortfall {
        Shortfall::None if miss.candidates.is_empty() => {
            (format!("none {target}"), "take a snapshot to see what is there")
        }
        Shortfall::None => (format!("none {target}"), "use a candidate's name or ref, or take a snapshot"),
        Shortfall::Ambiguous(count) => (
            format!("ambiguous {target}: {count}"),
            "use a ref, or narrow the step with index and of, rightOf or childOf",
        ),
        Shortfall::Blocked(reason) => {
            (format!("blocked {target}: {reason}"), "clear that first, or wait for it to change")
        }
        Shortfall::StillThere | Shortfall::Busy(_) => return miss.to_string(),
    };
    for candidate in &miss.candidates {
        let _ = write!(text, "\n  e{} {} via:{}", candidate.reference, candidate.line, candidate.via);
        candidate.note.iter().for_each(|note| _ = write!(text, " ({note})"));
    }
    miss.trouble.iter().for_each(|trouble| _ = write!(text, "\nnet: {trouble}"));
    format!("{text}\nnext: {next}")
}

fn problem_text(Problem { message, expected, actual, .. }: &Problem) -> String {
    match expected.as_ref().zip(actual.as_ref()) {
        Some((expected, actual)) if !message.contains(actual) => {
            format!("{message}: expected {expected}, found {actual}")
        }
        _ => message.clone(),
    }
}

impl From<PageError> for LiveError {
    fn from(error: PageError) -> Self {
        match error {
            PageError::Missed(miss) => Self::Missed(miss),
            PageError::Dialog(dialog) => Self::Dialog(dialog),
            other => Self::Step(other.into()),
        }
    }
}

impl From<OutsideFence> for LiveError {
    fn from(error: OutsideFence) -> Self {
        Self::Step(error.into())
    }
}

impl From<Diagnostics> for LiveError {
    fn from(diagnostics: Diagnostics) -> Self {
        Self::Step(diagnostics.into())
    }
}
