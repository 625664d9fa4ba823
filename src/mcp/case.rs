//! `browser_case`: a list of steps with one verdict.

use std::time::Duration;

use regex::Regex;
use serde_json::{Map, Value};

use super::ToolError;
use super::actions::{Wait, action, resize, several};
use super::arguments::{Arguments, bad, missing};
use super::reply::Answer;
use super::server::Call;
use crate::session::live::{Action, Check, Live, LiveError, Manner, Target};

/// Each kind of step, and its keys beside `do`.
const STEPS: [(&str, &[&str]); 15] = [
    ("goto", &["url"]),
    ("back", &[]),
    ("forward", &[]),
    ("reload", &[]),
    ("act", &["selector", "ref", "kind", "value"]),
    ("select", &["selector", "ref", "values"]),
    ("check", &["selector", "ref", "checked"]),
    ("key", &["selector", "ref", "key"]),
    ("hover", &["selector", "ref"]),
    ("drag", &["selector", "ref", "to", "toRef"]),
    ("resize", &["width", "height"]),
    ("upload", &["selector", "ref", "files"]),
    ("fill_form", &["fields", "submit", "submitRef"]),
    ("wait", &["text", "selector", "ref", "gone", "ms"]),
    ("assert", &["kind", "selector", "ref", "expected", "attribute", "ms"]),
];
const ASSERTS: [&str; 13] = [
    "text_contains",
    "text_matches",
    "text_absent",
    "visible",
    "hidden",
    "value",
    "count",
    "url_contains",
    "title_contains",
    "attribute",
    "checked",
    "enabled",
    "disabled",
];

enum CaseStep {
    Act(Vec<Action>),
    Wait(Wait),
    Assert(Check, Option<Duration>),
}

impl Call<'_> {
    pub async fn case(&self) -> Answer {
        let Some(Value::Array(written)) = self.arguments.json("steps")?.filter(|steps| steps.get(0).is_some()) else {
            return Err(bad(
                "`steps` must be a JSON list of at least one step, such as [{\"do\":\"wait\",\"text\":\"Hi\"}]",
            ));
        };
        let count = written.len();
        let read = |(index, step)| {
            self.read_step(step).map_err(|error| bad(format!("step {}: {error}; no step was run", index + 1)))
        };
        let steps: Vec<_> = written.into_iter().enumerate().map(read).collect::<Result<_, _>>()?;

        let is_fresh = self.arguments.text("sessionId")?.is_none() && self.arguments.text("url")?.is_some();
        let arrival = self.arrive(if is_fresh { None } else { Some(self.session_id()?) }).await;
        let (mut turn, opened, _) = arrival.map_err(|error| match error {
            ToolError::Live(LiveError::Step(error)) => ToolError::Verdict(format!("{error}\nCASE FAILED at step 0")),
            other => other,
        })?;
        let mut lines = Vec::new();
        let mut failed = None;
        for (number, (title, step)) in (1..).zip(&steps) {
            self.progress.send_replace(format!("step {number} of {count}: {title}"));
            if let Err(error) = step.run(&mut turn).await {
                lines.push(format!("{number} FAILED {title}: {error}"));
                failed = Some(number);
                break;
            }
            lines.push(format!("{number} ok {title}"));
        }
        drop(turn);
        opened.close().await;
        let account = lines.join("\n");
        match failed {
            Some(number) => Err(ToolError::Verdict(format!("{account}\nCASE FAILED at step {number}"))),
            None => Ok(format!("{account}\nCASE PASSED ({count}/{count} steps)").into()),
        }
    }

    /// The step, and a few words that name it.
    fn read_step(&self, written: Value) -> Result<(String, CaseStep), ToolError> {
        let mut fields = object(written)?;
        let name = fields.shift_remove("do").and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default();
        let Some((name, keys)) = STEPS.into_iter().find(|(own, _)| *own == name) else {
            return Err(bad(format!(
                "`do` cannot be {name:?}; use one of: {}",
                STEPS.map(|(name, _)| name).join(", ")
            )));
        };
        let step = Arguments::new(fields, keys)?;
        let title = [Some(name.into()), step.text("kind")?, step.target()?.map(|target| target.to_string())];
        let one = |action| CaseStep::Act(vec![action]);
        let step = match name {
            "goto" => one(Action::Open(step.required("url")?)),
            "back" => one(Action::Back),
            "forward" => one(Action::Forward),
            "reload" => one(Action::Reload),
            "act" => one(action(&step)?),
            "select" => one(Action::Select(step.required_target()?, several(&step, "values")?)),
            "check" => one(Action::Check(step.required_target()?, step.flag("checked")?.unwrap_or(true))),
            "key" => one(Action::Press(step.target()?, step.parsed("key")?.ok_or_else(|| missing("key"))?)),
            "hover" => one(Action::Hover(step.required_target()?)),
            "drag" => {
                one(Action::Drag(step.required_target()?, step.target_in("toRef", "to")?.ok_or_else(|| missing("to"))?))
            }
            "resize" => one(resize(&step)?),
            "upload" => one(self.upload(&step)?),
            "fill_form" => CaseStep::Act(form(&step)?),
            "wait" => CaseStep::Wait(Wait::read(&step)?),
            _ => CaseStep::Assert(assertion(&step, step.target()?)?, step.wait()?),
        };
        Ok((title.into_iter().flatten().collect::<Vec<_>>().join(" "), step))
    }
}

impl CaseStep {
    async fn run(&self, live: &mut Live) -> Result<(), LiveError> {
        match self {
            Self::Act(actions) => {
                for action in actions {
                    live.act(action, Manner { patient: true, ..Manner::default() }).await?;
                }
                Ok(())
            }
            Self::Wait(wait) => wait.on(live).await,
            Self::Assert(check, limit) => live.check(check, *limit).await,
        }
    }
}

fn object(written: Value) -> Result<Map<String, Value>, ToolError> {
    match written {
        Value::Object(fields) => Ok(fields),
        other => Err(bad(format!("{other} is not a JSON object"))),
    }
}

fn form(step: &Arguments) -> Result<Vec<Action>, ToolError> {
    let Some(Value::Array(fields)) = step.json("fields")? else {
        return Err(bad("`fields` must be a list, such as [{\"selector\":\"#user\",\"value\":\"demo\"}]"));
    };
    let fill = |field| {
        let field = Arguments::new(object(field)?, &["selector", "ref", "value", "checked"])?;
        Ok(match field.flag("checked")? {
            Some(checked) => Action::Check(field.required_target()?, checked),
            None => Action::Fill(field.required_target()?, field.raw_text("value")?.ok_or_else(|| missing("value"))?),
        })
    };
    fields.into_iter().map(fill).chain(step.target_in("submitRef", "submit")?.map(Action::Click).map(Ok)).collect()
}

/// `within` is the element that the step names.
pub(super) fn assertion(step: &Arguments, within: Option<Target>) -> Result<Check, ToolError> {
    let kind = step.choice("kind", &ASSERTS.map(|kind| (kind, kind)))?.ok_or_else(|| missing("kind"))?;
    let named = within.clone();
    let (element, expected) =
        (|| named.clone().map_or_else(|| step.required_target(), Ok), || step.required("expected"));
    let is_wanted = || step.flag("expected").map(|flag| flag.unwrap_or(true));
    Ok(match kind {
        "text_contains" => Check::TextContains(within, expected()?),
        "text_absent" => Check::TextAbsent(within, expected()?),
        "text_matches" => Check::TextMatches(
            within,
            Regex::new(&expected()?)
                .map_err(|error| bad(format!("`expected` is not a regular expression: {error}")))?,
        ),
        "visible" | "hidden" => match within {
            Some(target) if is_wanted()? == (kind == "visible") => Check::Visible(target),
            Some(target) => Check::Hidden(target),
            None if kind == "visible" => Check::Visible(Target::containing(&expected()?)),
            None => Check::Hidden(Target::containing(&expected()?)),
        },
        "value" => Check::Value(element()?, step.raw_text("expected")?.ok_or_else(|| missing("expected"))?),
        "count" => Check::Count(element()?, step.number("expected")?.ok_or_else(|| missing("expected"))? as usize),
        "url_contains" => Check::UrlContains(expected()?),
        "title_contains" => Check::TitleContains(expected()?),
        "attribute" => Check::Attribute(element()?, step.required("attribute")?, step.raw_text("expected")?),
        "checked" => Check::Checked(element()?, is_wanted()?),
        _ => Check::Enabled(element()?, is_wanted()? == (kind == "enabled")),
    })
}
