//! Which addresses pages and requests may reach, and the connections that enforce it.
//!
//! `Rules` decides for the whole run, and a [`Policy`] for one session. [`Network`] applies them to airstep's own
//! HTTP clients, and [`Proxy`] to the engines.

mod access;
mod client;
mod dial;
mod exchange;
mod issuer;
mod network;
mod pattern;
mod peer;
mod policy;
mod proxy;
mod roots;
mod routes;
mod rules;
mod trouble;
mod upstream;

pub use access::{Access, Credentials, Identity, IdentityError};
pub use client::{MAX_REDIRECTS, explain};
pub use dial::authority;
pub use exchange::{Exchange, Headers, MAX_EXCHANGES};
pub use issuer::{issuer_pem, issuer_pin};
pub use network::{Network, SettingError};
pub use pattern::{HostPattern, UrlPattern, fits_wildcards};
pub use policy::Policy;
pub use proxy::Proxy;
pub use routes::{Answer, ROUTE_HEADER, Route, Routes};
use rules::Rules;
pub use rules::{Refusal, is_loopback};
pub use trouble::{Cause, Trouble};
