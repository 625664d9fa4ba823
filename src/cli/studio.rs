#[derive(clap::Subcommand)]
pub enum Command {}

pub async fn run(command: Command) -> super::Outcome {
    match command {}
}
