//! A screen that is a phone, or the window of an app that is already running.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Outcome, Screen, View, apps, output};
use crate::device::{Claim, Device, DeviceError, Driver, Used};
use crate::flow::{Command, Flow, LaunchApp, Needs, OpenLink, Platform, is_web_address};
use crate::page::{Page, PageError};
use crate::session::event::Problem;
use crate::session::{Call, StepError};

/// What the screen drives, and its hold on that.
#[derive(Default)]
pub(super) struct Driven {
    pub driver: Driver,
    claim: Option<Claim>,
    device: Option<Box<Device>>,
    /// Where the running recording goes.
    video: Option<PathBuf>,
}

impl Driven {
    pub fn new(driver: Driver) -> Self {
        Self { driver, ..Self::default() }
    }

    pub async fn close(&mut self) {
        if let Some(device) = self.device.take() {
            Box::pin(device.close()).await;
        }
        (self.claim, self.video) = (None, None);
    }
}

impl Screen {
    pub fn driver(&self) -> Driver {
        self.driven.driver
    }

    /// `None` until a device or an app has been taken.
    pub fn used(&self) -> Option<Used> {
        self.driven.claim.as_ref().map(|claim| Used::new(self.driver(), &claim.id))
    }

    /// Turns to the screen that the flow needs. If that is a device, it waits for its turn there.
    pub async fn turn_to(&mut self, flow: &Flow, driver: Driver) -> Result<(), StepError> {
        if driver != self.driver() {
            self.close().await;
            self.driven.driver = driver;
        }
        if driver == Driver::Web || !flow.needs_screen {
            return Ok(());
        }
        if flow.header.viewport.is_some() || flow.header.world != Default::default() {
            let keys = "`viewport`, `locale`, `timeZone` and `origins` in a header";
            return Err(StepError::failed(format!("{keys} need a browser that airstep starts; {}", self.runs_on())));
        }
        self.claim().await.map_err(PageError::from)?;
        self.last_action = Instant::now();
        Ok(())
    }

    async fn claim(&mut self) -> Result<String, DeviceError> {
        let Driven { driver, claim, .. } = &mut self.driven;
        match claim {
            Some(claim) => Ok(claim.id.clone()),
            None => Ok(claim.insert(self.options.device.claim(*driver).await?).id.clone()),
        }
    }

    /// The page or the device, which is opened if need be.
    pub async fn view(&mut self) -> Result<View<'_>, PageError> {
        Ok(if self.driver().is_phone() { View::Device(self.device().await?) } else { View::Page(self.page().await?) })
    }

    pub async fn device(&mut self) -> Result<&mut Device, PageError> {
        let device = match self.driven.device.take() {
            Some(device) => device,
            None => Box::pin(self.open_device()).await?.into(),
        };
        Ok(self.driven.device.insert(device))
    }

    async fn open_device(&mut self) -> Result<Device, PageError> {
        if !self.driver().is_phone() {
            return Err(PageError::Failed(format!("this needs a device; {}", self.runs_on())));
        }
        let id = self.claim().await?;
        Ok(Device::open(&self.options.device, self.driver(), &id).await?)
    }

    /// The window of the app, in place of a browser.
    pub(super) async fn open_window(&mut self, timeout: Duration) -> Result<Page, PageError> {
        let Driver::App(port) = self.driver() else {
            return Err(PageError::Failed(format!("this needs a browser; {}", self.runs_on())));
        };
        if self.person.profile != Default::default() {
            let keys = "`allowedHosts`, `locale`, `timeZone` and `origins`";
            return Err(PageError::Failed(format!("{keys} need a browser that airstep starts; {}", self.runs_on())));
        }
        self.claim().await?;
        let mut page = Page::attach(&self.options.browsers, port, timeout).await?;
        self.adopt(&mut page);
        Ok(page)
    }

    fn runs_on(&self) -> String {
        match self.driver() {
            Driver::Web => "this flow runs on the web".into(),
            Driver::App(_) => "this flow runs in an app that is already open".into(),
            phone => format!("this flow runs on {}", phone.platform()),
        }
    }

    /// Refuses a command that has no meaning on a phone, or in an app's own window.
    pub fn admit(&self, command: &Command, name: &str) -> Result<(), StepError> {
        use Command::*;
        let needs_own_browser = matches!(command, Route(_) | Unroute(_) | SwitchBrowser(_) | LoadState(_));
        let needed = match self.driver() {
            Driver::App(_) if needs_own_browser || matches!(command, StopApp(_) | KillApp(_) | OpenTab(_)) => {
                "a browser that airstep starts"
            }
            Driver::Web | Driver::App(_) => return Ok(()),
            _ if needs_own_browser || matches!(command, AssertRequest(_) | SaveState(_)) => "a browser",
            _ if command.needs() == Needs::Web => "a browser",
            _ => return Ok(()),
        };
        Err(StepError::failed(format!("{name} needs {needed}; {}", self.runs_on())))
    }

    /// airstep did not start the app, so to launch it is to load its page anew.
    pub(super) async fn relaunch(&mut self, launch: &LaunchApp, call: &Call) -> Outcome {
        let named = launch.url.as_ref().or(launch.app_id.as_ref().filter(|app| is_web_address(app)));
        let url = named.or(call.app_url.as_ref()).map(|url| apps::address(url, call)).transpose()?;
        self.prepare_launch(launch).await?;
        let page = self.page().await?;
        match url {
            Some(url) if launch.stop_app => page.load(&url).await?,
            None if launch.stop_app && !launch.clear_state => page.traverse(0).await?,
            _ => {}
        }
        if launch.clear_state {
            page.clear_window().await?;
        }
        Ok(())
    }

    /// Runs a command that a phone does in its own way. Says whether it was one of those.
    pub(super) async fn perform_on_phone(&mut self, command: &Command, call: &mut Call) -> Outcome<bool> {
        let wait = self.wait(call);
        match command {
            Command::Scroll(scroll) => self.device().await?.scroll(scroll.direction).await?,
            Command::ScrollUntilVisible(scroll) => {
                let query = self.query(&scroll.target, call);
                self.device().await?.scroll_until_visible(&query, scroll).await?
            }
            Command::Swipe(swipe) if let Some(direction) = swipe.direction => {
                let from = swipe.from.as_ref().map(|from| self.query(from, call));
                self.device().await?.swipe(from.as_ref(), direction, swipe.duration, wait).await?
            }
            Command::AssertDarkMode | Command::AssertLightMode => {
                let name = |dark| if dark { "dark mode" } else { "light mode" };
                let is_dark = self.device().await?.is_dark().await?;
                if is_dark != (*command == Command::AssertDarkMode) {
                    let (expected, actual) = (name(!is_dark), name(is_dark));
                    return Err(StepError::mismatch(
                        format!("expected {expected}, but found {actual}"),
                        expected,
                        actual,
                    )
                    .into());
                }
            }
            Command::StartRecording(start) => {
                if self.driven.video.is_some() {
                    return Err(StepError::failed("a recording is already running; add `stopRecording` first").into());
                }
                let path = output::path_for(&self.options, &start.path, "mp4")?;
                self.device().await?.act().start_recording().await?;
                self.driven.video = Some(path);
            }
            Command::StopRecording if let Some(path) = self.driven.video.take() => {
                output::write(&path, &self.device().await?.act().stop_recording(&mut call.log).await?)?;
                call.files.push(path);
            }
            Command::OpenLink(open) => {
                let link = open.link.trim();
                let link = if apps::has_scheme(link) { link.into() } else { apps::address(link, call)?.into() };
                return self.obey(&Command::OpenLink(OpenLink { link, ..open.clone() }), call).await;
            }
            _ => {
                // A flow that iOS shares often starts with it, and on Android there is nothing for it to do.
                call.optional |= *command == Command::ClearKeychain && self.driver().platform() == Platform::Android;
                return self.obey(command, call).await;
            }
        }
        Ok(true)
    }

    async fn obey(&mut self, command: &Command, call: &mut Call) -> Outcome<bool> {
        let wait = self.wait(call);
        Ok(self.device().await?.obey(command, call.app_id.as_deref(), wait, &mut call.log).await?)
    }

    /// Adds the snapshot and a screenshot, if a device is open.
    pub(super) async fn explain_device(&mut self, problem: &mut Problem) {
        let Some(device) = &mut self.driven.device else { return };
        problem.snapshot = device.snapshot(None).await.ok().map(|snapshot| snapshot.excerpt());
        if let Ok(png) = self.shoot().await {
            problem.screenshot = output::write_new(&self.options, "failure.png", &png).ok();
        }
    }
}

impl From<DeviceError> for super::Fault {
    fn from(error: DeviceError) -> Self {
        Self::Page(error.into())
    }
}
