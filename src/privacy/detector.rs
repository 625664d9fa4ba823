//! Runs the model on only those lines of a text that it has not read before.
//!
//! What was found in a line is remembered under a hash of that line and its two neighbours, since a label above a
//! value can be what makes it private. No text is kept.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use candle_core::Result;
use sha2::{Digest, Sha256};

use super::model::{Model, Token};
use super::spans::Span;

/// A longer line counts as several.
const LINE_BYTES: usize = 800;
/// New lines are read with whole lines of at least this much on each side.
const CONTEXT_BYTES: usize = 160;
/// These two bound the memory, whatever the length of a text.
const PASSAGE_BYTES: usize = 6000;
const BATCH_TOKENS: usize = 1500;
/// Of each of two generations.
const REMEMBERED_LINES: usize = 50_000;

type Key = [u8; 32];

struct Line {
    range: Range<usize>,
    key: Key,
}

/// Spans count from the start of their line.
#[derive(Default)]
struct Memory {
    recent: HashMap<Key, Vec<Span>>,
    older: HashMap<Key, Vec<Span>>,
}

impl Memory {
    fn recall(&mut self, key: &Key) -> Option<Vec<Span>> {
        if let Some(spans) = self.older.remove(key) {
            self.remember(*key, spans);
        }
        self.recent.get(key).cloned()
    }

    fn remember(&mut self, key: Key, spans: Vec<Span>) {
        if self.recent.len() == REMEMBERED_LINES {
            self.older = std::mem::take(&mut self.recent);
        }
        self.recent.insert(key, spans);
    }
}

/// Neighbouring new lines, and where the text that is read with them starts.
struct Passage<'a> {
    lines: &'a [Line],
    start: usize,
}

pub struct Detector {
    pub model: Model,
    memory: Mutex<Memory>,
    /// A batch fills every core, so several at once would only take more memory.
    running: Mutex<()>,
}

impl Detector {
    pub fn new(model: Model) -> Self {
        Self { model, memory: Mutex::default(), running: Mutex::default() }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The model's spans in each text, in order.
    pub fn find(&self, texts: &[&str]) -> Result<Vec<Vec<Span>>> {
        let lines: Vec<_> = texts.iter().map(|text| lines(text)).collect();
        let mut found = HashMap::new();
        let (mut passages, mut batch) = (Vec::new(), Vec::new());
        let mut size = 0;
        for (passage, text) in self.passages(texts, &lines, &mut found) {
            let tokens = self.model.tokens(text);
            size += tokens.len();
            passages.push(passage);
            batch.push(tokens);
            if size >= BATCH_TOKENS {
                self.read(&std::mem::take(&mut passages), &std::mem::take(&mut batch), &mut found)?;
                size = 0;
            }
        }
        if !batch.is_empty() {
            self.read(&passages, &batch, &mut found)?;
        }
        Ok(lines.iter().map(|lines| gather(lines, &found)).collect())
    }

    /// Takes a text that masking has produced as holding nothing more.
    pub fn trust(&self, masked: &str) {
        let (lines, mut memory) = (lines(masked), self.memory());
        for Line { key, .. } in lines {
            if memory.recall(&key).is_none() {
                memory.remember(key, Vec::new());
            }
        }
    }

    /// What is still to be read. What is remembered goes into `found`.
    fn passages<'a>(
        &self,
        texts: &[&'a str],
        lines: &'a [Vec<Line>],
        found: &mut HashMap<Key, Vec<Span>>,
    ) -> Vec<(Passage<'a>, &'a str)> {
        let (mut memory, mut seen, mut passages) = (self.memory(), HashSet::new(), Vec::new());
        for (text, lines) in texts.iter().zip(lines) {
            let mut runs: Vec<Range<usize>> = Vec::new();
            for (index, line) in lines.iter().enumerate().filter(|(_, line)| seen.insert(line.key)) {
                if let Some(spans) = memory.recall(&line.key) {
                    found.insert(line.key, spans);
                    continue;
                }
                // A short gap would be read anyway, as context.
                let continues = |run: &&mut Range<usize>| {
                    line.range.start - lines[run.end - 1].range.end <= 2 * CONTEXT_BYTES
                        && line.range.end - lines[run.start].range.start <= PASSAGE_BYTES
                };
                match runs.last_mut().filter(continues) {
                    Some(run) => run.end = index + 1,
                    None => runs.push(index..index + 1),
                }
            }
            for run in runs {
                let line_at = |byte: usize| &lines[lines.partition_point(|line| line.range.start <= byte) - 1].range;
                let start = line_at(lines[run.start].range.start.saturating_sub(CONTEXT_BYTES)).start;
                let end = line_at(lines[run.end - 1].range.end + CONTEXT_BYTES).end;
                passages.push((Passage { lines: &lines[run], start }, &text[start..end]));
            }
        }
        passages
    }

    fn read(&self, passages: &[Passage], batch: &[Vec<Token>], found: &mut HashMap<Key, Vec<Span>>) -> Result<()> {
        let spans = {
            let _running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
            self.model.spans(batch)?
        };
        let mut memory = self.memory();
        for (passage, spans) in passages.iter().zip(spans) {
            for line in passage.lines {
                let (start, end) = (line.range.start - passage.start, line.range.end - passage.start);
                let touching = spans.iter().filter(|span| span.range.start < end && start < span.range.end);
                let own = touching.map(|Span { range, kind }| Span {
                    range: range.start.max(start) - start..range.end.min(end) - start,
                    kind: *kind,
                });
                // A line keeps its first reading, so that a text is masked the same way each time.
                memory.remember(line.key, found.entry(line.key).or_insert_with(|| own.collect()).clone());
            }
        }
        Ok(())
    }
}

fn gather(lines: &[Line], found: &HashMap<Key, Vec<Span>>) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for Line { range: Range { start, .. }, key } in lines {
        for Span { range, kind } in &found[key] {
            match spans.last_mut() {
                Some(last) if range.start == 0 && last.range.end == *start && last.kind == *kind => {
                    last.range.end = start + range.end;
                }
                _ => spans.push(Span { range: start + range.start..start + range.end, kind: *kind }),
            }
        }
    }
    spans
}

/// Blank lines go with the line before them, so that they do not part a label from its value.
fn lines(text: &str) -> Vec<Line> {
    let mut edges = vec![0];
    let mut start = 0;
    while start < text.len() {
        let head = &text[start..text.floor_char_boundary(start + LINE_BYTES)];
        let is_whole = start + head.len() == text.len();
        start += match head.find('\n') {
            Some(end) => head.len() - head[end..].trim_start().len(),
            None if is_whole => head.len(),
            None => head.rfind(". ").or(head.rfind(' ')).map_or(head.len(), |end| end + 1),
        };
        edges.push(start);
    }
    let line = |index: usize| {
        let (range, around) =
            (edges[index]..edges[index + 1], edges[index.saturating_sub(1)]..edges[(index + 2).min(edges.len() - 1)]);
        let place = [range.start - around.start, range.len()].map(usize::to_le_bytes);
        Line {
            range,
            key: Sha256::new().chain_update(place.as_flattened()).chain_update(&text[around]).finalize().into(),
        }
    };
    (0..edges.len() - 1).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::privacy::model::made_up;
    use crate::privacy::pack::Weights;

    fn detector() -> Detector {
        Detector::new(Model::load(Weights::original(made_up::weights().path()).unwrap()).unwrap())
    }

    fn bytes_to_read(detector: &Detector, text: &str) -> usize {
        detector.passages(&[text], &[lines(text)], &mut HashMap::new()).iter().map(|(_, text)| text.len()).sum()
    }

    #[test]
    fn only_the_surroundings_of_a_changed_line_are_read_again() {
        let (detector, text) =
            (detector(), (0..60).map(|row| format!("row {row} | Marta | Paid in full\n")).collect::<String>());
        assert_eq!(bytes_to_read(&detector, &text), text.len());
        detector.find(&[&text]).unwrap();
        assert_eq!(bytes_to_read(&detector, &text), 0);
        let changed = text.replace("row 30 | Marta", "a new line\nrow 30 | Marta or Marta");
        assert!((1..500).contains(&bytes_to_read(&detector, &changed)));
        let names: Vec<_> =
            detector.find(&[&changed]).unwrap()[0].iter().map(|span| &changed[span.range.clone()]).collect();
        assert_eq!(names, ["Marta"; 61]);
    }

    #[test]
    fn a_line_under_a_new_label_is_read_again_and_masked_text_is_not() {
        let detector = detector();
        detector.find(&["Colour\n\nwinter"]).unwrap();
        assert!(lines("Password\n\nwinter").iter().all(|line| detector.memory().recall(&line.key).is_none()));
        detector.trust("Ask PII_PERSON_1");
        assert_eq!(bytes_to_read(&detector, "Ask PII_PERSON_1"), 0);
    }

    #[test]
    fn a_long_line_is_read_in_bounded_passages_and_memory_is_bounded() {
        let (detector, text) = (detector(), (0..20_000).map(|word| format!("é{word} ")).collect::<String>());
        let lines = [lines(&text)];
        let sizes: Vec<_> =
            detector.passages(&[&text], &lines, &mut HashMap::new()).iter().map(|(_, text)| text.len()).collect();
        assert!(sizes.iter().all(|size| *size < PASSAGE_BYTES + 4 * LINE_BYTES));
        assert!((text.len()..text.len() * 3 / 2).contains(&sizes.iter().sum::<usize>()));

        let mut memory = Memory::default();
        (0..3 * REMEMBERED_LINES)
            .for_each(|line| memory.remember(Sha256::digest(line.to_le_bytes()).into(), Vec::new()));
        assert_eq!(memory.recent.len() + memory.older.len(), 2 * REMEMBERED_LINES);
    }
}
