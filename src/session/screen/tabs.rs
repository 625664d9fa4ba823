//! The steps for tabs.

use std::time::{Duration, Instant};

use super::{Outcome, Screen, apps};
use crate::flow::SwitchTab;
use crate::page::{PageError, Place};
use crate::session::event::Problem;
use crate::session::{Call, StepError};

const RECHECK: Duration = Duration::from_millis(20);

impl Screen {
    pub(super) async fn open_tab(&mut self, link: &str, call: &Call) -> Outcome {
        let url = self.address_of(link, call).await?;
        Ok(self.page().await?.open_tab(&url).await?)
    }

    pub(super) async fn switch_tab(&mut self, SwitchTab { index, url, title }: &SwitchTab, call: &Call) -> Outcome {
        let deadline = Instant::now() + self.wait(call);
        let page = self.page().await?;
        let fits = |place: &Place| {
            url.as_ref().is_none_or(|part| apps::spellings(&place.url).iter().any(|url| url.contains(part)))
                && title.as_ref().is_none_or(|part| place.title.contains(part))
        };
        loop {
            let places = page.places().await?;
            let mut matches: Vec<_> = (0..places.len()).filter(|position| fits(&places[*position])).collect();
            if let Some(index) = *index {
                let position =
                    if index < 0 { matches.len().checked_add_signed(index as isize) } else { Some(index as usize) };
                matches = position.and_then(|position| matches.get(position).copied()).into_iter().collect();
            }
            let message = match matches[..] {
                [only] => {
                    page.switch_tab(only)?;
                    return Ok(page.apply_settings().await.or_else(PageError::unless_interrupted)?);
                }
                [] if Instant::now() < deadline => {
                    tokio::time::sleep(RECHECK).await;
                    continue;
                }
                [] => "no such tab is open".into(),
                _ => format!("{} tabs match; add `index:` to pick one", matches.len()),
            };
            let candidates =
                places.iter().zip(0..).map(|(place, index)| format!("{index}: {:?} {}", place.title, place.url));
            return Err(
                StepError::failed(Problem { message, candidates: candidates.collect(), ..Problem::default() }).into()
            );
        }
    }
}
