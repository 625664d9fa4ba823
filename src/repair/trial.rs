//! Runs a flow with its drafts in a fresh session, and examines the page at the step that fails.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;

use super::RepairError;
use super::draft::Draft;
use super::examine::{Examination, Finding, target_of};
use super::judge::Sought;
use super::refusal::Refusal;
use crate::config::Fence;
use crate::flow::{Flow, Loader, Row, Step};
use crate::page::snapshot::Print;
use crate::page::{PageError, Shortfall};
use crate::secrets::Secrets;
use crate::session::event::{Event, FlowResult, Status, StepResult, StepStatus};
use crate::session::trail::{self, Examiner, Mark, Scene};
use crate::session::{Options, Session};

/// Told what is being done, a line at a time.
pub type Progress<'a> = &'a mut (dyn FnMut(&str) + Send);

/// The files that have been edited.
#[derive(Clone, Default)]
pub struct Drafts(pub Vec<Draft>);

pub struct Trial {
    pub flow: Arc<Flow>,
    /// Of the flow's `data`.
    pub row: Option<Arc<Row>>,
    pub result: FlowResult,
    /// Closed.
    pub session: Session,
    misses: Misses,
}

/// By the place of the step. The last miss of each counts.
type Misses = HashMap<(PathBuf, u32, u32), (Step, Result<Finding, PageError>)>;

/// What the last passing run found.
struct Memory {
    marks: Vec<Mark>,
    healed: Healed,
}

/// The keys of the steps that have been rewritten since the last passing run.
pub type Healed = HashSet<String>;

impl Memory {
    /// Steps that read the same may mean different elements, so they are told apart by all that came before.
    fn print_for(&self, step: &Step, so_far: &[Mark]) -> Option<&Print> {
        let key = trail::key_of(step);
        let agree = |(now, then): (&Mark, &Mark)| now.step == then.step || self.healed.contains(&now.step);
        let in_step = self.marks.get(so_far.len()).filter(|_| so_far.iter().zip(self.marks.iter()).all(agree));
        let mut alike = self.marks.iter().filter(|mark| mark.step == key);
        let only = alike.next().filter(|_| alike.next().is_none() && so_far.iter().all(|mark| mark.step != key));
        in_step.filter(|mark| mark.step == key).or(only).map(|mark| &mark.element)
    }

    async fn examine(&self, scene: Scene<'_>, secrets: &Secrets) -> Result<Finding, PageError> {
        let was = self.print_for(scene.step, scene.marks);
        let is_lost = matches!(scene.miss.shortfall, Shortfall::None | Shortfall::Ambiguous(_));
        let Some((selector, purpose)) = target_of(scene.command, was).filter(|_| is_lost) else {
            let is_check = scene.miss.shortfall == Shortfall::StillThere;
            let refusal = if is_check { Refusal::Expectation } else { Refusal::NotASelector };
            return Ok(Finding { candidates: Vec::new(), choice: Err(refusal) });
        };
        let sought = Sought::new(&selector, purpose, was);
        Examination { page: scene.page, sought, form: scene.step.form, secrets }.run().await
    }
}

impl Drafts {
    pub fn load(&self, path: &Path, options: &Options) -> Result<Arc<Flow>, RepairError> {
        let mut loader = Loader::new(options.fence.clone());
        self.0.iter().for_each(|draft| loader.draft(&draft.path, &draft.text));
        let flow = loader.load(path);
        let flow = loader.finish(flow)?;
        let missing = flow.missing_params(&options.variables);
        if missing.has_errors() { Err(missing.into()) } else { Ok(flow) }
    }

    pub fn of(&mut self, path: &Path, fence: &Fence) -> Result<&mut Draft, RepairError> {
        let real = |path: &Path| path.canonicalize().ok();
        let index = self.0.iter().position(|draft| real(&draft.path) == real(path)).unwrap_or(self.0.len());
        if index == self.0.len() {
            self.0.push(Draft::open(path, fence)?);
        }
        Ok(&mut self.0[index])
    }

    /// The draft of a step's file, and the step's address there.
    pub fn locate(&mut self, step: &Step, fence: &Fence) -> Result<(&mut Draft, String), RepairError> {
        let draft = self.of(&step.source.path, fence)?;
        if !draft.is_source_of(step) {
            return Err(RepairError::Changed(draft.path.clone()));
        }
        let address = draft.address_at(step.span.line, Some(step.span.column)).ok_or(RepairError::Shared)?;
        Ok((draft, address))
    }
}

impl Trial {
    /// Runs the flow, once for each row if it has `data`, starting with `first`. Gives the run that did not pass, or
    /// else those that may be remembered.
    pub async fn every_row(
        flow: &Arc<Flow>,
        first: Option<&Row>,
        healed: Option<&Healed>,
        options: &Options,
        progress: Progress<'_>,
    ) -> Result<Vec<Self>, Box<Self>> {
        let mut rows = flow.rows();
        rows.sort_by_key(|row| row.as_ref().map(|row| row.number) != first.map(|row| row.number));
        let mut passed = Vec::new();
        for row in rows {
            let trial = Self::run(flow.clone(), row, healed, options, progress).await;
            if trial.result.status != Status::Passed {
                return Err(trial.into());
            }
            if trail::is_kept(trial.row.as_deref()) {
                passed.push(trial);
            }
        }
        Ok(passed)
    }

    /// With no `healed`, no page is examined.
    pub async fn run(
        flow: Arc<Flow>,
        row: Option<Arc<Row>>,
        healed: Option<&Healed>,
        options: &Options,
        progress: Progress<'_>,
    ) -> Self {
        let memory =
            healed.map(|healed| Memory { marks: trail::recall(flow.path(), row.as_deref()), healed: healed.clone() });
        let misses = Arc::new(Mutex::new(Misses::new()));
        let shared = memory.map(|memory| Arc::new((memory, options.secrets.clone(), misses.clone())));
        let examiner: Examiner = Box::new(move |scene| {
            let shared = shared.clone();
            async move {
                let Some((memory, secrets, misses)) = shared.as_deref() else { return };
                let step = scene.step.clone();
                let finding = memory.examine(scene, secrets).await;
                let place = (step.source.path.clone(), step.span.line, step.span.column);
                misses.lock().unwrap().insert(place, (step, finding));
            }
            .boxed()
        });
        let mut options = options.clone();
        options.case.row.clone_from(&row);
        let mut session = Session::new(options);
        session.screen().terse = true;
        let mut tell = |event: Event| {
            if let Event::StepStarted { title, .. } = event {
                progress(title);
            }
        };
        let result = session.examine_flow(&flow, examiner, &mut tell).await;
        session.close().await;
        let misses = std::mem::take(&mut *misses.lock().unwrap());
        Self { flow, row, result, session, misses }
    }

    /// The innermost step of the first failure.
    pub fn culprit(&self) -> Option<&StepResult> {
        let went_wrong =
            |step: &&StepResult| matches!(step.status, StepStatus::Failed | StepStatus::Undecided | StepStatus::Error);
        std::iter::successors(self.result.steps.iter().find(went_wrong), |step| step.steps.iter().find(went_wrong))
            .last()
    }

    /// The step at fault and what its page showed, if it failed for want of an element.
    pub fn take_miss(&mut self) -> Option<(Step, Result<Finding, PageError>)> {
        let at = &self.culprit()?.location;
        let place = (at.path.clone(), at.line, at.column);
        self.misses.remove(&place)
    }
}
