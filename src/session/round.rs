//! One of the many runs of a flow that `load` and `fuzz` make.

use serde::{Deserialize, Serialize};

use super::event::{Event, FlowResult};
use super::run::Run;
use super::{Fault, Options, Session};
use crate::flow::Flow;
use crate::request::Client;
use crate::secrets::Secrets;

/// One host's part of the rounds: every `of`th, from `index`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Share {
    pub index: usize,
    pub of: usize,
}

impl Share {
    pub const WHOLE: Self = Self { index: 0, of: 1 };

    /// Its numbers below `end`.
    pub fn below(self, end: usize) -> impl ExactSizeIterator<Item = usize> {
        (self.index..end).step_by(self.of)
    }
}

pub struct Round {
    pub result: FlowResult,
    pub faults: Vec<Fault>,
    /// Those of `request`, of scripts and of pages.
    pub requests: usize,
}

impl Round {
    /// Runs in a new session, over the connections that `client` has open. A failure gets no screenshot.
    ///
    /// With `settles`, the faults include those that the last step sets off.
    pub async fn run(flow: &Flow, mut options: Options, client: &mut Client, settles: bool) -> Self {
        // The tokens of a million rounds must not pile up, so the caller hides its own secrets in what it shows.
        options.secrets = Secrets::default();
        let mut session = Session::new(options);
        session.screen.terse = true;
        std::mem::swap(client, &mut session.state.client);
        let mut ignore = |_: Event| {};
        let result = Run::new(&mut session, &mut ignore).flow(flow).await;

        let mut run = Run::new(&mut session, &mut ignore);
        if settles {
            // An engine that has crashed is in the result already.
            _ = run.options.cancel.run_until_cancelled(Box::pin(run.settle_pages())).await;
        }
        let mut faults = run.faults();
        if !faults.is_empty() {
            run.options.cancel.run_until_cancelled(Box::pin(run.hide_what_was_issued())).await;
        }
        for Fault::Reply { url: text, .. } | Fault::Uncaught(text) in &mut faults {
            run.options.secrets.learn(text);
            run.options.secrets.redact_in_place(text);
        }
        let of_pages: usize = run.screen.pages().map(|(_, page)| page.with_requests(|all| all.len())).sum();
        std::mem::swap(client, &mut session.state.client);
        let requests = of_pages + client.exchanges.drain(..).len();
        if result.engine.is_some() || !session.state.databases.is_empty() {
            Box::pin(session.close()).await;
        }
        Self { result, faults, requests }
    }
}
