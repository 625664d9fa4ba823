//! Where attempts run, if not on this host. Order, locks, rows, retries and reports stay with the suite.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Options, Project, SuiteError};
use crate::flow::Flow;
use crate::report::{Checksum, Console, FlowInfo};
use crate::session::event::FlowResult;
use crate::session::{self, Start};

pub trait Remote: Send + Sync {
    /// Fails unless each of the flows has somewhere to run.
    fn open<'a>(
        &'a self,
        project: &'a Project,
        flows: &'a [&'a Flow],
        options: &'a Options,
        session: &'a session::Options,
    ) -> BoxFuture<'a, Result<Arc<dyn Venue>, SuiteError>>;
}

pub trait Venue: Send + Sync {
    /// How many attempts keep it busy.
    fn workers(&self) -> usize;

    /// Leaves the attempt's files in the output folder of `options`. A setup flow that passes gives what it left.
    fn attempt<'a>(
        &'a self,
        flow: &'a Flow,
        options: session::Options,
        info: &'a FlowInfo,
        console: &'a Console,
    ) -> BoxFuture<'a, (FlowResult, Option<Arc<Start>>)>;

    /// Gives the checksums of the programs that ran the attempts.
    fn close(&self) -> BoxFuture<'_, Vec<Checksum>>;
}
