//! The command line: parse, call, print.

mod doctor;
mod engines;
mod init;
mod licenses;
mod mcp;
mod report;
mod schema;
mod test;
mod validate;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// What a command returns. An error is printed as it is, and the exit code is 2.
pub type Outcome = Result<ExitCode, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(name = "airstep", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run flows
    Test(Box<test::Args>),
    /// Check flows and the files they use, starting nothing
    Validate(validate::Args),
    /// Work with the JSON reports of runs
    Report(report::Args),
    /// Serve the browser and flow tools over the Model Context Protocol
    Mcp(mcp::Args),
    /// Make a working project in this folder
    Init(init::Args),
    /// Print the JSON Schema of flow or config files, for editors
    Schema(schema::Args),
    /// Show, unpack, check, export or remove the engines
    Engines(engines::Args),
    /// Start each engine and say what works on this host
    Doctor(doctor::Args),
    /// Print the licence and source location of everything inside this file
    Licenses(licenses::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match tokio::runtime::Builder::new_multi_thread().enable_all().build() {
        Ok(runtime) => {
            let outcome = runtime.block_on(run(cli.command));
            // A blocked read of stdin or a stalled name lookup must not hold up the exit.
            runtime.shutdown_background();
            outcome
        }
        Err(error) => Err(error.into()),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

async fn run(command: Command) -> Outcome {
    match command {
        Command::Test(args) => test::run(*args).await,
        Command::Validate(args) => validate::run(args).await,
        Command::Report(args) => report::run(args).await,
        Command::Mcp(args) => mcp::run(args).await,
        Command::Init(args) => init::run(args).await,
        Command::Schema(args) => schema::run(args).await,
        Command::Engines(args) => engines::run(args).await,
        Command::Doctor(args) => doctor::run(args).await,
        Command::Licenses(args) => licenses::run(args).await,
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Cli::command(), "airstep", &mut std::io::stdout());
            Ok(ExitCode::SUCCESS)
        }
    }
}
