//! Settings from flags, `config.yaml` and the environment.

pub mod dotenv;
mod engine;
mod fence;
mod file;
pub mod files;
mod mentions;
mod variables;
mod world;
pub mod yaml;

pub use engine::{EngineChoice, EngineKind, Viewport};
pub use fence::{Fence, OutsideFence};
pub use file::{Ai, Config, ExecutionOrder, Report, ReportFormat, Settings, WebServer};
pub use variables::{Env, EnvShape, Variables, Written, assignment};
pub use world::{BasicAuth, ClientCertificate, Entrance, Locale, Origin, TimeZone, World};
