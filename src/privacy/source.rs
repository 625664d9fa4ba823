//! Opens, checks and installs the model.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::PrivacyError;
use super::detector::Detector;
use super::model::{Model, Vectors};
use super::pack::{self, Weights};
use crate::payload::model::{self as stored, Check, Found, ModelError};

pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

/// A failure is not remembered, so a server starts to work once the model is installed.
pub(super) fn detector() -> Result<&'static Detector, ModelError> {
    static LOADED: OnceLock<Detector> = OnceLock::new();
    static LOADING: Mutex<()> = Mutex::new(());
    let _loading = LOADING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(detector) = LOADED.get() {
        return Ok(detector);
    }
    let model = open(&stored::find().ok_or(ModelError::Missing)?, Check::UnlessUntouched)?;
    Ok(LOADED.get_or_init(|| Detector::new(model)))
}

fn open(found: &Found, check: Check) -> Result<Model, ModelError> {
    let packed = |bytes, file: io::Result<fs::Metadata>| {
        let weights = Weights::packed(bytes)?;
        check.run(file.ok(), || weights.verify())?;
        Ok(weights)
    };
    let weights = match found.path() {
        None => packed(Box::new(stored::embedded()), fs::metadata("/proc/self/exe")),
        Some(folder) if folder.is_dir() => {
            stored::check_weights(folder, check).and_then(|()| Weights::original(folder))
        }
        Some(path) => File::open(path).and_then(|file| packed(pack::map(&file)?, file.metadata())),
    };
    let model = weights.and_then(|weights| Model::load(weights).map_err(pack::invalid));
    model.map_err(|cause| ModelError::Unusable(found.clone(), cause))
}

/// Hashes and loads the model, writing nothing.
pub fn verify(found: &Found) -> Result<(), ModelError> {
    open(found, Check::Always).map(drop)
}

/// The vector instructions that the model uses on this processor.
pub fn instruction_set() -> &'static str {
    Vectors::best().name()
}

/// Puts a pack in the cache: a ready one, or one made of the weights in a folder or of downloaded ones.
pub async fn install(from: Option<PathBuf>) -> Result<PathBuf, ModelError> {
    let staging = stored::Staging::new()?;
    let from = match from {
        Some(from) => from,
        None => staging.download().await?,
    };
    blocking(move || {
        let pack = staging.pack();
        let unusable = |cause| ModelError::Unusable(Found::Given(from.clone()), cause);
        if from.is_dir() {
            stored::check_weights(&from, Check::Always).map_err(unusable)?;
            pack::convert(&from, &pack).map_err(|cause| staging.cannot_write(cause))?;
        } else {
            verify(&Found::Given(from.clone()))?;
            copy(&from, &pack).map_err(|cause| staging.cannot_write(cause))?;
        }
        staging.publish()
    })
    .await
}

/// Unlike `fs::copy`, it does not bring along the mode of a read-only medium.
fn copy(from: &Path, to: &Path) -> io::Result<u64> {
    io::copy(&mut File::open(from)?, &mut File::create(to)?)
}

/// A text's token ids, and the best label of each by itself.
pub type Labelled = (Vec<u32>, Vec<usize>);

/// What the model says before any decoding or rule, for comparison with another implementation.
pub fn labels(texts: &[&str]) -> Result<Vec<Labelled>, PrivacyError> {
    let model = &detector()?.model;
    let tokens: Vec<_> = texts.iter().map(|text| model.tokens(text)).collect();
    let ids = tokens.iter().map(|tokens| tokens.iter().map(|token| token.id).collect());
    Ok(ids.zip(model.labels(&tokens)?).collect())
}
