//! airstep tests web apps and gives AI agents a browser, from one file and with no network.
//!
//! Modules are listed from the top layer down, and each imports only from those after it.
//! docs/architecture.md says what each does.

pub mod cli;
pub mod grid;
pub mod studio;

pub mod mcp;

pub mod agent;
pub mod convert;
pub mod fuzz;
pub mod load;
pub mod repair;
pub mod suite;

pub mod report;

pub mod session;

pub mod ai;

pub mod device;
pub mod page;
pub mod privacy;
pub mod request;
pub mod script;
pub mod sql;

pub mod engine;
pub mod payload;

pub mod flow;

pub mod config;
pub mod guard;
pub mod secrets;
