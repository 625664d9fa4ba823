//! `import` and `export`.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use crate::config::yaml::Source;
use crate::config::{Config, Fence};
use crate::convert::{self, Conversion, ConvertError, Specs, Target, curl};
use crate::flow::{self, Flow, Loader, Tags};
use crate::secrets::Secrets;

const INCOMPLETE: u8 = 1;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Turn curl commands or Playwright tests into flows
    #[command(subcommand)]
    Import(Import),
    /// Turn flows into curl commands, Playwright tests or ExTester tests
    #[command(subcommand)]
    Export(Export),
}

#[derive(clap::Subcommand)]
pub enum Import {
    /// Print curl commands as request steps
    Curl {
        /// A file, a command as one argument, or the command's own words [default: standard input]
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<String>,
    },
    /// Make a flow of each Playwright test, and list what is not translated
    Playwright {
        /// Spec files or folders
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        /// The folder for the flows [default: print them]
        #[arg(long, short, visible_alias = "output", value_name = "DIR")]
        out: Option<PathBuf>,
        /// Replace files that exist with other content
        #[arg(long, visible_alias = "force")]
        overwrite: bool,
    },
}

#[derive(clap::Subcommand)]
pub enum Export {
    /// Print the request steps of a flow as curl commands
    Curl {
        /// A flow file [default: steps on standard input]
        path: Option<PathBuf>,
    },
    /// Write flows as tests for Playwright Test
    Playwright(ExportArgs),
    /// Write flows as tests for vscode-extension-tester
    Extester(ExportArgs),
}

#[derive(clap::Args)]
pub struct ExportArgs {
    /// Flow files or folders [default: the flows of the config]
    paths: Vec<PathBuf>,
    /// The folder for the tests [default: the config's `exports`, or else exports]
    #[arg(long, short, visible_alias = "output", value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace files that exist with other content
    #[arg(long, visible_alias = "force")]
    overwrite: bool,
    /// The config file [default: config.yaml in the folder given]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub async fn run(command: Command) -> super::Outcome {
    let fence = Fence::default();
    let (conversion, out, overwrite) = match command {
        Command::Import(Import::Curl { command }) => {
            let source = match &command[..] {
                [] => standard_input()?,
                [only] if only == "-" => standard_input()?,
                [only] if !only.contains(char::is_whitespace) || Path::new(only).is_file() => {
                    Source::read(only.as_ref())?
                }
                [only] => Source::new("command".as_ref(), only)?,
                words => Source::new("command".as_ref(), &shell_words::join(words))?,
            };
            (curl::to_steps(&source, &fence)?, None, false)
        }
        Command::Import(Import::Playwright { paths, out, overwrite }) => {
            (convert::import_playwright(Specs::Paths(&paths), out.as_deref(), &fence)?, out, overwrite)
        }
        Command::Export(Export::Curl { path }) => {
            let (path, mut loader) = (path.filter(|path| path != "-"), Loader::default());
            let flow = match &path {
                Some(path) => loader.load(path),
                None => loader.load_text("input".as_ref(), &curl::as_flow(standard_input()?.text())),
            };
            let flow = loader.finish(flow).map_err(ConvertError::from)?;
            let config = Config::find(None, path.as_slice()).map_err(ConvertError::from)?;
            (curl::from_flow(&flow, &config)?, None, false)
        }
        Command::Export(Export::Playwright(args)) => export(args, Target::Playwright)?,
        Command::Export(Export::Extester(args)) => export(args, Target::ExTester)?,
    };
    match out {
        Some(folder) => print!("{}", conversion.write(&folder, overwrite, &fence)?),
        None => print!("{}", conversion.text()),
    }
    anstream::eprint!("{}", conversion.account());
    Ok(if conversion.gaps.is_empty() { ExitCode::SUCCESS } else { INCOMPLETE.into() })
}

fn export(args: ExportArgs, target: Target) -> Result<(Conversion, Option<PathBuf>, bool), ConvertError> {
    let config = Config::find(args.config.as_deref(), &args.paths)?;
    let plan = flow::select(&args.paths, &config, &Tags::default())?;
    let secrets = Secrets::default();
    config.variables(None, Vec::new())?.hide(&secrets);
    plan.diagnostics.print(&secrets);
    if plan.diagnostics.has_errors() {
        return Err(ConvertError::InvalidFlows);
    }
    let flows: Vec<&Flow> = plan.flows.iter().map(Arc::as_ref).collect();
    let folder = args.out.unwrap_or_else(|| convert::exports_folder(&config));
    Ok((convert::export(&flows, &config, target, &folder)?, Some(folder), args.overwrite))
}

fn standard_input() -> Result<Source, Box<dyn std::error::Error + Send + Sync>> {
    if std::io::stdin().is_terminal() {
        eprintln!("Paste the text, then press Ctrl-D.");
    }
    let mut text = String::new();
    std::io::stdin().take(5 << 20).read_to_string(&mut text)?;
    Ok(Source::new("input".as_ref(), &text)?)
}
