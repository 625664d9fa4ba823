//! Which addresses pages and requests may reach, and the connections that enforce it.
//!
//! [`Rules`] decides. [`Network`] applies it to airstep's own HTTP clients, and [`Proxy`] to the engines.

mod client;
mod dial;
mod network;
mod peer;
mod proxy;
mod roots;
mod rules;
mod trouble;
mod upstream;

pub use client::explain;
pub use network::{Network, SettingError};
pub use proxy::Proxy;
pub use rules::{Refusal, Rules};
pub use trouble::{Cause, Trouble};
