//! Where converted files go, without loss of what is there.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{ConvertError, File};
use crate::config::Fence;
use crate::config::files::replace;

pub fn write(files: &[File], folder: &Path, overwrite: bool, fence: &Fence) -> Result<String, ConvertError> {
    let (mut due, mut clashes, mut lines) = (Vec::new(), Vec::new(), String::new());
    for file in files {
        let path = folder.join(&file.path);
        fence.check(&path)?;
        let exists = path.symlink_metadata().is_ok();
        if exists && fs::read(&path).is_ok_and(|old| old == file.text.as_bytes()) {
            lines += &format!("unchanged {}\n", path.display());
        } else if exists && !overwrite {
            clashes.push(format!("  {}", path.display()));
        } else {
            lines += &format!("{} {}\n", if exists { "replaced" } else { "wrote" }, path.display());
            due.push((path, &file.text));
        }
    }
    if !clashes.is_empty() {
        return Err(ConvertError::Exists(clashes.join("\n")));
    }
    for (path, text) in due {
        replace(&path, text.as_bytes())?;
    }
    Ok(lines)
}

/// A title as a file's name.
pub fn slug(title: &str) -> String {
    let words: Vec<_> = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug = words.join("-").to_lowercase();
    if slug.is_empty() { "test".into() } else { slug[..slug.floor_char_boundary(120)].into() }
}

/// Hands out paths that differ even where letter case is ignored.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn claim(&mut self, stem: &Path, extension: &str) -> PathBuf {
        let mut name = stem.display().to_string();
        for copy in 2.. {
            if self.0.insert(name.to_lowercase()) {
                break;
            }
            name = format!("{}-{copy}", stem.display());
        }
        (name + extension).into()
    }
}
