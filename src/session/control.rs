//! What each command does, short of the screen, requests and SQL: groups, loops, conditions and scripts.

use std::path::PathBuf;

use futures_util::TryFutureExt;

use super::evaluate::is_true;
use super::expect::quoted;
use super::frame::Frame;
use super::run::{Done, Run, Stop, boxed};
use super::variables::Giver;
use super::{Call, StepError};
use crate::config::Env;
use crate::flow::{
    AssertTrue, Command, Condition, Form, Late, Loader, Pair, Repeat, Retry, RunScript, Script, Step, SwitchBrowser,
};

const MAESTRO_MAX_RETRIES: u32 = 3;

impl Run<'_> {
    pub async fn perform(&mut self, step: &Step, frame: Frame<'_>, call: &mut Call) -> Result<Done, Stop> {
        call.optional = self.resolve(&step.optional).await?;
        call.timeout = self.resolve_some(&step.timeout).await?;
        let resolved;
        let command = match &*step.command {
            Late::Ready(command) => command,
            pending => {
                resolved = boxed(|| self.resolve(pending).map_ok(Box::new)).await?;
                &*resolved
            }
        };
        if let Command::Repeat(repeat) = command {
            return boxed(|| self.repeat(repeat, frame, call)).await;
        }
        if !boxed(|| self.holds(command.uses().condition, frame, call)).await? {
            return Ok(Done::Skipped);
        }
        match command {
            Command::RunFlow(run) => self.group(&run.file, &run.commands, &run.env, step, frame).await?,
            Command::Retry(retry) => boxed(|| self.retry(retry, step, frame)).await?,
            _ => boxed(|| self.act(command, step, frame, call)).await?,
        }
        Ok(Done::Passed)
    }

    /// A command that holds no other steps.
    async fn act(
        &mut self,
        command: &Command,
        step: &Step,
        frame: Frame<'_>,
        call: &mut Call,
    ) -> Result<(), StepError> {
        self.screen.admit(command, step.name)?;
        let cancel = self.options.cancel.clone();
        let work = match command {
            // It has a scope to leave, so it is not dropped halfway. Scripts notice the cancellation themselves.
            Command::RunScript(run) => return self.run_script(run, step).await,
            Command::EvalScript(eval) => return self.evaluate(&eval.script, step.form).await.map(drop),
            Command::AssertTrue(assertion) => return self.assert_true(assertion, step.form).await,
            Command::SetClipboard(set) => {
                self.state.copied_text = Some(set.text.clone());
                return Ok(());
            }
            Command::Unroute(unroute) => return self.unroute(unroute),
            Command::Route(route) => boxed(|| self.route(route)),
            Command::AssertRequest(wanted) => boxed(|| self.assert_request(wanted, frame, call)),
            Command::SwitchBrowser(switch) => boxed(|| self.switch_browser(switch)),
            Command::SaveState(file) => boxed(|| self.screen.save_state(&file.path, &mut call.log)),
            Command::LoadState(file) => boxed(|| self.screen.load_state(&file.path)),
            Command::AssertNoErrors => boxed(|| self.assert_no_errors()),
            Command::Request(request) => boxed(|| self.request(request, frame)),
            Command::Sql(sql) => boxed(|| self.sql(sql, frame)),
            _ => boxed(|| self.on_screen(command, step, frame, call)),
        };
        cancel.run_until_cancelled(work).await.ok_or_else(StepError::interrupted)?
    }

    async fn switch_browser(&mut self, SwitchBrowser { name, world }: &SwitchBrowser) -> Result<(), StepError> {
        self.screen.switch_browser(&name.trim().to_lowercase()).await?;
        let profile = self.profile_in(world, self.screen.profile().clone()).await?;
        self.screen.set_profile(profile)
    }

    async fn holds(
        &mut self,
        condition: Option<&Condition>,
        frame: Frame<'_>,
        call: &mut Call,
    ) -> Result<bool, StepError> {
        let Some(condition) = condition else { return Ok(true) };
        let own = self.screen.driver().platform();
        if self.resolve_some(&condition.platform).await?.is_some_and(|platform| platform != own) {
            return Ok(false);
        }
        if let Some(script) = &condition.script
            && !is_true(&self.evaluate(script, call.form).await?)
        {
            return Ok(false);
        }
        for (selector, visible) in [(&condition.visible, true), (&condition.not_visible, false)] {
            let Some(selector) = self.resolve_some(selector).await? else { continue };
            self.prepare_screen(frame, call).await?;
            let look = self.options.cancel.run_until_cancelled(self.screen.holds(&selector, visible, call));
            if !look.await.ok_or_else(StepError::interrupted)?? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Runs a file or a list of steps, with variables that end with it.
    async fn group(
        &mut self,
        file: &Option<Late<PathBuf>>,
        steps: &[Step],
        env: &Env,
        step: &Step,
        frame: Frame<'_>,
    ) -> Result<(), Stop> {
        self.state.scope.enter();
        let outcome = async {
            boxed(|| self.define_env(env, Giver::Caller, step.form, &step.source)).await?;
            let Some(path) = boxed(|| self.resolve_some(file)).await? else { return self.list(steps, frame).await };
            let flow = match frame.flows().next().and_then(|flow| flow.called.get(&path)) {
                Some(flow) => flow.clone(),
                None => {
                    let mut loader = Loader::new(self.options.fence.clone());
                    let flow = loader.load_called(&path);
                    loader.finish(flow)?
                }
            };
            boxed(|| self.file(&flow, frame)).await
        };
        let outcome = outcome.await;
        self.state.scope.leave();
        outcome
    }

    async fn repeat(&mut self, repeat: &Repeat, frame: Frame<'_>, call: &mut Call) -> Result<Done, Stop> {
        let times = self.resolve_some(&repeat.times).await?;
        let mut rounds = 0;
        while times.is_none_or(|times| rounds < times)
            && boxed(|| self.holds(repeat.condition.as_ref(), frame, call)).await?
        {
            self.list(&repeat.commands, frame).await?;
            rounds += 1;
            // Steps that never wait would keep other flows, and Ctrl-C, off this thread.
            tokio::task::coop::consume_budget().await;
        }
        Ok(if rounds == 0 { Done::Skipped } else { Done::Passed })
    }

    async fn retry(&mut self, retry: &Retry, step: &Step, frame: Frame<'_>) -> Result<(), Stop> {
        let cap = if step.form == Form::Maestro { MAESTRO_MAX_RETRIES } else { u32::MAX };
        let retries = self.resolve(&retry.max_retries).await?.min(cap);
        for attempt in 1..=retries {
            match self.group(&retry.file, &retry.commands, &retry.env, step, frame).await {
                Err(Stop::Nested(StepError::Failed(problem))) => {
                    self.log.push(format!("attempt {attempt} of {} failed: {}", retries + 1, problem.message));
                }
                outcome => return outcome,
            }
        }
        self.group(&retry.file, &retry.commands, &retry.env, step, frame).await
    }

    async fn run_script(&mut self, run: &RunScript, step: &Step) -> Result<(), StepError> {
        self.state.scope.enter();
        let outcome = async {
            self.define_env(&run.env, Giver::Caller, step.form, &step.source).await?;
            let path = self.resolve(&run.file).await?;
            self.run_script_file(path, step.form).await
        };
        let outcome = outcome.await;
        self.state.scope.leave();
        outcome
    }

    async fn assert_true(&mut self, assertion: &AssertTrue, form: Form) -> Result<(), StepError> {
        if let Some(script @ (Script::Code(written) | Script::Template(written))) = &assertion.condition {
            let value = self.evaluate(script, form).await?;
            if !is_true(&value) {
                return Err(StepError::mismatch(format!("`{}` is not true", written.trim()), "true", value));
            }
        }
        if let Some(Pair(actual, expected)) = self.resolve_some(&assertion.equals).await?
            && actual != expected
        {
            return Err(StepError::mismatch("the two values differ", quoted(&expected), quoted(&actual)));
        }
        if let Some(Pair(whole, part)) = self.resolve_some(&assertion.contains).await?
            && !whole.contains(&part)
        {
            return Err(StepError::mismatch(
                "the text lacks the part",
                format!("text with {}", quoted(&part)),
                quoted(&whole),
            ));
        }
        Ok(())
    }
}
