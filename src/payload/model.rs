//! Where the masking model is: named by a variable, inside this file, or installed in the cache.
//!
//! It is mapped where it lies and never unpacked, so the one inside needs no disk space and no writable folder.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tempfile::TempDir;
use url::Url;

use super::cache::{ID_LENGTH, private_caches};
use super::download::{Downloader, is_offline, progress_bar};
use super::entry::file_stamp;
use super::{file_sha256, places, sha256};

pub const PATH_VARIABLE: &str = "RUNNER_PRIVACY_MODEL_PATH";
pub const PACK_NAME: &str = "privacy-filter.pack";
const CHECKED: &str = "model-checked-";
const STAGING: &str = "model-unfinished-";
/// Somewhat over the weights, so that a wrong server cannot fill the disk.
const MAX_DOWNLOAD_BYTES: u64 = 3 << 30;

/// engines/model.toml.
#[derive(Deserialize)]
pub struct Pin {
    pub name: String,
    pub revision: String,
    pub license: String,
    pub hub: String,
    pub pack_sha256: String,
    files: BTreeMap<String, String>,
}

pub fn pin() -> Pin {
    toml::from_str(include_str!("../../engines/model.toml")).expect("the pin is valid")
}

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error(
        "the masking model is not on this host, and nothing is sent unmasked; \
         run `airstep privacy install`, or set {PATH_VARIABLE} to a pack"
    )]
    Missing,
    #[error("the masking model {} cannot be used: {}; {}", .0, .1, .0.remedy())]
    Unusable(Found, io::Error),
    #[error("RUNNER_OFFLINE forbids downloading the masking model; bring a pack, and add `--from FILE`")]
    Offline,
    #[error(
        "cannot download the masking model: {0}\nCheck the network, HTTPS_PROXY and HF_ENDPOINT, or add `--from FILE`"
    )]
    Download(String),
    #[error("cannot store the masking model:{}\nSet RUNNER_CACHE_DIR to a folder of your own with 4 GB free", places::list(.0))]
    NoRoom(Vec<(PathBuf, io::Error)>),
}

#[derive(Clone, Debug)]
pub enum Found {
    Override(PathBuf),
    Embedded,
    Installed(PathBuf),
    /// Offered for installing.
    Given(PathBuf),
}

impl Found {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Embedded => None,
            Self::Override(path) | Self::Installed(path) | Self::Given(path) => Some(path),
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::Override(_) => format!("set {PATH_VARIABLE} to a sound pack, or unset it"),
            Self::Embedded => "copy the file again and compare its SHA-256".into(),
            Self::Installed(_) => "run `airstep privacy install` again".into(),
            Self::Given(_) => "give a pack from `airstep engines export`, or a folder with the pinned weights".into(),
        }
    }
}

impl fmt::Display for Found {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            Some(path) => write!(formatter, "at {}", path.display()),
            None => formatter.write_str("inside this airstep file"),
        }
    }
}

/// The model that masking would use. It reads none of it.
pub fn find() -> Option<Found> {
    let named = places::setting(PATH_VARIABLE).map(Found::Override);
    named.or_else(|| (!embedded().is_empty()).then_some(Found::Embedded)).or_else(|| {
        private_caches().map(|cache| cache.join(PACK_NAME)).find(|pack| pack.exists()).map(Found::Installed)
    })
}

/// The pack that build.rs linked in. It is empty in a build without the model.
pub fn embedded() -> &'static [u8] {
    #[cfg(feature = "embedengines")]
    {
        unsafe extern "C" {
            static airstep_model: [u8; 0];
            static airstep_model_length: u64;
        }
        // SAFETY: build.rs puts that many bytes there, in a read-only section.
        unsafe { std::slice::from_raw_parts((&raw const airstep_model).cast(), airstep_model_length as usize) }
    }
    #[cfg(not(feature = "embedengines"))]
    &[]
}

/// When a file is hashed.
#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    Always,
    /// Not if its size, inode and times are those of a file that passed before. With no cache, that is always.
    UnlessUntouched,
}

impl Check {
    pub fn run(self, file: Option<Metadata>, check: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let Some(file) = file.filter(|_| self == Self::UnlessUntouched) else { return check() };
        let record = format!("{CHECKED}{}", &sha256(file_stamp(&file))[..ID_LENGTH]);
        if private_caches().any(|cache| cache.join(&record).exists()) {
            return Ok(());
        }
        check()?;
        let write = |cache: &PathBuf| places::create_private(cache).and_then(|()| fs::write(cache.join(&record), ""));
        _ = places::caches().iter().any(|cache| write(cache).is_ok());
        Ok(())
    }
}

/// Checks that `folder` holds the pinned weights.
pub fn check_weights(folder: &Path, check: Check) -> io::Result<()> {
    pin().files.iter().try_for_each(|(name, expected)| {
        let path = folder.join(name);
        let file = fs::metadata(&path).map_err(|error| io::Error::other(format!("{name}: {error}")))?;
        check.run(Some(file), || match file_sha256(&path)? {
            found if found == *expected => Ok(()),
            found => Err(io::Error::other(format!("{name} has the SHA-256 {found}, not {expected}"))),
        })
    })
}

/// Writes the pack inside this file to `folder`, whole or not at all.
pub fn export(folder: &Path) -> io::Result<PathBuf> {
    let (staging, target) = (tempfile::tempdir_in(folder)?, folder.join(PACK_NAME));
    fs::write(staging.path().join(PACK_NAME), embedded())?;
    fs::rename(staging.path().join(PACK_NAME), &target).map(|()| target)
}

/// What the model has in `cache` that starts with one of `prefixes`.
fn files_in(cache: &Path, prefixes: &[&str]) -> io::Result<Vec<PathBuf>> {
    let is_own = |name: &str| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let items = fs::read_dir(cache)?.flatten();
    Ok(items.filter(|item| item.file_name().to_str().is_some_and(is_own)).map(|item| item.path()).collect())
}

/// What `engines clean` removes. An installed pack stays, since nothing would bring it back by itself.
pub(super) fn leftovers(cache: &Path) -> io::Result<Vec<PathBuf>> {
    files_in(cache, &[CHECKED, STAGING])
}

/// A folder in the cache in which a pack is made. Dropping it removes it.
pub struct Staging {
    folder: TempDir,
    cache: PathBuf,
    _in_use: File,
}

impl Staging {
    pub fn new() -> Result<Self, ModelError> {
        let mut tried = Vec::new();
        for cache in places::caches() {
            match Self::inside(&cache) {
                Ok(staging) => return Ok(staging),
                Err(error) => tried.push((cache, error)),
            }
        }
        Err(ModelError::NoRoom(tried))
    }

    fn inside(cache: &Path) -> io::Result<Self> {
        places::create_private(cache)?;
        let _lock = super::cache::lock(cache)?;
        // An install that was killed leaves gigabytes.
        for old in files_in(cache, &[STAGING])? {
            super::cache::remove_unless_in_use(&old)?;
        }
        let folder = TempDir::with_prefix_in(STAGING, cache)?;
        let in_use = File::open(folder.path())?;
        in_use.lock_shared()?;
        Ok(Self { folder, cache: cache.to_owned(), _in_use: in_use })
    }

    pub fn pack(&self) -> PathBuf {
        self.folder.path().join(PACK_NAME)
    }

    pub fn cannot_write(&self, error: io::Error) -> ModelError {
        ModelError::NoRoom(vec![(self.cache.clone(), error)])
    }

    /// Fetches the weights, and returns their folder.
    pub async fn download(&self) -> Result<PathBuf, ModelError> {
        if is_offline() {
            return Err(ModelError::Offline);
        }
        let pin = pin();
        let hub = std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty()).unwrap_or(pin.hub);
        let downloader = Downloader::new(MAX_DOWNLOAD_BYTES).map_err(ModelError::Download)?;
        for (name, expected) in &pin.files {
            let url = format!("{}/{}/resolve/{}/{name}", hub.trim_end_matches('/'), pin.name, pin.revision);
            let url = Url::parse(&url)
                .map_err(|error| ModelError::Download(format!("HF_ENDPOINT is not a URL ({error})")))?;
            eprintln!("Downloading {name} from {}", url.host_str().unwrap_or_default());
            let path = self.folder.path().join(name);
            let mut file = File::create(&path).map_err(|error| self.cannot_write(error))?;
            downloader.get(url, &progress_bar(), &mut file).await.map_err(ModelError::Download)?;
            let found = file_sha256(&path).map_err(|error| self.cannot_write(error))?;
            if found != *expected {
                return Err(ModelError::Download(format!("{name} has the SHA-256 {found}, not {expected}")));
            }
        }
        Ok(self.folder.path().to_owned())
    }

    pub fn publish(self) -> Result<PathBuf, ModelError> {
        let target = self.cache.join(PACK_NAME);
        fs::rename(self.pack(), &target).map_err(|error| self.cannot_write(error))?;
        Ok(target)
    }
}
