//! Opening the app, and the world that it finds: its storage, permissions and place on the globe.

use std::borrow::Cow;
use std::time::Duration;

use url::Url;

use super::{Outcome, Screen};
use crate::device::Driver;
use crate::flow::{LaunchApp, PermissionState, Permissions, Position, SetClock, Travel};
use crate::page::Clock;
use crate::session::{Call, StepError};

/// A flow's name for each permission, and the web's.
const PERMISSIONS: [(&str, &str); 4] = [
    ("location", "geolocation"),
    ("camera", "camera"),
    ("microphone", "microphone"),
    ("notifications", "notifications"),
];
const EARTH_RADIUS_METRES: f64 = 6_371_000.0;

impl Screen {
    pub(super) async fn launch(&mut self, launch: &LaunchApp, call: &Call) -> Outcome {
        if self.driver() != Driver::Web {
            return Box::pin(self.relaunch(launch, call)).await;
        }
        let url = address(launch.url.as_deref().unwrap_or_default(), call)?;
        if launch.clear_state {
            self.page().await?.clear_state(Some(&url)).await?;
        }
        self.prepare_launch(launch).await?;
        let page = self.page().await?;
        let open = || {
            page.tabs()
                .into_iter()
                .any(|(at, current)| current && Url::parse(&at).is_ok_and(|at| at.origin() == url.origin()))
        };
        if launch.stop_app || !open() {
            page.load(&url).await?;
        }
        Ok(())
    }

    /// With no address in the header, a path joins the current page's.
    pub(super) async fn address_of(&mut self, link: &str, call: &Call) -> Outcome<Url> {
        Ok(match (link.starts_with('/'), &call.app_url) {
            (true, None) => join(&self.page().await?.place().await?.url, link)?,
            _ => address(link, call)?,
        })
    }

    /// Sets what the app finds as it starts.
    pub(super) async fn prepare_launch(&mut self, launch: &LaunchApp) -> Outcome {
        self.permit(&launch.permissions).await?;
        let globals = launch
            .arguments
            .iter()
            .map(|(name, value)| (name.clone(), serde_json::from_str(&value.to_json()).unwrap_or_default()))
            .collect();
        Ok(self.page().await?.configure(|settings| settings.globals = globals).await?)
    }

    pub(super) async fn open_link(&mut self, link: &str, call: &Call) -> Outcome {
        let url = self.address_of(link, call).await?;
        Ok(self.page().await?.goto(&url).await?)
    }

    pub(super) async fn clear_state(&mut self, app: Option<&str>, call: &Call) -> Outcome {
        if self.driver() != Driver::Web {
            return Ok(self.page().await?.clear_window().await?);
        }
        let url = app.or(call.app_url.as_deref()).map(|app| address(app, call)).transpose()?;
        Ok(self.page().await?.clear_state(url.as_ref()).await?)
    }

    pub(super) async fn permit(&mut self, permissions: &Permissions) -> Outcome {
        // `all` goes first, so that a named permission beats it.
        let (all, named): (Vec<_>, Vec<_>) = permissions.iter().partition(|(name, _)| name == "all");
        let changing = self.page().await?.configure(|settings| {
            for (name, state) in all.into_iter().chain(named) {
                for (_, web_name) in PERMISSIONS.iter().filter(|(own, _)| name == "all" || own == name) {
                    match state {
                        PermissionState::Unset => settings.permissions.remove(web_name),
                        _ => settings.permissions.insert(web_name, *state == PermissionState::Allow),
                    };
                }
            }
        });
        Ok(changing.await?)
    }

    /// For every browser of the flow.
    pub(super) async fn set_clock(&mut self, SetClock { time, frozen }: &SetClock) -> Outcome {
        let set_at = (!frozen).then(|| jiff::Timestamp::now().as_millisecond());
        let clock = Some(Clock { time: time.to_string(), set_at });
        self.clock.clone_from(&clock);
        Ok(self.page().await?.configure(|settings| settings.clock = clock).await?)
    }

    pub(super) async fn locate(&mut self, position: Position) -> Outcome {
        if self.driver().is_phone() {
            return Ok(Box::pin(self.device().await?.act().locate(position)).await?);
        }
        let Position { latitude, longitude } = position;
        Ok(self.page().await?.configure(|settings| settings.location = Some((latitude, longitude))).await?)
    }

    /// Reports a position every second on the way, as a receiver would.
    pub(super) async fn travel(&mut self, travel: &Travel) -> Outcome {
        let mut from = None;
        for to in travel.points.iter().map(|point| point.0) {
            let start = from.replace(to).unwrap_or(to);
            let seconds = if travel.speed > 0.0 { metres_between(start, to) / travel.speed } else { 0.0 };
            let fixes = seconds.ceil().max(1.0);
            for fix in 1..=fixes as u64 {
                tokio::time::sleep(Duration::from_secs_f64(seconds / fixes)).await;
                let left = 1.0 - fix as f64 / fixes;
                let (latitude, longitude) = (
                    to.latitude - (to.latitude - start.latitude) * left,
                    to.longitude - (to.longitude - start.longitude) * left,
                );
                self.locate(Position { latitude, longitude }).await?;
            }
        }
        Ok(())
    }
}

fn metres_between(a: Position, b: Position) -> f64 {
    let half_chord = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let across = a.latitude.to_radians().cos() * b.latitude.to_radians().cos() * half_chord(b.longitude - a.longitude);
    2.0 * EARTH_RADIUS_METRES * (half_chord(b.latitude - a.latitude) + across).sqrt().min(1.0).asin()
}

/// A path joins the header's address, and no scheme means `https://`.
pub fn address(text: &str, call: &Call) -> Result<Url, StepError> {
    let text = text.trim();
    if let Some(base) = call.app_url.as_deref().filter(|base| text.starts_with('/') && *base != text) {
        return join(address(base, &Call::default())?.as_str(), text);
    }
    let whole = if has_scheme(text) || text.starts_with('/') { text.into() } else { format!("https://{text}") };
    Url::parse(&whole).map_err(|error| StepError::failed(format!("`{text}` is not a web address: {error}")))
}

/// People write addresses as the address bar shows them.
pub(super) fn spellings(url: &str) -> [Cow<'_, str>; 2] {
    [url.into(), percent_encoding::percent_decode_str(url).decode_utf8_lossy()]
}

/// In `localhost:8080` the part before the colon is a host.
pub(super) fn has_scheme(text: &str) -> bool {
    text.split_once(':').is_some_and(|(scheme, rest)| {
        let is_name = scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter));
        is_name && (matches!(scheme, "tel" | "sms" | "geo") || !rest.starts_with(|digit: char| digit.is_ascii_digit()))
    })
}

fn join(base: &str, path: &str) -> Result<Url, StepError> {
    let no_base = |_| StepError::failed(format!("`{path}` needs an address to join; set `appId` in the header"));
    Url::parse(base).and_then(|base| base.join(path)).map_err(no_base)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_completed_as_the_spec_says() {
        let call = Call { app_url: Some("http://app.test:81/a/b".into()), ..Call::default() };
        let complete = |text| address(text, &call).unwrap().to_string();
        assert_eq!(complete("/x?y=1"), "http://app.test:81/x?y=1");
        assert_eq!(complete("example.test/a:b"), "https://example.test/a:b");
        assert_eq!(complete("localhost:8080"), "https://localhost:8080/");
        assert_eq!(complete("file:///etc/passwd"), "file:///etc/passwd");
        assert!(address("/x", &Call::default()).is_err());
    }
}
