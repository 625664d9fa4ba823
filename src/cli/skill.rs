use std::process::ExitCode;

use crate::mcp::skill::{self, Command, Placed};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

pub fn run(Args { command }: Args) -> super::Outcome {
    let copies = skill::run(command)?;
    for Placed { agent, path, state } in &copies {
        println!("{agent:<12} {}: {state}", path.display());
    }
    if copies.is_empty() {
        println!("The skill is not installed; `airstep skill install` installs it.");
    }
    Ok(ExitCode::SUCCESS)
}
