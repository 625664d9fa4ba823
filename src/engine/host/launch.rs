//! What the caller asks of one engine process.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::HostError;
use super::scratch::Scratch;
use crate::guard::{Network, issuer_pem};

/// Arguments and variables, and the private folder that they may refer to.
#[derive(Debug)]
pub struct Launch {
    pub(super) scratch: Scratch,
    pub(super) args: Vec<OsString>,
    pub(super) env: Vec<(OsString, OsString)>,
    pub(super) control_pipe: bool,
    pub(super) extra_roots: Vec<Vec<u8>>,
}

impl Launch {
    pub fn new() -> Result<Self, HostError> {
        Ok(Self {
            scratch: Scratch::new()?,
            args: Vec::new(),
            env: Vec::new(),
            control_pipe: false,
            extra_roots: Vec::new(),
        })
    }

    /// The only folder that the engine may write to. It is removed with the process.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn arg(&mut self, arg: impl Into<OsString>) -> &mut Self {
        self.args([arg])
    }

    pub fn args(&mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> &mut Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn env(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> &mut Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// The engine will read commands from descriptor 3 and write to descriptor 4.
    pub fn control_pipe(&mut self) -> &mut Self {
        self.control_pipe = true;
        self
    }

    /// Writes the trusted roots where the engine may read them, and names the file in `SSL_CERT_FILE`.
    pub fn roots(&mut self, network: &Network) -> Result<PathBuf, HostError> {
        let path = self.scratch().join("roots.pem");
        std::fs::write(&path, [network.roots_pem(), b"\n", issuer_pem().as_bytes()].concat())
            .map_err(|source| HostError::Scratch { path: path.clone(), source })?;
        self.env("SSL_CERT_FILE", &path).extra_roots = network.extra_roots();
        Ok(path)
    }
}
