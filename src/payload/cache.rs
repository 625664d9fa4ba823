//! The cache of unpacked payloads: found, filled, repaired and emptied under one lock.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::entry::{matches_manifest, write_file, write_record};
use super::{Entry, Name, Payload, PayloadError, Source, model, places};

pub(super) const ID_LENGTH: usize = 16;
const UNFINISHED: &str = ".unfinished";

fn folder_of(payload: &Payload, cache: &Path) -> PathBuf {
    cache.join(format!("{}-{}", payload.name, &payload.sha256()[..ID_LENGTH]))
}

pub(super) fn private_caches() -> impl Iterator<Item = PathBuf> {
    places::caches().into_iter().filter(|cache| places::check_private(cache).is_ok())
}

/// The payload, if it is unpacked and untouched. Writes nothing.
pub fn find(payload: &Payload) -> Option<Entry> {
    private_caches().find_map(|cache| Entry::open(payload, folder_of(payload, &cache)))
}

/// Unpacks, downloads or repairs whichever of `payloads` need it.
pub async fn install(payloads: Vec<Payload>) -> Result<Vec<Entry>, PayloadError> {
    if let Some(entries) = payloads.iter().map(find).collect() {
        return Ok(entries);
    }
    let runtime = tokio::runtime::Handle::current();
    let work = tokio::task::spawn_blocking(move || {
        let mut tried = Vec::new();
        for cache in places::caches() {
            match install_in(&cache, &payloads, &runtime) {
                Ok(entries) => return Ok(entries),
                Err(Failure::Payload(error)) => return Err(error),
                Err(Failure::Folder(error)) => tried.push((cache, error)),
            }
        }
        Err(PayloadError::NoCache(tried))
    });
    work.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

/// Only a fault of the folder is a reason to try the next one.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Folder(#[from] io::Error),
    #[error(transparent)]
    Payload(#[from] PayloadError),
}

pub(super) fn lock(cache: &Path) -> io::Result<File> {
    let folder = File::open(cache)?;
    folder.lock()?;
    Ok(folder)
}

fn install_in(cache: &Path, payloads: &[Payload], runtime: &tokio::runtime::Handle) -> Result<Vec<Entry>, Failure> {
    places::create_private(cache)?;
    let _lock = lock(cache)?;
    std::thread::scope(|scope| {
        let threads: Vec<_> = payloads.iter().map(|one| scope.spawn(|| install_one(cache, one, runtime))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn install_one(cache: &Path, payload: &Payload, runtime: &tokio::runtime::Handle) -> Result<Entry, Failure> {
    let folder = folder_of(payload, cache);
    if let Some(entry) = Entry::open(payload, folder.clone()) {
        return Ok(entry);
    }
    // A cache that was copied or restored has new inodes and times, and may still be sound.
    if !(matches_manifest(payload, &folder) && write_record(&folder).is_ok()) {
        remove(&folder)?;
        for old in entries_of(payload.name, cache)? {
            _ = remove_unless_in_use(&old);
        }
        // Rename is atomic only within one file system, so stage beside the target.
        let staging = PathBuf::from(format!("{}{UNFINISHED}", folder.display()));
        let published = fill(payload, &staging, runtime).and_then(|()| Ok(fs::rename(&staging, &folder)?));
        published.inspect_err(|_| _ = remove(&staging))?;
    }
    Ok(Entry::open(payload, folder).ok_or(io::Error::other("its files change as soon as they are written"))?)
}

fn fill(payload: &Payload, staging: &Path, runtime: &tokio::runtime::Handle) -> Result<(), Failure> {
    DirBuilder::new().mode(0o700).create(staging)?;
    match &payload.source {
        Source::Embedded(archive) => {
            archive.check()?;
            archive.each_file(|path, content| write_file(payload, staging, path, content))?;
        }
        Source::Wheel(wheel) => {
            let program = runtime.block_on(wheel.fetch_program())?;
            write_file(payload, staging, payload.name.top(), &mut program.as_slice())?;
        }
    }
    Ok(write_record(staging)?)
}

impl Payload {
    /// Hashes the archive inside this file, where there is one.
    pub fn verify_source(&self) -> Result<(), PayloadError> {
        match &self.source {
            Source::Embedded(archive) => archive.check(),
            Source::Wheel(_) => Ok(()),
        }
    }

    /// Hashes each unpacked copy, whatever its record says, and returns it with the result.
    pub fn verify_unpacked(&self) -> Vec<(PathBuf, bool)> {
        let copies = private_caches().map(|cache| folder_of(self, &cache)).filter(|folder| folder.exists());
        copies.map(|folder| (folder.clone(), matches_manifest(self, &folder))).collect()
    }
}

#[derive(Debug, Default)]
pub struct Cleaned {
    pub removed: Vec<PathBuf>,
    pub in_use: Vec<PathBuf>,
}

/// Removes every payload that no run is using, and nothing else.
pub fn clean() -> io::Result<Cleaned> {
    let mut cleaned = Cleaned::default();
    for cache in private_caches() {
        let _lock = lock(&cache)?;
        let mut paths = model::leftovers(&cache)?;
        for name in Name::ALL {
            paths.extend(entries_of(name, &cache)?);
        }
        for path in paths {
            if remove_unless_in_use(&path)? { &mut cleaned.removed } else { &mut cleaned.in_use }.push(path);
        }
    }
    Ok(cleaned)
}

/// Every version of a payload, finished or not. The folder may hold the user's own files too.
fn entries_of(name: Name, cache: &Path) -> io::Result<Vec<PathBuf>> {
    let is_entry = |file_name: &str| {
        let id = file_name.trim_end_matches(UNFINISHED).strip_prefix(&format!("{name}-")).unwrap_or_default();
        id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let items = fs::read_dir(cache)?.flatten();
    Ok(items.filter(|item| item.file_name().to_str().is_some_and(is_entry)).map(|item| item.path()).collect())
}

pub(super) fn remove_unless_in_use(folder: &Path) -> io::Result<bool> {
    let handle = File::open(folder)?;
    if handle.try_lock().is_err() {
        return Ok(false);
    }
    remove(folder).map(|()| true)
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
