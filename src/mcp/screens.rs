//! Which screen the flow and device tools work on.

use super::{ToolError, Workspace};
use crate::device::{Attached, Choice, DeviceError, Driver};
use crate::page::PageError;

impl Workspace {
    /// The command line's, until another is selected.
    pub fn choice(&self) -> Choice {
        self.selected.lock().unwrap().clone().unwrap_or_else(|| self.options.device.clone())
    }

    /// One line for the browser, and one for each device.
    pub async fn list_devices(&self) -> String {
        let choice = self.choice();
        let app = choice.driver.filter(|driver| matches!(driver, Driver::App(_))).map(|app| format!("{app} app"));
        let devices = match choice.attached().await {
            Ok(attached) if !attached.is_empty() => attached.iter().map(Attached::to_string).collect(),
            Ok(_) if choice.may_have_devices() => vec!["no device is attached".into()],
            Ok(_) => vec!["no device is attached; Android needs adb on PATH, and iOS needs RUNNER_WDA_URL".into()],
            Err(error) => vec![error.to_string()],
        };
        ["web browser ready".to_owned()].into_iter().chain(app).chain(devices).collect::<Vec<_>>().join("\n")
    }

    /// Makes the flow tools work on a device of [`Self::list_devices`], or on a driver such as `web`. `None` undoes that.
    pub fn select(&self, id: Option<&str>) {
        let choose = |id: &str| {
            let (driver, named) = id.parse().map_or((Driver::of(id), Some(id.into())), |driver| (driver, None));
            self.options.device.only(driver, named)
        };
        *self.selected.lock().unwrap() = id.map(choose);
    }

    pub async fn has_device(&self) -> bool {
        self.ready_driver().await.is_some()
    }

    /// That of the first device which is ready.
    async fn ready_driver(&self) -> Option<Driver> {
        self.choice().attached().await.ok()?.iter().find(|device| device.is_ready()).map(|device| device.driver)
    }

    /// The session for a flow tool, which is opened if need be. `asked` is what a flow's own app needs.
    pub async fn screen_session(&self, asked: Option<Driver>, is_fresh: bool) -> Result<String, ToolError> {
        let choice = self.choice();
        let named = Some(choice.default_driver()).filter(|driver| *driver != Driver::Web);
        let driver = match choice.driver.or(asked).or(self.sessions.last_used(|_| true).map(|(_, driver)| driver)) {
            Some(driver) => driver,
            None if let Some(driver) = named => driver,
            None => self.ready_driver().await.unwrap_or_default(),
        };
        match self.sessions.last_used(|own| own == Driver::Web) {
            _ if driver != Driver::Web => self.session_on(&choice, driver).await,
            Some((id, _)) if !is_fresh => Ok(id),
            _ => self.open(None, None).await,
        }
    }

    /// The session of the device with this id, or else of the one in use.
    pub async fn device_session(&self, id: Option<String>) -> Result<String, ToolError> {
        let choice = self.choice();
        if let Some(id) = id {
            let driver = Driver::of(&id);
            // A client must not make this server send requests to an address of its choosing.
            if driver == Driver::Ios {
                let attached = choice.attached().await?;
                if attached.iter().all(|device| device.id != id) {
                    return Err(DeviceError::Unknown { id, attached }.into());
                }
            }
            return self.session_on(&choice.only(driver, Some(id)), driver).await;
        }
        let last = self.sessions.last_used(Driver::is_phone).map(|(_, driver)| driver);
        let driver = match choice.driver.filter(|driver| driver.is_phone()).or(last) {
            Some(driver) => driver,
            None => self.ready_driver().await.unwrap_or(Driver::Android),
        };
        self.session_on(&choice, driver).await
    }

    /// A device has one session, which bears its id.
    async fn session_on(&self, choice: &Choice, driver: Driver) -> Result<String, ToolError> {
        let last = self.sessions.last_used(|own| own == driver).map(|(id, _)| id);
        let id = match (choice.usable(driver).await, last) {
            (Ok(ids), Some(last)) if ids.contains(&last) => last,
            (Err(DeviceError::Several(_)), Some(last)) => last,
            (usable, _) => usable?.remove(0),
        };
        if !self.sessions.has(&id) {
            let device = choice.only(driver, Some(id.clone()).filter(|_| driver.is_phone()));
            self.sessions.open_device(&id, self.options_on(device).await?);
        }
        Ok(id)
    }
}

impl From<DeviceError> for ToolError {
    fn from(error: DeviceError) -> Self {
        PageError::from(error).into()
    }
}
