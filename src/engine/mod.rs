//! Browser processes and the protocol that drives them.

pub mod host;
