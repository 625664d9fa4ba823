//! The `route` and `assertRequest` steps, which hold for pages and for `request` alike.

use std::time::{Duration, Instant};

use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};
use url::Url;

use super::event::Problem;
use super::expect::check_request;
use super::frame::Frame;
use super::run::Run;
use super::{Call, StepError};
use crate::flow::{AssertRequest, Route, Sender, Unroute};
use crate::guard::{self, Answer, Exchange, MAX_EXCHANGES};
use crate::page::{PageError, Settle};
use crate::request::{header_map, method_named};

const MAX_FILE_BYTES: u64 = 64 << 20;
const RECHECK: Duration = Duration::from_millis(10);

impl Run<'_> {
    pub async fn route(&mut self, route: &Route) -> Result<(), StepError> {
        let answer = match route.abort {
            true => Answer::Abort,
            false if route.has_response() => Answer::Stub(self.stub(route)?.map(Into::into)),
            false => Answer::Real,
        };
        let method = route.method.as_deref().map(method_named).transpose()?;
        let (url, delay) = (route.url.clone(), route.delay.unwrap_or_default());
        self.screen.add_route(guard::Route { url, method, delay, times: route.times, answer }).await
    }

    fn stub(&self, route: &Route) -> Result<Response<Vec<u8>>, StepError> {
        let (body, kind) = match (&route.json, &route.file) {
            (Some(json), _) => (json.to_json().into_bytes(), "application/json"),
            (_, Some(path)) => {
                self.options.fence.check(path)?;
                let unreadable = |error| StepError::failed(format!("cannot read {}: {error}", path.display()));
                if path.metadata().map_err(unreadable)?.len() > MAX_FILE_BYTES {
                    return Err(StepError::failed(format!(
                        "{} is larger than {} MiB",
                        path.display(),
                        MAX_FILE_BYTES >> 20
                    )));
                }
                let kind = mime_guess::from_path(path).first_raw().unwrap_or("application/octet-stream");
                (std::fs::read(path).map_err(unreadable)?, kind)
            }
            _ => {
                // A script or a style sheet of another type would be refused by the page.
                let text = route.body.clone().unwrap_or_default();
                let by_address = mime_guess::from_path(route.url.to_string()).first_raw();
                let by_address =
                    by_address.filter(|kind| ["javascript", "css", "json", "svg"].iter().any(|own| kind.contains(own)));
                let by_content = if text.trim_start().starts_with('<') {
                    "text/html; charset=utf-8"
                } else {
                    "text/plain; charset=utf-8"
                };
                (text.into_bytes(), by_address.unwrap_or(by_content))
            }
        };
        let mut response = Response::new(body);
        *response.status_mut() =
            route.status.and_then(|status| StatusCode::from_u16(status as u16).ok()).unwrap_or_default();
        *response.headers_mut() =
            header_map(route.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())))?;
        response.headers_mut().entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(kind));
        Ok(response)
    }

    pub fn unroute(&mut self, Unroute { url }: &Unroute) -> Result<(), StepError> {
        match (self.screen.routes.remove(url.as_ref()), url) {
            (0, Some(url)) => {
                Err(StepError::failed(format!("there is no route for {url}; write it as the `route` step does")))
            }
            _ => Ok(()),
        }
    }

    pub async fn assert_request(
        &mut self,
        wanted: &AssertRequest,
        frame: Frame<'_>,
        call: &mut Call,
    ) -> Result<(), StepError> {
        let has_no_page = frame.flows().any(|flow| flow.forbids_screen());
        if wanted.from.map_or(has_no_page, |sender| sender == Sender::Request) {
            return judge(wanted, self.state.client.exchanges.iter_mut().collect());
        }
        self.prepare_screen(frame, call).await?;
        let deadline = Instant::now() + self.screen.wait(call);
        let left = || deadline.saturating_duration_since(Instant::now());
        let page = self.screen.page().await?;
        loop {
            if wanted.times.is_some() {
                // A count is final only once the page has finished reacting.
                page.settle(Settle::Full, left()).await.or_else(PageError::unless_interrupted)?;
            }
            // Only Chromium tells of preflights, which are the browser's requests and not the page's.
            let verdict = page.with_requests(|all| {
                judge(
                    wanted,
                    all.iter_mut()
                        .filter(|request| request.kind != "Preflight")
                        .map(|request| &mut **request)
                        .collect(),
                )
            });
            match verdict {
                Err(StepError::Failed(_)) if !left().is_zero() && !page.is_broken() => {
                    tokio::time::sleep(RECHECK).await
                }
                Err(StepError::Failed(mut problem)) => {
                    return Err(match page.doubt_or(std::mem::take(&mut problem.message)).await {
                        PageError::Failed(message) => StepError::failed(Problem { message, ..*problem }),
                        doubt => doubt.into(),
                    });
                }
                verdict => return verdict,
            }
        }
    }
}

fn judge(wanted: &AssertRequest, mut all: Vec<&mut Exchange>) -> Result<(), StepError> {
    if wanted.times.is_some() && all.len() >= MAX_EXCHANGES {
        return Err(StepError::error(format!(
            "`times` cannot count, since only the last {MAX_EXCHANGES} requests are kept"
        )));
    }
    let is_addressed = |exchange: &Exchange| {
        wanted.method.as_ref().is_none_or(|method| method.trim().eq_ignore_ascii_case(&exchange.method))
            && Url::parse(&exchange.url).is_ok_and(|url| wanted.url.matches(&url))
    };
    let (mut count, mut nearest) = (0, None);
    for exchange in all.iter_mut().filter(|exchange| is_addressed(exchange)) {
        match check_request(wanted, exchange) {
            Ok(()) if wanted.times.is_some() => count += 1,
            _ if wanted.times.is_none() && exchange.is_claimed => count += 1,
            Ok(()) => {
                exchange.is_claimed = true;
                return Ok(());
            }
            Err(unknown @ StepError::Undecided(_)) if wanted.times.is_some() => return Err(unknown),
            Err(miss) => nearest = Some(miss.within(&format!("{} {}", exchange.method, exchange.url))),
        }
    }
    let subject = format!(
        "{} to {}",
        wanted.method.as_ref().map_or("request".into(), |method| method.to_uppercase()),
        wanted.url
    );
    let mut miss = match (wanted.times, nearest) {
        (Some(times), _) if times == count => return Ok(()),
        (Some(times), _) => StepError::mismatch(
            format!("the count of {subject} is {count}, not {times}"),
            times.to_string(),
            count.to_string(),
        ),
        (None, Some(nearest)) => return Err(nearest),
        (None, None) if count > 0 => {
            StepError::failed(format!("there was no {subject} beyond the {count} that earlier steps asserted"))
        }
        (None, None) => StepError::failed(format!("there was no {subject}")),
    };
    miss.problem_mut().candidates = all.iter().rev().take(5).rev().map(ToString::to_string).collect();
    Err(miss)
}
