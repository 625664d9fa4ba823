use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use crate::agent::{self, Bounds, Outcome, Progress, Task, Verdict};
use crate::ai::Model;
use crate::config::{EngineChoice, Viewport, assignment};
use crate::device::{Choice, Driver};
use crate::mcp::{LEGEND, Setup, Workspace};
use crate::report::printable;
use crate::session::live::{Live, each_string, flow_text, with_scheme};

#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 pass, 1 fail, 2 the run could not be made, 3 timeout (the steps ran out).")]
pub struct Args {
    /// What to do and to check, in plain words
    objective: String,
    /// The page to start on [default: the config's webServer]
    #[arg(long, value_name = "URL")]
    url: Option<String>,
    /// On a phone: the package to launch [default: the app that is in front]
    #[arg(long, value_name = "PACKAGE", conflicts_with = "url")]
    app: Option<String>,
    #[command(flatten)]
    device: Choice,
    /// How many calls the model may make
    #[arg(long, value_name = "N", default_value = "15")]
    max_steps: NonZeroUsize,
    /// After a pass, write the steps as a flow that needs no model
    #[arg(long, value_name = "FLOW")]
    save: Option<PathBuf>,
    /// Let --save replace a file
    #[arg(long, requires = "save")]
    force: bool,
    /// Another origin that the model may open and type into; may be repeated
    #[arg(long, value_name = "URL")]
    allow_origin: Vec<url::Url>,
    /// Set a variable that steps may use; may be repeated
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// One of the config's `environments`
    #[arg(long, value_name = "NAME")]
    env_set: Option<String>,
    /// The config file [default: config.yaml here, or in e2e]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// auto, servo, light or chromium [default: the config's, else RUNNER_ENGINE, else auto]
    #[arg(long, visible_alias = "browser", value_name = "ENGINE")]
    engine: Option<EngineChoice>,
    /// The size of the window [default: 1280x800]
    #[arg(long, value_name = "WxH")]
    viewport: Option<Viewport>,
    /// Print the outcome as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> super::Outcome {
    if args.objective.trim().is_empty() {
        return Err("the objective is empty; say what to check, such as \"Logging in shows the dashboard\"".into());
    }
    if let Some(path) = args.save.as_ref().filter(|path| path.exists() && !args.force) {
        return Err(format!("{} exists; name another file, or add --force", path.display()).into());
    }
    let stop = super::test::cancel_on_signal()?;
    let (config, engine, viewport) = (args.config.clone(), args.engine, args.viewport);
    let mut device = args.device.clone();
    if args.app.is_some() && device.default_driver() == Driver::Web {
        device.driver = Some(Driver::Android);
    }
    let workspace = Workspace::start(Setup {
        config,
        engine,
        device,
        viewport,
        engine_variables: &["RUNNER_ENGINE"],
        ..Setup::default()
    })?;
    let outcome = stop.run_until_cancelled(pursue(&args, &workspace)).await;
    workspace.close().await;
    outcome.ok_or("interrupted")?.map_err(|error| workspace.secrets().redact(&error.to_string()).into())
}

async fn pursue(args: &Args, workspace: &Workspace) -> super::Outcome {
    if let Some(fault) = &workspace.config_fault {
        return Err(fault.clone().into());
    }
    let secrets = workspace.secrets();
    let variables = workspace.variables_for(&workspace.config, args.env_set.as_deref(), args.env.clone()).await?;
    let model = Model::read(&workspace.config.settings.ai, &variables, &workspace.options.network, secrets)?;
    let is_web = workspace.choice().default_driver() == Driver::Web;
    let has_server = is_web && workspace.config.settings.web_server.is_some();
    let url = match args.url.as_deref().or(has_server.then_some("/")) {
        Some(url) => Some(with_scheme(&workspace.address(url, false).await?)),
        None => None,
    };
    let named = args.allow_origin.iter().map(url::Url::as_str).chain(url.as_deref());
    let bounds = Bounds::new(named.chain([&*args.objective]), &variables);
    if is_web && url.is_none() && !bounds.knows_an_app() {
        return Err("the agent has no page to start on; add --url, such as --url http://localhost:3000".into());
    }

    let mut options = workspace.options.clone();
    options.variables = Arc::new(variables);
    let task = Task {
        objective: args.objective.clone(),
        url,
        app: args.app.clone(),
        max_steps: args.max_steps.get(),
        bounds,
        legend: LEGEND,
    };
    let plain = |text: &str| printable(secrets.redact(text).lines().next().unwrap_or_default());
    let mut tell = |progress: Progress| match progress {
        Progress::Thought(text) => eprintln!("    {}", plain(text)),
        Progress::Step(number, title, result) => eprintln!("{number:>2}. {}\n    → {}", plain(title), plain(result)),
    };
    let outcome = agent::run(task, &model, &mut Live::new(options), &mut tell).await?;

    let Outcome { status, reason, steps, proof, flow, .. } = &outcome;
    let (word, code) = match status {
        Verdict::Pass => ("PASS", 0),
        Verdict::Fail => ("FAIL", 1),
        Verdict::Timeout => ("TIMEOUT", 3),
    };
    if args.json {
        let mut json = serde_json::to_value(&outcome)?;
        each_string(&mut json, &mut |text| secrets.redact_in_place(text));
        println!("{json}");
    } else {
        let unit = if *steps == 1 { "step" } else { "steps" };
        println!("{word} after {steps} {unit}: {}", plain(&reason.replace('\n', " ")));
        proof.iter().for_each(|assertion| println!("  shown by {}", plain(assertion)));
    }
    match &args.save {
        Some(path) if *status == Verdict::Pass => {
            let (text, note) = flow_text(flow, secrets);
            workspace.write(path, text.as_bytes())?;
            eprintln!("wrote {} steps to {}{note}", flow.len(), path.display());
        }
        Some(path) => eprintln!("{} was not written, since only a pass is saved", path.display()),
        None => {}
    }
    Ok(ExitCode::from(code))
}
