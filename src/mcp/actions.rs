//! The actions and waits that a call's arguments ask for.

use std::time::Duration;

use super::ToolError;
use super::arguments::{Arguments, bad, missing};
use super::tools::KINDS;
use crate::session::live::{Action, Check, Live, LiveError, TabMove, Target};

/// The action of `browser_act`, of `act` and of a case's `act` step.
pub(super) fn action(arguments: &Arguments) -> Result<Action, ToolError> {
    let others = [("tap", "click"), ("tapOn", "click"), ("input", "type"), ("inputText", "type"), ("key", "press")];
    let kind = arguments.text("kind")?.unwrap_or_default();
    let kind = match others.iter().find(|(other, _)| *other == kind) {
        Some((_, ours)) => Some(*ours),
        None => arguments.choice("kind", &KINDS.map(|kind| (kind, kind)))?,
    };
    let (target, element) = (arguments.target()?, || arguments.required_target());
    let text = || arguments.raw_text("value")?.ok_or_else(|| missing("value"));
    Ok(match kind {
        None if arguments.text("value")?.is_some() => {
            return Err(bad("a click takes no `value`; set `kind`, such as fill"));
        }
        None | Some("click") => Action::Click(element()?),
        Some("dblclick") => Action::DoubleClick(element()?),
        Some("fill") => Action::Fill(element()?, text()?),
        Some("type") => Action::Type(target, text()?),
        Some("press") => Action::Press(target, arguments.parsed("value")?.ok_or_else(|| missing("value"))?),
        Some("select") => Action::Select(element()?, several(arguments, "value")?),
        Some("check") => Action::Check(element()?, arguments.flag("value")?.unwrap_or(true)),
        Some("uncheck") => Action::Check(element()?, false),
        Some("hover") => Action::Hover(element()?),
        Some("drag") => Action::Drag(element()?, Target::parse(&arguments.required("value")?)),
        Some("scroll") => match (target, arguments.parsed("value")?) {
            (Some(target), None) => Action::Reveal(target),
            (target, direction) => Action::Scroll(target, direction.unwrap_or(crate::flow::Direction::Down)),
        },
        Some("back") => Action::Back,
        Some("forward") => Action::Forward,
        Some("reload") => Action::Reload,
        Some("dialog") => {
            let value = arguments
                .required("value")
                .map_err(|_| bad("set `value` to accept or dismiss, or to accept:TEXT for a prompt"))?;
            match value.trim().to_lowercase().as_str() {
                "accept" | "ok" | "true" => Action::Answer { accept: true, text: None },
                "dismiss" | "cancel" | "false" => Action::Answer { accept: false, text: None },
                _ => {
                    Action::Answer { accept: true, text: Some(value.strip_prefix("accept:").unwrap_or(&value).into()) }
                }
            }
        }
        Some(_) => Action::Tab(match arguments.text("value")?.as_deref().map(str::trim) {
            None | Some("list") => TabMove::List,
            Some("close") => TabMove::Close,
            Some(number) => TabMove::To(
                number.parse().map_err(|_| bad("set `value` to a tab's number, from 1, or to close or list"))?,
            ),
        }),
    })
}

pub(super) fn several(arguments: &Arguments, name: &str) -> Result<Vec<String>, ToolError> {
    Some(arguments.texts(name)?).filter(|items| !items.is_empty()).ok_or_else(|| missing(name))
}

/// What `browser_wait_for`, or a case's `wait` step, waits for.
pub(super) struct Wait {
    checks: Vec<Check>,
    limit: Option<Duration>,
}

impl Wait {
    pub fn read(arguments: &Arguments) -> Result<Self, ToolError> {
        Self::of(arguments.target()?, arguments)
    }

    /// `named` is the element that the call names, apart from its `text`.
    pub fn of(named: Option<Target>, arguments: &Arguments) -> Result<Self, ToolError> {
        let (text, limit) = (arguments.text("text")?, arguments.wait()?);
        let target = match (named, text) {
            (Some(Target::Selector(mut selector)), Some(text)) => {
                selector.contains = Some(text);
                Some(Target::Selector(selector))
            }
            (Some(Target::Ref(_)), Some(_)) => return Err(bad("give `text` alone or with `selector`, not with `ref`")),
            (target, text) => target.or(text.as_deref().map(Target::containing)),
        };
        let checks: Vec<_> = match arguments.flag("gone") {
            Ok(Some(true)) => {
                vec![Check::Hidden(target.ok_or_else(|| bad("say what is to go, in `text` or `selector`"))?)]
            }
            Ok(_) => target.map(Check::Visible).into_iter().collect(),
            Err(_) => {
                target.map(Check::Visible).into_iter().chain([Check::Gone(arguments.required("gone")?)]).collect()
            }
        };
        if checks.is_empty() && limit.is_none() {
            return Err(bad("say what to wait for: `text`, `selector`, `gone` or `ms`"));
        }
        Ok(Self { limit: limit.filter(|limit| checks.is_empty() || !limit.is_zero()), checks })
    }

    pub async fn on(&self, live: &mut Live) -> Result<(), LiveError> {
        if self.checks.is_empty() {
            tokio::time::sleep(self.limit.unwrap_or_default()).await;
        }
        for check in &self.checks {
            live.check(check, self.limit).await?;
        }
        Ok(())
    }
}

pub(super) fn resize(arguments: &Arguments) -> Result<Action, ToolError> {
    let side = |name| arguments.number(name)?.ok_or_else(|| missing(name));
    crate::config::Viewport::new(side("width")?, side("height")?).map(Action::Resize).map_err(bad)
}
