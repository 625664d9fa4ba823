use std::process::ExitCode;

use clap::value_parser;

use crate::cli::Outcome;
use crate::cli::test::cancel_on_signal;
use crate::device::Choice;
use crate::grid::{self, Broker, Card, Host, Label};
use crate::guard::Network;
use crate::report::one_line;

#[derive(clap::Args)]
#[command(after_help = "COORDINATOR_URL names the NATS server, and API_TOKEN is its token.\n\
    Ctrl-C or SIGTERM lets the jobs in hand finish; a second one exits at once.")]
pub struct Args {
    /// Show the runners that have joined, and exit
    #[arg(long)]
    list: bool,
    /// List as JSON
    #[arg(long, requires = "list")]
    json: bool,
    /// What `--labels` of a run can ask for, such as linux,zone=dmz
    #[arg(long, value_name = "LABELS", env = "RUNNER_LABELS", value_delimiter = ',')]
    labels: Vec<Label>,
    /// Its name in lists and reports [default: the host's name and the process id]
    #[arg(long, env = "RUNNER_NAME")]
    name: Option<String>,
    /// How many jobs it runs at once [default: by cores, memory and engine]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    workers: Option<u16>,
    /// Android serials or WebDriverAgent addresses to offer, with commas [default: all that are attached]
    #[arg(long, value_name = "ID", value_delimiter = ',', env = "RUNNER_DEVICE")]
    device: Vec<String>,
}

pub async fn run(args: Args) -> Outcome {
    let network = Network::from_env()?;
    let broker = Broker::connect(&network).await?;
    if args.list {
        list(&broker, args.json).await?;
    } else {
        let mut choice = Choice::default();
        choice.ids = args.device;
        let (name, host) = (args.name.filter(|name| !name.trim().is_empty()), Host::new(network, choice));
        let card =
            Card { devices: host.devices().await, ..Card::new(name, &args.labels, args.workers.map(usize::from))? };
        grid::serve(broker, card, host, cancel_on_signal()?).await?;
    }
    Ok(ExitCode::SUCCESS)
}

async fn list(broker: &Broker, as_json: bool) -> serde_json::Result<()> {
    let cards = broker.call(None, |_| false).await;
    let width = cards.iter().map(|card| card.name.chars().count()).max().unwrap_or_default();
    if as_json {
        anstream::println!("{}", serde_json::to_string_pretty(&cards)?);
    } else if cards.is_empty() {
        anstream::println!("No runner has joined the grid at {}. Start one with `airstep runner`.", broker.place);
    } else {
        cards.iter().for_each(|card| anstream::println!("{:width$}  {}", one_line(&card.name), card.offer()));
    }
    Ok(())
}
