//! The archives that the `embedengines` feature bakes in.

use std::io::{self, Read};

use include_dir::Dir;
use serde::Deserialize;

use super::{Manifest, PayloadError, sha256};

/// Whether this build has the engines inside.
pub const EMBEDDED: bool = cfg!(feature = "embedengines");

#[cfg(feature = "embedengines")]
static PAYLOADS: Dir = include_dir::include_dir!("$AIRSTEP_PAYLOADS");
#[cfg(not(feature = "embedengines"))]
static PAYLOADS: Dir = Dir::new("", &[]);

/// A tar file under zstd.
#[derive(Clone)]
pub(super) struct Archive {
    name: &'static str,
    bytes: &'static [u8],
    sha256: String,
}

impl std::fmt::Debug for Archive {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}

impl Archive {
    pub fn check(&self) -> Result<(), PayloadError> {
        if sha256(self.bytes) == self.sha256 { Ok(()) } else { Err(PayloadError::Corrupt(self.name)) }
    }

    /// Hands over each file with its path.
    pub fn each_file(&self, mut take: impl FnMut(&str, &mut dyn Read) -> io::Result<()>) -> io::Result<()> {
        for file in tar::Archive::new(zstd::Decoder::with_buffer(self.bytes)?).entries()? {
            let mut file = file?;
            let path = file.path()?.to_string_lossy().into_owned();
            take(&path, &mut file)?;
        }
        Ok(())
    }
}

pub(super) fn get(name: &'static str) -> Result<Option<(Manifest, Archive)>, PayloadError> {
    #[derive(Deserialize)]
    struct Packed {
        archive_sha256: String,
        #[serde(flatten)]
        manifest: Manifest,
    }
    let file = |extension| PAYLOADS.get_file(format!("{name}.{extension}")).map(include_dir::File::contents);
    let (Some(manifest), Some(bytes)) = (file("toml"), file("tar.zst")) else { return Ok(None) };
    let packed: Packed = toml::from_slice(manifest).or(Err(PayloadError::Corrupt(name)))?;
    Ok(Some((packed.manifest, Archive { name, bytes, sha256: packed.archive_sha256 })))
}

/// A file of the `notices` payload, which is read in place and never unpacked.
pub fn notices(wanted: &str) -> Result<Option<String>, PayloadError> {
    let Some((_, archive)) = get("notices")? else { return Ok(None) };
    archive.check()?;
    let mut text = None;
    let read = archive.each_file(|path, file| {
        if path == wanted {
            text = Some(io::read_to_string(file)?);
        }
        Ok(())
    });
    read.map(|()| text).or(Err(PayloadError::Corrupt(archive.name)))
}
