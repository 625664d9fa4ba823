//! Headless Servo that speaks the part of the Chrome DevTools Protocol that airstep uses.
//!
//! Commands arrive on descriptor 3 and answers leave on descriptor 4, as with Chromium's
//! `--remote-debugging-pipe`. The process holds one browser context at a time.

mod browser;
mod cookies;
mod delegate;
mod input;
mod notices;
mod preferences;
mod protocol;
mod spidermonkey;
mod surface;
mod targets;
mod wire;

use std::path::PathBuf;
use std::sync::mpsc;

use browser::{Browser, Message};
// Replaces `malloc` for Servo and SpiderMonkey alike.
use libmimalloc_sys as _;

/// Changes whenever airstep and this helper must be upgraded together.
const PROTOCOL: u32 = 1;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (folder, proxy) = match arguments.as_slice() {
        [flag] if flag == "--version" => return println!("airstep-servo {PROTOCOL}"),
        [folder, proxy] => (PathBuf::from(folder), proxy),
        _ => {
            eprintln!("usage: airstep-servo DOWNLOAD_FOLDER PROXY_URL (airstep starts this program itself)");
            exit(2)
        }
    };
    // A panic in one of Servo's threads would leave the others waiting for ever.
    std::panic::set_hook(Box::new(|panic| {
        if !servo::should_panic_hook_suppress_termination() {
            eprintln!("{panic}");
            exit(101)
        }
    }));
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    notices::listen(folder);

    let (sender, receiver) = mpsc::channel();
    let commands = sender.clone();
    std::thread::spawn(move || {
        wire::read_commands(|request| {
            if let Some(request) = input::run_on_script_thread(request) {
                let _ = commands.send(Message::Request(request));
            }
        });
        exit(0)
    });
    Browser::new(proxy, sender).serve(&receiver)
}

/// Leaves without running destructors, which crash while Servo's threads are live.
fn exit(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}
