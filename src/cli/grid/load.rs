use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use jiff::Timestamp;

use super::rounds::{Target, refusal};
use super::time_within;
use crate::cli::Outcome;
use crate::config::{EngineChoice, files};
use crate::load::{self, Check, Plan, Report, Threshold};
use crate::session::Share;
use crate::suite::{NOT_RUN, Stage, SuiteError};

const MAX_RATE: f64 = 1e6;

#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 every threshold held, 1 one did not, 2 the run could not be made.")]
pub struct Args {
    /// How many rounds of the flow run at once [default: 10; with --rate, up to 100]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u32).range(1..=20_000), help_heading = "Load")]
    users: Option<u32>,
    /// Start this many rounds a second, however slow the app gets
    #[arg(short, long, value_name = "N", value_parser = rate, help_heading = "Load")]
    rate: Option<f64>,
    /// How long to start rounds for
    #[arg(short, long, value_name = "TIME", default_value = "10s", value_parser = time_within("100ms", "24h"), help_heading = "Load")]
    duration: Duration,
    /// Grow the load from nothing over this first part of the duration
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = time_within("0s", "24h"), help_heading = "Load")]
    ramp: Duration,
    /// A round that still runs this long after the duration is stopped, and has failed
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = time_within("100ms", "1h"), help_heading = "Load")]
    grace: Duration,
    /// Such as 'p95<200ms', 'failed<1%' or 'rate>100'; may be repeated [default: no round fails]
    #[arg(short, long, value_name = "LIMIT", value_delimiter = ',', help_heading = "Load")]
    threshold: Vec<Threshold>,
    /// A report ending in .html or .json; may be repeated [default: load.html in the output folder]
    #[arg(long, value_name = "FILE", value_parser = report_path, help_heading = "Load")]
    output: Vec<PathBuf>,
    /// The engine of a flow that opens pages
    #[arg(long, default_value = "light", help_heading = "Load")]
    engine: EngineChoice,
    #[command(flatten)]
    target: Target,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.trim().trim_end_matches("/s").parse().ok().filter(|rate| (0.001..=MAX_RATE).contains(rate));
    rate.ok_or("give rounds a second, from 0.001 to 1000000")
}

fn report_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_known = [".html", ".json"].iter().any(|ending| text.to_lowercase().ends_with(ending));
    is_known.then(|| text.into()).ok_or("end the name in .html or .json")
}

pub async fn run(args: Args) -> Outcome {
    if args.ramp > args.duration {
        return Err("--ramp is a part of --duration, so it cannot be longer".into());
    }
    args.target.stage(Some(args.engine), async |stage| args.measure(stage).await).await
}

impl Args {
    async fn measure(&self, mut stage: Stage<'_>) -> Result<u8, SuiteError> {
        let users = self.users.map_or(if self.rate.is_some() { 100 } else { 10 }, |users| users as usize);
        let plan = Plan { users, rate: self.rate, duration: self.duration, ramp: self.ramp, grace: self.grace };
        if let Some(lock) = stage.common_lock().await.filter(|_| users > 1) {
            return Err(refusal(format!(
                "the flow's lock `{lock}` forbids rounds side by side; give each user its own with ${{WORKER_INDEX}}, or use --users 1"
            )));
        }
        let default = [stage.session.output.join("load.html")];
        let paths = if self.output.is_empty() { &default[..] } else { &self.output };
        // A long run must not end in finding that its report has nowhere to go.
        for path in paths {
            crate::report::destinations(&[], Some(path), &Default::default())?;
        }

        let (started_at, hosts) = (Timestamp::now(), &self.target.allow_host);
        let (stats, runners) = self
            .target
            .perform(&mut stage, &plan.describe(), async |stage, grid, tell| match grid {
                Some(grid) => Ok(grid.load(stage, plan, hosts, tell).await?),
                None => Ok((
                    load::run(plan, Share::WHOLE, stage.flow.clone(), stage.session.clone(), tell).await,
                    Vec::new(),
                )),
            })
            .await?;
        let (mut checks, was_interrupted) = (load::judge(&self.threshold, &stats), stage.session.cancel.is_cancelled());
        checks.extend(was_interrupted.then(|| Check {
            threshold: "it runs to its end".into(),
            actual: "interrupted".into(),
            passed: false,
        }));
        let report = Report { name: stage.flow.name().into(), started_at, plan, runners, stats, checks };
        anstream::println!("{}", report.console());
        for path in paths {
            let is_json = path.extension().is_some_and(|own| own.eq_ignore_ascii_case("json"));
            files::replace(path, if is_json { report.json() } else { report.html() }.as_bytes()).map_err(refusal)?;
            anstream::println!("Report: {}", path.display());
        }
        Ok(if was_interrupted { NOT_RUN } else { u8::from(!report.passed()) })
    }
}
