use std::path::PathBuf;
use std::process::{ExitCode, Stdio};

use crate::config::EngineChoice;
use crate::device::Choice;
use crate::studio::{self, Addresses};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Open the workbench and the AI chat in your browser
    Studio(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// The workspace [default: this folder]
    folder: Option<PathBuf>,
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    /// auto, servo, light or chromium [default: the config's, else RUNNER_ENGINE, else auto]
    #[arg(long, value_name = "ENGINE")]
    engine: Option<EngineChoice>,
    #[command(flatten)]
    device: Choice,
}

pub async fn run(Command::Studio(args): Command) -> super::Outcome {
    if let Some(folder) = &args.folder {
        std::env::set_current_dir(folder)
            .map_err(|error| format!("cannot open the folder {}: {error}", folder.display()))?;
    }
    let listening = |Addresses { lasting, once }| {
        println!(
            "The studio is at {lasting}\nThat address gives a shell on this machine, so keep it to yourself. Ctrl-C quits."
        );
        if !args.no_open {
            open_browser(&once);
        }
    };
    studio::serve(args.port, args.engine, args.device, super::test::cancel_on_signal()?, listening).await?;
    Ok(ExitCode::SUCCESS)
}

fn open_browser(address: &str) {
    let program = std::env::var_os("BROWSER").filter(|name| !name.is_empty()).unwrap_or("xdg-open".into());
    let mut command = tokio::process::Command::new(&program);
    // In a group of its own, the browser outlives a Ctrl-C here.
    command.arg(address).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    if let Err(error) = command.spawn() {
        eprintln!("cannot start {} ({error}); open the address yourself", program.display());
    }
}
