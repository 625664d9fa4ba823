//! The steps that Playwright's tests need beside taps and typing.

use serde_json::json;

use super::{Outcome, Screen};
use crate::flow::{AssertThat, Fill, Selector};
use crate::page::{Lookout, Need, PageError, Shortfall};
use crate::session::{Call, StepError};

impl Screen {
    pub(super) async fn assert_that(&mut self, claim: &AssertThat, call: &Call) -> Outcome {
        let wait = self.wait(call);
        let judged = self.page().await?.judge(claim, wait).await;
        if let Err(PageError::Missed(miss)) = &judged
            && let Shortfall::Blocked(actual) = &miss.shortfall
        {
            return Err(
                StepError::failed(format!("this did not hold in {} ms; found {actual}", wait.as_millis())).into()
            );
        }
        Ok(judged?)
    }

    pub(super) async fn fill(&mut self, Fill { target, with }: &Fill, call: &Call) -> Outcome {
        let (query, wait, secrets) = (self.query(target, call), self.wait(call), self.options.secrets.clone());
        let page = self.page().await?;
        let found = page.find(&query, Need::Usable, wait).await?;
        if page.facts(&found, None).await?.password {
            secrets.add(with);
        }
        if !page.ask::<bool>(&found, "isFillable", json!({})).await? {
            return Err(StepError::failed(format!("{} is read-only, or takes no text", found.line)).into());
        }
        self.acted_on = Some(page.fill(&query, with, wait).await?);
        Ok(())
    }

    pub(super) async fn focus(&mut self, target: &Selector, call: &Call) -> Outcome {
        let (query, wait) = (self.query(target, call), self.wait(call));
        self.acted_on = Some(self.page().await?.focus_on(&query, wait).await?);
        Ok(())
    }
}
