use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::config::{EngineChoice, ReportFormat, Viewport, assignment};
use crate::device::Choice;
use crate::flow::Tags;
use crate::report::Shard;
use crate::session::TraceScreens;
use crate::suite;

/// `npm` and `timeout` pass on a signal that their process group got too, so one Ctrl-C can arrive twice.
const REPEAT_GRACE: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 all passed, 1 a flow failed, 2 the run could not be made, 3 a flow is undecided."
)]
pub struct Args {
    /// Flow files or folders [default: the flows of the config]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    project: ProjectFlags,
    /// Run only flows with one of these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    include_tags: Vec<String>,
    /// Leave out flows with any of these tags
    #[arg(long, value_name = "TAGS", value_delimiter = ',')]
    exclude_tags: Vec<String>,

    /// How many flows run at once [default: by cores, memory and engine]
    #[arg(long, value_name = "N", help_heading = "Running")]
    workers: Option<NonZeroUsize>,
    /// Run part I of N, counted from 1
    #[arg(long, value_name = "I/N", help_heading = "Running")]
    shard: Option<Shard>,
    /// Run a failed flow again, up to N times; a pass then counts as flaky
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Running")]
    retries: u32,
    /// How long a step waits for its element [default: the config's, else 10000, or 17000 in Maestro's form]
    #[arg(long, value_name = "MS", help_heading = "Running")]
    timeout: Option<u32>,
    /// Repeat the random values of the run that reported this seed
    #[arg(long, value_name = "N", help_heading = "Running")]
    seed: Option<u64>,
    /// Run only what did not pass last time, or in a JSON report, with that run's seed
    #[arg(long, value_name = "REPORT", require_equals = true, conflicts_with = "watch", help_heading = "Running")]
    rerun_failed: Option<Option<PathBuf>>,
    /// Run again after each edit
    #[arg(long, short = 'c', visible_alias = "continuous", conflicts_with = "grid", help_heading = "Running")]
    watch: bool,

    #[command(flatten)]
    grid: super::grid::Flags,

    /// auto, servo, light or chromium [default: the config's, else RUNNER_ENGINE, else auto]
    #[arg(long, visible_alias = "browser", value_name = "ENGINE", help_heading = "Browser")]
    engine: Option<EngineChoice>,
    /// Use a browser that is already running
    #[arg(long, value_name = "URL", env = "RUNNER_CDP_URL", hide_env_values = true, help_heading = "Browser")]
    cdp_url: Option<String>,
    /// The size of the window [default: 1280x800]
    #[arg(long, visible_alias = "screen-size", value_name = "WxH", help_heading = "Browser")]
    viewport: Option<Viewport>,
    #[command(flatten)]
    device: Choice,
    /// Accepted for Maestro's sake; engines never show a window
    #[arg(long, help_heading = "Browser")]
    headless: bool,

    /// junit, json or html; several with commas
    #[arg(long, visible_alias = "format", value_name = "FORMAT", value_delimiter = ',', help_heading = "Output")]
    report: Vec<ReportFormat>,
    /// The report's file or folder, or - for stdout [default: report.xml, .json or .html]
    #[arg(long, value_name = "PATH", help_heading = "Output")]
    output: Option<PathBuf>,
    /// The folder for screenshots and recordings [default: airstep-output]
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    test_output_dir: Option<PathBuf>,
    /// Keep the screen, snapshot, console and requests of every step, for the HTML report, and write HAR files
    #[arg(long, value_name = "SCREENS", num_args = 0..=1, require_equals = true, default_missing_value = "copies", help_heading = "Output")]
    trace: Option<TraceScreens>,
    /// Print a line for each step
    #[arg(short, long, help_heading = "Output")]
    verbose: bool,
    /// Let the model explain the flows that failed
    #[arg(long, help_heading = "Output")]
    analyze: bool,
}

#[derive(clap::Args)]
pub struct ProjectFlags {
    /// The config file [default: config.yaml in the folder given, or above the flow]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// One of the config's `environments`
    #[arg(long, value_name = "NAME")]
    pub env_set: Option<String>,
    /// Set a variable; may be repeated
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub env: Vec<(String, String)>,
}

pub async fn run(args: Args) -> super::Outcome {
    if args.grid.grid && args.cdp_url.as_ref().is_some_and(|url| !url.is_empty()) {
        return Err("--cdp-url names a browser for this host; with --grid, each runner uses its own".into());
    }
    // CI scripts pass `--include-tags "$TAGS"`, which may be empty.
    let named = |tags: Vec<String>| tags.into_iter().filter(|tag| !tag.trim().is_empty()).collect();
    let options = suite::Options {
        paths: args.paths,
        config: args.project.config,
        env_set: args.project.env_set,
        variables: args.project.env,
        tags: Tags { include: named(args.include_tags), exclude: named(args.exclude_tags) },
        formats: args.report,
        report_path: args.output,
        output_folder: args.test_output_dir,
        engine: args.engine,
        device: args.device,
        cdp_url: args.cdp_url.filter(|url| !url.is_empty()),
        viewport: args.viewport,
        timeout: args.timeout.map(|ms| Duration::from_millis(ms.into())),
        workers: args.workers,
        shard: args.shard,
        retries: args.retries,
        seed: args.seed,
        trace: args.trace,
        rerun_failed: args.rerun_failed,
        watch: args.watch,
        verbose: args.verbose,
        analyze: args.analyze,
        remote: args.grid.remote(),
    };
    Ok(ExitCode::from(suite::test(options, cancel_on_signal()?).await))
}

/// The first Ctrl-C or SIGTERM cancels the token, and a later one exits at once.
pub(super) fn cancel_on_signal() -> std::io::Result<CancellationToken> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let cancel = CancellationToken::new();
    let token = cancel.clone();
    tokio::spawn(async move {
        let mut first = None;
        loop {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            cancel.cancel();
            if first.get_or_insert_with(Instant::now).elapsed() > REPEAT_GRACE {
                std::process::exit(suite::NOT_RUN.into());
            }
        }
    });
    Ok(token)
}
