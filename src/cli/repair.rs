//! `heal` and `patch`, and `suggest` for a flow file.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::steps::Failure;
use crate::config::{Config, EngineChoice, Fence, Viewport, assignment};
use crate::mcp::{Setup, Workspace};
use crate::repair::{self, Operation, Patch, RepairError, Verdict};
use crate::secrets::Secrets;
use crate::session::Options;
use crate::suite::NOT_RUN;

const FAILED: u8 = 1;
const UNDECIDED: u8 = 3;

type Error = Box<dyn std::error::Error + Send + Sync>;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Mend the selectors of a flow whose page has changed, and prove it by a rerun
    #[command(
        after_help = "Exit codes: 0 healed or passing, 1 not healed, 2 the run could not be made, 3 a step is undecided."
    )]
    Heal {
        /// The flow file
        flow: PathBuf,
        /// Save the fix, instead of only showing it
        #[arg(long)]
        write: bool,
        #[command(flatten)]
        run: RunArgs,
    },
    /// Replace, insert or delete a step of a flow, keeping every other byte
    #[command(alias = "patch-flow", alias = "patch_flow")]
    Patch {
        /// The flow file
        flow: PathBuf,
        /// What to do at the step; `insert` puts the new one before it
        #[arg(value_parser = operation())]
        operation: Operation,
        /// The step: 4, 4.2 (nested), before.1, after.1, end or line:12
        at: String,
        /// The new step or steps, such as 'tapOn: Save'
        #[arg(allow_hyphen_values = true)]
        step: Option<String>,
        /// Refuse unless this step is there now
        #[arg(long, value_name = "STEP", allow_hyphen_values = true)]
        was: Option<String>,
        /// Show the diff, and write nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Default, clap::Args)]
pub struct RunArgs {
    /// The config file [default: config.yaml beside the flow, or above it]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// One of the config's `environments`
    #[arg(long, value_name = "NAME")]
    env_set: Option<String>,
    /// Set a variable; may be repeated
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// How long a step waits for its element [default: as in `test`]
    #[arg(long, value_name = "MS")]
    timeout: Option<u32>,
    /// auto, servo, light or chromium [default: the config's, else RUNNER_ENGINE, else auto]
    #[arg(long, visible_alias = "browser", value_name = "ENGINE")]
    engine: Option<EngineChoice>,
    /// Use a browser that is already running
    #[arg(long, value_name = "URL", env = "RUNNER_CDP_URL", hide_env_values = true)]
    cdp_url: Option<String>,
    /// The size of the window [default: 1280x800]
    #[arg(long, value_name = "WxH")]
    viewport: Option<Viewport>,
}

fn operation() -> impl TypedValueParser<Value = Operation> {
    let named = |name: String| Operation::NAMES.into_iter().find(|(own, _)| *own == name).map(|(_, one)| one);
    PossibleValuesParser::new(Operation::NAMES.map(|(name, _)| name)).try_map(move |name| named(name).ok_or("unknown"))
}

pub async fn run(command: Command) -> super::Outcome {
    let (text, code) = match command {
        Command::Heal { flow, write, run } => {
            let heal = async |options: &Options| {
                let healing = repair::heal(&flow, options, write, &mut |_| {}).await?;
                Ok(match healing.verdict {
                    Verdict::Healed if !write => (format!("{healing}\nAdd --write to save it."), 0),
                    Verdict::Healed | Verdict::Passing => (healing.to_string(), 0),
                    Verdict::Refused(_) => (healing.to_string(), FAILED),
                    Verdict::Undecided => (healing.to_string(), UNDECIDED),
                    Verdict::NotRun => (healing.to_string(), NOT_RUN),
                })
            };
            in_project(&flow, run, heal).await?
        }
        Command::Patch { flow, operation, at, step, was, dry_run } => {
            let (patch, secrets) = (Patch { operation, at, steps: step, was }, Secrets::default());
            let patched = repair::patch_flow(&flow, &patch, !dry_run, &Fence::default(), &secrets);
            redacted(patched.map(|patched| (patched.to_string(), 0)).map_err(Error::from), &secrets)?
        }
    };
    let mut stdout = std::io::stdout();
    // What a page says must not steer a terminal, while a pipe gets a diff that still applies.
    let _ = writeln!(stdout, "{}", if stdout.is_terminal() { crate::report::printable(&text) } else { text });
    Ok(ExitCode::from(code))
}

/// For the step command, which has no runtime of its own.
pub fn suggest(flow: PathBuf, engine: Option<EngineChoice>) -> Result<String, Failure> {
    let suggest = async |options: &Options| {
        let suggestions = repair::suggest_for_flow(&flow, options, &mut |_| {}).await?;
        Ok((suggestions.to_string(), if suggestions.is_empty() { FAILED } else { 0 }))
    };
    let cdp_url = std::env::var("RUNNER_CDP_URL").ok();
    let runtime = tokio::runtime::Runtime::new().map_err(Failure::not_run)?;
    let outcome = runtime.block_on(in_project(&flow, RunArgs { engine, cdp_url, ..RunArgs::default() }, suggest));
    runtime.shutdown_background();
    match outcome.map_err(Failure::not_run)? {
        (text, 0) => Ok(text),
        (message, code) => Err(Failure { message, code }),
    }
}

/// Starts the flow's app for the time of `work`, which gives a text and an exit code.
async fn in_project(
    flow: &Path,
    run: RunArgs,
    work: impl AsyncFnOnce(&Options) -> Result<(String, u8), RepairError>,
) -> Result<(String, u8), Error> {
    if flow.is_dir() {
        return Err(format!("{} is a folder; name one flow in it", flow.display()).into());
    }
    let cancel = super::test::cancel_on_signal()?;
    let config = Config::find(run.config.as_deref(), &[flow.into()])?;
    let workspace = Workspace::start(Setup {
        config: config.path.clone(),
        engine: run.engine,
        engine_variables: &["RUNNER_ENGINE"],
        cdp_url: run.cdp_url.filter(|url| !url.is_empty()),
        viewport: run.viewport,
        ..Setup::default()
    })?;
    let outcome = async {
        let variables = workspace.variables_for(&config, run.env_set.as_deref(), run.env).await?;
        let mut options = workspace.options_for(&config, variables, &cancel);
        options.timeout = run.timeout.map(|ms| Duration::from_millis(ms.into())).or(options.timeout);
        Ok(work(&workspace.equip(options, &config, flow).await?).await?)
    };
    let outcome = outcome.await;
    workspace.close().await;
    redacted(outcome, workspace.secrets())
}

fn redacted(outcome: Result<(String, u8), Error>, secrets: &Secrets) -> Result<(String, u8), Error> {
    let (text, code) = outcome.map_err(|error| {
        // The faults of a flow come with the word that the caller puts in front.
        secrets.redact(error.to_string().trim_start_matches("error: ")).into_owned()
    })?;
    Ok((secrets.redact(&text).into_owned(), code))
}
