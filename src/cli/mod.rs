//! The command line: parse, call, print.

mod agent;
mod agents;
mod convert;
mod doctor;
mod engines;
mod grid;
mod init;
mod licenses;
mod mcp;
mod privacy;
mod repair;
mod report;
mod schema;
mod skill;
mod steps;
mod studio;
mod test;
mod update;
mod validate;

use std::io::Write;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// What a command returns. An error is printed as it is, and the exit code is 2.
pub type Outcome = Result<ExitCode, Box<dyn std::error::Error + Send + Sync>>;

const FIRST_STEPS: &str = "To begin, run `airstep init` and then `airstep test`. \
    The step commands share a browser that stays open between them.";

#[derive(Parser)]
#[command(name = "airstep", version, about, after_help = FIRST_STEPS)]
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
    /// Let a model pursue an objective in the browser, to a pass, a fail or a timeout
    Agent(agent::Args),
    #[command(flatten)]
    Studio(studio::Command),
    #[command(flatten)]
    Grid(grid::Command),
    #[command(flatten)]
    Repair(repair::Command),
    #[command(flatten)]
    Convert(convert::Command),
    /// Install, check or use the model that masks personal data
    #[command(subcommand)]
    Privacy(privacy::Command),
    /// Make a working project in this folder
    Init(init::Args),
    /// Install the playbook that coding agents load
    Skill(skill::Args),
    /// Print the JSON Schema of flow or config files, for editors
    Schema(schema::Args),
    /// Show, unpack, check, export or remove the engines
    Engines(engines::Args),
    /// Start each engine and say what works on this host
    Doctor(doctor::Args),
    /// Print the licence and source location of everything inside this file
    Licenses(licenses::Args),
    /// Replace this file with a newer one, after checking its SHA-256
    Update(update::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will load it
        shell: clap_complete::Shell,
    },
    #[command(name = steps::browser::SUBCOMMAND, hide = true)]
    BackgroundBrowser(steps::browser::Args),
}

/// The whole command line. The step commands have a parser of their own, and are here for help and completions.
pub fn definition() -> clap::Command {
    let (command, steps) = (Cli::command(), steps::Cli::command());
    let places = command.get_subcommands().count()..;
    let listed = steps.get_subcommands().zip(places).map(|(step, place)| step.clone().display_order(place));
    command.subcommands(listed.map(|step| step.args(steps.get_arguments())))
}

/// Mends the tips for an unknown command, which clap draws from spelling alone and from hidden commands too.
fn with_tips(mut error: clap::Error) -> clap::Error {
    let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand).cloned() else { return error };
    if std::env::args_os().nth(1).is_none_or(|first| first != *word) {
        return error;
    }
    let similar = error.remove(ContextKind::SuggestedSubcommand);
    let is_path = std::path::Path::new(&word).exists();
    if is_path || word == "run" {
        let path = if is_path { shell_words::quote(&word) } else { "PATH".into() };
        let tip = format!("to run flows, use `airstep test {path}`");
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    } else if let Some(ContextValue::Strings(mut names)) = similar {
        names.retain(|name| name != steps::browser::SUBCOMMAND);
        if !names.is_empty() {
            error.insert(ContextKind::SuggestedSubcommand, ContextValue::Strings(names));
        }
    }
    error
}

/// A full disk is an error, but not a reader such as `head` that has had enough.
fn print_whole(text: impl AsRef<[u8]>) -> Outcome {
    match std::io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

pub fn main() -> ExitCode {
    if steps::is_asked_for() {
        return steps::main();
    }
    let parsed = definition().try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches));
    let cli = parsed.unwrap_or_else(|error| with_tips(error).exit());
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
        Command::Agent(args) => agent::run(args).await,
        Command::Studio(command) => studio::run(command).await,
        Command::Grid(command) => grid::run(command).await,
        Command::Repair(command) => repair::run(command).await,
        Command::Convert(command) => convert::run(command).await,
        Command::Privacy(command) => privacy::run(command).await,
        Command::Init(args) => init::run(args).await,
        Command::Schema(args) => schema::run(args).await,
        Command::Engines(args) => engines::run(args).await,
        Command::Doctor(args) => doctor::run(args).await,
        Command::Licenses(args) => licenses::run(args).await,
        Command::Skill(args) => skill::run(args),
        Command::Update(args) => update::run(args).await,
        Command::BackgroundBrowser(args) => steps::browser::run(args).await,
        Command::Completions { shell } => {
            // The generator panics when a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition(), "airstep", &mut script);
            print_whole(&script)
        }
    }
}
