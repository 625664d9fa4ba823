//! The network, dialogs, tabs, downloads, the clock and saved states, as calls of the helpers for Playwright.

use std::path::Path;

use super::literal::{arguments, object, string};
use super::origins::accesses;
use super::{Writer, known};
use crate::config::files::relative;
use crate::config::yaml::Node;
use crate::convert::{Attempt, cannot};
use crate::flow::{AssertRequest, Command, Flow, Late, ResponseCheck, Route, Sender, Step};

/// The steps that may open a dialog or a tab.
#[rustfmt::skip]
const OPENERS: [&str; 12] = [
    "tapOn", "doubleTapOn", "longPressOn", "pressKey", "check", "uncheck", "selectOption", "uploadFile", "dragAndDrop",
    "launchApp", "openLink", "reload",
];

fn answers_dialog(step: &Step) -> bool {
    matches!(step.name, "acceptDialog" | "dismissDialog")
}

/// The command, and the text of its `key` if that is computed. `stand_in` then takes its place in the command.
fn with_computed(step: &Step, key: &str, stand_in: &str) -> Attempt<(Command, Option<String>)> {
    let Late::Pending(pending) = &*step.command else { return Ok((known(&step.command)?, None)) };
    let (node, stand_in) = (&pending.node, Node::quoted(stand_in));
    let (written, readable) = match node.entries() {
        Some(entries) => {
            let entry = |(own, value): &(Node, Node)| {
                (own.clone(), Node::clone(if own.key() == key { &stand_in } else { value }))
            };
            (node.get(key), node.with_entries(entries.iter().map(entry)))
        }
        None => (Some(node), stand_in),
    };
    let command = pending.read(&readable).or_else(|_| known(&step.command))?;
    Ok((command, written.map(|written| written.key().to_owned())))
}

impl Writer<'_> {
    /// The options of `test.use` for the locale and the time zone.
    pub(super) fn place(&self, flow: &Flow) -> Attempt<[(&'static str, Option<String>); 2]> {
        let (own, outer) = (&flow.header.world, &self.config.settings.world);
        let fixed = "a computed `locale` or `timeZone` has no counterpart; write it out";
        let locale = own.locale.as_ref().or(outer.locale.as_ref()).map(|late| late.ready().map(ToString::to_string));
        let zone =
            own.time_zone.as_ref().or(outer.time_zone.as_ref()).map(|late| late.ready().map(ToString::to_string));
        let literal = |text: Option<Option<String>>| match text {
            Some(None) => cannot(fixed),
            text => Ok(text.flatten().map(|text| string(&text))),
        };
        Ok([("locale", literal(locale)?), ("timezoneId", literal(zone)?)])
    }

    pub(super) fn origins(&mut self, flow: &Flow) -> Attempt<()> {
        for access in accesses(flow, self.config, &mut self.variables.secrets)? {
            access.check()?;
            let login = access.basic_auth.as_ref();
            let options = [
                ("username", self.optional_text(login.map(|(name, _)| name))?),
                ("password", self.optional_text(login.map(|(_, password)| password))?),
                ("headers", self.mapping(&access.headers)?),
            ];
            let (helper, origin) = (self.helper("showToOrigin"), self.variables.text(&access.origin)?);
            self.line(format!("await {helper}({});", arguments(&[&origin], options)));
        }
        Ok(())
    }

    pub(super) fn optional_text(&mut self, text: Option<&String>) -> Attempt<Option<String>> {
        text.map(|text| self.variables.text(text)).transpose()
    }

    pub(super) fn mapping(&mut self, entries: &[(String, String)]) -> Attempt<Option<String>> {
        let entries = entries.iter().map(|(name, value)| Ok((self.variables.text(name)?, self.variables.text(value)?)));
        Ok(Some(object(entries.collect::<Attempt<Vec<_>>>()?)).filter(|mapping| mapping != "{}"))
    }

    pub(super) fn beside_test(&mut self, file: &Path) -> Attempt<String> {
        let path = self.variables.text(&relative(self.folder, file).display().to_string())?;
        Ok(format!("{}({path})", self.helper("besideTest")))
    }

    /// Playwright must be told of a dialog or a tab before the step that opens it. `steps` starts with that step.
    pub(super) fn announce(&mut self, steps: &[Step]) {
        let Some((first, rest)) = steps.split_first().filter(|(first, _)| !answers_dialog(first)) else { return };
        self.announced = 0;
        if !OPENERS.contains(&first.name) {
            return;
        }
        if rest.first().is_some_and(|next| next.name == "switchTab") {
            let helper = self.helper("allowTab");
            self.line(format!("{helper}();"));
        }
        for step in rest.iter().take_while(|step| answers_dialog(step)) {
            let Ok(answer) = self.answer(step) else { break };
            let helper = self.helper("answerDialog");
            self.line(format!("{helper}({answer});"));
            self.announced += 1;
        }
    }

    fn answer(&mut self, step: &Step) -> Attempt<String> {
        let (accept, message, input) = match known(&step.command)? {
            Command::AcceptDialog(dialog) => (true, dialog.message, dialog.input),
            Command::DismissDialog(dialog) => (false, dialog.message, None),
            _ => return cannot("this answers no dialog"),
        };
        let (message, input) = (self.optional_text(message.as_ref())?, self.optional_text(input.as_ref())?);
        Ok(arguments(&[], [("accept", Some(accept.to_string())), ("message", message), ("input", input)]))
    }

    /// Says whether the step is one of these.
    pub(super) fn surroundings(&mut self, step: &Step) -> Attempt<bool> {
        let (command, computed) = match step.name {
            "route" | "unroute" | "assertRequest" => with_computed(step, "url", "/")?,
            "setClock" => with_computed(step, "time", "2000-01-01T00:00Z")?,
            _ => (known(&step.command)?, None),
        };
        let timeout = ("timeout", self.timeout(step)?);
        let mut main = |written: String| self.variables.text(computed.as_ref().unwrap_or(&written));
        let call = match &command {
            Command::Route(route) => {
                let url = main(route.url.to_string())?;
                self.route(&url, route)?
            }
            Command::Unroute(unroute) => {
                let url = unroute.url.as_ref().map(|url| main(url.to_string())).transpose()?;
                format!("{}({})", self.helper("removeRoutes"), url.unwrap_or_default())
            }
            Command::AssertRequest(wanted) => {
                let url = main(wanted.url.to_string())?;
                return self.assert_request(&url, wanted, timeout).map(|()| true);
            }
            Command::SetClock(clock) => {
                let time = main(clock.time.to_string())?;
                let frozen = ("frozen", clock.frozen.then(|| "true".to_owned()));
                format!("{}({})", self.helper("setClock"), arguments(&[self.fixture("page"), &time], [frozen]))
            }
            Command::AcceptDialog(_) | Command::DismissDialog(_) if self.announced == 0 => {
                return cannot("Playwright answers a dialog only straight after the step that opens it");
            }
            Command::AcceptDialog(_) | Command::DismissDialog(_) => {
                self.announced -= 1;
                format!("{}({})", self.helper("dialogAnswered"), arguments(&[], [timeout]))
            }
            Command::OpenTab(open) => {
                let address = self.address(&open.link)?;
                return Ok(self.turn("openTab", &address));
            }
            Command::SwitchTab(tab) => {
                let options = [
                    ("index", tab.index.map(|index| index.to_string())),
                    ("url", self.optional_text(tab.url.as_ref())?),
                    ("title", self.optional_text(tab.title.as_ref())?),
                    timeout,
                ];
                return Ok(self.turn("switchTab", &arguments(&[], options)));
            }
            Command::CloseTab => return Ok(self.turn("closeTab", "")),
            Command::DragAndDrop(drag) if drag.from.point.is_some() || drag.to.point.is_some() => {
                return cannot("`point` has no counterpart here");
            }
            Command::DragAndDrop(drag) => {
                self.fixture("page");
                let (from, to) = (self.element(&drag.from, step.form)?, self.element(&drag.to, step.form)?);
                format!("{from}.dragTo({})", arguments(&[&to], [("steps", Some("10".to_owned())), timeout]))
            }
            Command::AssertDownload(wanted) => {
                self.fixture("page");
                let parts =
                    wanted.contains.iter().map(|part| self.variables.text(part)).collect::<Attempt<Vec<_>>>()?;
                let options = [
                    ("name", self.optional_text(wanted.name.as_ref())?),
                    ("contains", (!parts.is_empty()).then(|| format!("[{}]", parts.join(", ")))),
                    ("sameAs", wanted.same_as.as_ref().map(|file| self.beside_test(file)).transpose()?),
                    timeout,
                ];
                let holder = wanted.into.as_ref().map(|name| self.variables.store(name)).transpose()?;
                let (holder, helper) =
                    (holder.map(|name| format!("{name} = ")).unwrap_or_default(), self.helper("expectDownload"));
                self.line(format!("{holder}await {helper}({});", arguments(&[], options)));
                return Ok(true);
            }
            Command::SaveState(_) | Command::LoadState(_) if !self.flows[0].needs_screen => {
                return cannot("a state belongs to a browser, and this test has none");
            }
            Command::SaveState(file) | Command::LoadState(file) => {
                let helper =
                    self.helper(if matches!(command, Command::SaveState(_)) { "saveState" } else { "loadState" });
                format!("{helper}({}, {})", self.fixture("page"), self.beside_test(&file.path)?)
            }
            _ => return Ok(false),
        };
        self.line(format!("await {call};"));
        Ok(true)
    }

    /// From here on, the fixtures stand for another tab.
    fn turn(&mut self, helper: &'static str, given: &str) -> bool {
        let (helper, fixtures) = (self.helper(helper), ["find", "page", "ui"].map(|name| self.fixture(name)));
        self.line(format!("({{ {} }} = await {helper}({given}));", fixtures.join(", ")));
        true
    }

    fn route(&mut self, url: &str, route: &Route) -> Attempt<String> {
        let options = [
            ("method", self.optional_text(route.method.as_ref())?),
            ("status", route.has_response().then(|| route.status.unwrap_or(200).to_string())),
            ("headers", self.mapping(&route.headers.0)?),
            ("json", route.json.as_ref().map(|json| self.variables.node(json)).transpose()?),
            ("body", self.optional_text(route.body.as_ref())?),
            ("path", route.file.as_ref().map(|file| self.beside_test(file)).transpose()?),
            ("abort", route.abort.then(|| "true".to_owned())),
            ("delay", route.delay.map(|delay| delay.as_millis().to_string())),
            ("times", route.times.map(|times| times.to_string())),
        ];
        Ok(format!("{}({})", self.helper("addRoute"), arguments(&[url], options)))
    }

    fn assert_request(
        &mut self,
        url: &str,
        wanted: &AssertRequest,
        timeout: (&'static str, Option<String>),
    ) -> Attempt<()> {
        let has_no_page = self.flows.iter().any(|flow| flow.forbids_screen());
        let is_own = wanted.from.map_or(has_no_page, |sender| sender == Sender::Request);
        if !is_own {
            self.fixture("page");
        }
        let options = [
            ("url", Some(url.to_owned())),
            ("method", self.optional_text(wanted.method.as_ref())?),
            ("times", wanted.times.map(|times| times.to_string())),
            ("from", is_own.then(|| string("request"))),
            timeout,
        ];
        let call = format!("await {}({}", self.helper("expectRequest"), arguments(&[], options));
        let check = ResponseCheck { status: wanted.status, headers: wanted.headers.clone(), json: wanted.json.clone() };
        if check.status.is_none() && check.headers.is_empty() && check.json.is_empty() && wanted.body.is_none() {
            self.line(format!("{call});"));
            return Ok(());
        }
        self.block(format!("{call}, (exchange) => {{"), "});", |writer| {
            writer.check_response("exchange", &check)?;
            wanted
                .body
                .iter()
                .try_for_each(|body| writer.compare("exchange.body", &body.fill(&mut |text| Some(text.into()))))
        })
    }
}
