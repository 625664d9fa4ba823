//! `${…}`, scripts, and what scripts ask of the flow.

use std::path::{Path, PathBuf};

use reqwest::multipart;
use serde_json::Value as Json;

use super::StepError;
use super::run::{Run, boxed};
use crate::config::yaml::template::{self, Part};
use crate::config::yaml::{Source, suggest};
use crate::flow::{Form, Late, Script};
use crate::request::{Body, Outgoing};
use crate::script::{self, FormPart, HttpCall, Job, Progress, Question, ScriptError, Totp, Value};
use crate::sql;

const HTTP_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(300);
/// Seconds that a one-time code must have left, so that it can be typed and sent.
const TOTP_MARGIN: f64 = 2.0;
/// What scripts may write to one step's log.
const MAX_LOG_LINES: usize = 1000;
const MAX_LOG_BYTES: usize = 16 << 20;

/// What a value is evaluated for.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// It is typed or sent, so in tapstep's form `undefined` is a mistake.
    Text,
    /// The same, and inside a string of the statement it stays text.
    Sql,
    /// A condition or an `evalScript`. Only the bare name of a variable that is not set is a mistake.
    Script,
}

impl Run<'_> {
    /// A value with its `${…}` evaluated.
    pub async fn resolve<T: Clone + Sync>(&mut self, late: &Late<T>) -> Result<T, StepError> {
        let pending = match late {
            Late::Ready(value) => return Ok(value.clone()),
            Late::Pending(pending) => pending,
        };
        let mut values = Vec::new();
        for scalar in pending.node.scalars() {
            values.push(match scalar.text().filter(|text| template::is_template(text)) {
                Some(text) => {
                    let is_own = |key| pending.node.get(key).is_some_and(|node| std::ptr::eq(node, scalar));
                    let is_statement = pending.command == "sql" && (is_own("query") || is_own("exec"));
                    let value = self.fill(text, pending.form, if is_statement { Use::Sql } else { Use::Text }).await;
                    Some(value.map_err(|error| error.at(&pending.source, scalar.span))?)
                }
                None => None,
            });
        }
        let mut values = values.into_iter();
        Ok(pending.read(&pending.node.fill(&mut |_| values.next().flatten()))?)
    }

    pub async fn resolve_some<T: Clone + Sync>(&mut self, late: &Option<Late<T>>) -> Result<Option<T>, StepError> {
        match late {
            Some(late) => self.resolve(late).await.map(Some),
            None => Ok(None),
        }
    }

    pub async fn interpolate(&mut self, text: &str, form: Form) -> Result<String, StepError> {
        self.fill(text, form, Use::Text).await
    }

    /// The value of an `evalScript` or a condition, as text.
    pub async fn evaluate(&mut self, script: &Script, form: Form) -> Result<String, StepError> {
        match script {
            Script::Code(code) => self.expression(code, form, Use::Script).await,
            Script::Template(text) => self.fill(text, form, Use::Script).await,
        }
    }

    pub async fn run_script_file(&mut self, path: PathBuf, form: Form) -> Result<(), StepError> {
        self.options.fence.check(&path)?;
        let source = Source::read(&path).map_err(|error| StepError::failed(error.to_string()))?;
        self.script(source.text().into(), Some(path), form).await.map(drop)
    }

    async fn fill(&mut self, text: &str, form: Form, purpose: Use) -> Result<String, StepError> {
        let mut filled = String::new();
        for part in template::split(text) {
            match part {
                Part::Text(text) | Part::Unclosed(text) => filled += text,
                Part::Code(code) if code.trim().is_empty() => {}
                // Code that spells two apostrophes doubles them itself.
                Part::Code(code) if purpose == Use::Sql && sql::ends_inside_string(&filled) && !code.contains("''") => {
                    filled += &self.expression(code, form, purpose).await?.replace('\'', "''")
                }
                Part::Code(code) => filled += &self.expression(code, form, purpose).await?,
            }
        }
        Ok(filled)
    }

    async fn expression(&mut self, code: &str, form: Form, purpose: Use) -> Result<String, StepError> {
        let code = code.trim();
        if let Some(value) = self.state.scope.values().get(code) {
            return Ok(value.clone());
        }
        let Value { text, unset } = boxed(|| self.script(code.into(), None, form)).await?;
        if form == Form::Tapstep {
            // A misspelt name inside a sum shows as "undefined" or "NaN" in the text.
            let shows = text.as_ref().is_none_or(|text| text.contains("undefined") || text.contains("NaN"));
            let is_inserted = purpose != Use::Script;
            if let Some(name) = unset.filter(|name| name == code || is_inserted && shows) {
                let close = suggest(&name, self.state.scope.values().keys().map(String::as_str));
                let help = close.unwrap_or_else(|| format!("set it under `env`, or pass `-e {name}=…`"));
                return Err(StepError::failed(format!("the variable {name} is not set; {help}")));
            }
            if is_inserted && text.is_none() {
                return Err(StepError::failed(format!("`${{{code}}}` is undefined; give it a value, or add `?? ''`")));
            }
        }
        Ok(text.unwrap_or_else(|| "undefined".into()))
    }

    async fn script(&mut self, code: String, file: Option<PathBuf>, form: Form) -> Result<Value, StepError> {
        let folder = file.as_deref().and_then(Path::parent).map_or_else(|| self.folder.clone(), Path::to_owned);
        let engine = match &mut self.state.scripts {
            Some(engine) => engine,
            empty => empty.insert(script::Engine::start(self.state.faker.clone())?),
        };
        let mut running = engine.run(Job { code, file, variables: self.state.scope.values().clone() });
        let mut logged_bytes = 0;
        let cancel = self.options.cancel.clone();
        let finished = cancel.run_until_cancelled(async {
            loop {
                let (question, reply) = match running.next().await {
                    Progress::Asks(question, reply) => (question, reply),
                    Progress::Done(result) => return result,
                };
                let answer = match question {
                    Question::Log(line) => {
                        logged_bytes += line.len();
                        self.log_script_line(line, logged_bytes);
                        Ok(Json::Null)
                    }
                    Question::CopiedText => Ok(self.state.copied_text.clone().into()),
                    Question::Platform => Ok(self.screen.driver().platform().to_string().to_lowercase().into()),
                    Question::Response => Ok(self.state.response.as_ref().map(|response| response.to_json()).into()),
                    Question::Totp(totp) => self.totp(totp).await.map(Json::from),
                    Question::Http(call) => {
                        self.script_http(call, &folder, form).await.map_err(|error| error.to_string())
                    }
                };
                // If the script has been stopped meanwhile, the next turn says so.
                let _ = reply.send(answer);
            }
        });
        Ok(finished.await.ok_or_else(StepError::interrupted)??)
    }

    async fn totp(&mut self, mut totp: Totp) -> Result<String, String> {
        totp.unpack().map_err(|error| error.to_string())?;
        self.options.secrets.add(&totp.secret);
        let now = jiff::Timestamp::now().as_duration().as_secs_f64();
        let left = totp.period() - now % totp.period();
        let wait = if totp.time.is_none() && left < TOTP_MARGIN.min(totp.period() / 2.0) { left + 0.01 } else { 0.0 };
        let code = totp.code_at(totp.time.unwrap_or(now + wait)).map_err(|error| error.to_string())?;
        if wait > 0.0 {
            tokio::time::sleep(std::time::Duration::from_secs_f64(wait)).await;
        }
        self.options.secrets.add_issued(&code);
        Ok(code)
    }

    fn log_script_line(&mut self, line: String, logged_bytes: usize) {
        const LEFT_OUT: &str = "(more output is left out)";
        if self.log.len() < MAX_LOG_LINES && logged_bytes <= MAX_LOG_BYTES {
            self.log.push(line);
        } else if self.log.last().is_none_or(|last| last != LEFT_OUT) {
            self.log.push(LEFT_OUT.into());
        }
    }

    async fn script_http(&mut self, call: HttpCall, folder: &Path, form: Form) -> Result<Json, StepError> {
        let body = match (call.multipart_form, call.body) {
            (Some(parts), _) => {
                let mut multipart = multipart::Form::new();
                for (name, part) in parts {
                    multipart = multipart.part(name, self.form_part(part, folder).await?);
                }
                Body::Form(multipart)
            }
            (None, text) => text.map_or(Body::None, Body::Text),
        };
        let headers = call.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        headers.clone().for_each(|(name, value)| self.state.scope.hider.note_header(name, value));
        let outgoing = Outgoing::new(&call.method, &call.url, headers, body)?;
        let sent = tokio::time::timeout(HTTP_TIMEOUT, boxed(|| self.send(outgoing, form == Form::Tapstep))).await;
        let response =
            sent.map_err(|_| StepError::failed(format!("{} gave no answer in {HTTP_TIMEOUT:?}", call.url)))?;
        Ok(response??.to_json())
    }

    async fn form_part(&mut self, part: FormPart, folder: &Path) -> Result<multipart::Part, StepError> {
        let (path, media_type) = match part {
            FormPart::Text(text) => return Ok(multipart::Part::text(text)),
            FormPart::File { file_path, media_type } => (folder.join(file_path), media_type),
        };
        self.check_upload(&path)?;
        let part = multipart::Part::file(&path).await;
        let part = part.map_err(|error| StepError::failed(format!("cannot read {}: {error}", path.display())))?;
        match media_type {
            Some(name) => part.mime_str(&name).map_err(|_| StepError::failed(format!("`{name}` is not a media type"))),
            None => Ok(part),
        }
    }
}

/// Whether the text of a condition counts as true.
pub fn is_true(text: &str) -> bool {
    let text = text.trim();
    let is_false = matches!(text, "" | "undefined" | "null") || text.eq_ignore_ascii_case("false");
    !is_false && text.parse::<f64>() != Ok(0.0)
}

impl From<ScriptError> for StepError {
    fn from(error: ScriptError) -> Self {
        match error {
            ScriptError::Broken(_) => Self::error(error.to_string()),
            _ => Self::failed(error.to_string()),
        }
    }
}
