//! The browser, flow and device tools, served over the Model Context Protocol.

mod actions;
mod app;
mod arguments;
mod browser;
mod case;
mod convert;
mod device;
mod flow;
mod http;
mod logins;
mod masking;
mod repair;
mod reply;
mod screens;
mod server;
pub mod skill;
mod tools;
mod workspace;

pub use arguments::Arguments;
pub use http::{HttpError, HttpSettings, serve_http, serve_tools};
pub use reply::{Answer, Reply, ToolError};
pub use server::{Server, serve_stdio};
pub use tools::{Group, TOOLS};
pub use workspace::{Setup, Workspace, WorkspaceError};

/// The snapshot notation.
pub const LEGEND: &str = include_str!("text/legend.md");
/// The snapshot notation, the receipts and the flow language on one page.
pub const CHEAT_SHEET: &str = concat!(include_str!("text/legend.md"), "\n", include_str!("text/flows.md"));
