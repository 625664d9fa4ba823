//! One unpacked payload, and the record that shows whether it has been touched since.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Payload, file_sha256};

const RECORD: &str = ".record";
/// fontconfig trusts the carried cache only if the font folder has the time that scripts/fetch-engines.sh gave it.
const FOLDER_TIME: Duration = Duration::from_secs(1_000_000_000);

/// A checked payload in the cache. While it lives, no other run removes it as old.
#[derive(Debug)]
pub struct Entry {
    pub payload: Payload,
    folder: PathBuf,
    _in_use: File,
}

impl Entry {
    /// Opens `folder` if every file's size, inode and times are as recorded.
    pub(super) fn open(payload: &Payload, folder: PathBuf) -> Option<Self> {
        let in_use = File::open(&folder).ok()?;
        in_use.lock_shared().ok()?;
        let untouched = fs::read_to_string(folder.join(RECORD)).ok()? == stamp(&folder).ok()?;
        untouched.then(|| Self { payload: payload.clone(), folder, _in_use: in_use })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The payload's program or folder.
    pub fn path(&self) -> PathBuf {
        self.folder.join(self.payload.name.top())
    }

    /// Copies the payload into `folder`. Each file appears whole or not at all.
    pub fn export(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let staging = tempfile::tempdir_in(folder)?;
        for path in self.payload.manifest.files.keys() {
            write_file(&self.payload, staging.path(), path, &mut File::open(self.folder.join(path))?)?;
        }
        let target = folder.join(self.payload.name.top());
        if target.is_dir() && self.path().is_dir() {
            fs::remove_dir_all(&target)?;
        }
        fs::rename(staging.path().join(self.payload.name.top()), target)
    }
}

pub(super) fn write_file(payload: &Payload, folder: &Path, path: &str, content: &mut dyn Read) -> io::Result<()> {
    if !payload.manifest.files.contains_key(path) {
        return Err(io::Error::other(format!("{path} is not in the manifest")));
    }
    let target = folder.join(path);
    let parent = target.parent().unwrap_or(folder);
    DirBuilder::new().recursive(true).mode(0o755).create(parent)?;
    let mut file = File::create_new(&target)?;
    io::copy(&mut BufReader::with_capacity(256 * 1024, content), &mut file)?;
    file.set_permissions(Permissions::from_mode(payload.name.file_mode()))?;
    if parent != folder {
        File::open(parent)?.set_modified(SystemTime::UNIX_EPOCH + FOLDER_TIME)?;
    }
    Ok(())
}

pub(super) fn write_record(folder: &Path) -> io::Result<()> {
    fs::write(folder.join(RECORD), stamp(folder)?)
}

/// Hashes `folder`: whether it holds the payload's files, with their modes, and nothing else.
pub(super) fn matches_manifest(payload: &Payload, folder: &Path) -> bool {
    let hashes = || -> io::Result<BTreeMap<_, _>> {
        let mut hashes = BTreeMap::new();
        for (path, file) in contents(folder)? {
            if file.is_file() && file.mode() & 0o7777 == payload.name.file_mode() {
                hashes.insert(path.clone(), file_sha256(&folder.join(path))?);
            } else if !file.is_dir() || file.mode() & 0o022 != 0 {
                return Err(io::ErrorKind::InvalidData.into());
            }
        }
        Ok(hashes)
    };
    hashes().is_ok_and(|hashes| hashes == payload.manifest.files)
}

/// The folder itself, under the empty path, and everything in it but the record.
fn contents(folder: &Path) -> io::Result<BTreeMap<String, fs::Metadata>> {
    let mut found = BTreeMap::new();
    for item in walkdir::WalkDir::new(folder) {
        let item = item?;
        let path = item.path().strip_prefix(folder).unwrap_or(item.path());
        found.insert(path.to_string_lossy().into_owned(), fs::symlink_metadata(item.path())?);
    }
    found.remove(RECORD);
    Ok(found)
}

fn stamp(folder: &Path) -> io::Result<String> {
    let mut stamp = String::from("airstep record 1\n");
    for (path, file) in contents(folder)? {
        _ = writeln!(stamp, "{path:?} {}", file_stamp(&file));
    }
    Ok(stamp)
}

/// No write can leave a file's ctime as it was, so this stands in for hashing at every start.
pub(super) fn file_stamp(file: &fs::Metadata) -> String {
    let mut stamp = format!("{:o} {} {}", file.mode(), file.uid(), file.ino());
    if !file.is_dir() {
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        _ = write!(stamp, " {} {times:?}", file.size());
    }
    stamp
}
