//! Keeps the files that flows read and write inside chosen folders.

use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum OutsideFence {
    #[error("{} is outside the folders that this session may use", .0.display())]
    Path(PathBuf),
    #[error("{} may not be uploaded; this session uploads only from the folder in RUNNER_MCP_UPLOAD_DIR", .0.display())]
    Upload(PathBuf),
}

/// The default allows every path.
#[derive(Clone, Debug, Default)]
pub struct Fence {
    folders: Option<Vec<PathBuf>>,
    /// In place of `folders`, for files that are sent to a page or a server.
    upload_folders: Option<Vec<PathBuf>>,
}

impl Fence {
    pub fn around(folders: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let folders = folders.into_iter().filter_map(|folder| resolve(folder.as_ref())).collect();
        Self { folders: Some(folders), upload_folders: None }
    }

    /// `None` allows no uploads.
    pub fn uploads_from(self, folder: Option<&Path>) -> Self {
        Self { upload_folders: Some(folder.and_then(resolve).into_iter().collect()), ..self }
    }

    pub fn is_set(&self) -> bool {
        self.folders.is_some()
    }

    /// Follows links. The file need not exist yet.
    pub fn check(&self, path: &Path) -> Result<(), OutsideFence> {
        let is_allowed = self.folders.as_ref().is_none_or(|folders| is_inside(path, folders));
        if is_allowed { Ok(()) } else { Err(OutsideFence::Path(path.into())) }
    }

    pub fn check_upload(&self, path: &Path) -> Result<(), OutsideFence> {
        match &self.upload_folders {
            Some(folders) if is_inside(path, folders) => Ok(()),
            Some(_) => Err(OutsideFence::Upload(path.into())),
            None => self.check(path),
        }
    }
}

fn is_inside(path: &Path, folders: &[PathBuf]) -> bool {
    resolve(path).is_some_and(|path| folders.iter().any(|folder| path.starts_with(folder)))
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

    #[test]
    fn uploads_come_only_from_their_own_folder() {
        let root = tempfile::tempdir().unwrap();
        let [uploads, file, other] = ["uploads", "uploads/a.txt", "a.txt"].map(|name| root.path().join(name));
        let fence = Fence::around([root.path()]);
        assert!(fence.check_upload(&other).is_ok() && fence.clone().uploads_from(None).check_upload(&file).is_err());
        let fence = fence.uploads_from(Some(&uploads));
        assert!(fence.check_upload(&file).is_ok() && fence.check_upload(&other).is_err());
    }
}
