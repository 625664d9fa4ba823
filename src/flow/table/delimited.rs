//! Rows from CSV, as spreadsheets save it. A cell is the text that it holds: no number or date is interpreted.

use std::sync::LazyLock;

use regex::Regex;

use super::{Cells, Data, Fault, gist};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How a row of sums starts.
const TOTALS: [&str; 9] = ["total", "totals", "grandtotal", "sum", "summe", "gesamt", "итого", "всего", "合计"];

/// A record that has some text.
struct Line {
    number: usize,
    cells: Vec<String>,
}

impl Line {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

pub(super) fn read(text: &str, data: &Data) -> Result<Cells, Fault> {
    let mut lines = split_by_best_delimiter(text, data)?;
    if let Some(fence) = lines.iter().find(|line| line.cell(0).starts_with("```")) {
        return Err(Fault::new(fence.number, "is a Markdown fence", "remove the lines of ```"));
    }
    if lines.is_empty() {
        return Ok(Cells::default());
    }
    let mut rows = lines.split_off(header_position(&lines, data)? + 1);
    let header = &lines[lines.len() - 1];
    match data.last_line {
        Some(last @ 0..) => rows.retain(|row| row.number <= last as usize),
        Some(from_end) => rows.truncate((rows.len() + 1).saturating_sub(from_end.unsigned_abs() as usize)),
        None => refuse_totals(&rows)?,
    }
    match data.first_line {
        Some(first) => rows.retain(|row| row.number >= first as usize),
        None => refuse_units(&rows)?,
    }
    for row in &rows {
        // Spreadsheets give every row the same length, so a longer one has a delimiter that was meant as text.
        if let Some(stray) =
            (0..row.cells.len()).find(|column| !row.cell(*column).is_empty() && header.cell(*column).is_empty())
        {
            let message = format!("has a value in column {}, which line {} does not name", stray + 1, header.number);
            let help = "put quotes around a value that holds the delimiter, name the column, or set `headerLine`";
            return Err(Fault::new(row.number, message, help));
        }
    }
    let named: Vec<_> = (0..header.cells.len()).filter(|column| !header.cell(*column).is_empty()).collect();
    let values = |line: &Line| named.iter().map(|column| line.cell(*column).to_owned()).collect();
    Ok((values(header), rows.iter().map(values).collect()))
}

/// The delimiter is the one that gives most lines the same length, and of several such the one that gives more columns.
fn split_by_best_delimiter(text: &str, data: &Data) -> Result<Vec<Line>, Fault> {
    let (first, _) = text.split_once('\n').unwrap_or((text, ""));
    let hint = first.trim_matches('"').strip_prefix("sep=").and_then(|rest| rest.get(..1));
    let text = if hint.is_some() { &text[first.len()..] } else { text };
    match data.delimiter.as_deref().or(hint).map(|named| named.replace("\\t", "\t").replace("tab", "\t")) {
        Some(named) if named.len() == 1 => return split(text, named.as_bytes()[0]),
        Some(named) => {
            return Err(Fault::new(None, format!("cannot be split at `{named}`"), "give one character, or `tab`"));
        }
        None => {}
    }
    let regularity = |lines: &[Line]| {
        let mut lengths: Vec<_> = lines.iter().map(|line| line.cells.len()).collect();
        lengths.sort_unstable();
        lengths.chunk_by(PartialEq::eq).map(|run| (run.len(), run[0])).filter(|(_, length)| *length > 1).max()
    };
    let readings = DELIMITERS.iter().rev().filter(|delimiter| text.as_bytes().contains(delimiter));
    let scored = readings.filter_map(|delimiter| split(text, *delimiter).ok()).map(|lines| (regularity(&lines), lines));
    match scored.max_by_key(|(score, _)| *score) {
        Some((Some(_), lines)) => Ok(lines),
        _ => split(text, b','),
    }
}

fn split(text: &str, delimiter: u8) -> Result<Vec<Line>, Fault> {
    // A quote opens a cell only at its very start, but people put a space after the delimiter.
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#" *("(?:[^"]|"")*") *"#).unwrap());
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| [delimiter, b'\n'].contains(byte));
    let (mut tidied, mut at) = (String::with_capacity(text.len()), 0);
    while at < text.len() {
        let rest = &text[at..];
        let (cell, length) = if rest.trim_start_matches(' ').starts_with('"') {
            let quoted = QUOTED.captures(rest).and_then(|found| Some((found.get(1)?.as_str(), found.get(0)?)));
            let Some((cell, whole)) =
                quoted.filter(|(_, whole)| whole.start() == 0 && is_edge(rest.as_bytes().get(whole.end())))
            else {
                let help = "end the cell with a quote, and write each quote inside it twice";
                return Err(Fault::new(text[..at].matches('\n').count() + 1, "has a quote that is not closed", help));
            };
            (cell, whole.end())
        } else {
            let length = rest.bytes().position(|byte| is_edge(Some(&byte))).unwrap_or(rest.len());
            (&rest[..length], length)
        };
        tidied.extend([cell, rest.get(length..=length).unwrap_or_default()]);
        at += length + 1;
    }

    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(tidied.as_bytes());
    let line = |record: csv::StringRecord| {
        // The position is where the last record ended, before any empty lines.
        let (line, byte) = record.position().map_or((1, 0), |position| (position.line(), position.byte()));
        let skipped = tidied.as_bytes()[byte as usize..].iter().take_while(|byte| **byte == b'\n').count();
        Line { number: line as usize + skipped, cells: record.iter().map(cell).collect() }
    };
    Ok(reader.records().flatten().map(line).filter(|line| line.filled() > 0).collect())
}

/// `="007"` is how exports keep a spreadsheet from dropping zeros.
fn cell(text: &str) -> String {
    let text = text.trim();
    text.strip_prefix("=\"")
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|inner| !inner.contains('"'))
        .unwrap_or(text)
        .into()
}

/// Lines above the names, such as a title, fill fewer columns. They are skipped only where an empty line, or their
/// having a single cell above a wide table, shows that they are no names of which some are missing.
fn header_position(lines: &[Line], data: &Data) -> Result<usize, Fault> {
    if let Some(number) = data.header_line {
        let position = lines.iter().position(|line| line.number == number as usize);
        return position
            .ok_or_else(|| Fault::new(number as usize, "is empty, or not the start of a row", "correct `headerLine`"));
    }
    let width = lines.iter().map(Line::filled).max().unwrap_or_default();
    let widest = lines.iter().position(|line| line.filled() == width).unwrap_or_default();
    let Some(above) = widest.checked_sub(1).map(|above| &lines[above]) else { return Ok(0) };
    let is_apart = lines[widest].number > above.number + 1;
    let is_title = width > 2 && lines[..widest].iter().all(|line| line.filled() == 1);
    let is_names =
        widest + 1 < lines.len() && !lines[widest].cells.iter().any(|cell| is_number(cell) || cell.contains('@'));
    Ok(if is_names && (is_apart || is_title) { widest } else { 0 })
}

fn is_number(cell: &str) -> bool {
    cell.contains(|letter: char| letter.is_ascii_digit()) && !cell.contains(char::is_alphabetic)
}

fn refuse_totals(rows: &[Line]) -> Result<(), Fault> {
    let [_, .., last] = rows else { return Ok(()) };
    let mut filled = last.cells.iter().filter(|cell| !cell.is_empty());
    if !last.cells.iter().any(|cell| TOTALS.contains(&&*gist(cell)))
        || filled.by_ref().filter(|cell| !is_number(cell)).count() > 1
    {
        return Ok(());
    }
    let help = "leave it out with `data: { file: …, lastLine: -2 }`, or keep it with `lastLine: -1`";
    Err(Fault::new(last.number, "looks like a row of totals, and not like a case", help))
}

/// Units stand only above columns of numbers, while a case with a bad number has other cells too.
fn refuse_units(rows: &[Line]) -> Result<(), Fault> {
    let [first, rest @ ..] = rows else { return Ok(()) };
    let is_unit = |(column, cell): (usize, &String)| {
        cell.is_empty()
            || !is_number(cell) && rest.iter().all(|row| is_number(row.cell(column)) || row.cell(column).is_empty())
    };
    if rest.is_empty() || first.filled() >= rest[0].filled() || !first.cells.iter().enumerate().all(is_unit) {
        return Ok(());
    }
    let help = format!(
        "leave it out with `data: {{ file: …, firstLine: {} }}`, or keep it with `firstLine: {}`",
        rest[0].number, first.number
    );
    Err(Fault::new(first.number, "looks like a row of units, and not like a case", help))
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn what_a_spreadsheet_writes_is_read_back(
            rows in proptest::collection::vec(proptest::collection::vec("[aé][a,;|\"\n 1]{0,5}z", 3), 1..5),
            delimiter in proptest::sample::select(&DELIMITERS[..]),
        ) {
            let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
            writer.write_record(["a", "b", "c"]).unwrap();
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let data = Data { file: String::new(), encoding: None, delimiter: None, header_line: None, first_line: None, last_line: None };
            proptest::prop_assert_eq!(read(&text, &data).map(|(_, rows)| rows).map_err(|fault| fault.message), Ok(rows));
        }
    }
}
