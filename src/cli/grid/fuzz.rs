use std::time::Duration;

use clap::value_parser;

use super::rounds::{Target, refusal};
use super::time_within;
use crate::cli::Outcome;
use crate::config::EngineChoice;
use crate::fuzz::{Plan, Subject};
use crate::session::Share;
use crate::suite::{NOT_RUN, Stage, SuiteError};

#[derive(clap::Args)]
#[command(after_help = "It sends odd values to the app, which may store them: use a test system.\n\
    Exit codes: 0 no fault, 1 a fault, 2 the run could not be made, 3 some cases could not be judged.")]
pub struct Args {
    /// Repeat the cases of the run that reported this seed
    #[arg(long, value_name = "N", help_heading = "Fuzzing")]
    seed: Option<u64>,
    /// Stop after this long, even with cases left
    #[arg(short, long, value_name = "TIME", default_value = "2m", value_parser = time_within("1s", "24h"), help_heading = "Fuzzing")]
    duration: Duration,
    /// How many cases run at once on each host
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u8).range(1..), help_heading = "Fuzzing")]
    workers: u8,
    /// auto, servo, light or chromium [default: the config's, else RUNNER_ENGINE, else auto]
    #[arg(long, help_heading = "Fuzzing")]
    engine: Option<EngineChoice>,
    #[command(flatten)]
    target: Target,
}

pub async fn run(args: Args) -> Outcome {
    args.target.stage(args.engine, async |stage| args.fuzz(stage).await).await
}

impl Args {
    async fn fuzz(&self, mut stage: Stage<'_>) -> Result<u8, SuiteError> {
        let most = if stage.common_lock().await.is_some() { 1 } else { usize::MAX };
        let seed = self.seed.unwrap_or_else(|| rand::random::<u32>().into());
        let plan = Plan { seed, duration: self.duration, workers: usize::from(self.workers).min(most) };
        let subject = Subject::new(stage.flow.clone(), seed, &stage.session).map_err(refusal)?;
        let harvest = self
            .target
            .perform(&mut stage, &subject.describe(), async |stage, grid, tell| match grid {
                Some(grid) => Ok(grid.fuzz(stage, plan, most, &self.target.allow_host, tell).await?),
                None => subject.search(plan, Share::WHOLE, stage.session.clone(), tell).await.map_err(refusal),
            })
            .await?;
        let session = &stage.session;
        let report =
            subject.publish(&harvest, seed, &session.output.join("fuzz"), &session.secrets).map_err(refusal)?;
        anstream::println!("{}", report.console());
        Ok(if session.cancel.is_cancelled() { NOT_RUN } else { report.exit_code() })
    }
}
