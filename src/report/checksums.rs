//! The SHA-256 of the programs that made a run. A file is hashed once, and known again by its size, inode and times.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::payload::{file_sha256, places};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checksum {
    /// `airstep`, an engine's name, or a file's path.
    pub name: String,
    pub sha256: String,
}

impl Checksum {
    pub fn of_airstep() -> Option<Self> {
        // A host with no /proc knows only the name that it was started by.
        let path = std::env::current_exe().ok().or_else(|| std::env::args_os().next().map(PathBuf::from))?;
        Self::of_program("airstep".into(), &path)
    }

    /// `None` if the file cannot be read.
    pub fn of_program(name: String, path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        let stamp =
            (file.dev(), file.ino(), file.len(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec());
        let (stamp, note) = (format!("{stamp:?} "), note_for(path));
        let noted =
            note.as_ref().and_then(|note| Some(std::fs::read_to_string(note).ok()?.strip_prefix(&stamp)?.to_owned()));
        if let Some(sha256) = noted.filter(|sha256| sha256.len() == 64) {
            return Some(Self { name, sha256 });
        }
        let sha256 = file_sha256(path).ok()?;
        // Without the note, the next run hashes again.
        note.map(|note| std::fs::write(note, stamp + &sha256));
        Some(Self { name, sha256 })
    }
}

fn note_for(program: &Path) -> Option<PathBuf> {
    let name = hex::encode(&Sha256::digest(program.as_os_str().as_bytes())[..12]);
    Some(places::private_folder("checksums")?.join(name))
}
