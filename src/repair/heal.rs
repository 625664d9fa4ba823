//! Runs a flow to its failing step, gives that step the selector of the element it meant, and runs it again.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::RepairError;
use super::examine::{Candidate, Choice, Finding, anchors_of, naming_keys, with_names};
use super::patch::{Operation, Patch};
use super::refusal::Refusal;
use super::trial::{Drafts, Healed, Progress, Trial};
use crate::config::Fence;
use crate::config::yaml::Node;
use crate::config::yaml::shape::Shape;
use crate::flow::{Command, Flow, Late, Row, Selector, Step};
use crate::session::event::Status;
use crate::session::live::selector_of;
use crate::session::{Options, trail};

const MAX_FIXES: usize = 20;
/// A step that does nothing on the web.
const NO_STEP: &str = "hideKeyboard";

#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// The flow passes as it is.
    Passing,
    Healed,
    Refused(Refusal),
    /// The engine cannot judge a step.
    Undecided,
    /// The run crashed, hung or was interrupted.
    NotRun,
}

pub struct Healing {
    pub verdict: Verdict,
    /// In the order of the run. They are made only if the verdict is `Healed`.
    pub fixes: Vec<Fix>,
    /// What the last run stopped at.
    pub trouble: Option<Trouble>,
    pub diff: String,
    pub is_written: bool,
}

pub struct Fix {
    pub path: PathBuf,
    pub line: u32,
    /// The step as it was.
    pub step: String,
    pub selector: Selector,
    /// The element that it finds now.
    pub element: String,
    pub reasons: Vec<&'static str>,
}

pub struct Trouble {
    /// Such as `a.flow.yaml:7 tapOn: Save`.
    pub step: String,
    pub message: String,
    pub candidates: Vec<Candidate>,
}

/// A fix that is in the drafts.
struct Mend {
    step: Step,
    address: String,
    /// The row of the flow's `data` in which the step failed.
    row: Option<Arc<Row>>,
    choice: Choice,
    candidates: Vec<Candidate>,
}

struct Healer<'a> {
    path: &'a Path,
    options: &'a Options,
    progress: Progress<'a>,
    drafts: Drafts,
    mends: Vec<Mend>,
}

/// Why no fix is offered.
enum Stop {
    Verdict(Verdict, Box<Trouble>),
    Error(RepairError),
}

/// Each run has a fresh session, and does all that the flow does to the app. Files change only with `write`.
pub async fn heal(path: &Path, options: &Options, write: bool, progress: Progress<'_>) -> Result<Healing, RepairError> {
    let mut healer = Healer { path, options, progress, drafts: Drafts::default(), mends: Vec::new() };
    let outcome = healer.mend().await;
    let fixes: Vec<_> = healer.mends.into_iter().map(Fix::from).collect();
    let proofs = match outcome {
        Ok(proofs) => proofs,
        Err(Stop::Error(error)) => return Err(error),
        Err(Stop::Verdict(verdict, trouble)) => {
            return Ok(Healing { verdict, fixes, trouble: Some(*trouble), diff: String::new(), is_written: false });
        }
    };
    let drafts = &healer.drafts.0;
    if write {
        drafts.iter().try_for_each(|draft| draft.check_writable())?;
        drafts.iter().try_for_each(|draft| draft.write())?;
    }
    if write || fixes.is_empty() {
        proofs.into_iter().for_each(|mut proof| proof.session.remember(&proof.flow, &proof.result));
    }
    let verdict = if fixes.is_empty() { Verdict::Passing } else { Verdict::Healed };
    let diff = drafts.iter().map(|draft| draft.diff()).collect();
    Ok(Healing { is_written: write && !fixes.is_empty(), verdict, fixes, trouble: None, diff })
}

impl Healer<'_> {
    /// Gives the runs in which the flow passed.
    async fn mend(&mut self) -> Result<Vec<Trial>, Stop> {
        let (flow, mut proofs) = loop {
            let flow = self.drafts.load(self.path, self.options)?;
            let steps = every_step(&flow);
            let mended = self.mends.iter().filter_map(|mend| self.step_at(&steps, &mend.step, &mend.address));
            let healed: Healed = mended.map(trail::key_of).collect();
            // The row that has just failed is the likeliest to fail again.
            let first = self.mends.last().and_then(|mend| mend.row.clone());
            match Trial::every_row(&flow, first.as_deref(), Some(&healed), self.options, self.progress).await {
                Ok(proofs) => break (flow, proofs),
                Err(trial) => self.mend_failure(*trial)?,
            }
        };

        let plain = self.drafts.clone();
        let checks = self.twin_checks(&flow)?;
        if !checks.is_empty() {
            apply(&mut self.drafts, &checks, &self.options.fence)?;
            let checked = self.drafts.load(self.path, self.options)?;
            let outcome = Trial::every_row(&checked, None, None, self.options, self.progress).await;
            proofs = outcome.map_err(|trial| stop_at(&trial, Refusal::Expectation, Vec::new()))?;
        }
        for index in 0..self.mends.len() {
            if self.mends[index].choice.is_sure {
                continue;
            }
            let mut without = self.without(&flow, &self.mends[index], plain.clone())?;
            apply(&mut without, &checks, &self.options.fence)?;
            let (without, row) = (without.load(self.path, self.options)?, self.mends[index].row.clone());
            let trial = Trial::run(without, row, None, self.options, self.progress).await;
            match trial.result.status {
                Status::Failed => {}
                Status::Passed => return Err(self.mends.remove(index).refused(Refusal::Unproven)),
                Status::Undecided | Status::Error => return Err(stop_at(&trial, Refusal::Unproven, Vec::new())),
            }
        }
        Ok(proofs)
    }

    fn mend_failure(&mut self, mut trial: Trial) -> Result<(), Stop> {
        let miss = trial.take_miss().filter(|_| trial.result.status == Status::Failed);
        let (step, Finding { candidates, choice }) = match miss {
            Some((step, Ok(finding))) => (step, finding),
            Some((_, Err(error))) => {
                let trouble = Trouble { message: error.to_string(), ..Trouble::of(&trial, Vec::new()) };
                return Err(Stop::Verdict(Verdict::NotRun, trouble.into()));
            }
            None => {
                let is_check = trial.culprit().is_some_and(|step| step.command.starts_with("assert"));
                let refusal = if is_check { Refusal::Expectation } else { Refusal::NotASelector };
                return Err(stop_at(&trial, refusal, Vec::new()));
            }
        };
        let refuse = |refusal| stop_at(&trial, refusal, candidates.clone());
        let unwritable = |error| match error {
            RepairError::Shared | RepairError::Computed => refuse(Refusal::Unwritable(error.to_string())),
            error => Stop::Error(error),
        };
        let choice = choice.map_err(refuse)?;
        if self.mends.len() == MAX_FIXES {
            return Err(refuse(Refusal::TooMany(MAX_FIXES)));
        }
        if choice.lost_label.as_ref().is_some_and(|label| is_supplied(&trial, label)) {
            return Err(refuse(Refusal::OwnData));
        }
        let (draft, address) = self.drafts.locate(&step, &self.options.fence).map_err(unwritable)?;
        if self.mends.iter().any(|mend| mend.address == address && mend.step.source.path == step.source.path) {
            return Err(refuse(Refusal::StillFails));
        }
        draft.reselect(&address, &choice.old, &choice.new).map_err(unwritable)?;
        self.mends.push(Mend { step, address, row: trial.row.clone(), choice, candidates });
        Ok(())
    }

    /// What a mended step has become.
    fn step_at<'f>(&self, steps: &[&'f Step], mended: &Step, address: &str) -> Option<&'f Step> {
        let draft = self.drafts.0.iter().find(|draft| draft.path == mended.source.path)?;
        let alike = steps.iter().filter(|step| step.name == mended.name && step.source.path == draft.path);
        alike.copied().find(|step| draft.address_at(step.span.line, Some(step.span.column)).as_deref() == Some(address))
    }

    /// A check that something is gone passes for ever once that thing is renamed, so it gets a twin with the new name.
    fn twin_checks(&mut self, flow: &Flow) -> Result<Vec<(PathBuf, Patch)>, Stop> {
        let mut checks = Vec::new();
        for step in every_step(flow) {
            let renamed = |selector: &Selector| {
                let mut mends = self.mends.iter().enumerate();
                let (index, mend) = mends.find(|(_, mend)| naming_keys(&mend.choice.old) == naming_keys(selector))?;
                let Choice { old, new, .. } = &mend.choice;
                Some((index, if selector == old { new.clone() } else { with_names(selector, new) }))
            };
            let condition = step.uses().condition.into_iter().flat_map(|when| [&when.visible, &when.not_visible]);
            let mut unchecked: Vec<_> = condition.flatten().filter_map(Late::as_written).collect();
            let mut command = step.command.as_written();
            if step.optional.ready() != Some(&false) {
                unchecked.extend(command.as_mut().and_then(selector_of).cloned());
            }
            let absent = match &command {
                Some(Command::AssertNotVisible(selector)) => Some(selector),
                Some(Command::ExtendedWaitUntil(until)) => until.not_visible.as_ref(),
                _ => None,
            };
            // A twin is written only for a plain check whose own element was renamed.
            let is_plain = step.command.ready().is_some();
            let twinless = absent.into_iter().flat_map(with_anchors).skip(usize::from(is_plain));
            let silenced = unchecked.iter().flat_map(with_anchors).chain(twinless).find_map(renamed);
            if let Some((index, _)) = silenced {
                let place = format!("{}:{}", step.source.path.display(), step.span.line);
                return Err(self.mends.remove(index).refused(Refusal::Silent(place)));
            }
            if let Some((_, selector)) = absent.and_then(renamed) {
                let (draft, at) = self.drafts.locate(step, &self.options.fence)?;
                let steps = Some(Command::AssertNotVisible(selector).to_string());
                checks.push((draft.path.clone(), Patch { operation: Operation::InsertAfter, at, steps, was: None }));
            }
        }
        Ok(checks)
    }

    /// The flow without a mended step, and without what is typed into its element.
    fn without(&self, flow: &Flow, mend: &Mend, mut drafts: Drafts) -> Result<Drafts, RepairError> {
        let steps = every_step(flow);
        let mended = self.step_at(&steps, &mend.step, &mend.address).ok_or(RepairError::Shared)?;
        let is_typing =
            |step: &&&Step| step.name.starts_with("input") || matches!(step.name, "eraseText" | "pasteText");
        let following = steps.iter().skip_while(|step| !std::ptr::eq(**step, mended)).skip(1).take_while(is_typing);
        let mut places = Vec::new();
        for step in [&mended].into_iter().chain(following) {
            let (draft, at) = drafts.locate(step, &self.options.fence)?;
            let patch = Patch { operation: Operation::Replace, at, steps: Some(NO_STEP.into()), was: None };
            places.push((draft.path.clone(), patch));
        }
        apply(&mut drafts, &places, &self.options.fence).map(|()| drafts)
    }
}

/// From the last, so that no patch moves the step of another.
fn apply(drafts: &mut Drafts, patches: &[(PathBuf, Patch)], fence: &Fence) -> Result<(), RepairError> {
    patches.iter().rev().try_for_each(|(path, patch)| drafts.of(path, fence)?.apply(patch))
}

/// Those of the flow and of the files that it calls, each once.
fn every_step(flow: &Flow) -> Vec<&Step> {
    flow.with_called().into_iter().flat_map(Flow::all_steps).collect()
}

/// The selector, and those by which it finds its element, at any depth.
fn with_anchors(selector: &Selector) -> Vec<&Selector> {
    [selector].into_iter().chain(anchors_of(selector).flat_map(with_anchors)).collect()
}

/// Whether the flow types or sends this text, which makes it data rather than a label.
fn is_supplied(Trial { flow, row, .. }: &Trial, label: &str) -> bool {
    let steps = every_step(flow);
    let in_steps = steps.iter().filter_map(|step| step.uses().env).flat_map(|env| env.iter());
    let variables = flow.header.env.iter().chain(in_steps).map(|(_, value)| value.text.to_string());
    let supplying = steps.iter().filter(|step| matches!(step.name, "inputText" | "setClipboard" | "request" | "sql"));
    let filled = steps.iter().filter_map(|step| Step::write(step).get("fill")?.get("with").cloned());
    let written: Vec<_> = supplying.map(|step| Step::write(step)).chain(filled).collect();
    let cells = row.iter().flat_map(|row| &row.cells).map(|(_, cell)| cell.clone());
    let mut texts = variables.chain(cells).chain(written.iter().flat_map(values));
    let label = format!(" {} ", label.to_lowercase());
    texts.any(|text| text.chars().count() > 2 && label.contains(&format!(" {} ", text.to_lowercase())))
}

/// Every text in a node, less the keys and the method of a request.
fn values(node: &Node) -> Vec<String> {
    let inner =
        node.entries().unwrap_or_default().iter().filter(|(key, _)| key.key() != "method").map(|(_, value)| value);
    inner.chain(node.items().unwrap_or_default()).flat_map(values).chain(node.text().map(Into::into)).collect()
}

fn stop_at(trial: &Trial, refusal: Refusal, candidates: Vec<Candidate>) -> Stop {
    let verdict = match trial.result.status {
        Status::Undecided => Verdict::Undecided,
        Status::Error => Verdict::NotRun,
        Status::Passed | Status::Failed => Verdict::Refused(refusal),
    };
    Stop::Verdict(verdict, Trouble::of(trial, candidates).into())
}

impl Trouble {
    pub(super) fn of(trial: &Trial, candidates: Vec<Candidate>) -> Self {
        let culprit = trial.culprit();
        let problem = culprit.and_then(|step| step.problem.as_ref()).or(trial.result.problem.as_ref());
        let step = culprit.map_or(trial.flow.path().display().to_string(), |step| {
            format!("{}:{} {}", step.location.path.display(), step.location.line, step.title)
        });
        let step = step + &trial.row.as_ref().map(|row| format!(" (row {})", row.number)).unwrap_or_default();
        Self { step, message: problem.map(|problem| problem.message.clone()).unwrap_or_default(), candidates }
    }
}

impl Mend {
    fn refused(self, refusal: Refusal) -> Stop {
        let Self { step, choice, candidates, .. } = self;
        let step = format!("{}:{} {}", step.source.path.display(), step.span.line, step.title());
        let trouble = Trouble { step, message: format!("it may mean {}", choice.line), candidates };
        Stop::Verdict(Verdict::Refused(refusal), trouble.into())
    }
}

impl From<Mend> for Fix {
    fn from(Mend { step, choice, .. }: Mend) -> Self {
        Self {
            path: step.source.path.clone(),
            line: step.span.line,
            step: step.title(),
            selector: choice.new,
            element: choice.line,
            reasons: choice.reasons,
        }
    }
}

impl From<RepairError> for Stop {
    fn from(error: RepairError) -> Self {
        Self::Error(error)
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, line, step, element, reasons, .. } = self;
        write!(formatter, "{}:{line} {step}\n  means {element}: {}", path.display(), reasons.join(", "))
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}\n  {}", self.step, self.message)?;
        // Their refs went with the session.
        self.candidates.iter().try_for_each(|candidate| write!(formatter, "\n{}", candidate.described(2)))
    }
}

impl fmt::Display for Healing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.verdict {
            Verdict::Passing => return formatter.write_str("PASSED: there is nothing to heal"),
            Verdict::Healed if self.is_written => formatter.write_str("HEALED and written: the rerun passed"),
            Verdict::Healed => formatter.write_str("HEALED, not yet written: the rerun passed"),
            Verdict::Refused(refusal) => write!(formatter, "NOT HEALED: {refusal}"),
            Verdict::Undecided => formatter.write_str("UNDECIDED: nothing was changed"),
            Verdict::NotRun => formatter.write_str("ERROR: nothing was changed"),
        }?;
        if let Some(trouble) = &self.trouble {
            write!(formatter, "\n{trouble}")?;
            if !self.fixes.is_empty() {
                formatter
                    .write_str("\nThese fixes are left out, since a fix is made only when the whole flow passes:")?;
            }
        }
        self.fixes.iter().try_for_each(|fix| write!(formatter, "\n{fix}"))?;
        if self.diff.is_empty() { Ok(()) } else { write!(formatter, "\n{}", self.diff.trim_end_matches('\n')) }
    }
}
