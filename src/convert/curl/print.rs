//! `request` steps as curl commands for bash or zsh.

use std::collections::{BTreeSet, HashMap};

use super::words::VARIABLE;
use crate::config::Config;
use crate::config::yaml::Node;
use crate::config::yaml::template::{self, Part};
use crate::convert::export::{Access, SecretNames, accesses, check_keys, known, names_set_by, written_variables};
use crate::convert::{Attempt, Conversion, ConvertError, Gap, cannot, is_identifier, one_line};
use crate::flow::{Command, Flow, HttpDefaults, Request, Step};
use crate::request::full_address;

/// Before the name of a variable that stands inside a JSON string.
const IN_JSON: char = '"';
/// Defines the function that escapes such a variable.
const ESCAPER: &str = r#"in_json() { local s=${1//\\/\\\\}; s=${s//\"/\\\"}; s=${s//$'\n'/\\n}; s=${s//$'\r'/\\r}; printf %s "${s//$'\t'/\\t}"; }
"#;

struct Printer {
    /// The variables whose value is written out, and is no secret.
    values: HashMap<String, String>,
    from_shell: BTreeSet<String>,
    origins: Attempt<Vec<Access>>,
}

/// A command for each `request` in the flow's own file.
pub fn from_flow(flow: &Flow, config: &Config) -> Result<Conversion, ConvertError> {
    let mut secrets = SecretNames::default();
    let origins = accesses(flow, config, &mut secrets);
    let mut printer = Printer { values: HashMap::new(), from_shell: BTreeSet::new(), origins };
    let steps = flow.all_steps();
    let set_later: Vec<_> = steps.iter().flat_map(|step| names_set_by(step)).collect();
    let given = steps.iter().filter_map(|step| step.uses().env).flat_map(|env| env.iter().map(|(name, _)| name));
    let changing: BTreeSet<_> = given.chain(&set_later).collect();
    for (name, value) in written_variables(flow, config) {
        match value.filter(|_| !changing.contains(&name)).and_then(|value| printer.word(&value).ok()) {
            Some(value) => printer.values.insert(name, value),
            None => printer.values.remove(&name),
        };
    }
    let (mut commands, mut gaps, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    for step in steps.iter().filter(|step| step.name == "request") {
        match printer.command(step, flow) {
            Ok(command) => commands.push(command),
            Err(reason) => {
                let gap = Gap { path: step.source.path.clone(), line: step.span.line, reason: reason.0 };
                commands.push(format!("! echo {}", printer.quote(&one_line(&format!("not translated: {gap}")))));
                gaps.push(gap);
            }
        }
    }
    if commands.is_empty() {
        return Err(ConvertError::Nothing("`request` step to write as curl"));
    }
    if !printer.from_shell.is_empty() {
        notes.push(format!("set these in the shell first: {}", Vec::from_iter(printer.from_shell).join(", ")));
    }
    notes.extend(secrets.notes());
    if commands.iter().any(|command| command.starts_with("curl ") && !command.starts_with("curl -L ")) {
        notes.push("a command with headers from `origins` follows no redirect, as curl would take them along".into());
    }
    let is_check = |step: &&Step| match known(&step.command) {
        Ok(Command::Request(request)) => request.assert.is_some() || request.retry_until.is_some(),
        _ => true,
    };
    if steps.iter().any(is_check) {
        notes.push("curl only sends the requests; the flow's checks and other steps are not in it".into());
    }
    // So that a script of several stops at a failure.
    let script = commands.join(" &&\n");
    let start = if script.contains("$(in_json ") { ESCAPER } else { "" };
    Ok(Conversion::of_text(format!("{start}{script}\n"), gaps, notes))
}

impl Printer {
    fn word(&self, text: &str) -> Attempt<String> {
        if text.contains(VARIABLE) {
            return cannot("a shell cannot pass a NUL character");
        }
        let piece = |part: Part| match part {
            Part::Text(text) | Part::Unclosed(text) => Ok(text.to_owned()),
            Part::Code(code) => match code.trim() {
                name if is_identifier(name) => {
                    Ok(self.values.get(name).cloned().unwrap_or(format!("{VARIABLE}{name}{VARIABLE}")))
                }
                _ => cannot(format!("a shell cannot compute ${{{code}}}; use a plain variable")),
            },
        };
        template::split(text).into_iter().map(piece).collect()
    }

    fn command(&mut self, step: &Step, flow: &Flow) -> Attempt<String> {
        check_keys(step)?;
        let Command::Request(request) = known(&step.command)? else { return cannot("this is no request") };
        let defaults = flow.header.http.as_ref().map(known).transpose()?.unwrap_or_default();
        let (arguments, follows) = self.arguments(&request, &defaults)?;
        let mut spell = |(option, value): &(&str, String)| format!("{option}{}", self.quote(value));
        Ok(format!(
            "curl {}{}",
            if follows { "-L " } else { "" },
            arguments.iter().map(&mut spell).collect::<Vec<_>>().join(" \\\n  ")
        ))
    }

    /// The entry of `origins` for an address.
    fn access(&self, url: &str) -> Attempt<Option<&Access>> {
        let origin_of = |address: &str| match address.strip_prefix(VARIABLE) {
            // A variable that holds the whole origin.
            Some(rest) => rest
                .split_once(VARIABLE)
                .filter(|(_, rest)| rest.is_empty() || rest.starts_with(['/', '?']))
                .map(|(name, _)| name.to_owned()),
            None => {
                let start: Vec<_> = address.split(['/', '?']).take(3).collect();
                let parsed = url::Url::parse(&start.join("/")).ok().filter(|_| !start.concat().contains(VARIABLE));
                parsed.map(|url| url.origin().ascii_serialization())
            }
        };
        for access in self.origins.as_ref().map_err(Clone::clone)?.iter().rev() {
            match (origin_of(&self.word(&access.origin)?), origin_of(url)) {
                (Some(own), Some(wanted)) if own == wanted => return access.check().map(|()| Some(access)),
                (Some(own), Some(wanted)) if own.contains("://") && wanted.contains("://") => {}
                _ => return cannot(format!("a shell cannot tell whether `origins` of {} holds here", access.origin)),
            }
        }
        Ok(None)
    }

    /// Also says whether curl may follow redirects.
    fn arguments(&self, request: &Request, defaults: &HttpDefaults) -> Attempt<(Vec<(&'static str, String)>, bool)> {
        let (url, base) =
            (self.word(request.url.trim())?, defaults.base_url.as_deref().map(|base| self.word(base)).transpose()?);
        let url = if url.starts_with(VARIABLE) {
            url
        } else {
            full_address(&url, base.as_deref()).or_else(|error| cannot(error.to_string()))?
        };
        let mut url = url.split('#').next().unwrap_or_default().replace(' ', "%20");
        let access = self.access(&url)?;
        let of_origin = access.map_or(&[][..], |access| &access.headers[..]);
        let mut rest = Vec::new();
        for (name, value) in request.query.iter() {
            let encode = |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
            let (name, value) = (self.word(name)?, self.word(value)?);
            if name.contains(VARIABLE) {
                return cannot("curl cannot encode a variable in the name of a query field");
            } else if value.contains(VARIABLE) || !rest.is_empty() {
                rest.push(("--url-query ", format!("{}={value}", encode(&name))));
            } else {
                url = format!("{url}{}{}={}", if url.contains('?') { '&' } else { '?' }, encode(&name), encode(&value));
            }
        }
        let mut arguments = vec![(if url.contains(['[', ']', '{', '}']) { "--globoff " } else { "" }, url)];
        arguments.extend(rest);

        let body = match &request.json {
            Some(json) => Some(self.json_body(json)?),
            None => request.body.as_deref().map(|body| self.word(body)).transpose()?,
        };
        match (&*self.word(request.method.trim())?, body.is_some()) {
            (method, _) if method.contains(VARIABLE) => arguments.push(("-X ", method.into())),
            (method, has_body) => match (&*method.to_uppercase(), has_body) {
                // With -X, curl would keep the method after a redirect that asks for GET.
                ("GET", false) | ("POST", true) => {}
                ("HEAD", false) => {
                    arguments[0].0 = if arguments[0].0.is_empty() { "--head " } else { "--head --globoff " }
                }
                (method, _) => arguments.push(("-X ", method.into())),
            },
        }

        // With no value it stops curl from calling the body a form.
        let kind = if request.json.is_some() { "Content-Type: application/json" } else { "Content-Type:" };
        let mut headers: Vec<_> = body.iter().map(|_| ("content-type".to_owned(), kind.to_owned())).collect();
        for (name, value) in of_origin.iter().chain(defaults.headers.iter()).chain(request.headers.iter()) {
            let (name, value) = (self.word(name)?, self.word(value.trim())?);
            if [&name, &value].iter().any(|text| text.contains(['\r', '\n'])) || name.starts_with('@') {
                return cannot(format!("the header {} cannot be sent", one_line(&name)));
            }
            headers.retain(|(earlier, _)| !earlier.eq_ignore_ascii_case(&name));
            let line = if value.is_empty() { format!("{name};") } else { format!("{name}: {value}") };
            headers.push((name, line));
        }
        // An `Authorization` header beats this, as it does in the flow.
        if let Some((name, password)) = access.and_then(|access| access.basic_auth.as_ref()) {
            arguments.push(("-u ", format!("{}:{}", self.word(name)?, self.word(password)?)));
        }
        arguments.extend(headers.into_iter().map(|(_, line)| ("-H ", line)));
        arguments.extend(body.map(|body| ("--data-raw ", body)));
        Ok((arguments, of_origin.is_empty()))
    }

    fn json_body(&self, json: &Node) -> Attempt<String> {
        // JSON would spell the variable's own mark as an escape, so another stands in for it meanwhile.
        const MARK: &str = "\u{10fffd}";
        let mut fault = None;
        let filled = json.fill(&mut |text| {
            let word = template::is_template(text).then(|| self.word(text))?;
            word.map_err(|error| fault = Some(error)).ok().map(|word| word.replace(VARIABLE, MARK))
        });
        match fault {
            Some(fault) => Err(fault),
            None if json.to_json().contains(MARK) => cannot("the body holds U+10FFFD"),
            None => {
                let spell = |(at, piece): (usize, &str)| match at % 2 {
                    0 => piece.to_owned(),
                    _ => format!("{VARIABLE}{IN_JSON}{piece}{VARIABLE}"),
                };
                Ok(filled.to_json().split(MARK).enumerate().map(spell).collect())
            }
        }
    }

    fn quote(&mut self, word: &str) -> String {
        let spell = |(at, piece): (usize, &str)| match piece {
            _ if at % 2 == 1 => {
                let name = piece.trim_start_matches(IN_JSON);
                self.from_shell.insert(name.into());
                if name == piece { format!("\"${name}\"") } else { format!(r#""$(in_json "${name}")""#) }
            }
            "" if !word.is_empty() => String::new(),
            _ if piece.contains(|c: char| c.is_control() && c != '\n' || c == '\u{feff}') => {
                let escape = |c: char| match c {
                    '\\' | '\'' => format!("\\{c}"),
                    '\r' | '\n' | '\t' => c.escape_default().to_string(),
                    _ if c.is_control() || c == '\u{feff}' => {
                        c.to_string().bytes().map(|byte| format!("\\x{byte:02x}")).collect()
                    }
                    _ => c.to_string(),
                };
                format!("$'{}'", piece.chars().map(escape).collect::<String>())
            }
            _ if !piece.is_empty() && piece.chars().all(|c| c.is_ascii_uppercase()) => piece.into(),
            _ => format!("'{}'", piece.replace('\'', r"'\''")),
        };
        word.split(VARIABLE).enumerate().map(spell).collect()
    }
}
