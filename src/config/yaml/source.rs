//! The text of a file that a user wrote, and places in it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

const MAX_BYTES: u64 = 4 << 20;

/// A place on one line. Lines and columns count from 1, in characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub line: u32,
    pub column: u32,
    pub width: u32,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is larger than {} MiB; split it into several files", .0.display(), MAX_BYTES >> 20)]
    TooLarge(PathBuf),
    #[error("{}:{line} is not valid UTF-8; save the file as UTF-8", path.display())]
    Encoding { path: PathBuf, line: usize },
}

impl ReadError {
    pub fn is_encoding(&self) -> bool {
        matches!(self, Self::Encoding { .. })
    }
}

#[derive(Debug, Default)]
pub struct Source {
    pub path: PathBuf,
    /// Of the file's bytes, if it was read from one.
    pub sha256: Option<[u8; 32]>,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        Self::read_as(path, encoding_rs::UTF_8)
    }

    /// A byte order mark beats `encoding`.
    pub fn read_as(path: &Path, encoding: &'static encoding_rs::Encoding) -> Result<Self, ReadError> {
        let mut bytes = Vec::with_capacity(4096);
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|source| ReadError::Io { path: path.into(), source })?;
        Self::check_size(path, bytes.len())?;
        let (text, _, malformed) = encoding.decode(&bytes);
        if malformed {
            let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
            return Err(ReadError::Encoding { path: path.into(), line });
        }
        Ok(Self { sha256: Some(Sha256::digest(&bytes).into()), ..Self::new(path, &text)? })
    }

    /// Text that stands for the file at `path`, which need not exist.
    pub fn new(path: &Path, text: &str) -> Result<Self, ReadError> {
        Self::check_size(path, text.len())?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        // The YAML scanner takes NUL for the end of the file, and would drop the rest in silence.
        if let Some(line) = text.lines().position(|line| line.contains('\0')) {
            return Err(ReadError::Encoding { path: path.into(), line: line + 1 });
        }
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(Self { path: path.into(), sha256: None, text, line_starts })
    }

    fn check_size(path: &Path, bytes: usize) -> Result<(), ReadError> {
        if bytes as u64 > MAX_BYTES { Err(ReadError::TooLarge(path.into())) } else { Ok(()) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The folder that paths in this file are relative to. It is empty for the working folder.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Empty past the end of the file.
    pub fn line(&self, number: u32) -> &str {
        let start = (number as usize).checked_sub(1).and_then(|index| self.line_starts.get(index));
        let end = self.line_starts.get(number as usize).map_or(self.text.len(), |next| next - 1);
        start.map_or("", |&start| &self.text[start..end])
    }
}
