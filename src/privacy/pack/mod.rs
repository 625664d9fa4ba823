//! The model's files: its makers' weights, and the pack that airstep makes of them.
//!
//! A pack is a safetensors file followed by a checksum. engines/model-packer compiles this folder by itself, so it
//! imports nothing from the rest of airstep.

mod convert;
pub mod quantise;
pub mod vocabulary;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;
use sha2::{Digest, Sha256};

pub use convert::convert;

const FORMAT: &str = "airstep-privacy-1";
const CHECKSUM_BYTES: usize = 32;
const VOCABULARY: &str = "vocabulary";
pub const EMBEDDINGS: &str = "model.embed_tokens.weight";

pub type Bytes = Box<dyn AsRef<[u8]> + Send + Sync>;

pub fn invalid(reason: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.to_string())
}

pub fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: airstep replaces such files only by renaming, and any content is valid as bytes.
    Ok(Box::new(unsafe { memmap2::Mmap::map(file)? }))
}

#[derive(Clone, Debug)]
pub struct Stored {
    pub dtype: String,
    pub shape: Vec<usize>,
    pub range: Range<usize>,
}

/// Everything that the model runs from.
pub struct Weights {
    bytes: Bytes,
    tensors: BTreeMap<String, Stored>,
    pub config: Value,
    /// What splits text into words before they become tokens.
    pub word_pattern: String,
    pub vocabulary: Vec<u8>,
}

impl Weights {
    /// From a folder that holds `model.safetensors`, `tokenizer.json` and `config.json`.
    pub fn original(folder: &Path) -> io::Result<Self> {
        let json = |name| -> io::Result<Value> { Ok(serde_json::from_slice(&fs::read(folder.join(name))?)?) };
        let bytes = map(&File::open(folder.join("model.safetensors"))?)?;
        let (_, tensors) = index((*bytes).as_ref()).ok_or_else(|| invalid("model.safetensors is unreadable"))?;
        let (word_pattern, vocabulary) =
            vocabulary::compile(&json("tokenizer.json")?).ok_or_else(|| invalid("tokenizer.json is unreadable"))?;
        Ok(Self { bytes, tensors, config: json("config.json")?, word_pattern, vocabulary })
    }

    /// From a pack. It reads no weight; [`Self::verify`] does.
    pub fn packed(bytes: Bytes) -> io::Result<Self> {
        let not_a_pack = || invalid("it is cut short, or is not a pack that airstep made");
        let (metadata, tensors) = index((*bytes).as_ref()).ok_or_else(not_a_pack)?;
        let text = |key| metadata[key].as_str().ok_or_else(not_a_pack);
        if text("airstep")? != FORMAT {
            return Err(invalid(format!("its format is {}, which this airstep does not know", text("airstep")?)));
        }
        let vocabulary = (*bytes).as_ref()[tensors.get(VOCABULARY).ok_or_else(not_a_pack)?.range.clone()].to_vec();
        let (config, word_pattern) = (serde_json::from_str(text("config")?)?, text("word_pattern")?.to_owned());
        Ok(Self { bytes, tensors, config, word_pattern, vocabulary })
    }

    /// Hashes a pack.
    pub fn verify(&self) -> io::Result<()> {
        let (content, expected) = self.bytes().split_at(self.bytes().len() - CHECKSUM_BYTES);
        if checksum(content) == expected { Ok(()) } else { Err(invalid("it does not match its checksum")) }
    }

    pub fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    pub fn tensor(&self, name: &str, shape: &[usize]) -> io::Result<&Stored> {
        let found = self.tensors.get(name).filter(|stored| stored.shape == shape);
        found.ok_or_else(|| invalid(format!("it has no tensor {name} of the shape {shape:?}")))
    }

    pub fn floats(&self, name: &str, shape: &[usize]) -> io::Result<Vec<f32>> {
        let stored = self.tensor(name, shape)?;
        let bytes = &self.bytes()[stored.range.clone()];
        match stored.dtype.as_str() {
            "BF16" => Ok(widened(bytes)),
            "F32" => Ok(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()),
            other => Err(invalid(format!("{name} is stored as {other}"))),
        }
    }
}

#[inline(always)]
pub fn from_bf16(bytes: [u8; 2]) -> f32 {
    f32::from_bits(u32::from(u16::from_le_bytes(bytes)) << 16)
}

pub fn widened(bf16: &[u8]) -> Vec<f32> {
    bf16.as_chunks().0.iter().copied().map(from_bf16).collect()
}

/// The metadata and the tensors of a safetensors file.
fn index(bytes: &[u8]) -> Option<(Value, BTreeMap<String, Stored>)> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (header, data) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    let mut header: serde_json::Map<String, Value> = serde_json::from_slice(header).ok()?;
    let metadata = header.remove("__metadata__").unwrap_or_default();
    let origin = bytes.len() - data.len();
    let tensors = header.into_iter().map(|(name, mut entry)| {
        let [start, end]: [usize; 2] = serde_json::from_value(entry.get_mut("data_offsets")?.take()).ok()?;
        data.get(start..end)?;
        let shape = serde_json::from_value(entry.get_mut("shape")?.take()).ok()?;
        Some((name, Stored { dtype: entry["dtype"].as_str()?.into(), shape, range: origin + start..origin + end }))
    });
    Some((metadata, tensors.collect::<Option<_>>()?))
}

/// The SHA-256 of the SHA-256s of the parts, so that every core can work on it.
fn checksum(content: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let parts: Vec<[u8; CHECKSUM_BYTES]> =
        content.par_chunks(8 << 20).map(|part| Sha256::digest(part).into()).collect();
    Sha256::digest(parts.as_flattened()).into()
}
