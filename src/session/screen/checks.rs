//! Assertions on the screen.

use std::time::Instant;

use regex::Regex;

use super::{Fault, Outcome, Screen, apps};
use crate::flow::{AssertUrl, Selector};
use crate::page::{PageError, Place, Settle};
use crate::session::event::Problem;
use crate::session::{Call, StepError};

impl Screen {
    pub(super) async fn expect(&mut self, target: &Selector, visible: bool, call: &Call) -> Outcome {
        let (query, wait) = (self.query(target, call), self.wait(call));
        Ok(self.view().await?.expect(&query, visible, wait).await?)
    }

    pub(super) async fn assert_url(
        &mut self,
        AssertUrl { equals, contains, matches }: &AssertUrl,
        call: &Call,
    ) -> Outcome {
        let invalid = |error| StepError::failed(format!("`matches` is not a regular expression: {error}"));
        let pattern = matches.as_deref().map(Regex::new).transpose().map_err(invalid)?;
        let whole = equals.as_deref().and_then(|text| apps::address(text, call).ok());
        let fits = |place: &Place| {
            let spellings = apps::spellings(&place.url);
            equals
                .as_ref()
                .is_none_or(|text| *text == place.url || whole.as_ref().is_some_and(|url| url.as_str() == place.url))
                && contains.as_ref().is_none_or(|part| spellings.iter().any(|url| url.contains(part)))
                && pattern.as_ref().is_none_or(|pattern| spellings.iter().any(|url| pattern.is_match(url)))
        };
        let demands = [("is", equals), ("contains", contains), ("matches", matches)];
        let demands: Vec<_> =
            demands.iter().filter_map(|(verb, text)| Some(format!("{verb} {:?}", text.as_ref()?))).collect();
        self.await_place(call, fits, &format!("an address that {}", demands.join(" and ")), |place| place.url).await
    }

    pub(super) async fn assert_scheme(&mut self, dark: bool, call: &Call) -> Outcome {
        let name = |dark| if dark { "dark mode" } else { "light mode" };
        self.await_place(call, |place| place.dark == dark, name(dark), |place| name(place.dark).into()).await
    }

    async fn await_place(
        &mut self,
        call: &Call,
        fits: impl Fn(&Place) -> bool,
        expected: &str,
        actual: impl Fn(Place) -> String,
    ) -> Outcome {
        let deadline = Instant::now() + self.wait(call);
        let page = self.page().await?;
        loop {
            page.settle(Settle::Brief, deadline.saturating_duration_since(Instant::now())).await?;
            let place = page.place().await?;
            if fits(&place) {
                return Ok(());
            }
            if Instant::now() < deadline {
                page.await_change().await?;
                continue;
            }
            let actual = actual(place);
            return Err(match page.doubt_or(format!("expected {expected}, but found {actual}")).await {
                PageError::Failed(message) => {
                    let (expected, actual) = (Some(expected.into()), Some(actual));
                    Fault::Step(StepError::failed(Problem { message, expected, actual, ..Problem::default() }))
                }
                doubt => doubt.into(),
            });
        }
    }
}
