use std::process::ExitCode;

use crate::flow::schema;

#[derive(clap::Args)]
pub struct Args {
    /// The kind of file
    #[arg(default_value = "flow")]
    kind: Kind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Flow,
    Config,
}

pub async fn run(args: Args) -> super::Outcome {
    let schema = match args.kind {
        Kind::Flow => schema::flow(),
        Kind::Config => schema::config(),
    };
    anstream::println!("{schema:#}");
    Ok(ExitCode::SUCCESS)
}
