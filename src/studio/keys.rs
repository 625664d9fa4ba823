//! API keys: in the OS keychain, or in memory where there is none.

use std::collections::HashMap;
use std::sync::Mutex;

use keyring::Entry;

use super::{Result, Studio};

/// By the server that each is for, so that a project's config cannot send one elsewhere.
#[derive(Default)]
pub struct Keys(Mutex<HashMap<String, String>>);

/// On a thread of its own, since the keychain's library brings its own runtime.
fn with_entry<T: Send>(server: &str, work: impl FnOnce(Entry) -> keyring::Result<T> + Send) -> Option<T> {
    let attempt = || Entry::new("airstep", server).and_then(work).ok();
    std::thread::scope(|scope| scope.spawn(attempt).join().ok().flatten())
}

impl Studio {
    pub fn is_in_keychain(&self, server: &str) -> bool {
        self.machine.get().keychain.contains(server)
    }

    /// The keychain is opened only for a key that was put there.
    pub fn key(&self, server: &str) -> Option<String> {
        let known = self.keys.0.lock().unwrap().get(server).cloned();
        known.or_else(|| {
            let key = self.is_in_keychain(server).then(|| with_entry(server, |entry| entry.get_password()))??;
            self.keys.0.lock().unwrap().insert(server.into(), key.clone());
            Some(key)
        })
    }

    /// An empty key is forgotten.
    pub fn set_key(&self, server: &str, key: &str) -> Result<()> {
        let is_kept = !key.is_empty() && with_entry(server, |entry| entry.set_password(key)).is_some();
        if !is_kept && self.is_in_keychain(server) {
            with_entry(server, |entry| entry.delete_credential());
        }
        let mut known = self.keys.0.lock().unwrap();
        _ = if key.is_empty() { known.remove(server) } else { known.insert(server.into(), key.into()) };
        self.machine.change(|preferences| {
            _ = if is_kept { preferences.keychain.insert(server.into()) } else { preferences.keychain.remove(server) };
        })
    }
}
