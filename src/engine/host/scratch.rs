//! The private temporary folder of one engine process, or of one run on a grid's runner.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;

use super::HostError;
use crate::payload::places;

const PREFIX: &str = "airstep-engine-";
/// Engines put Unix sockets in the folder, and a socket's whole path must fit 107 bytes.
const MAX_PARENT_LENGTH: usize = 40;

/// Locked while its run lives, so that a later run can tell the folders of dead ones.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self, HostError> {
        let mut parents = [places::temporary(), vec!["/dev/shm".into()], places::caches()].concat();
        parents.sort_by_key(|parent| parent.as_os_str().len() > MAX_PARENT_LENGTH);
        let mut tried = Vec::new();
        for parent in parents {
            match Self::new_in(&parent) {
                Ok(scratch) => {
                    static SWEEP: Once = Once::new();
                    SWEEP.call_once(|| _ = std::thread::Builder::new().spawn(move || sweep(&parent)));
                    return Ok(scratch);
                }
                Err(error) => tried.push((parent, error)),
            }
        }
        Err(HostError::NoScratch(tried))
    }

    fn new_in(parent: &Path) -> io::Result<Self> {
        loop {
            let private = Permissions::from_mode(0o700);
            let path = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?.keep();
            // Another run's sweep may take the folder before it is locked.
            match File::open(&path).and_then(|folder| folder.lock().map(|()| folder)) {
                Ok(lock) if path.exists() => return Ok(Self { path, _lock: lock }),
                Err(error) if path.exists() => return fs::remove_dir(path).and(Err(error)),
                _ => {}
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn remove(&self) {
        _ = fs::remove_dir_all(&self.path);
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.remove();
    }
}

/// Removes the folders that this user's killed runs left in `parent`.
fn sweep(parent: &Path) {
    for item in fs::read_dir(parent).into_iter().flatten().flatten() {
        if item.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && item.metadata().is_ok_and(|found| found.is_dir() && found.uid() == nix::unistd::geteuid().as_raw())
            && let Ok(folder) = File::open(item.path())
            && folder.try_lock().is_ok()
        {
            _ = fs::remove_dir_all(item.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_only_the_folders_of_dead_runs() {
        let parent = tempfile::tempdir().unwrap();
        let live = Scratch::new_in(parent.path()).unwrap();
        let [dead, foreign] = ["airstep-engine-dead", "notes"].map(|name| parent.path().join(name));
        fs::create_dir_all(dead.join("profile")).unwrap();
        fs::create_dir(&foreign).unwrap();
        sweep(parent.path());
        assert_eq!([live.path().exists(), dead.exists(), foreign.exists()], [true, false, true]);
    }
}
