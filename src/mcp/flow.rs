//! The flow tools, which work on the screen of the session last used.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use super::ToolError;
use super::actions::action;
use super::arguments::{bad, missing, scalar};
use super::reply::Answer;
use super::server::Call;
use crate::config::{Config, Variables};
use crate::device::Driver;
use crate::flow::{Diagnostics, Flow, Loader, Step};
use crate::report;
use crate::session::event::{Event, Status, StepResult, StepStatus};
use crate::session::live::{Manner, Turn, is_check};

pub(super) struct Loaded {
    pub flow: Arc<Flow>,
    pub config: Config,
    warnings: Diagnostics,
}

impl Call<'_> {
    /// With no session open, it opens one.
    pub async fn screen(&self) -> Result<Turn, ToolError> {
        self.enter(&self.workspace.screen_session(None, false).await?).await
    }

    pub async fn try_step(&self) -> Answer {
        let step = Step::parse(&self.arguments.yaml("step")?.ok_or_else(|| missing("step"))?)?;
        let expect = self.arguments.yaml("expect")?.as_deref().map(Step::parse).transpose()?;
        let reference = self.arguments.reference("ref")?;
        if let Some(other) = expect.as_ref().filter(|expect| !is_check(expect)) {
            return Err(bad(format!(
                "`expect` takes an assertion, such as `assertVisible: Saved`, not `{}`",
                other.name
            )));
        }
        self.workspace.serve_for(&step).await?;
        Ok(self.screen().await?.try_step(step, reference, expect).await?.to_string().into())
    }

    pub async fn act(&self) -> Answer {
        let action = action(&self.arguments)?;
        let mut receipt = self.screen().await?.act(&action, Manner::RECORDING).await?;
        receipt.tell_flow();
        Ok(receipt.to_string().into())
    }

    pub async fn resolve(&self) -> Answer {
        let selector = self.arguments.yaml("selector")?.ok_or_else(|| missing("selector"))?;
        Ok(self.screen().await?.resolve(&selector).await?.into())
    }

    pub fn validate_flow(&self) -> Answer {
        let Loaded { flow, config, mut warnings } = self.load()?;
        config.variables(None, Vec::new())?;
        warnings.0.extend(config.warnings.0);
        Ok(format!("valid: {}, {} steps\n{warnings}", flow.name(), flow.steps.len()).trim_end().to_owned().into())
    }

    pub async fn run_flow(&self) -> Answer {
        let Loaded { flow, config, .. } = self.load()?;
        let is_fresh = self.arguments.flag("fresh")?.unwrap_or_default();
        let variables = self.variables(&config).await?;
        let asked =
            if flow.needs_screen { self.workspace.choice().asked_by(&flow, &variables) } else { Some(Driver::Web) };
        let mut turn = self.enter(&self.workspace.screen_session(asked, is_fresh).await?).await?;
        self.prepare_for(&mut turn, &flow, &config, &variables).await?;
        let mut tell = |event: Event| {
            if let Event::StepStarted { title, .. } = event {
                self.progress.send_replace(title.into());
            }
        };
        let rows = flow.rows();
        let rewinds = rows.len() > 1 && flow.needs_screen && turn.driver() == Driver::Web;
        let checkpoint = if rewinds { Some(turn.checkpoint().await?) } else { None };
        let (started, mut notes, mut at) = (Instant::now(), Vec::new(), 0);
        // It stops at a row that does not pass, so that its screen is there to look at.
        let result = loop {
            let result = turn.run_flow(&flow, rows[at].clone(), variables.clone(), &mut tell).await;
            add_notes(&result.steps, &mut notes);
            at += 1;
            if result.status != Status::Passed || at == rows.len() {
                break result;
            }
            if let Some(checkpoint) = &checkpoint {
                turn.rewind(checkpoint).await?;
            }
        };

        let verdict = match result.status {
            Status::Passed => "PASSED",
            Status::Failed => "FAILED",
            Status::Undecided => "UNDECIDED",
            Status::Error => "ERROR",
        };
        let passed = result.steps.iter().filter(|step| step.status == StepStatus::Passed).count();
        let engine = match (&result.device, result.engine) {
            (Some(device), _) => format!(" on {}", device.id),
            (None, engine) => engine.map(|engine| format!(" in {} on {engine}", turn.id)).unwrap_or_default(),
        };
        let steps = format!("{passed}/{} steps", result.steps.len());
        let extent = match flow.table {
            None => steps,
            Some(_) if result.status == Status::Passed => format!("{at}/{at} rows"),
            Some(_) => format!("row {at} of {}, {steps}", rows.len()),
        };
        let heading = format!("{verdict} {} ({extent}, {} ms{engine})", flow.name(), started.elapsed().as_millis());
        let text = [vec![heading], notes, report::account(&result)].concat().join("\n");
        if result.status == Status::Passed { Ok(text.into()) } else { Err(ToolError::Verdict(text)) }
    }

    /// Those of the config, with the call's `envSet` and `env`.
    pub async fn variables(&self, config: &Config) -> Result<Variables, ToolError> {
        let overrides = match self.arguments.json("env")? {
            None => Vec::new(),
            Some(Value::Object(env)) => env
                .into_iter()
                .map(|(name, value)| Ok((name.clone(), scalar(&name, &value)?)))
                .collect::<Result<_, ToolError>>()?,
            Some(_) => return Err(bad("`env` must map names to values, such as {\"USER\": \"ada\"}")),
        };
        self.workspace.variables_for(config, self.arguments.text("envSet")?.as_deref(), overrides).await
    }

    pub(super) fn load(&self) -> Result<Loaded, ToolError> {
        let either = self.arguments.yaml("flow")?;
        let is_path = |text: &String| {
            !text.contains('\n') && (text.ends_with(".yaml") || text.ends_with(".yml")) && !text.contains(": ")
        };
        let path = self.arguments.text("path")?.or(either.clone().filter(is_path)).map(PathBuf::from);
        let text = self.arguments.yaml("yaml")?.or(either.filter(|text| !is_path(text)));
        let fence = &self.workspace.options.fence;
        path.iter().try_for_each(|path| fence.check(path))?;
        let mut loader = Loader::new(fence.clone());
        let flow = match (&path, text) {
            (path, Some(text)) => loader.load_text(path.as_deref().unwrap_or(Path::new("flow")), &text),
            (Some(path), None) if path.is_dir() => {
                return Err(bad(format!(
                    "{} is a folder; name one flow in it, or run `airstep test` for all",
                    path.display()
                )));
            }
            (Some(path), None) => loader.load(path),
            (None, None) => return Err(bad("name a flow file in `path`, or give its text in `yaml`")),
        };
        let warnings = loader.diagnostics.clone();
        Ok(Loaded { flow: loader.finish(flow)?, config: self.workspace.config_for(path.as_deref())?, warnings })
    }
}

/// The warnings and the files of steps at any depth.
fn add_notes(steps: &[StepResult], lines: &mut Vec<String>) {
    for step in steps {
        let warning = step.problem.as_ref().filter(|_| step.status == StepStatus::Warned);
        lines.extend(warning.map(|problem| format!("warning: optional {}: {}", step.title, problem.message)));
        lines.extend(step.log.iter().filter(|line| line.starts_with("blocked ")).cloned());
        lines.extend(step.files.iter().map(|path| format!("wrote {}", path.display())));
        add_notes(&step.steps, lines);
    }
}
