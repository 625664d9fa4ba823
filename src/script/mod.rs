//! The JavaScript of flows, on QuickJS. It runs outside the page, with no files, and reaches the network by asking.

mod faker;
mod runtime;
mod totp;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value as Json;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub use faker::Faker;
pub use totp::Totp;

/// How long one script may compute. Waiting for `http` does not count.
const TIME_LIMIT: Duration = Duration::from_secs(20);
const MEMORY_LIMIT: usize = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ScriptError {
    #[error("{0}")]
    Threw(String),
    #[error("the script ran for more than {0:?} and was stopped; look for an endless loop")]
    TooSlow(Duration),
    #[error("the script needed more than {} MiB of memory and was stopped", MEMORY_LIMIT >> 20)]
    TooLarge,
    #[error("the script engine stopped: {0}")]
    Broken(String),
}

pub struct Job {
    pub code: String,
    /// The path of a script file. Its declarations stay local, and it has no value.
    pub file: Option<PathBuf>,
    /// They appear as globals.
    pub variables: Arc<HashMap<String, String>>,
}

#[derive(Debug)]
pub struct Value {
    /// Lists and plain objects are given as JSON. `None` for `undefined`.
    pub text: Option<String>,
    /// The last name that was read and is not set.
    pub unset: Option<String>,
}

/// What a script needs from the flow.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Question {
    Log(String),
    CopiedText,
    Platform,
    Response,
    Http(HttpCall),
    Totp(Totp),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HttpCall {
    pub method: String,
    pub url: String,
    pub headers: IndexMap<String, String>,
    pub body: Option<String>,
    pub multipart_form: Option<IndexMap<String, FormPart>>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum FormPart {
    Text(String),
    File { file_path: PathBuf, media_type: Option<String> },
}

/// An error is thrown in the script.
pub type Answer = Result<Json, String>;

pub enum Progress {
    /// The script waits until the answer is sent.
    Asks(Question, mpsc::Sender<Answer>),
    Done(Result<Value, ScriptError>),
}

/// One flow's scripts. It has a thread of its own, so that a busy or waiting script holds up no other flow.
pub struct Engine {
    jobs: mpsc::Sender<(Job, UnboundedSender<Progress>)>,
}

impl Engine {
    pub fn start(faker: Faker) -> Result<Self, ScriptError> {
        Self::with_time_limit(TIME_LIMIT, faker)
    }

    fn with_time_limit(limit: Duration, faker: Faker) -> Result<Self, ScriptError> {
        let (jobs, queue) = mpsc::channel();
        let thread = std::thread::Builder::new().name("script".into()).stack_size(runtime::THREAD_STACK);
        thread
            .spawn(move || runtime::serve(&queue, limit, faker))
            .map_err(|error| ScriptError::Broken(error.to_string()))?;
        Ok(Self { jobs })
    }

    pub fn run(&self, job: Job) -> Running {
        let (progress, receiver) = unbounded_channel();
        // If the thread is gone, so is `progress`, and `Running::next` reports it.
        let _ = self.jobs.send((job, progress));
        Running(receiver)
    }
}

/// Dropping it stops the script.
pub struct Running(UnboundedReceiver<Progress>);

impl Running {
    pub async fn next(&mut self) -> Progress {
        // QuickJS cannot be interrupted inside some built-in calls.
        match tokio::time::timeout(TIME_LIMIT + Duration::from_secs(2), self.0.recv()).await {
            Ok(Some(progress)) => progress,
            Ok(None) => Progress::Done(Err(ScriptError::Broken("its thread ended".into()))),
            Err(_) => Progress::Done(Err(ScriptError::TooSlow(TIME_LIMIT))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn run(engine: &Engine, code: &str) -> Result<Option<String>, ScriptError> {
        match engine.run(Job { code: code.into(), file: None, variables: Arc::default() }).next().await {
            Progress::Done(result) => result.map(|value| value.text),
            Progress::Asks(question, _) => panic!("{question:?}"),
        }
    }

    #[tokio::test]
    async fn an_endless_script_is_stopped_and_cannot_catch_that() {
        let engine = Engine::with_time_limit(Duration::from_millis(100), Faker::new(0)).unwrap();
        for code in [
            "for (;;) try { for (;;); } catch {}",
            "(async () => { for (;;) await 0 })()",
            "/(a+)+$/.test('a'.repeat(60) + 'b')",
            "({ toJSON() { for (;;); } })",
        ] {
            assert!(matches!(run(&engine, code).await, Err(ScriptError::TooSlow(_))), "{code}");
        }
    }

    #[tokio::test]
    async fn runaway_memory_and_recursion_end_the_script_and_not_the_engine() {
        let engine = Engine::start(Faker::new(0)).unwrap();
        let greedy = run(&engine, "const all = []; for (;;) all.push(new ArrayBuffer(1 << 24))").await;
        assert!(matches!(greedy, Err(ScriptError::TooLarge)), "{greedy:?}");
        assert!(matches!(run(&engine, "(function f() { f() })()").await, Err(ScriptError::Threw(_))));
        assert_eq!(run(&engine, "1 + 1").await.unwrap().as_deref(), Some("2"));
    }

    #[tokio::test]
    async fn a_rejected_promise_fails_the_script_unless_it_is_caught() {
        let engine = Engine::start(Faker::new(0)).unwrap();
        let error = run(&engine, "(async () => { await 0; throw Error('late') })(); 1").await.unwrap_err();
        assert!(error.to_string().contains("late"), "{error}");
        assert_eq!(run(&engine, "Promise.reject(1).catch(() => false)").await.unwrap().as_deref(), Some("false"));
    }
}
