//! The header's `data`: a file of which each row makes one case of the flow.

mod delimited;
mod json;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::Diagnostic;
use crate::config::yaml::Source;
use crate::config::yaml::record::record;
use crate::config::yaml::shape::{Range, Verbatim};

const MAX_ROWS: usize = 100_000;

record! {
    pub struct Data("file") {
        /// A CSV or JSON file. Each row is a case, and its columns are variables.
        "file" file: String as Verbatim,
        /// Such as `windows-1251`. The default is UTF-8.
        "encoding" encoding: Option<String> as Option<Verbatim>,
        /// The character between cells. The default is the one that the file uses: a comma, semicolon, tab or bar.
        "delimiter" delimiter: Option<String> as Option<Verbatim>,
        /// The line with the columns' names. The default is the first that fills the table's width.
        "headerLine" header_line: Option<u32> as Option<Range<1, 1_000_000>>,
        /// The line of the first case.
        "firstLine" first_line: Option<u32> as Option<Range<1, 1_000_000>>,
        /// The line of the last case. A negative one counts from the end: -2 leaves out a row of totals.
        "lastLine" last_line: Option<i32> as Option<Range<-1_000_000, 1_000_000>>,
    }
}

#[derive(Debug)]
pub struct Table {
    pub source: Source,
    pub rows: Vec<Arc<Row>>,
}

/// One case. It is plain data, so that it can travel with its job.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Row {
    /// From 1, among the rows that are cases.
    pub number: usize,
    /// By the columns' names.
    pub cells: Vec<(String, String)>,
    /// By the flow's own spelling, for each column that it names in another case or with other separators.
    pub aliases: Vec<(String, String)>,
}

/// A file's column names, and its rows, all of that length.
type Cells = (Vec<String>, Vec<Vec<String>>);

/// What is wrong, on which line, and what to do.
struct Fault {
    line: Option<usize>,
    message: String,
    help: String,
}

impl Fault {
    fn new(line: impl Into<Option<usize>>, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { line: line.into(), message: message.into(), help: help.into() }
    }
}

/// What two spellings of a name have in common.
fn gist(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Table {
    /// `names` are those that the flow's scripts use.
    pub(super) fn read(path: PathBuf, data: &Data, names: &HashSet<&str>) -> Result<Self, Diagnostic> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if matches!(&*extension, "xlsx" | "xls" | "ods") {
            let help = "save the sheet as \"CSV UTF-8\"".to_owned();
            return Err(
                Diagnostic::error(format!("{} is a workbook, which airstep does not read", path.display())).help(help)
            );
        }
        let source = match &data.encoding {
            None => Source::read(&path).map_err(|error| {
                let help = error
                    .is_encoding()
                    .then(|| "or name its encoding: `data: { file: …, encoding: windows-1252 }`".to_owned());
                Diagnostic::from(error).help(help)
            })?,
            Some(label) => {
                let unknown = || Diagnostic::error(format!("`{label}` is not an encoding, such as windows-1252"));
                Source::read_as(&path, encoding_rs::Encoding::for_label(label.as_bytes()).ok_or_else(unknown)?)?
            }
        };
        let text = source.text();
        let cells = if extension.starts_with("json") { json::read(text) } else { delimited::read(text, data) };
        let (columns, rows) = cells.and_then(checked).map_err(|Fault { line, message, help }| {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            Diagnostic::error(format!("{}{line} {message}", path.display())).help(help)
        })?;

        let unnamed = columns.iter().enumerate().filter(|(_, name)| !names.contains(name.as_str()));
        let by_gist: HashMap<_, _> = unnamed.map(|(index, name)| (gist(name), index)).collect();
        let aliases: Vec<_> = names.iter().filter_map(|name| Some((*name, *by_gist.get(&gist(name))?))).collect();
        let row = |(index, values): (usize, Vec<String>)| {
            let aliases = aliases.iter().map(|(name, column)| (name.to_string(), values[*column].clone())).collect();
            Arc::new(Row { number: index + 1, aliases, cells: columns.iter().cloned().zip(values).collect() })
        };
        Ok(Self { rows: rows.into_iter().enumerate().map(row).collect(), source })
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.rows[0].get(name).is_some()
    }
}

fn checked((columns, rows): Cells) -> Result<Cells, Fault> {
    let mut seen = HashMap::new();
    for name in &columns {
        let key = Some(gist(name)).filter(|gist| !gist.is_empty()).unwrap_or(name.clone());
        if let Some(other) = seen.insert(key, name) {
            return Err(Fault::new(None, format!("has both the columns `{other}` and `{name}`"), "rename one of them"));
        }
    }
    match rows.len() {
        0 => Err(Fault::new(None, "has no rows, so the flow would not run", "add a row for each case")),
        1..=MAX_ROWS => Ok((columns, rows)),
        _ => Err(Fault::new(None, format!("has more than {MAX_ROWS} rows"), "split it")),
    }
}

impl Row {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.cells.iter().chain(&self.aliases).find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}
