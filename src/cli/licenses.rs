//! `airstep licenses`: what is inside this file, under which terms, and where its source is.

use crate::{payload, studio};

#[derive(clap::Args)]
pub struct Args {
    /// Print the licence texts and copyright notices too
    #[arg(long)]
    full: bool,
    /// Print a CycloneDX bill of materials instead
    #[arg(long, conflicts_with = "full")]
    sbom: bool,
}

pub async fn run(args: Args) -> super::Outcome {
    let text = if args.sbom {
        payload::notices("sbom.cdx.json")?.ok_or("only the file that scripts/dist.sh builds has a bill of materials")?
    } else {
        let mut text = format!("airstep {}: {}\n\n", env!("CARGO_PKG_VERSION"), env!("CARGO_PKG_LICENSE"));
        text += &payload::notices("components.txt")?.unwrap_or_else(without_payloads);
        text += &studio::libraries();
        if args.full {
            text += concat!("\n", include_str!("../../LICENSE-MIT"), "\n", include_str!("../../LICENSE-APACHE"));
            text += &payload::notices("texts.txt")?.unwrap_or_default();
            text += &studio::library_notices();
        }
        text
    };
    super::print_whole(text)
}

fn without_payloads() -> String {
    let (pin, model) = (payload::lightpanda_pin(), payload::model::pin());
    format!(
        "This build has no engine inside. On first need it downloads, and runs as a separate program:\n  \
         Lightpanda {}  {}  {}\n\n\
         `airstep privacy install` downloads the masking model:\n  \
         {name} {}  {}  {}/{name}\n\n\
         Its Rust crates are those of the Cargo.lock it was built from, with their source on crates.io.\n\
         `cargo tree --edges normal --format '{{p}} {{l}}'` lists their licences.\n",
        pin.version,
        pin.license,
        pin.source,
        model.revision,
        model.license,
        model.hub,
        name = model.name
    )
}
