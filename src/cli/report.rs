use std::path::PathBuf;
use std::process::ExitCode;

use crate::config::{self, ReportFormat};
use crate::report::{self, Console};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Join the JSON reports of shards into one report. A missing shard is an error
    Merge {
        /// The JSON reports, one for each shard
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// The file or folder to write, or - for stdout
        #[arg(long, value_name = "PATH")]
        output: PathBuf,
        /// junit, json or html; several, with commas, for a folder [default: by the file's extension, else json]
        #[arg(long, visible_alias = "format", value_name = "FORMAT", value_delimiter = ',')]
        report: Vec<ReportFormat>,
    },
}

pub async fn run(args: Args) -> super::Outcome {
    let Command::Merge { files, output, report: formats } = args.command;
    let merged = report::merge(&files[0], &files[1..])?;
    let fallback = config::Report { format: Some(ReportFormat::Json), output: None };
    let destinations = report::destinations(&formats, Some(&output), &fallback)?;
    report::publish(&merged, &destinations, &Console::new(0, false, &destinations))?;
    Ok(ExitCode::SUCCESS)
}
