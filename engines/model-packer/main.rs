//! Usage: model-packer WEIGHTS_FOLDER PACK

// The half that reads packs is for airstep.
#[allow(dead_code)]
#[path = "../../src/privacy/pack/mod.rs"]
mod pack;

fn main() -> std::io::Result<()> {
    match &std::env::args_os().collect::<Vec<_>>()[..] {
        [_, weights, target] => pack::convert(weights.as_ref(), target.as_ref()),
        _ => Err(pack::invalid("usage: model-packer WEIGHTS_FOLDER PACK")),
    }
}
