//! Reading and changing the workspace's files. No write goes over a version that its writer has not seen.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::error::refuse;
use super::{Result, StudioError};
use crate::config::Fence;
use crate::config::files::{cannot, read_if_there, replace};
use crate::config::yaml::Source;

/// Makes a check and its write one step.
static WRITING: Mutex<()> = Mutex::new(());

#[derive(Serialize)]
pub struct Text {
    /// With `\n` for every line end, and no byte order mark.
    pub text: String,
    pub version: String,
}

pub fn version(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..12])
}

pub fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|own| ["yaml", "yml"].iter().any(|known| own.eq_ignore_ascii_case(known)))
}

pub fn is_config(path: &Path) -> bool {
    is_yaml(path) && path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("config"))
}

pub fn fence() -> Fence {
    Fence::around(["."])
}

/// The path from the workspace. Hidden files, `.env` among them, are out of reach, even through a link.
pub fn inside(path: impl AsRef<Path>) -> Result<PathBuf> {
    let (path, root) = (path.as_ref(), std::env::current_dir().map_err(StudioError::Folder)?);
    fence().check(path)?;
    let relative: PathBuf =
        path.strip_prefix(&root).unwrap_or(path).components().filter(|part| *part != Component::CurDir).collect();
    let real = relative.ancestors().find_map(|known| known.canonicalize().ok()).unwrap_or_default();
    let mut names = relative.iter().chain(real.strip_prefix(&root).unwrap_or(Path::new("")));
    if relative.as_os_str().is_empty() || names.any(|name| name.as_encoded_bytes().starts_with(b".")) {
        return refuse(format!("`{}` is hidden or names no file; give a path from the workspace", path.display()));
    }
    Ok(relative)
}

pub fn yaml_inside(path: &str) -> Result<PathBuf> {
    let path = inside(path.trim())?;
    if is_yaml(&path) {
        Ok(path)
    } else {
        refuse(format!("{} must end in .yaml, as in sign-in.flow.yaml", path.display()))
    }
}

pub fn read(path: &Path) -> Result<Text> {
    if !path.is_file() {
        return refuse(format!("there is no file {}", path.display()));
    }
    // It has the limits and the messages.
    Source::read(path)?;
    let bytes = fs::read(path).map_err(cannot("read", path))?;
    Ok(Text { text: decode(&bytes), version: version(&bytes) })
}

/// With the version to give to [`write`].
pub fn read_or_empty(path: &Path) -> Result<(String, Option<String>)> {
    let old = path.exists().then(|| read(path)).transpose()?;
    Ok(old.map_or_else(Default::default, |old| (old.text, Some(old.version))))
}

pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

/// `seen` is the version that `text` replaces, or `None` for a new file. Its line ends and byte order mark are kept.
pub fn write(path: &Path, text: &str, seen: Option<&str>) -> Result<String> {
    let _alone = WRITING.lock();
    let old = read_if_there(path)?;
    if old.as_deref().map(version).as_deref() != seen {
        return Err(StudioError::Changed(vec![path.display().to_string()]));
    }
    if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        return refuse(format!("{} is read-only; make it writable first", path.display()));
    }
    let (old, text) = (old.unwrap_or_default(), Source::new(path, text)?.text().to_owned());
    let mark = if encoding_rs::Encoding::for_bom(&old).is_some() { "\u{feff}" } else { "" };
    let bytes = format!("{mark}{}", if old.contains(&b'\r') { text.replace('\n', "\r\n") } else { text });
    replace(path, bytes.as_bytes())?;
    Ok(version(bytes.as_bytes()))
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    let _alone = WRITING.lock();
    if to.symlink_metadata().is_ok() {
        return refuse(format!("{} exists already; choose another name", to.display()));
    }
    let moved = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(from, to));
    Ok(moved.map_err(cannot("rename", from))?)
}

pub fn remove(path: &Path) -> Result<()> {
    Ok(fs::remove_file(path).map_err(cannot("delete", path))?)
}
