//! `runner`, `load` and `fuzz`, and the flags that send a run to the grid.

mod fuzz;
mod load;
mod rounds;
mod runner;

use std::path::PathBuf;
use std::time::Duration;

use crate::grid::{Label, Wishes};
use crate::load::parse_time;
use crate::suite::Remote;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Join the grid at COORDINATOR_URL and run its jobs, or list its runners
    Runner(runner::Args),
    /// Run a flow by many users at once, and check its latency and failures
    Load(Box<load::Args>),
    /// Run a flow with boundary values in its inputs, and report 5xx replies and page errors
    Fuzz(Box<fuzz::Args>),
}

pub async fn run(command: Command) -> super::Outcome {
    match command {
        Command::Runner(args) => runner::run(args).await,
        Command::Load(args) => load::run(*args).await,
        Command::Fuzz(args) => fuzz::run(*args).await,
    }
}

#[derive(clap::Args)]
pub struct Flags {
    /// Run on the runners of the grid at COORDINATOR_URL
    #[arg(long, help_heading = "Grid")]
    pub grid: bool,
    /// Use only runners that have all of these labels
    #[arg(long, value_name = "LABELS", value_delimiter = ',', requires = "grid", help_heading = "Grid")]
    labels: Vec<Label>,
    /// Also send this file or folder, which only a computed path names; may be repeated
    #[arg(long, value_name = "PATH", requires = "grid", help_heading = "Grid")]
    send: Vec<PathBuf>,
    /// Give a runner's jobs to others when it has been silent for this long
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = time_within("2s", "1h"), help_heading = "Grid")]
    lost_after: Duration,
}

impl Flags {
    fn wishes(&self) -> Option<Wishes> {
        self.grid.then(|| Wishes { labels: self.labels.clone(), send: self.send.clone(), lost_after: self.lost_after })
    }

    pub fn remote(&self) -> Option<Box<dyn Remote>> {
        self.wishes().map(|wishes| Box::new(wishes) as _)
    }
}

fn time_within(least: &'static str, most: &'static str) -> impl Fn(&str) -> Result<Duration, String> + Clone {
    move |text| {
        let [time, low, high] = [text, least, most].map(|text| parse_time(text).map_err(|error| error.to_string()));
        let (time, range) = (time?, low?..=high?);
        range.contains(&time).then_some(time).ok_or_else(|| format!("give a time from {least} to {most}"))
    }
}
