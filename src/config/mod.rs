//! Settings from flags, `config.yaml` and the environment.

mod engine;

pub use engine::{EngineChoice, EngineKind, Viewport};
