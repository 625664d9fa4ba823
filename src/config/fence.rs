//! Keeps the files that flows read and write inside chosen folders.

use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
#[error("{} is outside the folders that this session may use", .0.display())]
pub struct OutsideFence(PathBuf);

/// The default allows every path.
#[derive(Clone, Debug, Default)]
pub struct Fence {
    folders: Option<Vec<PathBuf>>,
}

impl Fence {
    pub fn around(folders: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self { folders: Some(folders.into_iter().filter_map(|folder| resolve(folder.as_ref())).collect()) }
    }

    pub fn is_set(&self) -> bool {
        self.folders.is_some()
    }

    /// Follows links. The file need not exist yet.
    pub fn check(&self, path: &Path) -> Result<(), OutsideFence> {
        let Some(folders) = &self.folders else { return Ok(()) };
        let is_inside = resolve(path).is_some_and(|path| folders.iter().any(|folder| path.starts_with(folder)));
        if is_inside { Ok(()) } else { Err(OutsideFence(path.into())) }
    }
}

/// The real path of the part that exists, with the rest appended. `None` for a dangling link, or `..` in the rest.
fn resolve(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok()?;
    rest.iter().all(|name| name != "..").then_some(existing.canonicalize().ok()?.join(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_and_parent_folders_do_not_lead_out() {
        let root = tempfile::tempdir().unwrap();
        let inside = root.path().join("inside");
        std::fs::create_dir(&inside).unwrap();
        std::os::unix::fs::symlink(root.path(), inside.join("up")).unwrap();
        std::os::unix::fs::symlink(root.path().join("new"), inside.join("dangling")).unwrap();
        let fence = Fence::around([&inside]);
        for path in ["a.txt", "new/folder/a.txt", "up/inside/a.txt"] {
            assert!(fence.check(&inside.join(path)).is_ok(), "{path}");
        }
        for path in ["../a.txt", "up/a.txt", "dangling", "new/../../a.txt", "../inside2/a.txt"] {
            assert!(fence.check(&inside.join(path)).is_err(), "{path}");
        }
    }
}
