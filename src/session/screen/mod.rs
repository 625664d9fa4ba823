//! The steps that use the screen.

mod apps;
mod blackout;
mod browsers;
mod checks;
mod commands;
mod devices;
mod dialogs;
mod downloads;
mod fault;
mod gestures;
mod images;
mod locators;
pub(super) mod output;
mod recording;
mod tabs;
mod view;

use std::time::{Duration, Instant};

use indexmap::IndexSet;

use super::event::Problem;
use super::{Call, Options, StepError};
use crate::config::{EngineKind, Viewport};
use crate::engine::Profile;
use crate::flow::{Command, Form, Selector};
use crate::guard::Routes;
use crate::page::{Clock, Found, Happening, Miss, Page, PageError, Query, Settle, Shortfall};
pub(super) use apps::address;
pub use blackout::{Framing, Picture};
use browsers::Person;
use commands::is_action;
use devices::Driven;
use downloads::Kept;
use fault::{Fault, Outcome};
use recording::Recording;
pub use view::View;

pub(super) const TAPSTEP_WAIT: Duration = Duration::from_secs(10);
const MAESTRO_WAIT: Duration = Duration::from_secs(17);
/// For Maestro's optional steps and conditions.
const MAESTRO_SHORT_WAIT: Duration = Duration::from_secs(7);

/// Opens its browser or device at the first step that needs one.
pub struct Screen {
    options: Options,
    driven: Driven,
    /// Of the current browser.
    page: Option<Page>,
    person: Person,
    /// The other browsers.
    waiting: Vec<(Person, Option<Page>)>,
    /// What a new browser gets.
    flow_profile: Profile,
    clock: Option<Clock>,
    downloads: Vec<Kept>,
    pub routes: Routes,
    pub blocked: IndexSet<String>,
    /// Known even after a crash has taken the page.
    engine: Option<EngineKind>,
    last_action: Instant,
    recording: Option<Recording>,
    /// An element that the next step acts on, whatever its selector says.
    pub aimed_at: Option<u64>,
    /// The element that the last step acted on.
    pub acted_on: Option<Found>,
    /// Why the last step found no element to use.
    pub missed: Option<Miss>,
    /// A failure gets no screenshot or logs, since an agent can ask for them.
    pub terse: bool,
}

impl Screen {
    pub fn new(options: &Options) -> Self {
        Self {
            options: options.clone(),
            driven: Driven::new(options.device.default_driver()),
            page: None,
            person: Person::new(browsers::FIRST, &options.case.profile, options.case.start.as_deref()),
            waiting: Vec::new(),
            flow_profile: options.case.profile.clone(),
            clock: None,
            downloads: Vec::new(),
            routes: Routes::default(),
            blocked: IndexSet::new(),
            engine: None,
            last_action: Instant::now(),
            recording: None,
            aimed_at: None,
            acted_on: None,
            missed: None,
            terse: false,
        }
    }

    /// The future may be dropped at any await, when the flow is cancelled.
    pub async fn run(&mut self, command: &Command, call: &mut Call) -> Result<(), StepError> {
        (self.acted_on, self.missed) = (None, None);
        let outcome = loop {
            match self.pass_dialog(command, call).await {
                Ok(false) => {}
                answered => break answered.map(drop),
            }
            match self.perform(command, call).await {
                // It opened while the step was still waiting, so the step has yet to act.
                Err(Fault::Page(PageError::Dialog(_))) if self.last_action.elapsed() < MAESTRO_WAIT * 2 => {}
                outcome => break outcome,
            }
        };
        self.aimed_at = None;
        if is_action(command) {
            if let (Some(page), Ok(())) = (&self.page, &outcome) {
                // A crash here is the next step's to report.
                let _ = page.await_arrivals(self.options.timeout.unwrap_or(TAPSTEP_WAIT)).await;
            }
            self.last_action = Instant::now();
        }
        let outcome = outcome.and(self.note_happenings(call)).and(self.record_frame().await);
        let mut outcome = outcome.map_err(|fault| self.report(fault));
        let challenge = || self.page.as_ref()?.challenge();
        match &mut outcome {
            Err(error) => error.problem_mut().message.extend(challenge().map(|challenge| format!("; {challenge}"))),
            Ok(()) if matches!(command, Command::LaunchApp(_) | Command::OpenLink(_)) => call.log.extend(challenge()),
            Ok(()) => {}
        }
        outcome
    }

    /// Whether the `visible` or `notVisible` of a condition holds.
    pub async fn holds(&mut self, selector: &Selector, visible: bool, call: &Call) -> Result<bool, StepError> {
        let query = Query::new(selector, call.form);
        let settling = self.options.timeout.unwrap_or(TAPSTEP_WAIT);
        let wait = match call.form {
            Form::Tapstep => Duration::ZERO,
            Form::Maestro => settling.min(MAESTRO_SHORT_WAIT).saturating_sub(self.last_action.elapsed()),
        };
        let looking = async {
            let mut page = self.view().await?;
            if let Some(dialog) = page.dialog() {
                return Ok(dialogs::shows(&dialog, &query) == visible);
            }
            page.settle(Settle::Full, settling).await?;
            match page.expect(&query, visible, wait).await {
                Err(PageError::Missed(miss)) if !matches!(miss.shortfall, Shortfall::Busy(_)) => Ok(false),
                seen => seen.map(|()| true),
            }
        };
        looking.await.map_err(|error| self.report(Fault::Page(error)))
    }

    /// Adds the screenshot, snapshot, console and requests, if a page is open.
    pub async fn explain(&mut self, problem: &mut Problem) {
        if self.driver().is_phone() && !self.terse {
            return Box::pin(self.explain_device(problem)).await;
        }
        let Some(page) = self.page.as_mut().filter(|_| !self.terse) else { return };
        let latest = |lines: Vec<String>| lines[lines.len().saturating_sub(50)..].to_vec();
        problem.console = latest(page.console().iter().map(ToString::to_string).collect());
        let telling = page.requests().into_iter().filter(|request| request.is_of_note() || !request.finished);
        problem.requests = latest(telling.map(|request| request.to_string()).collect());
        if !page.is_showing_a_page() {
            return;
        }
        problem.url = page.place().await.ok().map(|place| place.url);
        // Often the real cause, as when a login was refused.
        let error = page.shown_error().await.unwrap_or_default().filter(|error| !problem.message.contains(error));
        problem.message.extend(error.map(|error| format!("; the page shows the error {error}")));
        problem.snapshot = page.snapshot(None).await.ok().map(|snapshot| snapshot.excerpt());
        if let Ok(png) = page.screenshot().await {
            problem.screenshot = output::write_new(&self.options, "failure.png", &png).ok();
        }
    }

    /// `None` until a browser has been opened.
    pub fn engine(&self) -> Option<EngineKind> {
        self.engine
    }

    pub async fn set_viewport(&mut self, viewport: Viewport) -> Result<(), StepError> {
        self.options.viewport = viewport;
        for (_, page) in self.pages().collect::<Vec<_>>() {
            page.resize(viewport).await?;
        }
        Ok(())
    }

    pub async fn close(&mut self) {
        if let Some(page) = &mut self.page {
            page.wind_down().await;
        }
        // A download that the last step started is kept, though no step is left to name it.
        let _ = self.note_happenings(&mut Call::default());
        let others = self.waiting.drain(..).filter_map(|(_, page)| page);
        for page in self.page.take().into_iter().chain(others).collect::<Vec<_>>() {
            page.close().await;
        }
        self.driven.close().await;
    }

    /// The hosts that `allowedHosts` has blocked since the last call.
    pub fn take_blocked(&mut self) -> Vec<String> {
        self.note_blocked(&mut Call::default());
        std::mem::take(&mut self.blocked).into_iter().collect()
    }

    fn note_blocked(&mut self, call: &mut Call) {
        if self.person.profile.access.allowed_hosts.is_empty() {
            return;
        }
        for host in self.pages().flat_map(|(_, page)| page.blocked()).collect::<Vec<_>>() {
            if self.blocked.insert(host.clone()) {
                call.log.push(format!("blocked {host}, which is not in `allowedHosts`"));
            }
        }
    }

    /// How long the step waits for its element.
    pub fn wait(&self, call: &Call) -> Duration {
        call.timeout.unwrap_or_else(|| match call.form {
            Form::Tapstep => self.options.timeout.unwrap_or(TAPSTEP_WAIT),
            Form::Maestro => {
                let whole = self.options.timeout.unwrap_or(MAESTRO_WAIT);
                let whole = if call.optional { whole.min(MAESTRO_SHORT_WAIT) } else { whole };
                whole.saturating_sub(self.last_action.elapsed())
            }
        })
    }

    fn query(&self, selector: &Selector, call: &Call) -> Query {
        Query { reference: self.aimed_at, ..Query::new(selector, call.form) }
    }

    /// Logs new and closed tabs, and moves downloads to the output folder.
    pub fn collect_happenings(&mut self, call: &mut Call) -> Result<(), StepError> {
        self.note_happenings(call).map_err(|fault| self.report(fault))
    }

    fn note_happenings(&mut self, call: &mut Call) -> Outcome {
        self.note_blocked(call);
        for happening in self.page.iter().flat_map(Page::take_happenings) {
            call.log.push(match happening {
                Happening::TabOpened => "a new tab opened".into(),
                Happening::TabClosed => "a tab closed".into(),
                Happening::Downloaded(download) => {
                    let path = output::keep_download(&self.options, &download)?;
                    call.files.push(path.clone());
                    self.downloads.push(Kept { name: download.name, path: path.clone() });
                    format!("downloaded {}", path.display())
                }
            });
        }
        Ok(())
    }

    fn report(&mut self, fault: Fault) -> StepError {
        match fault {
            Fault::Step(error) => error,
            Fault::Page(error) => {
                if let PageError::Missed(miss) = &error {
                    self.missed = Some(Miss::clone(miss));
                }
                error.into()
            }
        }
    }
}
