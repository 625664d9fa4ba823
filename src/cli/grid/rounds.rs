//! What `load` and `fuzz` share: one flow, kept to its hosts, on this host or on the grid.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::cli::Outcome;
use crate::cli::test::{ProjectFlags, cancel_on_signal};
use crate::config::EngineChoice;
use crate::device::Driver;
use crate::grid::Grid;
use crate::guard::HostPattern;
use crate::report::one_line;
use crate::suite::{self, Stage, SuiteError, Venue};

#[derive(clap::Args)]
pub struct Target {
    /// The flow to repeat
    flow: PathBuf,
    #[command(flatten)]
    project: ProjectFlags,
    /// Hosts that may be reached beside those that the flow names, such as a sign-on server
    #[arg(long, value_name = "HOSTS", value_delimiter = ',')]
    pub allow_host: Vec<HostPattern>,
    /// How long a step waits for its element [default: the config's, else as in `test`]
    #[arg(long, value_name = "MS")]
    timeout: Option<u32>,
    /// The folder for what the run writes [default: airstep-output]
    #[arg(long, value_name = "DIR")]
    test_output_dir: Option<PathBuf>,
    #[command(flatten)]
    grid: super::Flags,
}

pub fn refusal(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> SuiteError {
    SuiteError::Other(error.into())
}

impl Target {
    pub async fn stage(
        &self,
        engine: Option<EngineChoice>,
        work: impl AsyncFnOnce(Stage) -> Result<u8, SuiteError>,
    ) -> Outcome {
        let options = suite::Options {
            paths: vec![self.flow.clone()],
            config: self.project.config.clone(),
            env_set: self.project.env_set.clone(),
            variables: self.project.env.clone(),
            output_folder: self.test_output_dir.clone(),
            timeout: self.timeout.map(|ms| Duration::from_millis(ms.into())),
            engine,
            remote: self.grid.remote(),
            ..Default::default()
        };
        Ok(ExitCode::from(suite::with_one_flow(options, cancel_on_signal()?, work).await))
    }

    /// Says what is to come, logs in, and does `work` with a way to show its progress.
    pub async fn perform<T>(
        &self,
        stage: &mut Stage<'_>,
        what: &str,
        work: impl AsyncFnOnce(&Stage, Option<&Grid>, &(dyn Fn(String) + Sync)) -> Result<T, SuiteError>,
    ) -> Result<T, SuiteError> {
        if stage.session.device.driver_for(&stage.flow, &stage.session.variables).is_some_and(Driver::is_phone) {
            return Err(refusal(
                "this flow drives a phone, whose requests airstep can neither see nor keep to its hosts",
            ));
        }
        let mut confined = stage.session.clone();
        confined.confine_to(&stage.flow, &self.allow_host).await.map_err(refusal)?;
        let hosts: Vec<_> = confined.case.profile.access.allowed_hosts.iter().map(ToString::to_string).collect();
        let grid = match self.grid.wishes() {
            Some(wishes) => {
                Some(Arc::new(wishes.open(stage.project, &stage.flows(), stage.options, &stage.session, true).await?))
            }
            None => None,
        };
        let heading = format!("{}: {what}, only against {}", stage.flow.name(), hosts.join(", "));
        anstream::println!("{}", one_line(&stage.session.secrets.redact(&heading)));

        let outcome = if stage.log_in(grid.clone().map(|grid| grid as _)).await {
            stage.session.case.profile = confined.case.profile;
            let is_watched = std::io::stderr().is_terminal() && std::env::var_os("CI").is_none();
            let line = if is_watched { ProgressBar::no_length() } else { ProgressBar::hidden() };
            let style = ProgressStyle::with_template("{spinner:.cyan} {wide_msg}").expect("the template is valid");
            let line = line.with_style(style).with_finish(ProgressFinish::AndClear);
            work(stage, grid.as_deref(), &|status| line.set_message(one_line(&status))).await
        } else {
            Err(refusal("the setup flow did not pass"))
        };
        if let Some(grid) = grid {
            grid.close().await;
        }
        outcome
    }
}
