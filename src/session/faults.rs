//! What an app has done wrong, whatever the steps asked of it: 5xx replies and uncaught errors.

use std::fmt;

use super::StepError;
use super::run::Run;
use super::screen::TAPSTEP_WAIT;
use crate::guard::{Exchange, ROUTE_HEADER};
use crate::page::{PageError, Settle};

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// The address is without its query.
    Reply { status: u16, method: String, url: String },
    /// The first line of the console's message.
    Uncaught(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reply { status, method, url } => write!(formatter, "{status} from {method} {url}"),
            Self::Uncaught(message) => formatter.write_str(message),
        }
    }
}

/// A reply that a `route` made up is the flow's own doing.
fn fault_of(exchange: &Exchange) -> Option<Fault> {
    let status = exchange.status.filter(|status| *status >= 500 && exchange.received.get(ROUTE_HEADER).is_none())?;
    let url = exchange.url.split(['?', '#']).next()?.into();
    Some(Fault::Reply { status, method: exchange.method.clone(), url })
}

impl Run<'_> {
    /// Since the flow began. A page that broke on something its engine lacks gives no uncaught errors.
    pub fn faults(&mut self) -> Vec<Fault> {
        let mut faults: Vec<_> = self.state.client.exchanges.iter().filter_map(fault_of).collect();
        for (_, page) in self.screen.pages() {
            page.with_requests(|all| faults.extend(all.iter().filter_map(|request| fault_of(request))));
            let errors =
                page.console().into_iter().filter(|line| line.level == "error" && line.text.starts_with("Uncaught "));
            let errors = errors.filter_map(|line| Some(Fault::Uncaught(line.text.lines().next()?.into())));
            faults.extend(page.lacked_api().is_none().then_some(errors).into_iter().flatten());
        }
        faults.dedup();
        faults
    }

    /// Lets the pages finish what the last step set off.
    pub async fn settle_pages(&mut self) -> Result<(), PageError> {
        let wait = self.options.timeout.unwrap_or(TAPSTEP_WAIT);
        let pages: Vec<_> = self.screen.pages().map(|(_, page)| page).collect();
        for page in pages {
            if page.is_showing_a_page() && page.dialog().is_none() {
                page.settle(Settle::Full, wait).await.or_else(PageError::unless_interrupted)?;
            }
        }
        Ok(())
    }

    pub async fn assert_no_errors(&mut self) -> Result<(), StepError> {
        self.settle_pages().await?;
        let faults: Vec<_> = self.faults().iter().map(ToString::to_string).collect();
        if let Some(first) = faults.first() {
            return Err(StepError::mismatch(format!("the app had an error: {first}"), "no errors", faults.join("; ")));
        }
        match self.screen.pages().find_map(|(_, page)| page.lacked_api()) {
            Some(cause) => {
                Err(StepError::undecided(format!("this engine cannot tell: {cause}; use `--engine chromium`")))
            }
            None => Ok(()),
        }
    }
}
