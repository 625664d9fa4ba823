//! A user's files: their paths, and changing one so that it is never half written.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

#[derive(Debug, thiserror::Error)]
#[error("cannot {verb} {}: {source}", path.display())]
pub struct FileError {
    verb: &'static str,
    path: PathBuf,
    source: io::Error,
}

/// For `map_err`.
pub fn cannot(verb: &'static str, path: &Path) -> impl Fn(io::Error) -> FileError {
    move |source| FileError { verb, path: path.into(), source }
}

/// `None` if there is no such file.
pub fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>, FileError> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(cannot("read", path)),
    }
}

/// Is shown a file's real path and its new bytes before they are written, and may refuse them.
pub type Witness = Box<dyn Fn(&Path, &[u8]) -> io::Result<()> + Send + Sync>;

tokio::task_local! {
    /// Of every [`replace`] in its scope.
    pub static WITNESS: Witness;
}

/// Writes through a link, and keeps the file's mode.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let replacing = || {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        WITNESS.try_with(|witness| witness(&path, bytes)).unwrap_or(Ok(()))?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let mut staged = tempfile::NamedTempFile::new_in(folder)?;
        staged.write_all(bytes)?;
        staged
            .as_file()
            .set_permissions(fs::metadata(&path).map_or(Permissions::from_mode(0o644), |old| old.permissions()))?;
        staged.persist(&path).map(drop).map_err(io::Error::from)
    };
    replacing().map_err(cannot("write", path))
}

/// The absolute path, with `..` resolved by name.
pub fn plain(path: &Path) -> PathBuf {
    let mut plain = std::env::current_dir().unwrap_or_default();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            Component::CurDir => {}
            part => plain.push(part),
        }
    }
    plain
}

/// The way from a folder to a path.
pub fn relative(folder: &Path, path: &Path) -> PathBuf {
    let (folder, path) = (plain(folder), plain(path));
    let shared = folder.components().zip(path.components()).take_while(|(left, right)| left == right).count();
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(path.components().skip(shared)).collect()
}
