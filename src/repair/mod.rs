//! Mends flows: suggests selectors, patches steps, and heals a flow whose page has changed.

mod draft;
mod examine;
mod heal;
mod judge;
mod layout;
mod patch;
mod refusal;
mod rewrite;
mod suggest;
mod trial;
mod words;

use std::path::PathBuf;

pub use examine::Candidate;
pub use heal::{Fix, Healing, Trouble, Verdict, heal};
pub use patch::{Operation, Patch, Patched, note_secrets, patch_flow};
pub use refusal::{Objection, Refusal};
pub use suggest::{Subject, Suggestions, suggest_for_flow, suggest_on_screen};
pub use trial::Progress;

use crate::config::OutsideFence;
use crate::config::files::FileError;
use crate::config::yaml::ReadError;
use crate::flow::{Diagnostic, Diagnostics};

/// Nothing has been written after any of these.
#[derive(Debug, thiserror::Error)]
pub enum RepairError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Fence(#[from] OutsideFence),
    #[error(transparent)]
    Invalid(#[from] Diagnostics),
    #[error("the flow would not be valid after this patch, so it is unchanged:\n{0}")]
    WouldBeInvalid(Diagnostics),
    #[error("{} has changed since it was read; nothing was written, so try again", .0.display())]
    Changed(PathBuf),
    #[error("{} is read-only; make it writable first", .0.display())]
    ReadOnly(PathBuf),
    #[error("the step at {at} is `{found}`, not the one expected; read the flow again")]
    OtherStep { at: String, found: String },
    #[error(
        "there is no step at `{at}`; {known}. Name one as 4, 4.2 (nested), before.1, after.1 or line:12, or insert at end"
    )]
    NoStep { at: String, known: String },
    #[error("give the new step, such as `tapOn: Save`")]
    NoNewStep,
    #[error("`delete` takes no new step; use `replace` to change one")]
    NeedlessStep,
    #[error("this is the only step of its list; replace it, or remove what holds it")]
    OnlyStep,
    #[error(
        "this step cannot be changed alone, as happens when a YAML anchor or alias shares it with others; edit it by hand"
    )]
    Shared,
    #[error("the part of the selector that would change comes from `${{…}}`; change the variable instead")]
    Computed,
}

impl From<Diagnostic> for RepairError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Invalid(diagnostic.into())
    }
}
