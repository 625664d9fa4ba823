//! Makes a step ready for the screen, or refuses it.

use super::frame::Frame;
use super::run::{Run, boxed};
use super::{Call, StepError};
use crate::device::Driver;
use crate::flow::{
    App, Command, LaunchApp, Needs, Permissions, SetPermissions, Step, Text, device_permission, is_web_address,
};

impl Run<'_> {
    pub async fn on_screen(
        &mut self,
        command: &Command,
        step: &Step,
        frame: Frame<'_>,
        call: &mut Call,
    ) -> Result<(), StepError> {
        let own_package = self.prepare_screen(frame, call).await?;
        self.refuse_if_impossible(command, step)?;
        let typing = |text| Some(Command::InputText(Text { text }));
        let rewritten = match command {
            Command::LaunchApp(launch) if self.screen.driver() == Driver::Web => {
                let url = match (launch.url.as_ref().or(launch.app_id.as_ref()), own_package) {
                    (Some(url), _) => url.clone(),
                    (None, Some(package)) => return Err(StepError::failed(not_on_the_web(&package))),
                    (None, None) => call.app_url.clone().ok_or_else(|| {
                        StepError::failed(
                            "`launchApp` needs an app to open; give it an address, or set the header's `appId`",
                        )
                    })?,
                };
                Some(Command::LaunchApp(LaunchApp { url: Some(url), app_id: None, ..launch.clone() }))
            }
            Command::AssertWithAi(check) => return boxed(|| self.assert_with_ai(&check.assertion, call)).await,
            Command::AssertNoDefectsWithAi => return boxed(|| self.assert_no_defects(call)).await,
            Command::ExtractTextWithAi(extract) => return boxed(|| self.extract_with_ai(extract, call)).await,
            Command::InputRandomText(random) => typing(self.state.faker.letters(random.length)),
            Command::InputRandomNumber(random) => typing(self.state.faker.digits(random.length)),
            Command::InputRandomEmail => typing(self.state.faker.email()),
            Command::InputRandomPersonName => typing(self.state.faker.person_name()),
            Command::InputRandomCityName => typing(self.state.faker.city()),
            Command::InputRandomCountryName => typing(self.state.faker.country()),
            Command::InputRandomColorName => typing(self.state.faker.color()),
            Command::PasteText => typing(self.state.copied_text.clone().ok_or_else(|| {
                StepError::failed("there is nothing to paste; use `copyText` or `setClipboard` first")
            })?),
            _ => None,
        };
        if let Some(Command::InputText(Text { text })) = rewritten.as_ref().filter(|_| *command != Command::PasteText) {
            call.log.push(format!("made up: {text}"));
        }
        if self.state.is_recording
            || matches!(command, Command::TakeScreenshot(_) | Command::AssertScreenshot(_) | Command::StartRecording(_))
        {
            boxed(|| self.hide_what_was_issued()).await;
        }
        let outcome = self.screen.run(rewritten.as_ref().unwrap_or(command), call).await;
        self.leave_mark(command, step, call, outcome.is_ok()).await;
        outcome?;

        match command {
            Command::StartRecording(_) => self.state.is_recording = true,
            Command::StopRecording => self.state.is_recording = false,
            Command::AssertDownload(download) => {
                if let Some((name, text)) = download.into.as_ref().zip(call.copied.take()) {
                    self.state.scope.store(name, text);
                }
            }
            Command::CopyText(copy) => {
                self.state.copied_text = call.copied.take();
                if let Some((name, text)) = copy.into.as_ref().zip(self.state.copied_text.clone()) {
                    self.state.scope.store(name, text);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Sets the call's address from the nearest header that has one. Gives the package that a nearer header names.
    pub async fn prepare_screen(&mut self, frame: Frame<'_>, call: &mut Call) -> Result<Option<String>, StepError> {
        let flows: Vec<_> = frame.flows().collect();
        if flows.iter().any(|flow| flow.forbids_screen()) {
            return Err(StepError::failed("this step needs a screen, but the flow has `device: none`"));
        }
        if self.screen.driver().is_phone() {
            let nearest = flows.iter().find_map(|flow| flow.header.app_id.clone().or_else(|| flow.header.url.clone()));
            call.app_id = self.resolve_some(&nearest).await?.map(|app| app.trim().into());
            return Ok(None);
        }
        let mut package = None;
        for header in flows.iter().map(|flow| &flow.header) {
            let Some(app) = header.url.as_ref().or(header.app_id.as_ref()) else { continue };
            let app = self.resolve(app).await?.trim().to_owned();
            if header.url.is_some() || is_web_address(&app) {
                self.state.scope.hider.note_address(&app);
                call.app_url = Some(app);
                return Ok(package);
            }
            package.get_or_insert(app);
        }
        let package = package.filter(|_| self.screen.driver() == Driver::Web);
        package.map_or(Ok(None), |package| Err(StepError::error(not_on_the_web(&package))))
    }

    fn refuse_if_impossible(&self, command: &Command, step: &Step) -> Result<(), StepError> {
        let needs_device =
            |what: &str| Err(StepError::failed(format!("{what} needs a device; this flow runs on the web")));
        match command.needs() {
            _ if let Command::AddMedia(media) = command
                && self.screen.driver().is_phone() =>
            {
                return media.files.iter().try_for_each(|path| self.check_upload(path));
            }
            _ if self.screen.driver().is_phone() => return Ok(()),
            Needs::Device => return needs_device(step.name),
            Needs::Nothing | Needs::Screen | Needs::Web | Needs::Model => {}
        }
        let no_permissions = Permissions::default();
        let (app_id, permissions) = match command {
            Command::LaunchApp(launch) => {
                (launch.app_id.as_ref().filter(|_| launch.url.is_none()), &launch.permissions)
            }
            Command::SetPermissions(SetPermissions { app_id, permissions }) => (app_id.as_ref(), permissions),
            Command::StopApp(App { app_id })
            | Command::KillApp(App { app_id })
            | Command::ClearState(App { app_id }) => (app_id.as_ref(), &no_permissions),
            Command::UploadFile(upload) => return upload.files.iter().try_for_each(|path| self.check_upload(path)),
            _ => return Ok(()),
        };
        if let Some(package) = app_id.filter(|app_id| !is_web_address(app_id) && self.screen.driver() == Driver::Web) {
            return Err(StepError::failed(not_on_the_web(package)));
        }
        device_permission(permissions).map_or(Ok(()), |name| needs_device(&format!("the permission `{name}`")))
    }
}

fn not_on_the_web(package: &str) -> String {
    format!(
        "the app `{package}` needs a device, and this flow runs on the web; add --driver android, or start a web address with http:// or https://"
    )
}
