//! The steps of the screen, for vscode-extension-tester. The app is the VS Code window that it starts.

use super::Writer;
use super::literal::{arguments, string};
use crate::convert::{Attempt, cannot};
use crate::flow::{Chord, Command, Form, Key, PressKey, Selector};

impl Writer<'_> {
    pub(super) fn query(&mut self, selector: &Selector, form: Form) -> Attempt<String> {
        if selector.point.is_some() {
            return cannot("`point` has no counterpart");
        }
        let selector = self.selector(selector)?;
        Ok(if form == Form::Maestro { format!("{}({selector})", self.helper("asInMaestro")) } else { selector })
    }

    pub(super) fn in_extester(&mut self, command: &Command, form: Form, timeout: Option<String>) -> Attempt<()> {
        let wait = timeout.map(|ms| format!(", {ms}")).unwrap_or_default();
        let on = |writer: &mut Self, helper: &'static str, target: &Selector, more: &str| -> Attempt<String> {
            Ok(format!("await {}({}{more}{wait})", writer.helper(helper), writer.query(target, form)?))
        };
        let call = match command {
            Command::LaunchApp(launch) if launch.clear_state => return cannot("`clearState` has no counterpart"),
            Command::LaunchApp(_) => format!("await {}()", self.helper("workbenchReady")),
            Command::TapOn(tap) | Command::DoubleTapOn(tap) | Command::LongPressOn(tap) if tap.repeat > 1 => {
                return cannot("`repeat` has no counterpart; use the `repeat` command");
            }
            Command::TapOn(tap) => on(self, "tap", &tap.target, "")?,
            Command::DoubleTapOn(tap) => on(self, "doubleTap", &tap.target, "")?,
            Command::Hover(target) => on(self, "hoverOver", target, "")?,
            Command::Check(target) => on(self, "setChecked", target, ", true")?,
            Command::Uncheck(target) => on(self, "setChecked", target, ", false")?,
            Command::SelectOption(select) if select.options.is_some() => {
                return cannot("`options` has no counterpart; choose one option at a time");
            }
            Command::SelectOption(select) => {
                let mut text = |own: &Option<String>| {
                    own.as_ref().or(select.option_or_value.as_ref()).map(|text| self.variables.text(text)).transpose()
                };
                let choice = format!(
                    ", {}",
                    arguments(&[], [("label", text(&select.option)?), ("value", text(&select.option_value)?)])
                );
                on(self, "selectOption", &select.target, &choice)?
            }
            Command::Fill(fill) => {
                let text = format!(", {}", self.variables.text(&fill.with)?);
                on(self, "fillIn", &fill.target, &text)?
            }
            Command::EraseText(erase) => {
                format!(
                    "await {}({})",
                    self.helper("erase"),
                    erase.characters.map(|count| count.to_string()).unwrap_or_default()
                )
            }
            Command::PressKey(PressKey { key: Key::Chord(chord) }) => {
                self.helper("Key");
                format!("await {}({})", self.helper("press"), keys(chord)?)
            }
            Command::CopyText(copy) => {
                let text = on(self, "textOf", &copy.target, "")?;
                return self.copy(copy.into.as_deref(), &text);
            }
            Command::AssertVisible(target) => on(self, "assertVisible", target, "")?,
            Command::AssertNotVisible(target) => on(self, "assertNotVisible", target, "")?,
            Command::ExtendedWaitUntil(until) => {
                for (helper, target) in [("assertVisible", &until.visible), ("assertNotVisible", &until.not_visible)] {
                    let call = target.as_ref().map(|target| on(self, helper, target, "")).transpose()?;
                    call.iter().for_each(|call| self.line(format!("{call};")));
                }
                return Ok(());
            }
            Command::WaitForAnimationToEnd(_) => format!("await {}()", self.helper("settled")),
            Command::Wait(pause) => {
                format!("await {}.instance.driver.sleep({})", self.helper("VSBrowser"), pause.ms.as_millis())
            }
            Command::TakeScreenshot(shot) if shot.crop_on.is_none() => {
                format!(
                    "await {}.instance.takeScreenshot({})",
                    self.helper("VSBrowser"),
                    self.variables.text(&shot.path)?
                )
            }
            Command::HideKeyboard => return Ok(()),
            _ => match self.typed(command)? {
                Some(text) => format!("await {}({text})", self.helper("typeText")),
                None => return cannot("this has no counterpart in ExTester"),
            },
        };
        self.line(format!("{call};"));
        Ok(())
    }
}

/// The modifiers, and then the key.
fn keys(Chord { ctrl, alt, shift, meta, key }: &Chord) -> Attempt<String> {
    let last = match key.as_str() {
        _ if key.chars().count() == 1 => string(key),
        "Backspace" => "Key.BACK_SPACE".into(),
        "AltGraph" | "CapsLock" | "NumLock" | "ScrollLock" | "ContextMenu" | "PrintScreen" => {
            return cannot(format!("WebDriver cannot press {key}"));
        }
        _ => format!("Key.{}", key.replace("Arrow", "Arrow_").replace("Page", "Page_").to_uppercase()),
    };
    let held = [(ctrl, "Key.CONTROL, "), (alt, "Key.ALT, "), (shift, "Key.SHIFT, "), (meta, "Key.META, ")];
    Ok(held.into_iter().filter(|(is_held, _)| **is_held).map(|(_, name)| name).chain([&*last]).collect())
}
