//! Flows, steps and selectors as typed data, with spans.

mod backend;
mod command;
mod control;
mod discover;
mod file;
mod header;
mod key;
mod lint;
mod load;
mod locator;
mod params;
pub mod schema;
mod selector;
mod step;
mod table;
mod traffic;
mod windows;

pub use backend::{Expectation, HttpDefaults, JsonQuery, Request, ResponseCheck, RowsCheck, Sql, StatusPattern};
pub use command::{Command, Needs};
pub use control::{AssertTrue, Condition, EvalScript, Pair, Platform, Repeat, Retry, RunFlow, RunScript, Script, Uses};
pub use discover::{Plan, Tags, load_setup, select};
pub use file::Flow;
pub use header::{Device, Header, Param, is_web_address};
pub use key::{Chord, Key};
pub use load::{Loader, is_helper};
pub use locator::{AssertThat, ElementState, Expected, Fill, Locator, LocatorPart, Pattern, Property, Wait};
pub use params::*;
pub use selector::{Point, Selector, Trait};
pub use step::Step;
pub use table::{Data, Row, Table};
pub use traffic::{AssertDownload, AssertRequest, Route, Sender, Unroute};
pub use windows::*;

pub use crate::config::yaml::{Diagnostic, Diagnostics, Form, Late, Severity};
