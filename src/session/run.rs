//! Runs flows, lists and single steps, and makes their results.

use std::mem::{replace, take};
use std::path::{Path, PathBuf};
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::event::{Event, FlowResult, Location, Phase, Status, StepResult, StepStatus};
use super::frame::Frame;
use super::screen::Screen;
use super::state::State;
use super::{Call, Options, Session, StepError};
use crate::flow::{Command, Flow, Form, HttpDefaults, Late, Step};

/// Ends a `repeat` whose condition always holds, before its results fill the memory.
const MAX_STEPS: usize = 200_000;
/// Ends a flow that calls itself through a computed path.
const MAX_DEPTH: usize = 40;
/// A longer line holds many steps, and quoting it for each would take quadratic time.
const MAX_SOURCE_BYTES: usize = 2000;

/// Why a list of steps ended early.
pub enum Stop {
    /// Not yet in any result.
    Here(StepError),
    /// In the result of a nested step.
    Nested(StepError),
}

impl Stop {
    pub fn error(&self) -> &StepError {
        let (Self::Here(error) | Self::Nested(error)) = self;
        error
    }
}

impl<E: Into<StepError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Here(error.into())
    }
}

/// Moves a future to the heap without first building it in the caller's frame. Steps nest by recursion, so what one
/// level keeps on the stack decides how deep they can go.
#[inline(never)]
pub fn boxed<'a, F: Future + Send + 'a>(make: impl FnOnce() -> F) -> BoxFuture<'a, F::Output> {
    Box::pin(make())
}

/// How a step ended that did not fail.
#[derive(Clone, Copy, PartialEq)]
pub enum Done {
    Passed,
    Skipped,
}

pub struct Run<'a> {
    pub options: &'a Options,
    pub screen: &'a mut Screen,
    pub state: &'a mut State,
    events: &'a mut (dyn FnMut(Event) + Send),
    pub started: Instant,
    steps_run: usize,
    depth: usize,
    /// Of the top-level step that is running.
    phase: Phase,
    /// The folder of the running step's file.
    pub folder: PathBuf,
    /// What the running step has logged, and the results of its nested steps.
    pub log: Vec<String>,
    results: Vec<StepResult>,
}

impl<'a> Run<'a> {
    pub fn new(session: &'a mut Session, events: &'a mut (dyn FnMut(Event) + Send)) -> Self {
        Self {
            options: &session.options,
            screen: &mut session.screen,
            state: &mut session.state,
            events,
            started: Instant::now(),
            steps_run: 0,
            depth: 0,
            phase: Phase::Commands,
            folder: PathBuf::new(),
            log: Vec::new(),
            results: Vec::new(),
        }
    }

    pub async fn flow(mut self, flow: &Flow) -> FlowResult {
        let mut outcome = match boxed(|| self.begin(flow)).await {
            Ok(()) => self.body(flow, Frame::default()).await,
            Err(error) => Err(error.into()),
        };
        if take(&mut self.state.is_recording) {
            let mut call = Call::default();
            outcome = outcome.and(self.screen.run(&Command::StopRecording, &mut call).await.map_err(Stop::from));
            self.results.last_mut().into_iter().for_each(|last| last.files.append(&mut call.files));
        }
        let (duration_ms, mut files) = (self.elapsed_ms(), [None, None]);
        if self.options.case.tracing.is_some() {
            self.options.cancel.run_until_cancelled(boxed(|| self.hide_what_was_issued())).await;
            outcome = outcome.and(self.write_trace().map(|paths| files = paths.map(Some)).map_err(Stop::from));
        }
        self.state.scope.hider.again(&mut self.results);
        let [trace, har] = files;
        let status = outcome.as_ref().map_or_else(|stop| stop.error().status(), |()| Status::Passed);
        let mut problem = if let Err(Stop::Here(error)) = outcome { Some(error.into_problem()) } else { None };
        problem.iter_mut().for_each(|problem| self.state.scope.hider.problem(problem));
        let mut commands = self.results.iter().filter(|step| step.phase == Phase::Commands);
        FlowResult {
            status,
            engine: self.screen.engine(),
            device: self.screen.used(),
            failed_step: commands.position(|step| step.status.went_wrong()).map(|index| index + 1),
            problem,
            duration_ms,
            blocked: self.screen.take_blocked(),
            trace,
            har,
            runner: None,
            lost_runners: Vec::new(),
            steps: self.results,
        }
    }

    /// Takes the flow's screen, and defines its variables. The wait for a device is not the flow's time.
    async fn begin(&mut self, flow: &Flow) -> Result<(), StepError> {
        let turning = self.screen.turn_to(flow, self.options.device.driver_of(flow, &self.options.variables));
        self.options.cancel.run_until_cancelled(turning).await.transpose()?;
        self.started = Instant::now();
        self.define_all_variables(flow).await
    }

    pub async fn lone_step(mut self, step: &Step) -> StepResult {
        if !self.state.has_outer_variables
            && let Err(error) = self.define_outer_variables(Form::Tapstep).await
        {
            let mut result = self.result(step, self.title(step, None), error.step_status());
            result.problem = Some(error.into_problem());
            self.state.scope.hider.step(&mut result);
            return result;
        }
        self.step(step, Frame::default()).await.0
    }

    /// A called file's variables, hooks and commands.
    pub async fn file(&mut self, flow: &Flow, caller: Frame<'_>) -> Result<(), Stop> {
        self.state.scope.hider.note_flow(flow);
        self.folder = flow.source.folder().into();
        boxed(|| self.define_header_variables(flow)).await?;
        self.body(flow, caller).await
    }

    async fn body(&mut self, flow: &Flow, caller: Frame<'_>) -> Result<(), Stop> {
        boxed(|| self.enter_world(flow, caller)).await?;
        let viewport = self.resolve_some(&flow.header.viewport).await?;
        if let Some(viewport) = viewport {
            boxed(|| self.screen.set_viewport(viewport)).await?;
        }

        let frame = caller.calling(flow);
        let mut outcome = Ok(());
        for (phase, steps) in [(Phase::Before, &flow.header.before), (Phase::Commands, &flow.steps)] {
            self.enter_phase(phase);
            outcome = self.continue_with(outcome, steps, frame).await;
        }
        self.enter_phase(Phase::After);
        let after = &flow.header.after;
        for steps in after.chunks(if flow.form == Form::Tapstep { 1 } else { after.len().max(1) }) {
            outcome = if outcome.is_err() && self.options.cancel.is_cancelled() {
                self.continue_with(outcome, steps, frame).await
            } else {
                outcome.and(self.list(steps, frame).await)
            };
        }

        if viewport.is_some() && !self.options.cancel.is_cancelled() {
            let outer = caller.flows().find_map(|flow| flow.header.viewport.clone());
            let restored = match self.resolve_some(&outer).await {
                Ok(outer) => boxed(|| self.screen.set_viewport(outer.unwrap_or(self.options.viewport))).await,
                Err(error) => Err(error),
            };
            outcome = outcome.and(restored.map_err(Stop::from));
        }
        outcome
    }

    fn enter_phase(&mut self, phase: Phase) {
        if self.depth == 0 {
            self.phase = phase;
            // The end hook runs even after the limit has stopped the commands.
            self.steps_run = 0;
        }
    }

    pub async fn list(&mut self, steps: &[Step], frame: Frame<'_>) -> Result<(), Stop> {
        self.continue_with(Ok(()), steps, frame).await
    }

    /// Runs steps while `outcome` is good, and marks the rest as skipped.
    async fn continue_with(
        &mut self,
        mut outcome: Result<(), Stop>,
        steps: &[Step],
        frame: Frame<'_>,
    ) -> Result<(), Stop> {
        for step in steps {
            let result = if outcome.is_ok() {
                let (result, error) = self.step(step, frame).await;
                outcome = error.map_or(Ok(()), |error| Err(Stop::Nested(error)));
                result
            } else {
                let label = step.label.as_ref().and_then(Late::ready).cloned();
                let mut result = self.result(step, self.title(step, label), StepStatus::Skipped);
                self.state.scope.hider.step(&mut result);
                result
            };
            (self.events)(Event::StepFinished { step: &result, depth: self.depth });
            self.results.push(result);
        }
        outcome
    }

    /// The step's result, and the error that stops its list.
    fn step<'s>(&'s mut self, step: &'s Step, frame: Frame<'s>) -> BoxFuture<'s, (StepResult, Option<StepError>)> {
        async move {
            let mut result = self.result(step, String::new(), StepStatus::Passed);
            let outer =
                (take(&mut self.log), take(&mut self.results), replace(&mut self.folder, step.source.folder().into()));
            self.state.shares_cookies =
                frame.flows().find_map(|flow| flow.header.http.as_ref()).is_some_and(HttpDefaults::says_to_share);
            let label = self.resolve_some(&step.label).await;
            result.title = self.title(step, label.clone().ok().flatten());
            (self.events)(Event::StepStarted { title: &result.title, depth: self.depth });

            let mut call = Call { form: step.form, folder: self.folder.clone(), ..Call::default() };
            self.depth += 1;
            let outcome = match label.and_then(|_| self.admit()) {
                Ok(()) => boxed(|| self.perform(step, frame, &mut call)).await,
                Err(error) => Err(error.into()),
            };
            self.depth -= 1;
            result.duration_ms = self.elapsed_ms() - result.start_ms;
            (result.log, result.steps) = (replace(&mut self.log, outer.0), replace(&mut self.results, outer.1));
            self.folder = outer.2;
            result.log.append(&mut call.log);
            result.files = call.files;

            let error = self.judge(step, outcome, call.optional, &mut result).await;
            if let Some(tracing) = self.options.case.tracing.as_ref().filter(|_| result.steps.is_empty()) {
                let tracing = self
                    .options
                    .cancel
                    .run_until_cancelled(boxed(|| self.trace_step(tracing, result.start_ms + result.duration_ms)));
                result.trace = tracing.await.flatten();
            }
            self.state.scope.hider.step(&mut result);
            (result, error)
        }
        .boxed()
    }

    fn admit(&mut self) -> Result<(), StepError> {
        self.steps_run += 1;
        if self.options.cancel.is_cancelled() {
            Err(StepError::interrupted())
        } else if self.steps_run > MAX_STEPS {
            Err(StepError::error(format!(
                "the flow ran more than {MAX_STEPS} steps; look for a `repeat` that never ends"
            )))
        } else if self.depth > MAX_DEPTH {
            Err(StepError::error(format!("steps nest more than {MAX_DEPTH} deep; look for a flow that calls itself")))
        } else {
            Ok(())
        }
    }

    /// Sets the result's status and problem.
    async fn judge(
        &mut self,
        step: &Step,
        outcome: Result<Done, Stop>,
        optional: bool,
        result: &mut StepResult,
    ) -> Option<StepError> {
        if matches!(outcome, Err(Stop::Here(_))) && !self.screen.terse {
            self.options.cancel.run_until_cancelled(boxed(|| self.hide_what_was_issued())).await;
        }
        match outcome {
            Ok(Done::Passed) => None,
            Ok(Done::Skipped) => {
                result.status = StepStatus::Skipped;
                None
            }
            Err(Stop::Here(StepError::Failed(problem)) | Stop::Nested(StepError::Failed(problem))) if optional => {
                (result.status, result.problem) = (StepStatus::Warned, Some(*problem));
                None
            }
            Err(Stop::Nested(error)) => {
                result.status = error.step_status();
                Some(error)
            }
            Err(Stop::Here(error)) => {
                let mut problem = error.problem().clone();
                if !matches!(step.name, "request" | "sql") {
                    self.options.cancel.run_until_cancelled(boxed(|| self.screen.explain(&mut problem))).await;
                }
                (result.status, result.problem) = (error.step_status(), Some(problem));
                Some(error)
            }
        }
    }

    fn title(&self, step: &Step, label: Option<String>) -> String {
        self.state.scope.hider.title(label.unwrap_or_else(|| step.title()))
    }

    fn result(&self, step: &Step, title: String, status: StepStatus) -> StepResult {
        let line = step.source.line(step.span.line);
        let source = if line.len() > MAX_SOURCE_BYTES { step.title() } else { line.into() };
        StepResult {
            command: step.name.into(),
            title,
            phase: self.phase,
            status,
            location: Location {
                path: step.source.path.clone(),
                line: step.span.line,
                column: step.span.column,
                source,
            },
            start_ms: self.elapsed_ms(),
            duration_ms: 0.0,
            problem: None,
            log: Vec::new(),
            files: Vec::new(),
            trace: None,
            steps: Vec::new(),
        }
    }

    fn elapsed_ms(&self) -> f64 {
        self.started.elapsed().as_micros() as f64 / 1000.0
    }

    /// For a file whose path may have been computed, and so was not checked with the flow.
    pub fn check_upload(&self, path: &Path) -> Result<(), StepError> {
        self.options.fence.check_upload(path)?;
        if path.is_file() {
            Ok(())
        } else {
            Err(StepError::failed(format!("the file {} does not exist", path.display())))
        }
    }
}
