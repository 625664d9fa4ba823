//! The steps of the screen, for Playwright Test.

use super::literal::{arguments, string};
use super::{Writer, known};
use crate::config::yaml::template::is_template;
use crate::convert::{Attempt, cannot, regex_source};
use crate::flow::{
    AssertUrl, Chord, Command, Direction, Form, Key, Point, PressKey, Selector, Switch, Tap, is_web_address,
};

impl Writer<'_> {
    pub(super) fn in_playwright(&mut self, command: &Command, form: Form, timeout: Option<String>) -> Attempt<()> {
        self.fixture("page");
        let waiting = || [("timeout", timeout.clone())];
        let wait = arguments(&[], waiting());
        let call = match command {
            Command::LaunchApp(launch) if !launch.stop_app => return cannot("`stopApp: false` has no counterpart"),
            Command::LaunchApp(launch) => {
                let address = self.app(launch.url.as_ref().or(launch.app_id.as_ref()))?;
                if launch.clear_state {
                    let helper = self.helper("clearState");
                    self.line(format!("await {helper}(page, {address});"));
                }
                format!("page.goto({address})")
            }
            Command::StopApp(_) | Command::KillApp(_) => "page.goto('about:blank')".into(),
            Command::ClearState(app) => {
                format!("{}(page, {})", self.helper("clearState"), self.app(app.app_id.as_ref())?)
            }
            Command::OpenLink(open) => format!("page.goto({})", self.address(&open.link)?),
            Command::Back | Command::PressKey(PressKey { key: Key::Back }) => {
                format!("{}(page)", self.helper("goBack"))
            }
            Command::Forward => format!("{}(page)", self.helper("goForward")),
            Command::Reload => "page.reload()".into(),
            Command::TapOn(tap) => return self.tap(tap, "click", None, form, timeout),
            Command::DoubleTapOn(tap) => return self.tap(tap, "dblclick", None, form, timeout),
            Command::LongPressOn(tap) => return self.tap(tap, "click", Some("3000"), form, timeout),
            Command::Hover(target) => match target.screen_point() {
                Some(point) => format!("page.mouse.move({})", self.on_screen(point)?),
                None => format!(
                    "{}.hover({})",
                    self.element(target, form)?,
                    arguments(&[], [position(target)?, ("timeout", timeout)])
                ),
            },
            Command::Check(target) => format!("{}.check({wait})", self.element(target, form)?),
            Command::Uncheck(target) => format!("{}.uncheck({wait})", self.element(target, form)?),
            Command::Focus(target) => format!("{}.focus({wait})", self.element(target, form)?),
            Command::Fill(fill) => {
                format!(
                    "{}.fill({})",
                    self.element(&fill.target, form)?,
                    arguments(&[&self.variables.text(&fill.with)?], waiting())
                )
            }
            Command::SelectOption(select) if let Some(options) = &select.options => {
                let options = options.iter().map(|option| self.variables.text(option));
                let list = format!("[{}]", options.collect::<Attempt<Vec<_>>>()?.join(", "));
                format!("{}.selectOption({})", self.element(&select.target, form)?, arguments(&[&list], waiting()))
            }
            Command::SelectOption(select) => {
                let mut text = |text: &Option<String>| self.optional_text(text.as_ref());
                let choice = arguments(&[], [("label", text(&select.option)?), ("value", text(&select.option_value)?)]);
                let choice = text(&select.option_or_value)?.unwrap_or(choice);
                format!("{}.selectOption({})", self.element(&select.target, form)?, arguments(&[&choice], waiting()))
            }
            Command::UploadFile(upload) => {
                let paths = upload.files.iter().map(|file| self.beside_test(file));
                let files = format!("[{}]", paths.collect::<Attempt<Vec<_>>>()?.join(", "));
                let options = if form == Form::Maestro {
                    "maestro: true, best: true, hidden: true"
                } else {
                    "best: true, hidden: true"
                };
                let (find, selector) = (self.fixture("find"), self.selector(&upload.target)?);
                format!("{find}({selector}, {{ {options} }}).setInputFiles({})", arguments(&[&files], waiting()))
            }
            Command::EraseText(erase) => {
                format!(
                    "{}(page{})",
                    self.helper("erase"),
                    erase.characters.map(|count| format!(", {count}")).unwrap_or_default()
                )
            }
            Command::PressKey(PressKey { key: Key::Chord(chord) }) => {
                format!("page.keyboard.press({})", string(&key_name(chord)))
            }
            Command::CopyText(copy) => {
                let text = format!("await {}({})", self.helper("textOf"), self.element(&copy.target, form)?);
                return self.copy(copy.into.as_deref(), &text);
            }
            Command::Scroll(scroll) => format!("{}(page, '{}')", self.helper("scroll"), scroll.direction),
            Command::ScrollUntilVisible(scroll) if scroll.center_element => {
                return cannot("`centerElement` has no counterpart");
            }
            Command::ScrollUntilVisible(scroll) => {
                let options = [
                    ("direction", Some(format!("'{}'", scroll.direction))),
                    ("percentage", Some(scroll.visibility_percentage.to_string())),
                    ("timeout", Some(scroll.timeout.as_millis().max(1).to_string())),
                ];
                format!(
                    "{}({})",
                    self.helper("scrollUntilVisible"),
                    arguments(&[&self.found(&scroll.target, form)?], options)
                )
            }
            Command::Swipe(swipe) => match (swipe.start.zip(swipe.end), swipe.direction, &swipe.from) {
                (Some((start, end)), ..) => {
                    format!("{}(page, [{}], [{}])", self.helper("drag"), self.on_screen(start)?, self.on_screen(end)?)
                }
                (_, Some(direction), None) => format!("{}(page, '{}')", self.helper("scroll"), opposite(direction)),
                _ => return cannot("`from` has no counterpart"),
            },
            Command::AssertVisible(target) => self.expect(target, true, form, &timeout)?,
            Command::AssertNotVisible(target) => self.expect(target, false, form, &timeout)?,
            Command::ExtendedWaitUntil(until) => {
                for (target, visible) in [(&until.visible, true), (&until.not_visible, false)] {
                    let call =
                        target.as_ref().map(|target| self.expect(target, visible, form, &timeout)).transpose()?;
                    call.iter().for_each(|call| self.line(format!("await {call};")));
                }
                return Ok(());
            }
            Command::WaitForAnimationToEnd(_) => format!("{}(page)", self.helper("settled")),
            Command::Wait(pause) => format!("page.waitForTimeout({})", pause.ms.as_millis()),
            Command::AssertUrl(expected) => return self.assert_url(expected, &timeout),
            Command::AssertThat(claim) => {
                if claim.not {
                    let settled = self.helper("settled");
                    self.line(format!("await {settled}(page, 'act');"));
                }
                self.assert_that(claim, timeout)?
            }
            Command::TakeScreenshot(shot) => {
                let subject = shot.crop_on.as_ref().map_or(Ok("page".into()), |target| self.element(target, form))?;
                let name = self.variables.text(&format!("{}.png", shot.path.trim_end_matches(".png")))?;
                format!("{subject}.screenshot({{ path: test.info().outputPath({name}) }})")
            }
            Command::SetLocation(at) => {
                let helper = self.helper("setLocation");
                format!("{helper}(page, {{ latitude: {}, longitude: {} }})", at.latitude, at.longitude)
            }
            Command::SetDarkMode(set) => {
                format!(
                    "page.emulateMedia({{ colorScheme: '{}' }})",
                    if set.value == Switch::Enabled { "dark" } else { "light" }
                )
            }
            Command::HideKeyboard => return Ok(()),
            _ => match self.typed(command)? {
                Some(text) => format!("{}(page, {text})", self.helper("typeText")),
                None => return cannot("this command has no counterpart in Playwright"),
            },
        };
        self.line(format!("await {call};"));
        Ok(())
    }

    /// The address given, or else that of the nearest header.
    fn app(&mut self, given: Option<&String>) -> Attempt<String> {
        let mut headers =
            self.flows.iter().rev().filter_map(|flow| flow.header.url.as_ref().or(flow.header.app_id.as_ref()));
        match given.cloned().map(Ok).or_else(|| headers.next().map(known)).transpose()? {
            Some(app) if is_web_address(&app) && !app.starts_with('/') => self.address(&app),
            _ => cannot("the flow has no web address"),
        }
    }

    pub(super) fn address(&mut self, link: &str) -> Attempt<String> {
        let link = link.trim();
        if link.starts_with('/') {
            let base = self.app(None).unwrap_or("page.url()".into());
            return Ok(format!("{}({}, {base})", self.helper("joinUrl"), self.variables.text(link)?));
        }
        let scheme =
            if link.contains("://") || link.starts_with("${") || link.starts_with("about:") { "" } else { "https://" };
        self.variables.text(&format!("{scheme}{link}"))
    }

    fn on_screen(&self, Point { x, y, percent }: Point) -> Attempt<String> {
        let own = self.flows[0].header.viewport.as_ref().map(known).transpose()?;
        let size = own.or(self.config.settings.viewport).unwrap_or_default();
        let scaled =
            |at: f64, side: u32| if percent { (at * f64::from(side) / 100.0).min(f64::from(side - 1)) } else { at };
        Ok(format!("{}, {}", scaled(x, size.width), scaled(y, size.height)))
    }

    fn tap(&mut self, tap: &Tap, method: &str, hold: Option<&str>, form: Form, timeout: Option<String>) -> Attempt<()> {
        let hold = ("delay", hold.map(str::to_owned));
        let line = match tap.target.screen_point() {
            Some(point) => format!("await page.mouse.{method}({});", arguments(&[&self.on_screen(point)?], [hold])),
            None => {
                let options = arguments(&[], [position(&tap.target)?, hold, ("timeout", timeout)]);
                format!("await {}.{method}({options});", self.element(&tap.target, form)?)
            }
        };
        if tap.repeat == 1 {
            self.line(line);
        } else {
            self.block(format!("for (let round = 0; round < {}; round++) {{", tap.repeat), "}", |writer| {
                writer.line(format!("if (round > 0) await page.waitForTimeout({});", tap.delay.as_millis()));
                writer.line(line);
            });
        }
        Ok(())
    }

    fn expect(&mut self, target: &Selector, visible: bool, form: Form, timeout: &Option<String>) -> Attempt<String> {
        let (expect, found, waiting) =
            (self.helper("expect"), self.found(target, form)?, [("timeout", timeout.clone())]);
        if visible {
            return Ok(format!("{expect}({found}.first()).toBeVisible({})", arguments(&[], waiting)));
        }
        // Or else it would pass while what it rules out is still on its way.
        let settled = self.helper("settled");
        self.line(format!("await {settled}(page);"));
        Ok(format!("{expect}({found}).toHaveCount({})", arguments(&["0"], waiting)))
    }

    fn assert_url(
        &mut self,
        AssertUrl { equals, contains, matches }: &AssertUrl,
        timeout: &Option<String>,
    ) -> Attempt<()> {
        let is_never_encoded = |part: &str| {
            !is_template(part) && part.chars().all(|c| c.is_ascii_alphanumeric() || "/#?=&._-:".contains(c))
        };
        let expected = match (equals, contains, matches) {
            (Some(whole), None, None) => self.address(whole)?,
            (None, Some(part), None) if is_never_encoded(part) && !part.is_empty() => {
                format!("/{}/", regex_source(part))
            }
            _ => {
                let whole = equals.as_deref().map(|whole| self.address(whole)).transpose()?;
                let mut text = |text: &Option<String>| self.optional_text(text.as_ref());
                let demands =
                    arguments(&[], [("equals", whole), ("contains", text(contains)?), ("matches", text(matches)?)]);
                format!("{}({demands})", self.helper("urlThat"))
            }
        };
        let expect = self.helper("expect");
        self.line(format!(
            "await {expect}(page).toHaveURL({});",
            arguments(&[&expected], [("timeout", timeout.clone())])
        ));
        Ok(())
    }
}

fn position(target: &Selector) -> Attempt<(&'static str, Option<String>)> {
    match target.point {
        Some(Point { percent: true, .. }) => cannot("Playwright takes a point inside an element only in pixels"),
        point => Ok(("position", point.map(|Point { x, y, .. }| format!("{{ x: {x}, y: {y} }}")))),
    }
}

fn opposite(direction: Direction) -> Direction {
    match direction {
        Direction::Up => Direction::Down,
        Direction::Down => Direction::Up,
        Direction::Left => Direction::Right,
        Direction::Right => Direction::Left,
    }
}

fn key_name(Chord { ctrl, alt, shift, meta, key }: &Chord) -> String {
    let held = [(ctrl, "Control+"), (alt, "Alt+"), (shift, "Shift+"), (meta, "Meta+")]
        .into_iter()
        .filter(|(is_held, _)| **is_held);
    held.map(|(_, name)| name).chain([if key == " " { "Space" } else { key }]).collect()
}
