//! The `assertDownload` step.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::{Outcome, Screen};
use crate::flow::AssertDownload;
use crate::guard::fits_wildcards;
use crate::payload::file_sha256;
use crate::session::event::Problem;
use crate::session::expect::quoted;
use crate::session::{Call, StepError};

/// Of a file that is read as text.
const MAX_TEXT_BYTES: u64 = 64 << 20;

/// A download that no step has asserted yet.
pub(super) struct Kept {
    /// As the page gave it. The file's own may have a number added.
    pub name: String,
    pub path: PathBuf,
}

impl Screen {
    pub(super) async fn assert_download(&mut self, wanted: &AssertDownload, call: &mut Call) -> Outcome {
        let deadline = Instant::now() + self.wait(call);
        let is_named = |kept: &Kept| wanted.name.as_ref().is_none_or(|name| fits_wildcards(name, &kept.name));
        let Kept { name, path } = loop {
            self.note_happenings(call)?;
            if let Some(position) = self.downloads.iter().rposition(is_named) {
                break self.downloads.remove(position);
            }
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                let named = wanted.name.as_ref().map(|name| format!(" named {}", quoted(name))).unwrap_or_default();
                let candidates = self.downloads.iter().map(|kept| kept.name.clone()).collect();
                let message = format!("no new file{named} was downloaded");
                return Err(StepError::failed(Problem { message, candidates, ..Problem::default() }).into());
            };
            self.page().await?.await_happening(left).await?;
        };
        call.log.push(format!("checked {}", path.display()));

        if let Some(model) = &wanted.same_as {
            self.options.fence.check(model).map_err(StepError::from)?;
            let [expected, actual] =
                [model, &path].map(|path| file_sha256(path).map_err(|error| unreadable(path, &error)));
            let [expected, actual] = [expected?, actual?].map(|hash| format!("SHA-256 {hash}"));
            if expected != actual {
                return Err(
                    StepError::mismatch(format!("{name} differs from {}", model.display()), expected, actual).into()
                );
            }
        }
        if !wanted.contains.is_empty() || wanted.into.is_some() {
            let text = read_text(&path)?;
            if let Some(part) = wanted.contains.iter().find(|part| !text.contains(*part)) {
                return Err(StepError::mismatch(
                    format!("{name} lacks the text"),
                    format!("text with {}", quoted(part)),
                    quoted(&text),
                )
                .into());
            }
            call.copied = Some(text);
        }
        Ok(())
    }
}

fn unreadable(path: &Path, error: &io::Error) -> StepError {
    StepError::failed(format!("cannot read {}: {error}", path.display()))
}

fn read_text(path: &Path) -> Result<String, StepError> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_TEXT_BYTES) {
        return Err(StepError::failed(format!(
            "{} is over {} MiB; compare it with `sameAs`",
            path.display(),
            MAX_TEXT_BYTES >> 20
        )));
    }
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, &error))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"))
}
