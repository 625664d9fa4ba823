//! Carries out an action. Whatever a flow has a command for runs as that command.

use std::time::Duration;

use super::target::selector_of;
use super::{Action, Live, LiveError, Manner, Receipt, TabMove, Target, is_check};
use crate::flow::{self, Command, Direction, Late, Selector, Step};
use crate::page::{Choice, Found, Need, Query};
use crate::session::event::StepStatus;

/// An element as this call finds it, and as a flow would.
struct Aim {
    reference: Option<u64>,
    selector: Selector,
}

impl Aim {
    fn query(&self) -> Query {
        Query { reference: self.reference, selector: self.selector.clone(), ..Query::default() }
    }
}

/// One action under way.
pub(super) struct Doing<'a> {
    pub live: &'a mut Live,
    pub manner: Manner,
    pub wait: Duration,
    pub receipt: Receipt,
    /// The receipt's word for what was done, and what it was done to.
    pub verb: &'static str,
    pub object: String,
    pub acted_on: Option<Found>,
}

/// As a flow's `tapOn: TARGET`.
pub fn tap(target: Selector) -> flow::Tap {
    let delay = Duration::from_millis(100);
    flow::Tap {
        target,
        repeat: 1,
        delay,
        retry_tap_if_no_change: false,
        wait_until_visible: false,
        settle_timeout: None,
    }
}

pub(super) fn open_link(link: String) -> Command {
    Command::OpenLink(flow::OpenLink { link, browser: false, auto_verify: false })
}

/// A local address with no scheme is plain HTTP, where a flow would assume HTTPS.
pub fn with_scheme(address: &str) -> String {
    let is_local = ["localhost", "127.0.0.1", "[::1]"]
        .iter()
        .any(|host| address.strip_prefix(host).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '/'])));
    if is_local { format!("http://{address}") } else { address.into() }
}

impl Doing<'_> {
    pub async fn perform(&mut self, action: &Action) -> Result<(), LiveError> {
        match action {
            Action::Step(step, None) => self.run(Step::clone(step), None).await,
            Action::Step(step, Some(reference)) => self.run_on_ref(step, *reference).await,
            Action::Open(address) => self.run(open_link(with_scheme(address.trim())).into(), None).await,
            Action::Back => self.run(Command::Back.into(), None).await,
            Action::Forward => self.run(Command::Forward.into(), None).await,
            Action::Reload => self.run(Command::Reload.into(), None).await,
            Action::Click(target) => self.on(target, |target| Command::TapOn(tap(target))).await,
            Action::DoubleClick(target) => self.on(target, |target| Command::DoubleTapOn(tap(target))).await,
            Action::Hover(target) => self.on(target, Command::Hover).await,
            Action::Check(target, checked) => {
                self.on(target, if *checked { Command::Check } else { Command::Uncheck }).await
            }
            Action::Fill(target, text) => self.fill(target, text).await,
            Action::Type(target, text) => {
                let field = self.focus(target.as_ref()).await?;
                self.run(Command::InputText(flow::Text { text: text.clone() }).into(), None).await?;
                self.acted_on = field;
                Ok(())
            }
            Action::Press(target, key) => {
                self.focus(target.as_ref()).await?;
                self.run(Command::PressKey(flow::PressKey { key: key.clone() }).into(), None).await
            }
            Action::Select(target, options) => self.select(target, options).await,
            Action::Drag(from, to) => {
                let (from, to) = (self.aim(from).await?, self.aim(to).await?);
                let found = self.live.page().await?.drag(&from.query(), &to.query(), self.wait).await?;
                let drag = Command::DragAndDrop(flow::DragAndDrop { from: from.selector, to: to.selector });
                self.did("drag", found, [drag.to_string()]);
                Ok(())
            }
            Action::Scroll(None, direction) => {
                self.run(Command::Scroll(flow::Scroll { direction: *direction }).into(), None).await
            }
            Action::Scroll(Some(target), direction) => self.scroll_in(target, *direction).await,
            Action::Reveal(target) => {
                let aim = self.aim(target).await?;
                let found = self.live.page().await?.reveal(&aim.query(), true, self.wait).await?;
                self.did("scroll", found, [format!("scrollUntilVisible: {{element: {}}}", aim.selector)]);
                Ok(())
            }
            Action::Upload(target, files) => {
                self.on(target, |target| Command::UploadFile(flow::UploadFile { target, files: files.clone() })).await
            }
            Action::Resize(viewport) => {
                self.live.session.set_viewport(*viewport).await?;
                (self.verb, self.object) = ("resize", viewport.to_string());
                self.receipt.flow.push("# resize: flows have no such step".into());
                Ok(())
            }
            Action::Answer { accept, text } => self.answer(*accept, text.as_deref()).await,
            Action::Tab(to) => {
                let page = self.live.page().await?;
                let line = match *to {
                    TabMove::List => None,
                    TabMove::Close => Some(page.close_tab().await.map(|()| Command::CloseTab.to_string())?),
                    TabMove::To(number) => {
                        page.switch_tab(number.wrapping_sub(1))?;
                        Some(format!("switchTab: {}", number - 1))
                    }
                };
                self.verb = "tab";
                self.receipt.flow.extend(line);
                Ok(())
            }
        }
    }

    async fn aim(&mut self, target: &Target) -> Result<Aim, LiveError> {
        let reference = match target {
            Target::Selector(selector) => return Ok(Aim { reference: None, selector: Selector::clone(selector) }),
            Target::Ref(reference) => *reference,
        };
        let found = self.live.locate(reference).await?;
        if found.reference != reference {
            self.receipt.events.push(format!("e{reference} was drawn anew, and is now e{}", found.reference));
        }
        let selector = if self.manner.records { self.live.view().await?.selector_for(&found).await? } else { None };
        let selector =
            selector.unwrap_or_else(|| Selector::text(format!("e{reference}, which no selector singles out")));
        Ok(Aim { reference: Some(found.reference), selector })
    }

    async fn on(&mut self, target: &Target, command: impl FnOnce(Selector) -> Command) -> Result<(), LiveError> {
        let Aim { reference, selector } = self.aim(target).await?;
        self.run(command(selector).into(), reference).await
    }

    async fn run_on_ref(&mut self, step: &Step, reference: u64) -> Result<(), LiveError> {
        let target = Target::Ref(reference);
        if step.name.starts_with("input") || matches!(step.name, "eraseText" | "pressKey" | "pasteText") {
            let field = self.focus(Some(&target)).await?;
            self.run(step.clone(), None).await?;
            self.acted_on = field;
            return Ok(());
        }
        let aim = self.aim(&target).await?;
        let mut command = step.command.ready().cloned();
        match command.as_mut().map(selector_of) {
            Some(Some(selector)) => *selector = aim.selector,
            Some(None) => return Err(LiveError::failed(format!("`{}` takes no element; leave `ref` out", step.name))),
            None => self.receipt.events.push(format!("in a flow, give the step the selector {}", aim.selector)),
        }
        self.run(step.clone(), aim.reference).await?;
        if let Some((line, command)) = self.receipt.flow.last_mut().zip(command) {
            *line = command.to_string();
        }
        Ok(())
    }

    async fn run(&mut self, mut step: Step, reference: Option<u64>) -> Result<(), LiveError> {
        if !is_check(&step) {
            step.timeout.get_or_insert(Late::Ready(self.wait));
        }
        let result = self.live.run_step(&step, reference).await?;
        (self.verb, self.acted_on) = (step.name, self.live.session.screen.acted_on.take());
        self.object = step.title().split_once(": ").map(|(_, params)| params.into()).unwrap_or_default();
        match (result.status, result.problem) {
            (StepStatus::Warned, Some(problem)) => {
                self.receipt.events.push(format!("optional, and failed: {}", problem.message))
            }
            (StepStatus::Skipped, _) => self.receipt.events.push("skipped: its condition is false".into()),
            _ => {}
        }
        self.receipt.events.extend(result.log);
        let written = result.files.iter().filter(|_| step.name.starts_with("take") || step.name == "stopRecording");
        self.receipt.events.extend(written.map(|path| format!("wrote {}", path.display())));
        let line = match step.command.ready() {
            Some(Command::InputText(input)) => self.typing(&input.text),
            Some(Command::OpenLink(open)) => self.opening(&open.link),
            _ => step.to_string(),
        };
        self.receipt.flow.push(line);
        Ok(())
    }

    fn did(&mut self, verb: &'static str, found: Found, flow: impl IntoIterator<Item = String>) {
        (self.verb, self.acted_on) = (verb, Some(found));
        self.receipt.flow.extend(flow);
    }

    async fn focus(&mut self, target: Option<&Target>) -> Result<Option<Found>, LiveError> {
        let Some(target) = target else { return Ok(None) };
        let aim = self.aim(target).await?;
        let found = self.live.view().await?.focus_on(&aim.query(), self.wait).await?;
        self.receipt.flow.push(Command::TapOn(tap(aim.selector)).to_string());
        Ok(Some(found))
    }

    async fn fill(&mut self, target: &Target, text: &str) -> Result<(), LiveError> {
        let (aim, secrets) = (self.aim(target).await?, self.live.session.options.secrets.clone());
        let mut page = self.live.view().await?;
        let found = page.find(&aim.query(), Need::Usable, self.wait).await?;
        if found.tag == "select" {
            return self.select(target, &[text.into()]).await;
        }
        if let (Some(_), Ok(checked)) = (found.checked, text.parse()) {
            return self.on(target, if checked { Command::Check } else { Command::Uncheck }).await;
        }
        let facts = page.facts(&found, None).await?;
        if facts.password {
            secrets.add(text);
        }
        let found = page.fill(&aim.query(), text, self.wait).await?;
        if facts.picked {
            self.did(
                "fill",
                found,
                [Command::Fill(flow::Fill { target: aim.selector, with: text.into() }).to_string()],
            );
            return Ok(());
        }
        let erase = facts.values.iter().any(|value| !value.is_empty()).then(|| "eraseText".into());
        let typing = (!text.is_empty()).then(|| self.typing(text));
        self.did("fill", found, [Command::TapOn(tap(aim.selector)).to_string()].into_iter().chain(erase).chain(typing));
        Ok(())
    }

    async fn select(&mut self, target: &Target, options: &[String]) -> Result<(), LiveError> {
        let aim = self.aim(target).await?;
        let choices: Vec<_> = options.iter().cloned().map(Choice::Either).collect();
        let page = self.live.page().await?;
        let found = page.choose(&aim.query(), &choices, self.wait).await?;
        let (option, options) = match options {
            [option] => {
                // The first is the select's value, and the rest its chosen labels.
                let values = page.facts(&found, None).await.map(|facts| facts.values).unwrap_or_default();
                (Some(values.get(1).unwrap_or(option).clone()), None)
            }
            several => (None, Some(several.to_vec())),
        };
        let select =
            flow::SelectOption { target: aim.selector, option, option_value: None, option_or_value: None, options };
        self.did("selectOption", found, [Command::SelectOption(select).to_string()]);
        Ok(())
    }

    async fn scroll_in(&mut self, target: &Target, direction: Direction) -> Result<(), LiveError> {
        // A finger moves against the scroll.
        let direction = Some(match direction {
            Direction::Up => Direction::Down,
            Direction::Down => Direction::Up,
            Direction::Left => Direction::Right,
            Direction::Right => Direction::Left,
        });
        let duration = Duration::from_millis(400);
        let swipe =
            |from| flow::Swipe { direction, from: Some(from), start: None, end: None, duration, settle_timeout: None };
        self.on(target, |from| Command::Swipe(swipe(from))).await?;
        (self.verb, self.object) = ("scroll", format!("in {target}"));
        Ok(())
    }

    async fn answer(&mut self, accept: bool, text: Option<&str>) -> Result<(), LiveError> {
        let page = self.live.page().await?;
        if let Some(dialog) = page.dialog().filter(|dialog| text.is_some() && dialog.kind != "prompt") {
            return Err(LiveError::failed(format!("the {dialog} takes no text; accept or dismiss it")));
        }
        self.object = page.dialog().map(|dialog| dialog.to_string()).unwrap_or_default();
        page.answer_dialog(accept, text).await?;
        self.verb = if accept { "accept" } else { "dismiss" };
        let typing = text.map(|text| self.typing(text));
        self.receipt
            .flow
            .extend(typing.into_iter().chain([format!("pressKey: {}", if accept { "Enter" } else { "Escape" })]));
        Ok(())
    }
}
