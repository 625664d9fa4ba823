use std::path::PathBuf;
use std::process::ExitCode;

use crate::config::{EngineChoice, Viewport};
use crate::device::{Choice, Driver};
use crate::mcp::{self, Group, HttpSettings, Server, Setup, Workspace};
use crate::payload::places;

#[derive(clap::Args)]
pub struct Args {
    /// Serve Streamable HTTP at this address instead of stdio; needs RUNNER_MCP_TOKEN
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,
    /// The groups of tools to list
    #[arg(long, value_name = "GROUPS", value_delimiter = ',', default_value = "browser,flow,device")]
    tools: Vec<Group>,
    /// auto, servo, light or chromium [default: the config's, else RUNNER_MCP_ENGINE, else RUNNER_ENGINE, else auto]
    #[arg(long, visible_alias = "browser", value_name = "ENGINE")]
    engine: Option<EngineChoice>,
    #[command(flatten)]
    device: Choice,
    /// Use a browser that is already running
    #[arg(long, value_name = "URL", env = "RUNNER_CDP_URL", hide_env_values = true)]
    cdp_url: Option<String>,
    /// The size of the window [default: 1280x800]
    #[arg(long, value_name = "WxH")]
    viewport: Option<Viewport>,
    /// The config file [default: config.yaml here, or in e2e]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub async fn run(args: Args) -> super::Outcome {
    let http = args.http.map(http_settings).transpose()?;
    let upload_folder = places::setting("RUNNER_MCP_UPLOAD_DIR").filter(|_| http.is_some());
    if let Some(folder) = upload_folder.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(format!("{}, named by RUNNER_MCP_UPLOAD_DIR, is not a folder; create it", folder.display()).into());
    }
    let stop = super::test::cancel_on_signal()?;
    let workspace = Workspace::start(Setup {
        config: args.config,
        folder: PathBuf::new(),
        engine: args.engine,
        engine_variables: &["RUNNER_MCP_ENGINE", "RUNNER_ENGINE"],
        cdp_url: args.cdp_url.filter(|url| !url.is_empty()),
        device: args.device,
        viewport: args.viewport,
        is_fenced: http.is_some(),
        upload_folder,
    })?;
    workspace
        .config_fault
        .iter()
        .for_each(|fault| eprintln!("warning: the config is not used: {}", workspace.secrets().redact(fault)));
    if workspace.choice().default_driver() == Driver::Web {
        let warming = workspace.clone();
        tokio::spawn(async move { warming.warm_up().await });
    }

    let server = Server::new(workspace.clone(), &args.tools);
    let serving = async {
        match http {
            Some(http) => {
                mcp::serve_http(server, http, |address| eprintln!("airstep serves MCP at http://{address}/mcp")).await?
            }
            None => mcp::serve_stdio(server).await?,
        }
        Ok(ExitCode::SUCCESS)
    };
    let outcome = stop.run_until_cancelled(serving).await.unwrap_or(Ok(ExitCode::SUCCESS));
    workspace.close().await;
    outcome
}

fn http_settings(address: String) -> Result<HttpSettings, &'static str> {
    let read = |name| std::env::var(name).unwrap_or_default();
    let token = read("RUNNER_MCP_TOKEN").trim().to_owned();
    if token.is_empty() {
        return Err(
            "`mcp --http` needs a token, since its clients steer a browser on this host; set RUNNER_MCP_TOKEN to a long random value",
        );
    }
    let hosts = read("RUNNER_MCP_ALLOWED_HOSTS").split(',').map(|host| host.trim().to_owned()).collect();
    Ok(HttpSettings { address, token, hosts })
}
