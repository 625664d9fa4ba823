//! Files on their way to or from a runner. An archive can write nothing outside the folder that it is unpacked in.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use tar::{EntryType, Header};
use walkdir::WalkDir;

use crate::config::files::{FileError, cannot};

/// Of the files in one archive, before compression.
pub const MAX_BYTES: u64 = 256 << 20;
const MAX_FILES: usize = 100_000;

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("the files come to more than {} MiB, or there are over {MAX_FILES}; the grid carries no more", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the archive holds {}, which is not a plain file inside its folder", .0.display())]
    Escapes(PathBuf),
    #[error("the archive is damaged: {0}")]
    Damaged(#[from] io::Error),
    #[error(transparent)]
    File(#[from] FileError),
}

#[derive(Default)]
struct Budget {
    bytes: u64,
    files: usize,
}

impl Budget {
    fn spend(&mut self, bytes: u64) -> Result<(), ArchiveError> {
        (self.bytes, self.files) = (self.bytes.saturating_add(bytes), self.files + 1);
        if self.bytes > MAX_BYTES || self.files > MAX_FILES { Err(ArchiveError::TooLarge) } else { Ok(()) }
    }
}

/// Takes each name in the archive with the path to read. A folder goes in without its content.
pub fn pack(entries: impl IntoIterator<Item = (PathBuf, PathBuf)>) -> Result<Vec<u8>, ArchiveError> {
    let mut archive = tar::Builder::new(zstd::Encoder::new(Vec::new(), 1)?);
    let mut budget = Budget::default();
    for (name, path) in entries {
        let found = fs::metadata(&path).map_err(cannot("read", &path))?;
        budget.spend(found.len())?;
        let bytes = if found.is_dir() { Vec::new() } else { fs::read(&path).map_err(cannot("read", &path))? };
        let mut header = Header::new_gnu();
        header.set_entry_type(if found.is_dir() { EntryType::Directory } else { EntryType::Regular });
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..])?;
    }
    Ok(archive.into_inner()?.finish()?)
}

/// Empty if there is no such folder.
pub fn pack_folder(folder: &Path) -> Result<Vec<u8>, ArchiveError> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let files = WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    pack(files.filter_map(|file| Some((file.path().strip_prefix(folder).ok()?.to_owned(), file.path().to_owned()))))
}

/// Makes files and folders, and never a link, so that no later entry can lead out through an earlier one.
pub fn unpack(bytes: &[u8], folder: &Path) -> Result<(), ArchiveError> {
    if bytes.is_empty() {
        return Ok(());
    }
    // Headers and long names count for nothing in the budget, so the stream has a bound of its own.
    let mut archive = tar::Archive::new(zstd::Decoder::new(bytes)?.take(2 * MAX_BYTES));
    let mut budget = Budget::default();
    for entry in archive.entries()? {
        let mut entry = entry?;
        let (name, kind) = (entry.path()?.into_owned(), entry.header().entry_type());
        if !(kind.is_file() || kind.is_dir()) || !name.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(ArchiveError::Escapes(name));
        }
        budget.spend(entry.size())?;
        let path = folder.join(name);
        let written = match path.parent().filter(|_| kind.is_file()) {
            Some(parent) => fs::create_dir_all(parent).and_then(|()| io::copy(&mut entry, &mut File::create(&path)?)),
            None => fs::create_dir_all(&path).map(|()| 0),
        };
        written.map_err(cannot("write", &path))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sets the name by hand, since the library refuses to write a bad one.
    fn archive_of(name: &str, kind: EntryType, size: u64) -> Vec<u8> {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_link_name("..").unwrap();
        header.set_size(size);
        header.set_cksum();
        zstd::encode_all(&[&header.as_bytes()[..], &[0; 1024]].concat()[..], 1).unwrap()
    }

    #[test]
    fn a_bundle_cannot_write_outside_its_folder() {
        let root = tempfile::tempdir().unwrap();
        let (job, outside) = (root.path().join("job"), root.path().join("outside"));
        for (name, kind) in [
            ("../outside", EntryType::Regular),
            ("a/../../outside", EntryType::Directory),
            (outside.to_str().unwrap(), EntryType::Regular),
            ("link", EntryType::Symlink),
            ("link", EntryType::Link),
            ("pipe", EntryType::Fifo),
        ] {
            assert!(matches!(unpack(&archive_of(name, kind, 0), &job), Err(ArchiveError::Escapes(_))), "{name}");
        }
        assert!(matches!(unpack(&archive_of("big", EntryType::Regular, 1 << 40), &job), Err(ArchiveError::TooLarge)));
        assert_eq!(root.path().read_dir().unwrap().count(), 0);
        unpack(&archive_of("a/b", EntryType::Regular, 0), &job).unwrap();
        assert!(job.join("a/b").is_file());
    }
}
