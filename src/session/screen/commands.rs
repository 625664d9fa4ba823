//! Which call on the page or device each command is.

use std::time::Duration;

use super::{Outcome, Screen};
use crate::flow::{Command, Key, Switch};
use crate::page::{Choice, Query, Tap};
use crate::session::{Call, StepError};

const LONG_PRESS: Duration = Duration::from_secs(3);

impl Screen {
    pub(super) async fn perform(&mut self, command: &Command, call: &mut Call) -> Outcome {
        if self.driver().is_phone() && Box::pin(self.perform_on_phone(command, call)).await? {
            return Ok(());
        }
        let wait = self.wait(call);
        match command {
            Command::LaunchApp(launch) => self.launch(launch, call).await?,
            Command::StopApp(_) | Command::KillApp(_) => self.page().await?.open_blank().await?,
            Command::ClearState(app) => self.clear_state(app.app_id.as_deref(), call).await?,
            Command::OpenLink(open) => self.open_link(&open.link, call).await?,
            Command::Back => self.page().await?.traverse(-1).await?,
            Command::Forward => self.page().await?.traverse(1).await?,
            Command::Reload => self.page().await?.traverse(0).await?,
            Command::Fill(fill) => self.fill(fill, call).await?,
            Command::Focus(target) => self.focus(target, call).await?,
            Command::AssertThat(claim) => self.assert_that(claim, call).await?,
            Command::Wait(pause) => tokio::time::sleep(pause.ms).await,
            Command::PressKey(press) => match &press.key {
                Key::Chord(chord) => self.page().await?.press(chord, wait).await?,
                Key::Back => self.page().await?.traverse(-1).await?,
                Key::Device(name) => return Err(StepError::failed(format!("the key {name} needs a device")).into()),
            },
            Command::TapOn(tap) => self.tap(tap, Tap::Single, call).await?,
            Command::DoubleTapOn(tap) => self.tap(tap, Tap::Double, call).await?,
            Command::LongPressOn(tap) => self.tap(tap, Tap::Hold(LONG_PRESS), call).await?,
            Command::Hover(target) => self.hover(target, call).await?,
            Command::Check(target) | Command::Uncheck(target) => {
                let (query, checked) = (self.query(target, call), matches!(command, Command::Check(_)));
                self.acted_on = Some(self.view().await?.set_checked(&query, checked, wait).await?);
            }
            Command::SelectOption(select) => {
                let label = select.option.clone().map(Choice::Label);
                let value = select.option_value.clone().map(Choice::Value);
                let either = select.option_or_value.iter().chain(select.options.iter().flatten());
                let choices: Vec<_> =
                    label.into_iter().chain(value).chain(either.cloned().map(Choice::Either)).collect();
                let query = self.query(&select.target, call);
                self.acted_on = Some(self.page().await?.choose(&query, &choices, wait).await?);
            }
            Command::UploadFile(upload) => {
                let query = self.query(&upload.target, call);
                self.acted_on = Some(self.page().await?.upload(&query, &upload.files, wait).await?);
            }
            Command::InputText(input) => self.type_text(&input.text, wait).await?,
            Command::EraseText(erase) => self.view().await?.erase(erase.characters, wait).await?,
            Command::CopyText(copy) => {
                let query = self.query(&copy.target, call);
                let (found, text) = self.view().await?.text_of(&query, wait).await?;
                (self.acted_on, call.copied) = (Some(found), Some(text));
            }
            Command::Scroll(scroll) => self.scroll(scroll.direction, call).await?,
            Command::ScrollUntilVisible(scroll) => self.scroll_until_visible(scroll, call).await?,
            Command::Swipe(swipe) => self.swipe(swipe, call).await?,
            Command::AssertVisible(target) => self.expect(target, true, call).await?,
            Command::AssertNotVisible(target) => self.expect(target, false, call).await?,
            Command::ExtendedWaitUntil(until) => {
                for (target, visible) in [(&until.visible, true), (&until.not_visible, false)] {
                    if let Some(target) = target {
                        self.expect(target, visible, call).await?;
                    }
                }
            }
            Command::WaitForAnimationToEnd(until) => {
                if !self.view().await?.await_stillness(until.timeout).await? {
                    call.log.push("the screen was still moving when the wait ended".into());
                }
            }
            Command::DragAndDrop(drag) => {
                let (from, to) = (self.query(&drag.from, call), Query::new(&drag.to, call.form));
                self.acted_on = Some(self.page().await?.drag(&from, &to, wait).await?);
            }
            Command::AcceptDialog(accept) => {
                self.answer_dialog(accept.message.as_ref(), Some(accept.input.as_deref()), call).await?
            }
            Command::DismissDialog(dismiss) => self.answer_dialog(dismiss.message.as_ref(), None, call).await?,
            Command::OpenTab(open) => self.open_tab(&open.link, call).await?,
            Command::SwitchTab(wanted) => self.switch_tab(wanted, call).await?,
            Command::CloseTab => self.page().await?.close_tab().await?,
            Command::SetClock(clock) => self.set_clock(clock).await?,
            Command::AssertDownload(wanted) => self.assert_download(wanted, call).await?,
            Command::AssertUrl(expected) => self.assert_url(expected, call).await?,
            Command::TakeScreenshot(shot) => self.take_screenshot(shot, call).await?,
            Command::AssertScreenshot(shot) => self.assert_screenshot(shot, call).await?,
            Command::StartRecording(start) => self.start_recording(&start.path).await?,
            Command::StopRecording => self.stop_recording(call).await?,
            Command::SetLocation(position) => self.locate(*position).await?,
            Command::Travel(travel) => self.travel(travel).await?,
            Command::SetPermissions(set) => self.permit(&set.permissions).await?,
            Command::SetDarkMode(set) => {
                self.page().await?.configure(|now| now.dark = set.value == Switch::Enabled).await?
            }
            Command::ToggleDarkMode => self.page().await?.configure(|now| now.dark = !now.dark).await?,
            Command::AssertDarkMode => self.assert_scheme(true, call).await?,
            Command::AssertLightMode => self.assert_scheme(false, call).await?,
            Command::HideKeyboard => call.log.push("the web shows no keyboard".into()),
            _ => return Err(StepError::error(format!("`{}` is not a step of the screen", command.name())).into()),
        }
        Ok(())
    }

    /// Whatever goes into a password field is a secret from then on.
    async fn type_text(&mut self, text: &str, wait: Duration) -> Outcome {
        if self.view().await?.type_text(text, wait).await?.password {
            self.options.secrets.add(text);
        }
        Ok(())
    }
}

/// Maestro counts its waits from the last of these.
pub(super) fn is_action(command: &Command) -> bool {
    use Command::*;
    !matches!(
        command,
        AssertThat(_)
            | AssertVisible(_)
            | AssertNotVisible(_)
            | ExtendedWaitUntil(_)
            | AssertUrl(_)
            | AssertDownload(_)
            | CopyText(_)
            | TakeScreenshot(_)
    )
}
