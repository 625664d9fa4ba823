//! Payloads as sealed memory files, for hosts where nothing may be run from the cache.

use std::fs::File;
use std::io;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, SealFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};

use super::places::NoRun;
use super::{Entry, PayloadError, copy_hashing};

/// The files of one payload, each with its name.
#[derive(Debug)]
pub struct InMemory(pub Vec<(String, File)>);

impl InMemory {
    /// Hashes on the way, since one `reason` to be here is that the cache cannot be trusted.
    pub fn load(entry: &Entry, reason: &NoRun) -> Result<Self, PayloadError> {
        let cannot_run =
            |source| PayloadError::CannotRun { folder: entry.folder().to_owned(), reason: reason.clone(), source };
        let files = entry.payload.manifest.files.iter().map(|(path, expected)| {
            let name = path.rsplit('/').next().unwrap_or(path);
            let (path, file) = (entry.folder().join(path), create(name).map_err(cannot_run)?);
            if copy_hashing(&path, &file).map_err(cannot_run)? != *expected {
                return Err(PayloadError::Altered(path));
            }
            let seals = SealFlag::F_SEAL_WRITE | SealFlag::F_SEAL_GROW | SealFlag::F_SEAL_SHRINK;
            fcntl(&file, FcntlArg::F_ADD_SEALS(seals)).map_err(|error| cannot_run(error.into()))?;
            Ok((name.to_owned(), file))
        });
        files.collect::<Result<_, _>>().map(Self)
    }
}

fn create(name: &str) -> io::Result<File> {
    let flags = MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING;
    let descriptor = match memfd_create(name, flags | MFdFlags::from_bits_retain(libc::MFD_EXEC)) {
        // Before Linux 6.3 every memory file is executable, and the flag is unknown.
        Err(Errno::EINVAL) => memfd_create(name, flags),
        created => created,
    };
    Ok(descriptor?.into())
}
