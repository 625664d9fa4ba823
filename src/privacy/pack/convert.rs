//! Makes the pack. The same weights give the same bytes on every host.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;
use serde_json::json;

use super::quantise::{self, EIGHT_BITS, FOUR_BITS};
use super::{EMBEDDINGS, FORMAT, Stored, VOCABULARY, Weights, checksum, map, widened};

/// A cache line.
const ALIGNMENT: usize = 64;

enum Treatment {
    Expert { inputs: usize, outputs: usize },
    Embeddings { width: usize },
    Copy,
}

impl Treatment {
    fn of(name: &str, stored: &Stored) -> Self {
        match stored.shape[..] {
            [_, inputs, outputs] => Self::Expert { inputs, outputs },
            [_, width] if name == EMBEDDINGS => Self::Embeddings { width },
            _ => Self::Copy,
        }
    }

    /// The type and the length of what [`Self::apply`] gives.
    fn result<'a>(&self, stored: &'a Stored) -> (&'a str, usize) {
        match *self {
            Self::Expert { inputs, outputs } => (FOUR_BITS, stored.shape[0] * quantise::matrix_bytes(inputs, outputs)),
            Self::Embeddings { width } => (EIGHT_BITS, stored.shape[0] * quantise::row_bytes(width)),
            Self::Copy => (&stored.dtype, stored.range.len()),
        }
    }

    fn apply(&self, bytes: &[u8]) -> Vec<u8> {
        let parts: Vec<_> = match *self {
            Self::Expert { inputs, outputs } => {
                bytes.par_chunks(2 * inputs * outputs).map(|one| quantise::matrix(&widened(one), outputs)).collect()
            }
            Self::Embeddings { width } => bytes.par_chunks(2 * width).map(|row| quantise::row(&widened(row))).collect(),
            Self::Copy => return bytes.to_vec(),
        };
        parts.concat()
    }
}

/// Writes to `target` the pack of the weights in `folder`.
pub fn convert(folder: &Path, target: &Path) -> io::Result<()> {
    let weights = Weights::original(folder)?;
    let mut end = 0_usize;
    let mut entry = |name: &str, (dtype, length): (&str, usize), shape: &[usize]| {
        let start = end.next_multiple_of(ALIGNMENT);
        end = start + length;
        (name.to_owned(), json!({ "data_offsets": [start, end], "dtype": dtype, "shape": shape }))
    };
    let metadata =
        json!({ "airstep": FORMAT, "config": weights.config.to_string(), "word_pattern": weights.word_pattern });
    let mut header = serde_json::Map::from_iter([
        ("__metadata__".to_owned(), metadata),
        entry(VOCABULARY, ("U8", weights.vocabulary.len()), &[weights.vocabulary.len()]),
    ]);
    for (name, stored) in &weights.tensors {
        header.extend([entry(name, Treatment::of(name, stored).result(stored), &stored.shape)]);
    }
    let mut header = serde_json::to_vec(&header)?;
    header.resize((8 + header.len()).next_multiple_of(ALIGNMENT) - 8, b' ');

    let mut file = File::options().read(true).write(true).create(true).truncate(true).open(target)?;
    file.write_all(&(header.len() as u64).to_le_bytes())?;
    file.write_all(&header)?;
    let mut append = |mut bytes: Vec<u8>| {
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
        file.write_all(&bytes)
    };
    append(weights.vocabulary.clone())?;
    for (name, stored) in &weights.tensors {
        append(Treatment::of(name, stored).apply(&weights.bytes()[stored.range.clone()]))?;
    }
    let checksum = checksum((*map(&file)?).as_ref());
    file.write_all(&checksum)
}
