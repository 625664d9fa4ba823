//! What a test does to the page and its elements, as steps.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::Interpreter;
use super::helpers::shown_keys;
use super::locator::Chain;
use super::value::{Arguments, Value};
use crate::config::files::relative;
use crate::config::yaml::Node;
use crate::convert::{Attempt, cannot, regex_source, syntax, yaml};
use crate::flow::Step;

pub type Keys = Vec<(&'static str, Node)>;

/// Methods of the page that take a selector first, and otherwise work as a locator's do.
#[rustfmt::skip]
const BY_SELECTOR: [&str; 21] = [
    "click", "dblclick", "hover", "check", "uncheck", "setChecked", "fill", "type", "press", "focus", "selectOption",
    "setInputFiles", "waitForSelector", "textContent", "innerText", "inputValue", "getAttribute", "isVisible", "isHidden",
    "isChecked", "isEnabled",
];

impl<'a> Interpreter<'a, '_> {
    /// Adds a step, if it is a valid one.
    pub(super) fn add(&mut self, command: &str, params: Option<Node>) -> Attempt<()> {
        let step = params.map_or(Node::plain(command), |params| yaml::map([(command, params)]));
        let parsed =
            Step::parse(&format!("- {step}")).or_else(|errors| cannot(errors.summary().replace("step:1: ", "")))?;
        self.running()?.uses_screen |= parsed.needs_screen();
        if parsed.needs_screen() && command != "assertDownload" {
            self.turn_to_wanted_tab()?;
        }
        self.steps.push(step);
        self.moment += usize::from(command != "assertTrue");
        self.follow_up(command)
    }

    pub(super) fn add_with(&mut self, command: &str, keys: Keys) -> Attempt<()> {
        let only_text = if let [("text", text)] = &keys[..] { Some(text.clone()) } else { None };
        self.add(command, Some(only_text.unwrap_or_else(|| yaml::map(keys))))
    }

    /// An address as a flow takes it. One that is relative needs `baseURL`.
    pub(super) fn address(&mut self, address: &Value<'a>) -> Attempt<String> {
        let written = address.template()?;
        let running = self.running()?;
        let has_scheme =
            written.split_once(':').is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphabetic()));
        if has_scheme || written.starts_with("${") {
            return Ok(written);
        }
        running.uses_base = true;
        let base = running.option("baseURL").text().ok().and_then(|base| url::Url::parse(&base).ok());
        let is_folder = base.as_ref().is_none_or(|base| base.path().ends_with('/'));
        Ok(match written.trim_start_matches("./") {
            path if path.starts_with('/') && !path.starts_with("//") => path.into(),
            path if is_folder && !path.starts_with("//") => format!("${{BASE}}/{path}"),
            path if path == written && (path.is_empty() || path.starts_with(['?', '#'])) => format!("${{BASE}}{path}"),
            path => format!("${{BASE}}/../{path}"),
        })
    }

    pub(super) fn set_scheme(&mut self, scheme: &Value<'a>) -> Attempt<()> {
        self.add("setDarkMode", Some(Node::plain(if scheme.text()? == "dark" { "enabled" } else { "disabled" })))
    }

    pub(super) fn page_method(&mut self, method: &str, given: Arguments<'_, 'a>) -> Attempt<Value<'a>> {
        if BY_SELECTOR.contains(&method) {
            // These take the first of several matches.
            let chain = Chain::default().select(&given.at(0))?.narrow("nth", Node::plain(0));
            return self.locator_method(&chain, method, given.after(1));
        }
        if !self.running()?.option("extraHTTPHeaders").is_nullish() {
            return cannot("the option `extraHTTPHeaders` has no counterpart for pages");
        }
        if let Some(result) = self.event_method(method, given)? {
            return Ok(result);
        }
        let (first, loading) = (given.at(0), ["waitUntil", "timeout"]);
        match method {
            "goto" => {
                let address = given.at(1).options(&loading).and(self.address(&first))?;
                if address == "about:blank" {
                    self.add("stopApp", None)
                } else {
                    self.add("openLink", Some(Node::quoted(&address)))
                }?;
                return Ok(Value::api("response"));
            }
            "reload" | "goBack" | "goForward" => {
                first.options(&loading).and(self.add(&method.trim_start_matches("go").to_lowercase(), None))?;
            }
            "keyboard.press" => given.at(1).options(&["delay"]).and(self.press(&first))?,
            "keyboard.type" | "keyboard.insertText" => {
                self.add("inputText", Some(given.at(1).options(&["delay"]).and(first.scalar())?))?
            }
            "mouse.click" | "mouse.dblclick" | "mouse.move" => {
                given.at(2).options(&[])?;
                let point = Node::quoted(&format!("{},{}", first.number()?, given.at(1).number()?));
                let command = if method == "mouse.move" {
                    "hover"
                } else if method == "mouse.click" {
                    "tapOn"
                } else {
                    "doubleTapOn"
                };
                self.add_with(command, vec![("point", point)])?;
            }
            "dragAndDrop" => {
                let [from, to] = [first, given.at(1)]
                    .map(|css| Chain::default().select(&css).map(|all| all.narrow("nth", Node::plain(0))));
                self.drag(vec![("locator", from?.node())], &Value::Locator(to?), &given.at(2))?;
            }
            "waitForTimeout" => self.add("wait", Some(first.scalar()?))?,
            // A check that nothing matches first waits for the page's requests and timers.
            "waitForLoadState" if first.text().is_ok_and(|state| state == "networkidle") => {
                self.add_with(
                    "assertNotVisible",
                    vec![("css", Node::quoted(":not(*)")), ("label", Node::quoted("the network is idle"))],
                )?;
            }
            // A step that loads a page waits for it.
            "waitForLoadState" => {}
            "waitForFunction" => {
                let script = ("script", page_script(&first, &given.at(1))?);
                self.add_with(
                    "assertThat",
                    [vec![script], timeout(&given.at(2).options(&["timeout", "polling"])?)?].concat(),
                )?;
                return Ok(Value::api("handle"));
            }
            "waitForURL" => {
                let options = given.at(1).options(&loading)?;
                self.expect_url(&address_pattern(first)?, false, timeout(&options)?)?;
            }
            "emulateMedia" => self.set_scheme(&first.options(&["colorScheme"])?.field("colorScheme"))?,
            "screenshot" => return self.screenshot(&first, None),
            "url" | "title" => return Ok(self.reading(vec![("its", Node::plain(method))])),
            _ => {
                let derived = self
                    .derive(&Chain::default(), method, given)
                    .filter(|_| method.starts_with("getBy") || method.ends_with("ocator"));
                return derived
                    .map_or_else(|| cannot(format!("`page.{method}` has no counterpart")), |chain| Ok(locator(chain)));
            }
        }
        Ok(Value::Undefined)
    }

    pub(super) fn locator_method(
        &mut self,
        chain: &Chain,
        method: &str,
        given: Arguments<'_, 'a>,
    ) -> Attempt<Value<'a>> {
        if let Some(derived) = self.derive(chain, method, given) {
            return Ok(locator(derived));
        }
        let claim = |keys: &[(&'static str, &str)]| -> Keys {
            [("locator", chain.node())]
                .into_iter()
                .chain(keys.iter().map(|(key, word)| (*key, Node::plain(word))))
                .collect()
        };
        let mut read = match method {
            "page" => return Ok(Value::api("page")),
            "count" => return Ok(self.reading(claim(&[("its", "count")]))),
            "isVisible" => return Ok(self.reading(claim(&[("is", "visible")]))),
            "isHidden" => return Ok(self.reading(claim(&[("is", "visible"), ("not", "true")]))),
            "isChecked" | "isEnabled" | "isEditable" => claim(&[("is", &method[2..].to_lowercase())]),
            "isDisabled" => claim(&[("is", "enabled"), ("not", "true")]),
            "textContent" => claim(&[("its", "text")]),
            "innerText" => claim(&[("its", "innerText")]),
            "inputValue" => claim(&[("its", "value")]),
            "getAttribute" => claim(&[("its", "attribute")]),
            "waitFor" | "waitForSelector" | "scrollIntoViewIfNeeded" => {
                let options = given.at(0).options(&["state", "timeout"])?;
                let state = if options.field("state").is_nullish() {
                    "visible".into()
                } else {
                    options.field("state").text()?
                };
                let keys = match &*state {
                    "hidden" => claim(&[("is", "visible"), ("not", "true")]),
                    "detached" => claim(&[("is", "attached"), ("not", "true")]),
                    state => claim(&[("is", state)]),
                };
                self.add_with("assertThat", [keys, timeout(&options)?].concat())?;
                if method == "scrollIntoViewIfNeeded" {
                    self.add_with(
                        "scrollUntilVisible",
                        [claim(&[]), vec![("visibilityPercentage", Node::plain(1))]].concat(),
                    )?;
                }
                return Ok(Value::api("elementHandle"));
            }
            "screenshot" => return self.screenshot(&given.at(0), Some(yaml::map(claim(&[])))),
            _ => return self.act(claim(&[]), method, given).map(|()| Value::Undefined),
        };
        read.extend((method == "getAttribute").then(|| given.at(0).scalar()).transpose()?.map(|name| ("named", name)));
        // Reading waits for the element, whatever becomes of the answer.
        let moment = self.moment;
        self.add_with("assertThat", claim(&[("is", "attached")]))?;
        self.moment = moment;
        Ok(self.reading(read))
    }

    fn reading(&self, claim: Keys) -> Value<'a> {
        Value::Reading { claim, moment: self.moment }
    }

    fn screenshot(&mut self, options: &Value<'a>, crop: Option<Node>) -> Attempt<Value<'a>> {
        let path = options.field("path").text().unwrap_or_default();
        let name = Path::new(&path).file_stem().map_or("screenshot".into(), |name| name.to_string_lossy());
        self.add_with(
            "takeScreenshot",
            [("path", yaml::text(&name))].into_iter().chain(crop.map(|crop| ("cropOn", crop))).collect(),
        )?;
        Ok(Value::api("screenshot"))
    }

    /// `target` has the keys that name the element.
    pub(super) fn act(&mut self, target: Keys, method: &str, given: Arguments<'_, 'a>) -> Attempt<()> {
        if method == "dragTo" {
            return self.drag(target, &given.at(0), &given.at(1));
        }
        let takes_value = matches!(
            method,
            "fill" | "type" | "pressSequentially" | "press" | "selectOption" | "setInputFiles" | "setChecked"
        );
        let (first, options) = (given.at(0), given.at(takes_value.into()));
        let known: &[_] = match method {
            "click" | "dblclick" | "hover" => &["timeout", "noWaitAfter", "position"],
            "type" | "pressSequentially" | "press" => &["timeout", "noWaitAfter", "delay"],
            "fill" | "clear" | "focus" | "check" | "uncheck" | "setChecked" | "selectOption" | "setInputFiles" => {
                &["timeout", "noWaitAfter"]
            }
            _ => return cannot(format!("`{method}` has no counterpart")),
        };
        let mut keys = [target, timeout(&options.options(known)?)?].concat();
        if let position @ Value::Object(_) = options.field("position") {
            keys.push((
                "point",
                Node::quoted(&format!("{},{}", position.field("x").number()?, position.field("y").number()?)),
            ));
        }
        let command = match method {
            "click" => "tapOn",
            "dblclick" => "doubleTapOn",
            "setChecked" => {
                if first.truth()? {
                    "check"
                } else {
                    "uncheck"
                }
            }
            "fill" | "clear" => {
                keys.push(("with", Node::quoted(&if method == "fill" { first.template()? } else { String::new() })));
                "fill"
            }
            "press" => return self.add_with("focus", keys).and_then(|()| self.press(&first)),
            "type" | "pressSequentially" => {
                return self.add_with("focus", keys).and_then(|()| self.add("inputText", Some(first.scalar()?)));
            }
            "selectOption" if let Ok(choices @ [_, _, ..]) = first.items().as_deref() => {
                if choices.iter().any(|choice| choice.fields().is_ok()) {
                    return cannot("a flow names several options by plain texts");
                }
                keys.push(("options", yaml::list(choices.iter().map(Value::scalar).collect::<Attempt<Vec<_>>>()?)));
                method
            }
            "selectOption" => {
                let choice = match first.items().as_deref() {
                    Ok([only]) => only.clone(),
                    Ok(_) => return cannot("a flow chooses at least one option"),
                    Err(_) => first,
                };
                keys.push(match (choice.fields().as_deref(), &choice) {
                    (Ok([(key, label)]), _) if key == "label" => ("option", label.scalar()?),
                    (Ok([(key, value)]), _) if key == "value" => ("optionValue", value.scalar()?),
                    (Ok(_), _) => return cannot("a flow chooses an option by its label or by its value"),
                    _ => ("optionOrValue", choice.scalar()?),
                });
                method
            }
            "setInputFiles" => {
                let mut files = Vec::new();
                for file in first.items().unwrap_or_else(|_| vec![first]) {
                    let path = self.suite.root.join(file.text()?);
                    if self.fence.check(&path).is_err() || !path.is_file() {
                        return cannot(format!("the file {} was not found", path.display()));
                    }
                    files.push(yaml::text(&relative(&self.running()?.folder, &path).to_string_lossy()));
                }
                keys.push(("files", yaml::list(files)));
                "uploadFile"
            }
            _ => method,
        };
        self.add_with(command, keys)
    }

    fn drag(&mut self, from: Keys, to: &Value<'a>, options: &Value<'a>) -> Attempt<()> {
        let to = match to {
            Value::Locator(chain) => vec![("locator", chain.node())],
            Value::Selector { node, is_first: false } => shown_keys(node)?,
            other => return other.not("a locator"),
        };
        let ends = vec![("from", yaml::map(from)), ("to", yaml::map(to))];
        self.add_with("dragAndDrop", [ends, timeout(&options.options(&["timeout", "steps"])?)?].concat())
    }

    pub(super) fn press(&mut self, key: &Value<'a>) -> Attempt<()> {
        let written = key.text()?.replace("ControlOrMeta", "Control");
        let (held, last) = written.split_at(written.trim_end_matches('+').rfind('+').map_or(0, |at| at + 1));
        let last = match last.strip_prefix("Key").or(last.strip_prefix("Digit")) {
            Some(character) if character.len() == 1 => character.to_lowercase(),
            _ => last.into(),
        };
        self.add("pressKey", Some(yaml::text(&format!("{held}{last}"))))
    }
}

/// The call of a function in the page, as JavaScript.
fn page_script<'a>(function: &Value<'a>, argument: &Value<'a>) -> Attempt<Node> {
    static TYPED_PARAMETER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\((\w+): [\w\[\]]+\) =>").unwrap());
    let Value::Function(closure) = function else { return function.not("a function") };
    let is_javascript = |code: &String| syntax::parse(&Default::default(), "page.mjs".as_ref(), code).is_ok();
    let spellings = [closure.source.into(), TYPED_PARAMETER.replace_all(closure.source, "($1) =>")];
    let lines = |code: std::borrow::Cow<str>| {
        if code.contains(['`', '/']) {
            format!("({code})")
        } else {
            format!("({})", code.lines().map(str::trim).collect::<Vec<_>>().join("\n"))
        }
    };
    let Some(callee) =
        spellings.into_iter().map(lines).find(is_javascript).filter(|_| !closure.source.starts_with("async"))
    else {
        return cannot("a function for the page must be plain JavaScript, and not `async`");
    };
    let argument = if let Ok(Some(json)) = argument.computed_json() { json } else { Value::Text(argument.code()?) };
    Value::Text(callee + "(").joined(&argument)?.joined(&Value::Text(")".into()))?.scalar()
}

/// A locator that cannot be translated is a gap only where it is used.
fn locator<'a>(chain: Attempt<Chain>) -> Value<'a> {
    chain.map_or_else(|reason| Value::Unknown(reason.0), Value::Locator)
}

/// Playwright's 0 is no limit, for which the flow's own wait stands in.
pub fn timeout(options: &Value) -> Attempt<Keys> {
    let limit = options.field("timeout");
    if limit.is_nullish() || limit.number().is_ok_and(|ms| ms == 0.0) {
        Ok(Vec::new())
    } else {
        Ok(vec![("timeout", limit.scalar()?)])
    }
}

/// In `waitForURL`, `*` stands for anything but a slash, and `**` for anything.
fn address_pattern(address: Value) -> Attempt<Value> {
    match &address {
        Value::Late { template, .. } if template.contains('*') => address.not(""),
        Value::Text(glob) if glob.contains(['{', '\\']) => cannot("this pattern of addresses has no counterpart"),
        Value::Text(glob) if glob.contains('*') => {
            let origin = if glob.starts_with('/') { "https?://[^/]+" } else { "" };
            let pattern =
                regex_source(glob).replace(r"\/\*\*\/", r"\/(.+\/)?").replace(r"\*\*", ".*").replace(r"\*", "[^/]*");
            Ok(Value::Regex { source: format!("^{origin}{pattern}$"), flags: String::new() })
        }
        _ => Ok(address),
    }
}
