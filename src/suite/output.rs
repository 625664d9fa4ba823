//! The folder for screenshots and recordings.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};

use super::SuiteError;

const DEFAULT: &str = "airstep-output";

/// Steps create the folder when they first write to it.
pub struct OutputFolder {
    path: PathBuf,
    temporary: bool,
}

impl OutputFolder {
    /// With none chosen and a read-only working folder, it is a private temporary one.
    pub fn new(chosen: Option<&Path>) -> Result<Self, SuiteError> {
        let path = chosen.unwrap_or(Path::new(DEFAULT)).to_owned();
        match check_writable(&path) {
            Ok(()) => Ok(Self { path, temporary: false }),
            Err(source) if chosen.is_some() => Err(SuiteError::Output { path, source }),
            Err(source) => match tempfile::Builder::new()
                .prefix("airstep-output-")
                .permissions(Permissions::from_mode(0o700))
                .tempdir()
            {
                Ok(folder) => Ok(Self { path: folder.keep(), temporary: true }),
                Err(_) => Err(SuiteError::Output { path, source }),
            },
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        if self.temporary {
            // This fails, as it should, if a step wrote anything.
            _ = std::fs::remove_dir(&self.path);
        }
    }
}

fn check_writable(folder: &Path) -> io::Result<()> {
    let folder = Path::new(".").join(folder);
    match folder.ancestors().find(|path| path.exists()) {
        Some(nearest) if nearest.is_dir() => Ok(access(nearest, AccessFlags::W_OK)?),
        _ => Err(io::ErrorKind::NotADirectory.into()),
    }
}
