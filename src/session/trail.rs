//! The elements that a flow's steps found. The trail of the last run that passed is kept, for `heal`.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::event::{Event, FlowResult, Status};
use super::run::Run;
use super::state::State;
use super::{Call, Session};
use crate::flow::{Command, Flow, Row, Step};
use crate::page::snapshot::Print;
use crate::page::{Miss, Page};
use crate::payload::places;

const VERSION: u32 = 1;
/// Later steps of one flow leave no mark.
const MAX_MARKS: usize = 1000;
/// Each row of a flow's `data` may find other elements, so each has a record, up to this one.
const MAX_ROWS: usize = 100;

/// `None` when this host has no private folder to write to.
static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| places::private_folder("trails"));

/// One step, and the element that it found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    /// See [`key_of`].
    pub step: String,
    pub element: Print,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    flow: PathBuf,
    marks: Vec<Mark>,
}

/// A step that found no element to use, while its page is still as it was.
pub struct Scene<'a> {
    pub page: &'a mut Page,
    pub step: &'a Step,
    /// With its `${…}` filled in.
    pub command: &'a Command,
    pub miss: Miss,
    /// Of this run so far.
    pub marks: &'a [Mark],
}

pub type Examiner = Box<dyn for<'a> Fn(Scene<'a>) -> BoxFuture<'a, ()> + Send + Sync>;

#[derive(Default)]
pub struct Trail {
    marks: Vec<Mark>,
    examiner: Option<Examiner>,
}

/// Stands for a step as written, wherever in its file it moves.
pub fn key_of(step: &Step) -> String {
    hex::encode(&Sha256::digest(step.title())[..4])
}

/// The marks of the flow's last run that passed on this host. A record that cannot be read is as good as none.
pub fn recall(flow: &Path, row: Option<&Row>) -> Vec<Mark> {
    let record = flow.canonicalize().ok().and_then(|flow| read(&file_for(&flow, row)?));
    record.map(|record| record.marks).unwrap_or_default()
}

pub fn is_kept(row: Option<&Row>) -> bool {
    row.is_none_or(|row| row.number <= MAX_ROWS)
}

fn read(file: &Path) -> Option<Record> {
    serde_json::from_slice(&fs::read(file).ok()?).ok().filter(|record: &Record| record.version == VERSION)
}

fn file_for(flow: &Path, row: Option<&Row>) -> Option<PathBuf> {
    let name = hex::encode(&Sha256::digest(flow.as_os_str().as_bytes())[..12]);
    let row = row.filter(|row| row.number > 1).map(|row| format!("-{}", row.number)).unwrap_or_default();
    Some(FOLDER.as_ref()?.join(format!("{name}{row}.json")))
}

fn store(record: &Record, row: Option<&Row>) -> io::Result<()> {
    let (file, bytes) = (file_for(&record.flow, row).ok_or(io::ErrorKind::NotFound)?, serde_json::to_vec(record)?);
    let old = fs::read(&file).ok();
    if old.is_none() && rand::random_ratio(1, 1000) {
        forget_deleted_flows(&file)?;
    }
    // A torn record does not parse, so it needs no staging.
    if old.as_ref() == Some(&bytes) { Ok(()) } else { fs::write(file, bytes) }
}

fn forget_deleted_flows(beside: &Path) -> io::Result<()> {
    let files = beside.with_file_name("").read_dir()?.flatten().map(|entry| entry.path());
    files.filter(|file| read(file).is_some_and(|record| !record.flow.exists())).try_for_each(fs::remove_file)
}

impl Run<'_> {
    /// Follows each step of the screen, whatever its outcome.
    pub async fn leave_mark(&mut self, command: &Command, step: &Step, call: &Call, has_passed: bool) {
        let (Trail { marks, examiner }, miss) = (&mut self.state.trail, self.screen.missed.clone());
        if self.screen.engine().is_none() || !has_passed && miss.is_none() {
            return;
        }
        let Ok(page) = self.screen.page().await else { return };
        match (page.sighted.take(), miss, examiner) {
            (Some(element), None, _) if marks.len() < MAX_MARKS => marks.push(Mark { step: key_of(step), element }),
            (_, Some(miss), Some(examine)) if !call.optional => {
                examine(Scene { page, step, command, miss, marks }).await
            }
            _ => {}
        }
    }
}

impl Session {
    /// As [`Self::run_flow`], with `examiner` called at each step that misses its element.
    pub async fn examine_flow(
        &mut self,
        flow: &Flow,
        examiner: Examiner,
        events: &mut (dyn FnMut(Event) + Send),
    ) -> FlowResult {
        self.state = State::new(&self.options);
        self.state.trail.examiner = Some(examiner);
        Run::new(self, events).flow(flow).await
    }

    /// Keeps the trail of the flow that has just run, if it passed. A failure to keep it is not the flow's.
    pub fn remember(&mut self, flow: &Flow, result: &FlowResult) {
        let mut marks = std::mem::take(&mut self.state.trail.marks);
        let row = self.options.case.row.as_deref();
        if result.status != Status::Passed || marks.is_empty() || !is_kept(row) {
            return;
        }
        for Mark { element: Print { name, id, test_id, .. }, .. } in &mut marks {
            [name, id, test_id].into_iter().for_each(|text| self.options.secrets.redact_in_place(text));
        }
        let _ = flow.path().canonicalize().and_then(|flow| store(&Record { version: VERSION, flow, marks }, row));
    }
}
