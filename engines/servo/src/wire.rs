//! NUL-separated JSON messages on descriptors 3 and 4.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::FromRawFd;
use std::sync::{LazyLock, Mutex};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::protocol::{Command, Request};

// SAFETY: airstep opens both descriptors for this process, and nothing else here uses them.
static OUTPUT: LazyLock<Mutex<File>> = LazyLock::new(|| Mutex::new(unsafe { File::from_raw_fd(4) }));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    id: u64,
    #[serde(default)]
    session_id: String,
}

/// Returns when airstep closes the pipe.
pub fn read_commands(mut handle: impl FnMut(Request)) {
    // SAFETY: as for `OUTPUT`.
    let input = BufReader::with_capacity(1 << 16, unsafe { File::from_raw_fd(3) });
    for message in input.split(0).map_while(Result::ok) {
        let Ok(Envelope { id, session_id }) = serde_json::from_slice(&message) else { continue };
        match serde_json::from_slice::<Command>(&message) {
            Ok(command) => handle(Request { id, session: session_id, command }),
            Err(error) => reply(id, Err(format!("Servo does not support this command: {error}"))),
        }
    }
}

pub fn reply(id: u64, result: Result<Value, String>) {
    send(&match result {
        Ok(result) => json!({ "id": id, "result": result }),
        Err(message) => json!({ "id": id, "error": { "code": -32000, "message": message } }),
    });
}

/// An empty `session` marks an event of the whole browser.
pub fn emit(session: &str, method: &str, params: Value) {
    let session = Some(session).filter(|session| !session.is_empty());
    send(&json!({ "sessionId": session, "method": method, "params": params }));
}

fn send(message: &Value) {
    let mut bytes = message.to_string().into_bytes();
    bytes.push(0);
    if OUTPUT.lock().unwrap().write_all(&bytes).is_err() {
        crate::exit(0);
    }
}
