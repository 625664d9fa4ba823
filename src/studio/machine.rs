//! The preferences that hold for every project on this machine.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Result, StudioError};
use crate::config::files::{read_if_there, replace};
use crate::payload::places;

const VERSION: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    version: u32,
    pub thorough: bool,
    pub verified: bool,
    /// Whether to mask where the project does not say.
    pub privacy: bool,
    /// `light` or `dark`, in place of the system's.
    pub theme: Option<String>,
    /// The servers whose keys are in the keychain.
    pub keychain: BTreeSet<String>,
}

pub struct Machine {
    path: PathBuf,
    preferences: Mutex<Preferences>,
}

/// airstep's folder under an XDG base folder.
pub fn user_folder(variable: &str, usual: &str) -> Result<PathBuf> {
    let base = places::setting(variable).or_else(|| Some(places::setting("HOME")?.join(usual)));
    Ok(base.ok_or(StudioError::NoHome)?.join("airstep"))
}

impl Machine {
    pub fn read() -> Result<Self> {
        let machine = Self {
            path: user_folder("XDG_CONFIG_HOME", ".config")?.join("studio.json"),
            preferences: Mutex::default(),
        };
        *machine.preferences.lock().unwrap() = machine.stored()?;
        Ok(machine)
    }

    fn stored(&self) -> Result<Preferences> {
        let Some(bytes) = read_if_there(&self.path)? else { return Ok(Preferences::default()) };
        let read = serde_json::from_str(&super::files::decode(&bytes));
        match read.map_err(|source| StudioError::Damaged { path: self.path.clone(), source })? {
            Preferences { version, .. } if version > VERSION => Err(StudioError::TooNew(self.path.clone())),
            preferences => Ok(preferences),
        }
    }

    /// A studio on another project may have changed them.
    pub fn get(&self) -> Preferences {
        let mut last = self.preferences.lock().unwrap();
        *last = self.stored().unwrap_or(last.clone());
        last.clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut Preferences)) -> Result<()> {
        let _alone = self.preferences.lock();
        let mut preferences = Preferences { version: VERSION, ..self.stored()? };
        change(&mut preferences);
        Ok(replace(&self.path, format!("{:#}\n", json!(preferences)).as_bytes())?)
    }
}
