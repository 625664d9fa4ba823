#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_args: Args) -> super::Outcome {
    Err("`schema` is not built yet".into())
}
