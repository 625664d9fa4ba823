//! The background browser. It ends when told to, when idle, or when its program or its socket is replaced.

use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::OwnedWriteHalf;
use tokio::net::{UnixListener, UnixStream};
use tokio_util::sync::CancellationToken;

use super::perform::Steps;
use super::wire::{Build, Failure, QUIT, Request};
use crate::config::EngineChoice;
use crate::device::Choice;
use crate::mcp::{Setup, Workspace};

pub const SUBCOMMAND: &str = "background-browser";
const CHECK_EVERY: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    engine: Option<EngineChoice>,
    #[command(flatten)]
    device: Choice,
}

struct Browser {
    build: Build,
    /// A failure to start is told to the first command.
    steps: Result<Steps, String>,
    stop: CancellationToken,
    /// Commands that end the browser return only when it has ended.
    waiting: Mutex<Vec<OwnedWriteHalf>>,
    socket: std::path::PathBuf,
    inode: u64,
}

pub async fn run(args: Args) -> crate::cli::Outcome {
    let listener = std::os::unix::net::UnixListener::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let socket = listener.local_addr().ok().and_then(|address| address.as_pathname().map(std::path::PathBuf::from));
    let socket = socket.ok_or("the step commands start this themselves; try `airstep navigate URL`")?;
    // It must outlive the terminal, and the Ctrl-C, of the command that started it.
    nix::unistd::setsid()?;
    listener.set_nonblocking(true)?;
    let listener = UnixListener::from_std(listener)?;
    let program = std::env::current_exe()?;

    let setup = Setup {
        // The working folder will follow that of each command.
        folder: std::env::current_dir()?,
        engine: args.engine,
        device: args.device,
        engine_variables: &["RUNNER_ENGINE"],
        cdp_url: std::env::var("RUNNER_CDP_URL").ok().filter(|url| !url.is_empty()),
        ..Setup::default()
    };
    let steps = match Workspace::start(setup) {
        Ok(workspace) => Steps::start(workspace).await.map_err(|error| error.to_string()),
        Err(error) => Err(error.to_string()),
    };
    let browser = Arc::new(Browser {
        build: Build::of(&program)?,
        steps,
        stop: crate::cli::test::cancel_on_signal()?,
        waiting: Mutex::default(),
        inode: std::fs::metadata(&socket)?.ino(),
        socket,
    });
    let mut checks = tokio::time::interval(CHECK_EVERY);
    loop {
        tokio::select! {
            () = browser.stop.cancelled() => break,
            Ok((stream, _)) = listener.accept() => drop(tokio::spawn(browser.clone().serve(stream))),
            _ = checks.tick() => {
                let is_idle = browser.steps.as_ref().is_ok_and(Steps::has_ended);
                if is_idle || !browser.has_socket() || Build::of(&program).ok() != Some(browser.build) {
                    break;
                }
            }
        }
    }
    browser.withdraw();
    if let Ok(steps) = &browser.steps {
        steps.workspace.close().await;
    }
    // The process's exit closes them, after all else.
    std::mem::forget(std::mem::take(&mut *browser.waiting.lock().unwrap()));
    Ok(ExitCode::SUCCESS)
}

impl Browser {
    fn has_socket(&self) -> bool {
        std::fs::metadata(&self.socket).is_ok_and(|socket| socket.ino() == self.inode)
    }

    /// From here on, a command starts a new browser.
    fn withdraw(&self) {
        if self.has_socket() {
            let _ = std::fs::remove_file(&self.socket);
        }
    }

    async fn serve(self: Arc<Self>, stream: UnixStream) -> Option<()> {
        let (reader, mut writer) = stream.into_split();
        let mut lines = BufReader::new(reader).lines();
        say(&mut writer, &self.build).await?;
        let line = lines.next_line().await.ok()??;
        if line == QUIT {
            self.waiting.lock().unwrap().push(writer);
            self.stop.cancel();
            return None;
        }
        let cancel = CancellationToken::new();
        let answering = async {
            let request: Request = serde_json::from_str(&line).map_err(Failure::not_run)?;
            self.steps.as_ref().map_err(Failure::not_run)?.answer(request, &cancel).boxed().await
        };
        // The command was interrupted if its end of the socket closes.
        let interrupted =
            lines.next_line().map(|_| cancel.cancel()).then(|()| tokio::time::sleep(Duration::from_millis(200)));
        let response = tokio::select! {
            response = answering => response,
            () = interrupted => return None,
        };
        // One that has no screen must not keep the settings that the user is about to mend.
        let is_useless = response.is_err() && !self.steps.as_ref().is_ok_and(Steps::has_screen);
        if is_useless {
            self.withdraw();
        }
        let said = say(&mut writer, &response).await;
        if is_useless {
            self.stop.cancel();
        }
        said
    }
}

async fn say(writer: &mut OwnedWriteHalf, message: &impl Serialize) -> Option<()> {
    writer.write_all((serde_json::to_string(message).ok()? + "\n").as_bytes()).await.ok()
}
