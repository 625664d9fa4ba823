use std::path::PathBuf;
use std::process::ExitCode;

use crate::config::Config;
use crate::flow::{self, Diagnostics, Severity, Tags};
use crate::secrets::Secrets;

const INVALID: u8 = 1;
const NOT_CHECKED: u8 = 2;

#[derive(clap::Args)]
pub struct Args {
    /// Flow files or folders [default: the flows of the config]
    paths: Vec<PathBuf>,
    /// The config file [default: config.yaml in the folder given, or above the flow]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub async fn run(args: Args) -> super::Outcome {
    let secrets = Secrets::default();
    let refuse = |diagnostics: Diagnostics, code: u8| {
        diagnostics.print(&secrets);
        Ok(ExitCode::from(code))
    };
    let config = match Config::find(args.config.as_deref(), &args.paths) {
        Ok(config) => config,
        Err(diagnostics) if args.config.as_ref().is_some_and(|path| !path.exists()) => {
            return refuse(diagnostics, NOT_CHECKED);
        }
        Err(diagnostics) => return refuse(diagnostics, INVALID),
    };
    let mut plan = match flow::select(&args.paths, &config, &Tags::default()) {
        Ok(plan) => plan,
        Err(diagnostics) => return refuse(diagnostics, NOT_CHECKED),
    };
    // `test` would stop at a bad .env or an unknown default environment too.
    match config.variables(None, Vec::new()) {
        Ok(variables) => variables.hide(&secrets),
        Err(errors) => plan.diagnostics.0.extend(errors.0),
    }

    plan.diagnostics.print(&secrets);
    let [errors, warnings] = [Severity::Error, Severity::Warning].map(|severity| plan.diagnostics.count(severity));
    let flows = counted(plan.flows.len() + plan.invalid, "flow");
    let warnings = if warnings > 0 { format!(", {}", counted(warnings, "warning")) } else { String::new() };
    if errors == 0 {
        anstream::println!("{flows} valid{warnings}");
        return Ok(ExitCode::SUCCESS);
    }
    anstream::println!("{} of {flows} invalid: {}{warnings}", plan.invalid, counted(errors, "error"));
    Ok(ExitCode::from(INVALID))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
