//! Where airstep may keep files on this host, and whether it may run them there.

use std::fs::{self, DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::{getegid, geteuid};

/// Why programs are not run from a folder.
#[derive(Clone, Debug, thiserror::Error)]
pub enum NoRun {
    #[error("it is mounted noexec")]
    Noexec,
    #[error("another user can write to {}", .0.display())]
    Exposed(PathBuf),
}

/// A path setting, made absolute. An empty one counts as unset.
pub fn setting(name: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(name)?).ok()
}

fn user_cache() -> Option<PathBuf> {
    setting("XDG_CACHE_HOME").or_else(|| Some(setting("HOME").filter(|home| home.is_dir())?.join(".cache")))
}

/// Where the build scripts leave what they make.
pub fn build_cache() -> Option<PathBuf> {
    setting("AIRSTEP_BUILD_CACHE").or_else(|| Some(user_cache()?.join("airstep-build")))
}

/// The folders for temporary files, best first.
pub fn temporary() -> Vec<PathBuf> {
    let mut folders: Vec<_> = setting("TMPDIR").into_iter().chain(["/tmp".into()]).collect();
    folders.dedup();
    folders
}

/// The folders that payloads may be unpacked in, best first. They need not exist yet.
pub fn caches() -> Vec<PathBuf> {
    let own = |shared: &Path| shared.join(format!("airstep-{}", geteuid()));
    if let Some(chosen) = setting("RUNNER_CACHE_DIR") {
        let shared = fs::metadata(&chosen).is_ok_and(|folder| folder.is_dir() && !is_private(&folder));
        return vec![if shared { own(&chosen) } else { chosen }];
    }
    let home = user_cache().map(|cache| cache.join("airstep"));
    let mut folders: Vec<_> = home.into_iter().chain(temporary().iter().map(|folder| own(folder))).collect();
    folders.sort_by_cached_key(|folder| why_no_run(folder).is_some());
    folders
}

pub fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    check_private(folder)
}

/// A folder of this name in the first cache that can have one.
pub fn private_folder(name: &str) -> Option<PathBuf> {
    let can_have = |cache: &PathBuf| create_private(cache).and_then(|()| create_private(&cache.join(name))).is_ok();
    caches().into_iter().find(can_have).map(|cache| cache.join(name))
}

pub(super) fn check_private(folder: &Path) -> io::Result<()> {
    // Another user may have planted a link under a name in /tmp.
    if is_private(&fs::metadata(folder)?) && is_trusted_owner(&fs::symlink_metadata(folder)?) {
        return Ok(());
    }
    Err(io::Error::other("another user owns it or can write to it"))
}

fn is_private(folder: &Metadata) -> bool {
    folder.uid() == geteuid().as_raw() && !others_can_write(folder)
}

fn is_trusted_owner(file: &Metadata) -> bool {
    [0, geteuid().as_raw()].contains(&file.uid())
}

fn others_can_write(file: &Metadata) -> bool {
    // Many systems give each user a group of their own, and make new folders writable by it.
    let own_group = file.gid() != 0 && [geteuid().as_raw(), getegid().as_raw()] == [file.gid(); 2];
    file.mode() & if own_group { 0o002 } else { 0o022 } != 0
}

/// Judges `path`, or its nearest ancestor that exists.
pub fn why_no_run(path: &Path) -> Option<NoRun> {
    let path = path.ancestors().find_map(|folder| folder.canonicalize().ok())?;
    if statvfs(&path).is_ok_and(|mount| mount.flags().contains(FsFlags::ST_NOEXEC)) {
        return Some(NoRun::Noexec);
    }
    // Whoever can write to a folder above can swap the whole cache, unless that folder is sticky.
    let safe = |folder: Metadata| {
        is_trusted_owner(&folder) && (!others_can_write(&folder) || folder.mode() & libc::S_ISVTX != 0)
    };
    path.ancestors().find(|folder| !fs::metadata(folder).is_ok_and(safe)).map(|folder| NoRun::Exposed(folder.into()))
}

/// The folders that were tried and why each failed, one to a line.
pub fn list(tried: &[(PathBuf, io::Error)]) -> String {
    tried.iter().map(|(folder, error)| format!("\n  {}: {error}", folder.display())).collect()
}
