//! A flow's variables and `${…}`, as constants and expressions. The value of a secret is never written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use oxc_allocator::Allocator;
use regex::Regex;
use serde_json::Value as Json;

use super::known;
use super::literal::{escaped, object, string};
use crate::config::Config;
use crate::config::yaml::Node;
use crate::config::yaml::template::{self, Part};
use crate::convert::{Attempt, cannot, is_identifier, syntax};
use crate::flow::{Command, Flow, Step};
use crate::secrets::{is_listed, is_secret_name};

const JAVASCRIPT: &str = "Array BigInt Boolean Date Error Infinity JSON Map Math NaN Number Object Promise RegExp Set String \
    Symbol TypeError async await break case catch class console const continue decodeURI decodeURIComponent default delete \
    do else encodeURI encodeURIComponent extends false finally for function if in instanceof isFinite isNaN let new null of \
    parseFloat parseInt return switch this throw true try typeof undefined var void while";
/// What scripts have in flows only, and the names that tests need for themselves.
const UNAVAILABLE: &str = "faker http relativePoint totp globalThis process require eval Function import export enum \
    interface package private public protected static super with yield arguments debugger test expect page find ui \
    context request env text isTrue untranslated typeText erase settled send pick tap press round scroll drag Key exchange";
/// What scripts share, with its value at the start.
const SHARED: [(&str, &str); 4] =
    [("output", "{}"), ("maestro", "{ platform: 'web' }"), ("response", "undefined"), ("json", "JSON.parse")];

fn is_among(words: &str, name: &str) -> bool {
    words.split_whitespace().any(|word| word == name)
}

/// What stands in each `${…}` of a text.
pub fn codes_in(text: &str) -> impl Iterator<Item = &str> {
    template::split(text).into_iter().filter_map(|part| if let Part::Code(code) = part { Some(code) } else { None })
}

/// The environment variable for each value that a secret is written with. One name may have several.
#[derive(Default)]
pub struct SecretNames(BTreeMap<String, Vec<(String, String)>>);

impl SecretNames {
    pub fn name_for(&mut self, name: &str, value: &str, file: &Path) -> String {
        let values = self.0.entry(name.into()).or_default();
        let at = values.iter().position(|(known, _)| known == value).unwrap_or_else(|| {
            values.push((value.into(), file.display().to_string()));
            values.len() - 1
        });
        Self::numbered(name, at)
    }

    fn numbered(name: &str, at: usize) -> String {
        if at == 0 { name.into() } else { format!("{name}_{}", at + 1) }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(name, values)| {
            let note = move |(at, (_, file)): (usize, &(String, String))| {
                format!("the secret {name} of {file} was not copied; set {}", Self::numbered(name, at))
            };
            values.iter().enumerate().map(note)
        })
    }
}

/// Whether the text would give a secret away. One that is made of other variables does not.
pub fn reveals_secret(name: &str, text: &str, declared: &[String]) -> bool {
    let is_derived = codes_in(text).next().is_some() && !text.contains(['"', '\'', '`']);
    (is_secret_name(name) || is_listed(name, declared)) && !is_derived && !text.is_empty()
}

struct Definition {
    name: String,
    text: String,
    /// The environment beats it.
    is_default: bool,
    file: std::path::PathBuf,
}

/// Weakest first.
fn definitions(flow: &Flow, config: &Config) -> Vec<Definition> {
    let settings = &config.settings;
    let chosen = settings.environments.iter().filter(|(name, _)| Some(name) == settings.default_environment.as_ref());
    let of_config = settings.env.iter().chain(chosen.flat_map(|(_, env)| env.iter()));
    let defaults =
        flow.header.params.iter().filter_map(|(name, param)| Some((name, param.default.as_ref()?, true, flow.path())));
    let all = defaults
        .chain(of_config.map(|(name, value)| (name, value, false, config.path.as_deref().unwrap_or(flow.path()))))
        .chain(flow.header.env.iter().map(|(name, value)| (name, value, false, flow.path())));
    all.map(|(name, value, is_default, file)| Definition {
        name: name.clone(),
        text: value.text.clone(),
        is_default,
        file: file.into(),
    })
    .collect()
}

/// The variables that the flow and its config write out, weakest first. A secret has no value.
pub fn written_variables(flow: &Flow, config: &Config) -> impl Iterator<Item = (String, Option<String>)> {
    definitions(flow, config).into_iter().map(|Definition { name, text, .. }| {
        let value = Some(text).filter(|text| !reveals_secret(&name, text, &config.settings.secrets));
        (name, value)
    })
}

pub fn names_set_by(step: &Step) -> Vec<String> {
    match known(&step.command) {
        Ok(Command::Request(request)) => request.extract.iter().map(|(name, _)| name.clone()).collect(),
        Ok(Command::Sql(sql)) => sql.extract.iter().map(|(name, _)| name.clone()).collect(),
        Ok(Command::CopyText(copy)) => copy.into.into_iter().collect(),
        Ok(Command::AssertDownload(download)) => download.into.into_iter().collect(),
        _ => Vec::new(),
    }
}

#[derive(Default)]
pub struct Variables {
    definitions: Vec<Definition>,
    declared_secrets: Vec<String>,
    pub secrets: SecretNames,
    /// The names that the blocks around this point declare.
    pub scoped: Vec<String>,
    used: BTreeSet<String>,
    /// Those that code reads, which may cope with their being unset.
    in_code: BTreeSet<String>,
    stored: BTreeSet<String>,
    /// What the environment must give.
    pub needed: BTreeSet<String>,
    pub helpers: BTreeSet<&'static str>,
}

impl Variables {
    pub fn new(flow: &Flow, config: &Config, secrets: SecretNames, earlier: Option<Self>) -> Self {
        let Self { in_code, stored, .. } = earlier.unwrap_or_default();
        let declared_secrets = config.settings.secrets.clone();
        Self { definitions: definitions(flow, config), declared_secrets, secrets, in_code, stored, ..Self::default() }
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.scoped.iter().chain(self.definitions.iter().map(|definition| &definition.name)).any(|known| known == name)
    }

    pub fn is_read_by_code(&self, name: &str) -> bool {
        self.in_code.contains(name)
    }

    fn check_name(name: &str) -> Attempt<()> {
        let is_free = is_identifier(name) && !is_among(UNAVAILABLE, name) && !is_among(JAVASCRIPT, name);
        if is_free { Ok(()) } else { cannot(format!("`{name}` is not available in the exported test")) }
    }

    fn note_use(&mut self, name: &str) -> Attempt<()> {
        Self::check_name(name)?;
        if !self.scoped.iter().any(|scoped| scoped == name) {
            self.used.insert(name.into());
        }
        Ok(())
    }

    /// The variable that a step assigns to.
    pub fn store<'n>(&mut self, name: &'n str) -> Attempt<&'n str> {
        if self.scoped.iter().any(|scoped| scoped == name) {
            return cannot(format!("{name} is both given in `env` and set by a step"));
        }
        self.note_use(name)?;
        self.stored.insert(name.into());
        Ok(name)
    }

    /// The names that code reads. It errs towards too many, which costs only a declaration.
    fn names_in(code: &str) -> BTreeSet<&str> {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            let skipped = r#"//.*|/\*(?s:.*?)\*/|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|\.\.\.|\.\s*[\w$]+|\d\w*|[{,]\s*\w+\s*:"#;
            Regex::new(&format!(r"{skipped}|\b(?:const|let|var|function)\s+(\w+)|(\w+)\)?\s*=>|([A-Za-z_]\w*)"))
                .unwrap()
        });
        let group = |at: usize| TOKEN.captures_iter(code).filter_map(move |token| Some(token.get(at)?.as_str()));
        let own: BTreeSet<_> = group(1).chain(group(2)).collect();
        group(3).filter(|name| !own.contains(name) && !is_among(JAVASCRIPT, name)).collect()
    }

    pub fn statements<'c>(&mut self, code: &'c str) -> Attempt<&'c str> {
        if let Err((_, problem)) = syntax::parse(&Allocator::default(), "script.mjs".as_ref(), code) {
            return cannot(format!("this is not JavaScript: {problem}"));
        }
        for name in Self::names_in(code) {
            self.note_use(name)?;
            self.in_code.insert(name.into());
        }
        Ok(code.trim())
    }

    /// Code that may stand as an argument.
    pub fn expression(&mut self, code: &str) -> Attempt<String> {
        let code = code.trim().trim_end_matches(';');
        self.statements(&format!("[{code}];"))?;
        Ok(if code.contains(',') { format!("({code})") } else { code.into() })
    }

    fn inserted(&mut self, code: &str) -> Attempt<String> {
        let name = code.trim();
        let is_plain =
            is_identifier(name) && !is_among(JAVASCRIPT, name) && SHARED.iter().all(|(shared, _)| *shared != name);
        if is_plain && !self.in_code.contains(name) && !self.stored.contains(name) {
            return self.note_use(name).map(|()| name.into());
        }
        self.helpers.insert("text");
        Ok(format!("text({})", self.expression(code)?))
    }

    /// Text with its `${…}`, as an expression.
    pub fn text(&mut self, written: &str) -> Attempt<String> {
        let (mut texts, mut codes) = (vec![String::new()], Vec::new());
        for part in template::split(written) {
            match part {
                Part::Text(text) | Part::Unclosed(text) => texts[codes.len()] += text,
                Part::Code(code) => {
                    codes.push(self.inserted(code)?);
                    texts.push(String::new());
                }
            }
        }
        Ok(match &codes[..] {
            [] => string(&texts[0]),
            [only] if texts.concat().is_empty() => only.clone(),
            _ => {
                let codes = codes.iter().map(|code| format!("${{{code}}}")).chain([String::new()]);
                let pieces =
                    texts.iter().zip(codes).map(|(text, code)| escaped(text, '`').replace("${", "\\${") + &code);
                format!("`{}`", pieces.collect::<String>())
            }
        })
    }

    /// Keys that are null are left out.
    pub fn json(&mut self, value: &Json) -> Attempt<String> {
        Ok(match value {
            Json::String(text) => self.text(text)?,
            Json::Array(items) => {
                format!("[{}]", items.iter().map(|item| self.json(item)).collect::<Attempt<Vec<_>>>()?.join(", "))
            }
            Json::Object(entries) => {
                let given = entries.iter().filter(|(_, value)| !value.is_null());
                object(given.map(|(key, value)| Ok((string(key), self.json(value)?))).collect::<Attempt<Vec<_>>>()?)
            }
            other => other.to_string(),
        })
    }

    pub fn node(&mut self, node: &Node) -> Attempt<String> {
        if let Some(items) = node.items() {
            return Ok(format!(
                "[{}]",
                items.iter().map(|item| self.node(item)).collect::<Attempt<Vec<_>>>()?.join(", ")
            ));
        }
        match (node.entries(), node.literal()) {
            (Some(entries), _) => Ok(object(
                entries
                    .iter()
                    .map(|(key, value)| Ok((self.text(key.key())?, self.node(value)?)))
                    .collect::<Attempt<Vec<_>>>()?,
            )),
            (_, Some(number)) if number.parse::<i128>().is_ok_and(|whole| whole.unsigned_abs() > 1 << 53) => {
                cannot(format!("JavaScript would round {number}"))
            }
            (_, Some(literal)) => Ok(literal.into()),
            _ => self.text(node.key()),
        }
    }

    fn value(&mut self, name: &str, written: &str, is_default: bool, file: &Path) -> Attempt<String> {
        if reveals_secret(name, written, &self.declared_secrets) {
            self.helpers.insert("env");
            return Ok(format!("env({})", string(&self.secrets.name_for(name, written, file))));
        }
        let value = self.text(written)?;
        Ok(if is_default { format!("process.env.{name} ?? {value}") } else { value })
    }

    /// Declarations for the start of a block. The caller takes the names out of `scoped` at its end.
    pub fn enter(&mut self, given: &[(&str, &str, bool, &Path)]) -> Attempt<Vec<String>> {
        let given: Vec<_> = given.iter().filter(|(name, text, ..)| *text != format!("${{{name}}}")).collect();
        let mut lines = Vec::new();
        for (at, (name, text, is_default, file)) in given.iter().enumerate() {
            Self::check_name(name)?;
            if let Some(early) =
                codes_in(text).flat_map(Self::names_in).find(|read| given[at..].iter().any(|(name, ..)| name == read))
            {
                return cannot(format!("`env` both reads and replaces {early}; give the new value another name"));
            }
            lines.push(format!("const {name} = {};", self.value(name, text, *is_default, file)?));
            self.scoped.push((*name).into());
        }
        Ok(lines)
    }

    /// The lines that start a test, for the variables that its steps turned out to use.
    pub fn declarations(&mut self) -> Attempt<Vec<String>> {
        let mut values = Vec::new();
        for Definition { name, text, is_default, file } in std::mem::take(&mut self.definitions).into_iter().rev() {
            if self.used.remove(&name) {
                values.push((self.value(&name, &text, is_default, &file)?, name));
            }
        }
        for name in std::mem::take(&mut self.used).into_iter().rev() {
            let value = match SHARED.iter().find(|(shared, _)| *shared == name) {
                Some((_, start)) => (*start).into(),
                None if self.in_code.contains(&name) || self.stored.contains(&name) => format!("process.env.{name}"),
                None => {
                    self.helpers.insert("env");
                    self.needed.insert(name.clone());
                    format!("env({})", string(&name))
                }
            };
            values.push((value, name));
        }
        values.reverse();
        let line = |(at, (value, name)): (usize, &(String, String))| {
            let is_in = |others: &[(String, String)]| others.iter().any(|(_, other)| other == name);
            let keyword = if is_in(&values[at + 1..]) || self.stored.contains(name) { "let" } else { "const" };
            // Scripts in flows are not typed.
            let kind = if self.in_code.contains(name) || self.stored.contains(name) { ": any" } else { "" };
            if is_in(&values[..at]) {
                format!("{name} = {value};")
            } else {
                format!("{keyword} {name}{kind} = {value};")
            }
        };
        Ok(values.iter().enumerate().map(line).collect())
    }
}
