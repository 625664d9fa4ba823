//! Renders the results of a run: on the console, and as JSON, JUnit and HTML.

mod checksums;
mod console;
mod explain;
mod file;
mod html;
mod json;
mod junit;
mod merge;
mod model;
pub mod store;
mod text;

use std::io;
use std::path::PathBuf;

pub use checksums::Checksum;
pub use console::{Console, Running};
pub use explain::{account, evidence, first_failure};
pub use file::{Destination, destinations};
pub use html::PALETTE;
pub use merge::merge;
pub use model::{FlowInfo, FlowReport, Report, Shard, ShardOf, Tally};
pub use text::{one_line, printable};

/// Prints the summary and writes each report. One that cannot be written does not hold up the rest.
pub fn publish(report: &Report, destinations: &[Destination], console: &Console) -> Result<(), ReportError> {
    console.summarise(report);
    let mut outcome = Ok(());
    for destination in destinations {
        match destination.write(report) {
            Ok(()) if destination.is_stdout() => {}
            Ok(()) => console.print(&format!("Report: {}", destination.path.display())),
            Err(error) => outcome = Err(error),
        }
    }
    outcome
}

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("cannot write the report {path}: {source}; choose another place with --output")]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot tell the report format from `{0}`; end the name in .xml, .json or .html, or add --report")]
    UnknownFormat(PathBuf),
    #[error("several report formats cannot share `{0}`; give --output a folder, with a `/` at its end")]
    OneFileForMany(PathBuf),
    #[error("cannot read {path}: {source}")]
    Read { path: PathBuf, source: io::Error },
    #[error("{path} is not a JSON report of airstep ({source}); run each shard with `--report json`")]
    NotAReport { path: PathBuf, source: serde_json::Error },
    #[error("{path} has format version {version}, which is newer than this airstep reads; update airstep")]
    TooNew { path: PathBuf, version: u32 },
    #[error(
        "{first} and {second} are not shards of one run: they differ in the number of shards or in the flows selected"
    )]
    DifferentRuns { first: PathBuf, second: PathBuf },
    #[error("{first} and {second} hold the same results; give each report once")]
    Repeated { first: PathBuf, second: PathBuf },
    #[error("no report was given for shard {shard}{}; add it, or run that shard again", match others { 0 => String::new(), _ => format!(" and {others} more") })]
    MissingShard { shard: Shard, others: usize },
}
