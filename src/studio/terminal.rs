//! A shell in the workspace. Binary messages are its input and output, and a text one is its new size.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;

use axum::extract::Request;
use axum::response::Response;
use futures_util::{SinkExt, StreamExt};
use nix::fcntl::OFlag;
use nix::pty;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio_tungstenite::tungstenite::Message;

use super::socket::{self, Socket};

pub async fn open(request: Request) -> Response {
    socket::accept(request, |mut socket| async move {
        match start_shell() {
            // Closing the terminal hangs the shell up.
            Ok(terminal) => relay(&terminal, &mut socket).await,
            Err(error) => _ = socket.send(Message::binary(format!("cannot start a shell: {error}\r\n"))).await,
        }
        _ = socket.close(None).await;
    })
}

fn start_shell() -> io::Result<AsyncFd<File>> {
    let master = pty::posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK)?;
    pty::unlockpt(&master)?;
    let far_end =
        OpenOptions::new().read(true).write(true).custom_flags(libc::O_NOCTTY).open(pty::ptsname_r(&master)?)?;

    // Last, so that `airstep` is found without hiding anything else.
    let own_folder = std::env::current_exe()?.parent().map(ToOwned::to_owned);
    let path = std::env::var_os("PATH").unwrap_or("/usr/bin:/bin".into());
    let path = std::env::join_paths(std::env::split_paths(&path).chain(own_folder)).unwrap_or(path);
    let mut shell = tokio::process::Command::new(std::env::var_os("SHELL").unwrap_or("/bin/sh".into()));
    shell.env("TERM", "xterm-256color").env("PATH", path);
    shell.stdin(far_end.try_clone()?).stdout(far_end.try_clone()?).stderr(far_end);
    // SAFETY: both calls are async-signal-safe.
    unsafe {
        shell.pre_exec(|| {
            nix::unistd::setsid()?;
            Ok(nix::errno::Errno::result(libc::ioctl(0, libc::TIOCSCTTY, 0)).map(drop)?)
        });
    }
    shell.spawn()?;
    // SAFETY: a `File` owns its descriptor.
    Ok(unsafe { AsyncFd::register(File::from(OwnedFd::from(master))) }?)
}

/// The two directions run side by side, or a long paste and its echo would wait for each other.
async fn relay(terminal: &AsyncFd<File>, socket: &mut Socket) {
    let (mut to_page, mut from_page) = socket.split();
    let output = async {
        let mut bytes = [0; 16 << 10];
        while let Ok(count @ 1..) = terminal.async_io(Interest::READABLE, |mut file| file.read(&mut bytes)).await {
            to_page.send(Message::binary(bytes[..count].to_vec())).await.ok()?;
        }
        Some(())
    };
    let input = async {
        while let Ok(message) = from_page.next().await? {
            match message {
                Message::Binary(bytes) => {
                    let mut rest = &bytes[..];
                    while !rest.is_empty() {
                        rest =
                            &rest[terminal.async_io(Interest::WRITABLE, |mut file| file.write(rest)).await.ok()?..];
                    }
                }
                Message::Text(size) => {
                    let (ws_col, ws_row) = serde_json::from_str(&size).ok()?;
                    let size = libc::winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 };
                    // SAFETY: the descriptor is open, and the call only reads `size`.
                    unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCSWINSZ, &raw const size) };
                }
                _ => {}
            }
        }
        Some(())
    };
    tokio::select! { _ = output => {}, _ = input => {} }
}
