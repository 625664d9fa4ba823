//! Doing an action, and telling what came of it.

use std::fmt;
use std::time::Duration;

use super::doing::Doing;
use super::{Action, Live, LiveError, is_check};
use crate::flow::Step;
use crate::page::{Page, PageError, Quoted, Request, Settle};
use crate::session::Call;

/// An agent can look and try again, so it is told of a miss sooner than a flow fails.
const PROMPT_WAIT: Duration = Duration::from_secs(3);
pub(super) const SETTLE_LIMIT: Duration = Duration::from_secs(5);
const MAX_REQUESTS: usize = 8;
const MAX_CONSOLE_ERRORS: usize = 3;
/// Longer addresses lose their query, and longer console errors their end.
const MAX_ITEM_BYTES: usize = 200;

#[derive(Clone, Copy, Debug, Default)]
pub struct Manner {
    /// Work out the flow's selector for an element named by its ref.
    pub records: bool,
    /// Wait for the element as long as a flow would.
    pub patient: bool,
}

impl Manner {
    pub const RECORDING: Self = Self { records: true, patient: false };
}

#[derive(Debug, Default)]
pub struct Receipt {
    /// Such as `done tapOn e9 button "Delete" in:row "Milk"`.
    pub done: String,
    /// What followed, one line each.
    pub events: Vec<String>,
    /// The steps that do the same in a flow. One that starts with `#` stands for what a flow cannot do.
    pub flow: Vec<String>,
    /// Why the step's `expect` did not hold.
    pub unmet: Option<LiveError>,
}

impl Receipt {
    /// As items of a flow's list of commands.
    pub fn flow_lines(&self) -> impl Iterator<Item = String> {
        self.flow.iter().map(|line| if line.starts_with('#') { line.clone() } else { format!("- {line}") })
    }

    /// Adds the flow's lines to what the receipt says.
    pub fn tell_flow(&mut self) {
        let lines: Vec<_> = self.flow_lines().collect();
        self.events.push(format!("flow:\n{}", lines.join("\n")));
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.done)?;
        self.events.iter().try_for_each(|event| write!(formatter, "\n{event}"))
    }
}

impl Live {
    /// A failed `expect` is no error, since the step has happened.
    pub async fn try_step(
        &mut self,
        step: Step,
        reference: Option<u64>,
        expect: Option<Step>,
    ) -> Result<Receipt, LiveError> {
        let mut receipt = self.act(&Action::Step(step.into(), reference), Manner::RECORDING).await?;
        if reference.is_some() {
            receipt.tell_flow();
        }
        if let Some(expect) = expect {
            match self.run_step(&expect, None).await {
                Ok(result) => {
                    let warning = result.problem.map(|problem| format!("expect: failed — {}", problem.message));
                    receipt.events.push(warning.unwrap_or("expect: ok".into()));
                    receipt.flow.push(expect.to_string());
                }
                Err(error) => {
                    receipt.events.push(format!("expect: failed — {error}"));
                    receipt.unmet = Some(error);
                }
            }
        }
        Ok(receipt)
    }

    pub async fn act(&mut self, action: &Action, manner: Manner) -> Result<Receipt, LiveError> {
        let step = if let Action::Step(step, _) = action { Some(step) } else { None };
        if matches!(action, Action::Open(_)) || step.is_some_and(|step| matches!(step.name, "launchApp" | "openLink")) {
            self.revive().await;
        }
        let holds_steps = step.is_some_and(|step| matches!(step.name, "runFlow" | "repeat" | "retry"));
        let uses_screen = step.is_none_or(|step| step.needs_screen()) || holds_steps;
        let is_watched = uses_screen && !step.is_some_and(|step| is_check(step));
        let mut mark = 0;
        if uses_screen {
            let mut page = self.view().await?;
            mark = page.page().map_or(0, |page| page.mark());
            match (page.dialog(), action) {
                // A flow's step can answer a dialog, and dismisses one that it is not meant for.
                (Some(_), Action::Step(..) | Action::Answer { .. }) => {}
                (Some(dialog), _) => return Err(LiveError::Dialog(dialog)),
                (None, _) if is_watched && page.is_showing_a_page() => self.watch = page.watch().await.ok(),
                (None, _) => self.watch = None,
            }
        }

        let is_patient = manner.patient || self.session.options.timeout.is_some();
        let wait = if is_patient { self.flow_wait() } else { PROMPT_WAIT };
        let mut doing = Doing {
            live: self,
            manner,
            wait,
            receipt: Receipt::default(),
            verb: "",
            object: String::new(),
            acted_on: None,
        };
        doing.perform(action).await?;
        let Doing { mut receipt, verb, object, acted_on, .. } = doing;
        let object = acted_on.as_ref().map_or(object, |found| format!("e{} {}", found.reference, found.line));
        receipt.done = format!("done {verb} {object}").trim_end().into();

        if is_watched {
            self.add_changes(&mut receipt.events, acted_on.map(|found| found.reference)).await?;
        }
        if uses_screen && !self.driver().is_phone() {
            self.add_outside_events(&mut receipt.events, mark, matches!(action, Action::Tab(_))).await?;
        }
        Ok(receipt)
    }

    async fn add_changes(&mut self, events: &mut Vec<String>, acted: Option<u64>) -> Result<(), LiveError> {
        let mut page = self.session.screen.view().await?;
        loop {
            let settling = page.settle(Settle::Receipt, SETTLE_LIMIT).await;
            let reading = match settling {
                Ok(pending) if page.is_showing_a_page() => {
                    page.changes(self.watch.as_ref(), acted).await.map(|changes| (changes, pending))
                }
                other => other.map(|pending| (Vec::new(), pending)),
            };
            match reading {
                Ok((changes, pending)) => {
                    events.extend(changes);
                    events.extend(pending.map(|work| format!("unsettled: waiting for {work}")));
                }
                Err(PageError::Navigated) => continue,
                Err(PageError::Dialog(_)) => {}
                // The action itself has happened.
                Err(PageError::Failed(cause)) => events.push(format!("error {cause}")),
                Err(error) => return Err(error.into()),
            }
            return Ok(());
        }
    }

    /// What the page's own script cannot see: its dialogs, tabs, downloads, console and requests.
    async fn add_outside_events(
        &mut self,
        events: &mut Vec<String>,
        mark: u64,
        lists_tabs: bool,
    ) -> Result<(), LiveError> {
        let mut call = Call::default();
        self.session.screen.collect_happenings(&mut call)?;
        events.append(&mut call.log);
        let secrets = self.session.options.secrets.clone();
        let page = self.page().await?;
        if lists_tabs || events.iter().any(|event| event.starts_with("a new tab") || event.starts_with("a tab")) {
            events.push(tabs_line(page));
        }
        if let Some(dialog) = page.dialog() {
            events.push(format!("dialog opened {} {}: accept or dismiss it", dialog.kind, Quoted(&dialog.message)));
        }
        let errors = page.console().into_iter().filter(|line| line.serial > mark && line.level == "error");
        events.extend(errors.take(MAX_CONSOLE_ERRORS).map(|line| {
            let text = secrets.redact(&line.text);
            format!("error console {}", Quoted(&text[..text.floor_char_boundary(MAX_ITEM_BYTES)]))
        }));
        events.extend(net_line(page, mark));
        Ok(())
    }
}

pub(super) fn tabs_line(page: &Page) -> String {
    let tabs = page.tabs().into_iter().enumerate();
    let tabs: Vec<_> = tabs
        .map(|(index, (url, current))| format!("{} {url}{}", index + 1, if current { " (current)" } else { "" }))
        .collect();
    format!("tabs: {}", tabs.join(", "))
}

fn net_line(page: &Page, mark: u64) -> Option<String> {
    let is_of_note = |request: &Request| request.serial > mark && request.is_of_note();
    let requests: Vec<_> = page.requests().into_iter().filter(is_of_note).collect();
    let here = page.tabs().into_iter().find_map(|(url, current)| url::Url::parse(&url).ok().filter(|_| current));
    let origin = here.map(|url| url.origin().ascii_serialization()).unwrap_or_default();
    let mut shown: Vec<_> = requests
        .iter()
        .take(MAX_REQUESTS)
        .cloned()
        .map(|mut request| {
            if let Some((path, _)) = request.url.split_once('?').filter(|_| request.url.len() > MAX_ITEM_BYTES) {
                request.url = format!("{path}?…");
            }
            if let Some(path) = request.url.strip_prefix(&origin).filter(|path| path.starts_with('/')) {
                request.url = path.into();
            }
            request.to_string()
        })
        .collect();
    shown.extend((requests.len() > MAX_REQUESTS).then(|| format!("and {} more", requests.len() - MAX_REQUESTS)));
    (!shown.is_empty()).then(|| format!("net: {}", shown.join(", ")))
}
