//! Routes, dialogs, popups, downloads and the clock, in their simple forms.

use regex::Regex;

use super::Interpreter;
use super::page::{Keys, timeout};
use super::value::{Arguments, Value};
use crate::config::yaml::Node;
use crate::convert::{Attempt, cannot, yaml};

pub const DIALOG_MESSAGE: &str = "dialog.message()";
pub const DOWNLOAD_NAME: &str = "download.suggestedFilename()";
const WIDER_ROUTES: &str =
    "a flow's route also takes an address with any query, and its `*` crosses slashes; check the patterns";
/// How long a step waits for a dialog that need not come.
const DIALOG_WAIT: u32 = 300;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tab {
    #[default]
    First,
    Popup,
    /// A step may have opened or closed the popup.
    Unsure,
}

/// What a handler of dialogs does.
#[derive(Clone, Default)]
struct Answer {
    command: Option<&'static str>,
    keys: Keys,
    whole_message: Option<Node>,
    /// From `on`, and not `once`.
    is_lasting: bool,
    is_used: bool,
}

#[derive(Default)]
pub struct Events {
    /// The keys of the route whose handler is being read.
    route: Option<Keys>,
    draft: Option<Answer>,
    answer: Option<Answer>,
    /// For each event that is waited for: its name, the moment, and the `timeout`.
    awaited: Vec<(&'static str, usize, Keys)>,
    has_popup: bool,
    current: Tab,
    /// The tab of the page or locator that is being used.
    wanted: Tab,
}

impl<'a> Interpreter<'a, '_> {
    /// `None` for a method of the page or the context that is not one of these.
    pub(super) fn event_method(&mut self, method: &str, given: Arguments<'_, 'a>) -> Attempt<Option<Value<'a>>> {
        let first = given.at(0);
        match method {
            "route" => self.route(given)?,
            "unroute" if given.0.len() == 1 => self.add("unroute", Some(route_pattern(&first)?))?,
            "unrouteAll" => self.add("unroute", None)?,
            "on" | "once" if first.text()? == "dialog" => self.handle_dialogs(&given.at(1), method == "on")?,
            "waitForEvent" => {
                let name = match &*first.text()? {
                    "popup" | "page" => "popup",
                    "download" => "download",
                    other => return cannot(format!("the event `{other}` has no counterpart")),
                };
                let waiting = (name, self.moment, timeout(&given.at(1).options(&["timeout"])?)?);
                let events = &mut self.running()?.events;
                if name == "popup" && std::mem::replace(&mut events.has_popup, true) {
                    return cannot("a second popup has no counterpart");
                }
                events.awaited.push(waiting);
                return Ok(Some(Value::api(format!("event.{name}"))));
            }
            "clock.setFixedTime" => self.set_clock(&first, true)?,
            "clock.setSystemTime" => self.set_clock(&first, false)?,
            "clock.install" if !first.field("time").is_nullish() => self.set_clock(&first.field("time"), false)?,
            _ => return Ok(None),
        }
        Ok(Some(Value::Undefined))
    }

    fn set_clock(&mut self, time: &Value<'a>, is_frozen: bool) -> Attempt<()> {
        let time = match time {
            Value::Text(text) if text.parse::<jiff::Timestamp>().is_ok() => time.scalar()?,
            // Playwright reads it outside the page, so not in the page's time zone.
            _ => Value::late(format!("new Date({}).toISOString()", time.code()?)).scalar()?,
        };
        self.add_with(
            "setClock",
            [("time", time)].into_iter().chain(is_frozen.then(|| ("frozen", Node::plain(true)))).collect(),
        )
    }

    /// What `await` makes of a value.
    pub(super) fn awaited(&mut self, value: Value<'a>) -> Attempt<Value<'a>> {
        let Value::Api(path) = &value else { return Ok(value) };
        let Some(name) = path.strip_prefix("event.") else { return Ok(value) };
        let moment = self.moment;
        let events = &mut self.running()?.events;
        let Some(at) = events.awaited.iter().position(|(own, since, _)| *own == name && *since != moment) else {
            return cannot("a flow waits for an event only once, and after the step that causes it");
        };
        let (name, _, timeout) = events.awaited.remove(at);
        if name == "popup" {
            (events.current, events.wanted) = (Tab::Popup, Tab::Popup);
            self.add_with("switchTab", [vec![("index", Node::plain(1))], timeout].concat())?;
            self.running()?.events.wanted = Tab::First;
        } else {
            self.add_with("assertDownload", [vec![("name", Node::quoted("*"))], timeout].concat())?;
        }
        Ok(Value::api(name))
    }

    /// Does something with the popup or a locator of it.
    pub(super) fn in_popup(&mut self, work: impl FnOnce(&mut Self) -> Attempt<Value<'a>>) -> Attempt<Value<'a>> {
        self.running()?.events.wanted = Tab::Popup;
        let outcome = self.turn_to_wanted_tab().and_then(|()| work(self));
        self.running()?.events.wanted = Tab::First;
        Ok(match outcome? {
            inner @ (Value::Locator(_) | Value::Reading { .. }) => Value::InPopup(inner.into()),
            Value::Api(path) if path == "page" => Value::api("popup"),
            other => other,
        })
    }

    pub(super) fn popup_method(&mut self, method: &str, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
        if matches!(method, "route" | "unroute" | "unrouteAll" | "on" | "once") {
            return cannot(format!("`{method}` of a popup has no counterpart"));
        }
        self.in_popup(|interpreter| {
            if method != "close" {
                return interpreter.page_method(method, given);
            }
            interpreter.add("closeTab", None)?;
            interpreter.running()?.events.current = Tab::First;
            Ok(Value::Undefined)
        })
    }

    pub(super) fn turn_to_wanted_tab(&mut self) -> Attempt<()> {
        let events = &mut self.running()?.events;
        if std::mem::replace(&mut events.current, events.wanted) != events.wanted {
            let index = Node::plain(u8::from(events.wanted == Tab::Popup));
            self.steps.push(yaml::map([("switchTab", index)]));
        }
        Ok(())
    }

    /// Adds what follows a step that may open a dialog or a popup.
    pub(super) fn follow_up(&mut self, command: &str) -> Attempt<()> {
        let is_press = matches!(command, "tapOn" | "doubleTapOn" | "pressKey");
        if !is_press && !matches!(command, "check" | "uncheck" | "selectOption" | "dragAndDrop" | "openLink" | "reload")
        {
            return Ok(());
        }
        if let Some(answer) = self.running()?.events.answer.clone() {
            self.answer_dialog(answer, is_press)?;
        }
        let events = &mut self.running()?.events;
        if events.awaited.iter().any(|(name, ..)| *name == "popup") {
            events.current = Tab::Unsure;
        }
        Ok(())
    }

    fn answer_dialog(&mut self, answer: Answer, is_press: bool) -> Attempt<()> {
        let Answer { command: Some(command), keys, whole_message, is_lasting, is_used } = answer.clone() else {
            return Ok(());
        };
        if is_lasting && keys.iter().all(|(key, _)| *key != "message") {
            let perhaps = vec![("optional", Node::plain(true)), ("timeout", Node::plain(DIALOG_WAIT))];
            return self.add_with(command, [keys, perhaps].concat());
        }
        if !is_press {
            return Ok(());
        }
        if is_used {
            return cannot("a handler that checks every dialog has no counterpart past the first; use `once`");
        }
        self.running()?.events.answer = is_lasting.then_some(Answer { is_used: true, ..answer });
        // The step's own `message` asks only for a part.
        whole_message.into_iter().try_for_each(|text| self.add("assertVisible", Some(text)))?;
        self.add(command, (!keys.is_empty()).then(|| yaml::map(keys)))
    }

    /// A handler is read once, here, so it must do the same whenever it runs. Gives how many steps it came to.
    fn read_handler(&mut self, handler: &Value<'a>, subject: &str) -> Attempt<usize> {
        let Value::Function(closure) = handler else { return handler.not("a function") };
        let file = self.files[self.scopes[closure.scope].file].text;
        let words: std::collections::BTreeSet<_> =
            closure.source.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for word in words.into_iter().filter(|word| self.holder(closure.scope, word).is_some()) {
            let change = r"\s*(?:=[^=>]|\+\+|--|[-+*|&?]+=)|\.(?:push|pop|shift|unshift|splice|sort|reverse)\(";
            let pattern =
                format!(r"(?:\+\+|--){word}\b|(\b(?:const|let|var)\s+)?\b{word}(?:\.\w+|\[[^\]]*\])*(?:{change})");
            let changes =
                Regex::new(&pattern).is_ok_and(|uses| uses.captures_iter(file).any(|one| one.get(1).is_none()));
            if changes || matches!(self.look_up(word, closure.scope), Value::Function(_)) {
                return cannot(format!("the handler uses `{word}`, which may differ each time that it runs"));
            }
        }
        let before = self.steps.len();
        self.invoke(closure, Arguments(&[Value::api(subject), Value::api("routedRequest")]))?;
        Ok(self.steps.len().saturating_sub(before))
    }

    fn route(&mut self, given: Arguments<'_, 'a>) -> Attempt<()> {
        let mut keys = vec![("url", route_pattern(&given.at(0))?)];
        let times = given.at(2).options(&["times"])?.field("times");
        keys.extend((!times.is_nullish()).then(|| times.scalar()).transpose()?.map(|times| ("times", times)));
        self.running()?.events.route = Some(keys);
        let steps = self.read_handler(&given.at(1), "route");
        let is_unanswered = self.running()?.events.route.take().is_some();
        if steps? != 1 || is_unanswered {
            return cannot("only a handler that always fulfils or aborts in one way has a counterpart");
        }
        if !self.tally.conversion.notes.iter().any(|note| note == WIDER_ROUTES) {
            self.tally.conversion.notes.push(WIDER_ROUTES.into());
        }
        Ok(())
    }

    pub(super) fn route_method(&mut self, method: &str, given: Arguments<'_, 'a>) -> Attempt<()> {
        let response = match method {
            "abort" => vec![("abort", Node::plain(true))],
            "fulfill" => stub(&given.at(0).options(&["status", "headers", "contentType", "json", "body"])?)?,
            _ => return cannot(format!("`route.{method}` has no counterpart")),
        };
        let Some(keys) = self.running()?.events.route.take() else { return cannot("this route is answered already") };
        self.add_with("route", [keys, response].concat())
    }

    fn handle_dialogs(&mut self, handler: &Value<'a>, is_lasting: bool) -> Attempt<()> {
        self.running()?.events.draft = Some(Answer { is_lasting, ..Answer::default() });
        let steps = self.read_handler(handler, "dialog");
        let events = &mut self.running()?.events;
        let answer = events.draft.take().filter(|answer| answer.command.is_some());
        if steps? != 0 || answer.is_none() {
            return cannot("only a handler that checks the message, and accepts or dismisses, has a counterpart");
        }
        if events.answer.is_some() {
            return cannot("two handlers of dialogs at once have no counterpart");
        }
        events.answer = answer;
        Ok(())
    }

    fn draft(&mut self) -> Attempt<&mut Answer> {
        self.running()?.events.draft.as_mut().map_or_else(|| cannot("this stands outside the dialog's handler"), Ok)
    }

    pub(super) fn dialog_method(&mut self, method: &str, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
        let answer = self.draft()?;
        match method {
            "message" => return Ok(Value::api(DIALOG_MESSAGE)),
            "accept" => {
                answer.keys.extend(given.0.first().map(Value::scalar).transpose()?.map(|input| ("input", input)));
                answer.command = Some("acceptDialog");
            }
            "dismiss" => answer.command = Some("dismissDialog"),
            _ => return cannot(format!("`dialog.{method}` has no counterpart")),
        }
        Ok(Value::Undefined)
    }

    /// A check of [`DIALOG_MESSAGE`] or [`DOWNLOAD_NAME`].
    pub(super) fn expect_of_event(&mut self, subject: &str, matcher: &str, expected: &Value<'a>) -> Attempt<()> {
        let is_whole = match matcher {
            "toBe" | "toEqual" | "toStrictEqual" => true,
            "toContain" => false,
            _ => return cannot(format!("`{matcher}` of `{subject}` has no counterpart")),
        };
        let text = expected.template()?;
        if subject == DIALOG_MESSAGE {
            let answer = self.draft()?;
            if answer.keys.iter().any(|(key, _)| *key == "message") {
                return cannot("a second check of the message has no counterpart");
            }
            answer.keys.push(("message", Node::quoted(&text)));
            answer.whole_message = is_whole.then(|| Node::quoted(&text));
            return Ok(());
        }
        let last = self.steps.last().and_then(|step| step.get("assertDownload"));
        let Some(last) =
            last.filter(|last| last.get("name").is_some_and(|name| name.key() == "*") && !text.contains('*'))
        else {
            return cannot("a flow checks the name of a download once, as it arrives, and without `*`");
        };
        let name = ("name", Node::quoted(&if is_whole { text } else { format!("*{text}*") }));
        let keys = [name].into_iter().chain(last.get("timeout").map(|limit| ("timeout", limit.clone()))).collect();
        self.steps.pop();
        self.add_with("assertDownload", keys)
    }
}

fn route_pattern(pattern: &Value) -> Attempt<Node> {
    let glob = if let Value::Regex { .. } = pattern { "\\".into() } else { pattern.template()? };
    let after_scheme = glob.split_once("://").map(|(_, rest)| rest);
    if glob.replace("${", "").contains(['{', '\\']) || after_scheme.is_none() && !glob.starts_with(['/', '*', '$']) {
        return cannot("this pattern of addresses has no counterpart");
    }
    // To a flow, a bare origin means everything on it.
    let is_origin = after_scheme.is_some_and(|rest| !rest.contains(['/', '*', '$']));
    Ok(Node::quoted(&if is_origin { format!("{glob}/") } else { glob }))
}

fn stub(options: &Value) -> Attempt<Keys> {
    let (status, json, body) = (options.field("status"), options.field("json"), options.field("body"));
    let mut keys = vec![("status", if status.is_nullish() { Node::plain(200) } else { status.scalar()? })];
    let mut kind = options.field("contentType");
    let mut headers = options.field("headers").fields()?;
    if matches!(json, Value::Undefined) {
        keys.extend((!body.is_nullish()).then(|| body.scalar()).transpose()?.map(|body| ("body", body)));
    } else if let Some(computed) = json.computed_json()? {
        keys.push(("body", computed.scalar()?));
        kind = if kind.is_nullish() { Value::Text("application/json".into()) } else { kind };
    } else {
        keys.push(("json", json.data()?));
    }
    if !kind.is_nullish() {
        headers.retain(|(name, _)| !name.eq_ignore_ascii_case("content-type"));
        headers.push(("Content-Type".into(), kind));
    }
    keys.extend((!headers.is_empty()).then(|| Value::object(headers).data()).transpose()?.map(|all| ("headers", all)));
    Ok(keys)
}
