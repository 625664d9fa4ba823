//! The tool calls of one turn: how they show in the feed, and what they do to files.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base64::prelude::*;
use rmcp::model::JsonObject;
use serde_json::Value;
use tokio::sync::watch;

use super::edits::Change;
use super::journal::{Item, Record, Step};
use super::{Phase, reading};
use crate::ai::Veil;
use crate::config::Config;
use crate::config::files::{WITNESS, Witness};
use crate::config::yaml::{self, Source};
use crate::flow;
use crate::mcp::{Answer, Reply};
use crate::repair::note_secrets;
use crate::secrets::{MASK, Secrets};
use crate::session::live::{each_string, page_of};
use crate::studio::error::refuse;
use crate::studio::{Result, Studio, StudioError, bench, check, files, tree};

const MAX_LISTED: usize = 300;
/// The argument that says what a call is about, best first.
const SUBJECTS: [&str; 7] = ["step", "path", "selector", "name", "ref", "detail", "id"];

pub struct Work {
    studio: Arc<Studio>,
    secrets: Secrets,
    checkpoint: Mutex<Option<usize>>,
    /// Those that the feed has yet to show.
    changes: Mutex<Vec<Change>>,
    /// The flows that were changed or run.
    touched: Mutex<BTreeSet<PathBuf>>,
}

impl Work {
    pub fn new(studio: &Arc<Studio>, secrets: &Secrets) -> Arc<Self> {
        let (checkpoint, changes, touched) = Default::default();
        Arc::new(Self { studio: studio.clone(), secrets: secrets.clone(), checkpoint, changes, touched })
    }

    /// Shows a call as a step, and what it writes as diffs.
    pub async fn show(
        self: &Arc<Self>,
        tool: &str,
        given: JsonObject,
        veil: &Veil,
        mut progress: watch::Receiver<String>,
        call: impl Future<Output = Answer>,
    ) -> Answer {
        let (chat, mut given) = (&self.studio.chat, Value::Object(given));
        veil.restore_json(&mut given);
        each_string(&mut given, &mut |text| self.secrets.redact_in_place(text));
        let spell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let subjects = if tool == "patch_flow" { &SUBJECTS[1..] } else { &SUBJECTS[..] };
        let subject = subjects.iter().find_map(|name| given.get(name)).map(spell).unwrap_or_default();
        let input = given.as_object().into_iter().flatten().map(|(name, value)| match spell(value) {
            text if text.contains('\n') => format!("{name}:\n{}", text.trim_end()),
            text => format!("{name}: {text}"),
        });
        let mut step =
            Step { tool: tool.into(), subject, input: input.collect::<Vec<_>>().join("\n"), ..Step::default() };
        let index = chat.state().add(Item::Step(step.clone()));
        if matches!(tool, "run_flow" | "heal") {
            self.touched.lock().unwrap().extend(files::yaml_inside(&step.subject));
        }

        let narrate = async {
            let mut doing = step.subject.clone();
            loop {
                chat.state().enter(Some(Phase::Working(format!("{tool} {doing}"))));
                if progress.changed().await.is_err() {
                    std::future::pending::<()>().await;
                }
                doing = progress.borrow_and_update().clone();
            }
        };
        let work = self.clone();
        // What a step writes, such as a saved login, is its output and no edit.
        let runs_steps = matches!(tool, "try" | "run_flow" | "heal" | "suggest");
        let witness: Witness = Box::new(move |path, bytes| {
            if runs_steps && !files::is_yaml(path) {
                Ok(())
            } else {
                work.witness(path, bytes).map_err(io::Error::other)
            }
        });
        let answer = tokio::select! {
            biased;
            never = narrate => never,
            answer = WITNESS.scope(witness, call) => answer,
        };

        let output = match &answer {
            Ok(Reply::Text(text)) => text.clone(),
            Ok(Reply::Json(value)) => format!("{value:#}"),
            Ok(Reply::Png(png)) => {
                step.png = Some(BASE64_STANDARD.encode(png));
                String::new()
            }
            Err(error) => error.to_string(),
        };
        (step.output, step.has_failed) = (Some(self.secrets.redact(&output).into()), answer.is_err());
        chat.state().note(Record::Put { index, item: Item::Step(step) });
        self.show_changes();
        let mut state = chat.state();
        // A program's call can end after its turn has.
        if state.turn.is_some() {
            state.enter(Some(Phase::Thinking));
        }
        answer
    }

    /// Whichever tool writes a file, it passes here first.
    fn witness(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let path = files::inside(path)?;
        if files::is_config(&path) {
            return refuse("a config can run commands and choose the model, so only the user changes it");
        }
        let change = Change::to(&path, Some(bytes.into()))?;
        if change.old != change.new {
            self.studio.chat.state().keep(&mut self.checkpoint.lock().unwrap(), &change)?;
            self.changes.lock().unwrap().push(change);
        }
        Ok(())
    }

    pub fn show_changes(&self) {
        let changes = std::mem::take(&mut *self.changes.lock().unwrap());
        for change in changes.iter().filter(|change| change.has_happened()) {
            let (path, mut state) = (PathBuf::from(&change.path), self.studio.chat.state());
            state.add(change.item(&self.secrets));
            // It has seen the diff of a patch, and so knows the whole only if it knew the rest.
            if state.seen.get(&path) == change.old.as_deref().map(files::version).as_ref() {
                state.seen.extend(change.new.as_deref().map(|new| (path.clone(), files::version(new))));
            }
            self.touched.lock().unwrap().extend(files::is_yaml(&path).then_some(path));
            self.studio.tree.refresh();
        }
    }

    /// The flows that were changed or run. A helper gives way to those that call it.
    pub fn flows_to_verify(&self) -> Vec<PathBuf> {
        let touched = self.touched.lock().unwrap().clone();
        let mut flows: BTreeSet<_> = touched.iter().filter(|path| !flow::is_helper(path)).cloned().collect();
        let real: BTreeSet<_> = touched.iter().filter_map(|path| path.canonicalize().ok()).collect();
        for flow in if real.is_empty() { Vec::new() } else { bench::flows() } {
            let is_touched = |one: &&flow::Flow| one.path().canonicalize().is_ok_and(|path| real.contains(&path));
            if flow.with_called().iter().skip(1).any(is_touched) {
                flows.extend(files::inside(flow.path()));
            }
        }
        flows.into_iter().filter(|path| path.is_file()).collect()
    }

    pub fn list_files(&self, part: &str) -> String {
        let mut paths: Vec<_> = tree::survey().0.files.into_keys().filter(|path| path.contains(part)).collect();
        let more = paths.len().saturating_sub(MAX_LISTED);
        paths.truncate(MAX_LISTED);
        paths.extend((more > 0).then(|| format!("and {more} more; narrow the list with `contains`")));
        if paths.is_empty() { "there are none".into() } else { paths.join("\n") }
    }

    pub fn read_file(&self, path: &str, page: usize) -> Result<String> {
        let path = files::inside(path)?;
        let files::Text { mut text, version } = files::read(&path)?;
        if files::is_config(&path) {
            Config::load(&path).iter().for_each(|config| bench::hide_secrets(config, &self.secrets));
        }
        if files::is_yaml(&path) {
            documents(&path, &text).iter().flatten().for_each(|document| note_secrets(document, &self.secrets));
        } else {
            text = reading::without_credentials(&path, &self.secrets.redact(&text))?;
        }
        self.studio.chat.state().seen.insert(path, version);
        Ok(page_of(&self.secrets.redact(&text), page, "")?)
    }

    pub fn write_flow(&self, path: &str, written: &str, veil: &Veil) -> Result<String> {
        let path = files::yaml_inside(path)?;
        // The model's layout and comments stay, unless a real value would mean something else where it stands.
        let (as_typed, exact) = (veil.restore(written), veil.restore_yaml(written));
        let meaning = |text| documents(&path, text).map(|all| all.iter().map(yaml::Node::to_json).collect::<Vec<_>>());
        let text = if meaning(&as_typed) == meaning(&exact) { &as_typed } else { &exact };
        let text = format!("{}\n", text.trim_end());

        let seen = self.studio.chat.state().seen.get(&path).cloned().filter(|_| path.exists());
        if text.contains(MASK) && files::read(&path).is_ok_and(|old| !self.secrets.find(&old.text).is_empty()) {
            return refuse(format!("{MASK} stands for a secret in this file, which would be lost; use patch_flow"));
        }
        let diagnostics = check::diagnose(&path, &text);
        if diagnostics.has_errors() && !files::is_config(&path) {
            return refuse(format!("nothing was written, since the flow is not valid:\n{diagnostics}"));
        }
        match files::write(&path, &text, seen.as_deref()) {
            Err(StudioError::Changed(_)) => {
                refuse("this file holds text that you have not read; read it, and keep its edits")
            }
            written => written.map(|_| format!("wrote {}\n{diagnostics}", path.display()).trim_end().into()),
        }
    }
}

fn documents(path: &Path, text: &str) -> Option<Vec<yaml::Node>> {
    yaml::parse(&Arc::new(Source::new(path, text).ok()?)).ok()
}
