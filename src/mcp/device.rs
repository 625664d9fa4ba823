//! The device tools. Each is a flow's step or a check, on the session of one device.

use std::time::Duration;

use super::ToolError;
use super::actions::Wait;
use super::arguments::{bad, missing};
use super::case::assertion;
use super::reply::Answer;
use super::server::Call;
use super::tools::Name;
use crate::flow::{self, Command, Selector};
use crate::session::live::{Action, Manner, Target, Turn, tap};

const SWIPE_DURATION: Duration = Duration::from_millis(400);

impl Call<'_> {
    pub async fn on_device(&self, tool: Name) -> Answer {
        let arguments = &self.arguments;
        let action = match tool {
            Name::DeviceApp => self.app_action()?,
            Name::DeviceTap => self.tap_action()?,
            Name::DeviceSwipe => self.swipe_action()?,
            Name::DeviceKey => Action::Press(None, arguments.parsed("key")?.ok_or_else(|| missing("key"))?),
            Name::DeviceType => {
                let text = arguments.raw_text("text")?.ok_or_else(|| missing("text"))?;
                match (self.element(None)?, arguments.flag("clear")?) {
                    (Some(field), Some(true)) => Action::Fill(field, text),
                    (None, Some(true)) => {
                        Action::Fill(target(Selector { focused: Some(true), ..Selector::default() }), text)
                    }
                    (field, _) => Action::Type(field, text),
                }
            }
            Name::DeviceSource => return Ok(self.device().await?.source(arguments.page()?).await?.into()),
            Name::DeviceScreenshot => return self.screenshot(self.device().await?).await,
            Name::DeviceWaitFor => {
                return self.wait(Wait::of(self.element(None)?, arguments)?, self.device().await?).await;
            }
            _ => {
                let check = assertion(arguments, self.element(None)?)?;
                self.device().await?.check(&check, arguments.wait()?).await?;
                return Ok(format!("passed: {}", arguments.required("kind")?).into());
            }
        };
        let mut receipt = self.device().await?.act(&action, Manner::RECORDING).await?;
        receipt.tell_flow();
        Ok(receipt.to_string().into())
    }

    async fn device(&self) -> Result<Turn, ToolError> {
        let id = self.arguments.text("deviceId")?.map(|id| id.trim().into());
        self.enter(&self.workspace.device_session(id).await?).await
    }

    /// The element of the call's `ref`, or else of its `id` and of `text`.
    fn element(&self, text: Option<String>) -> Result<Option<Target>, ToolError> {
        let named = Selector { id: self.arguments.text("id")?, text, ..Selector::default() };
        Ok(self.arguments.reference("ref")?.map(Target::Ref).or((named != Selector::default()).then(|| target(named))))
    }

    fn app_action(&self) -> Result<Action, ToolError> {
        let actions = ["launch", "stop", "kill", "clear"].map(|word| (word, word));
        let app_id = Some(self.arguments.required("package")?);
        Ok(step(
            match self.arguments.choice("action", &actions)? {
                Some("stop") => Command::StopApp(flow::App { app_id }),
                Some("kill") => Command::KillApp(flow::App { app_id }),
                Some("clear") => Command::ClearState(flow::App { app_id }),
                _ => Command::LaunchApp(flow::LaunchApp::of(app_id)),
            },
            None,
        ))
    }

    fn tap_action(&self) -> Result<Action, ToolError> {
        let kinds: [(_, fn(_) -> _); 3] =
            [("tap", Command::TapOn), ("double", Command::DoubleTapOn), ("long", Command::LongPressOn)];
        let command = self.arguments.choice("kind", &kinds)?.unwrap_or(Command::TapOn);
        let point = self.arguments.number("x")?.zip(self.arguments.number("y")?);
        let (selector, reference) = match (self.element(self.arguments.text("text")?)?, point) {
            (Some(element), _) => split(element),
            (None, Some((x, y))) => {
                let point = Some(flow::Point { x: x.into(), y: y.into(), percent: false });
                (Selector { point, ..Selector::default() }, None)
            }
            (None, None) => {
                return Err(bad("say what to tap: a `ref` from device_source, `text`, `id`, or `x` and `y`"));
            }
        };
        Ok(step(command(tap(selector)), reference))
    }

    fn swipe_action(&self) -> Result<Action, ToolError> {
        let arguments = &self.arguments;
        let (direction, start, end) =
            (arguments.parsed("direction")?, arguments.parsed("start")?, arguments.parsed("end")?);
        let (from, reference) = self.element(None)?.map(split).unzip();
        if !matches!((direction, &from, start, end), (Some(_), _, None, None) | (None, None, Some(_), Some(_))) {
            return Err(bad("give either `direction`, with an optional `ref`, or both `start` and `end`"));
        }
        let duration = arguments.wait()?.unwrap_or(SWIPE_DURATION);
        let swipe = flow::Swipe { direction, from, start, end, duration, settle_timeout: None };
        Ok(step(Command::Swipe(swipe), reference.flatten()))
    }
}

fn target(selector: Selector) -> Target {
    Target::Selector(selector.into())
}

/// A step's selector, and the ref that overrides it.
fn split(target: Target) -> (Selector, Option<u64>) {
    match target {
        Target::Ref(reference) => (Selector::text(format!("e{reference}")), Some(reference)),
        Target::Selector(selector) => (*selector, None),
    }
}

fn step(command: Command, reference: Option<u64>) -> Action {
    Action::Step(Box::new(command.into()), reference)
}
