//! The cookie jar in the protocol's shape.

use std::time::UNIX_EPOCH;

use cookie::time::OffsetDateTime;
use cookie::{Cookie, SameSite};
use serde::Deserialize;
use serde_json::{Value, json};
use servo::Servo;
use url::Url;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CookieParam {
    name: String,
    value: String,
    /// A leading dot lets subdomains see the cookie.
    domain: String,
    path: String,
    /// Seconds since 1970.
    expires: Option<f64>,
    http_only: bool,
    secure: bool,
    same_site: Option<String>,
}

pub fn all() -> Vec<Value> {
    let describe = |stored: net::cookie::ServoCookie| {
        let cookie = &stored.cookie;
        let expires = stored.expiry_time.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        json!({
            "name": cookie.name(),
            "value": cookie.value(),
            "domain": format!("{}{}", if stored.host_only { "" } else { "." }, cookie.domain().unwrap_or_default()),
            "path": cookie.path().unwrap_or("/"),
            "expires": expires.map_or(-1.0, |since| since.as_secs_f64()),
            "httpOnly": cookie.http_only().unwrap_or(false),
            "secure": cookie.secure().unwrap_or(false),
            "sameSite": cookie.same_site().map(|policy| policy.to_string()),
        })
    };
    net::automation::cookies().into_iter().map(describe).collect()
}

pub fn set(servo: &Servo, param: CookieParam) -> Result<(), String> {
    let host = param.domain.trim_start_matches('.');
    let url = Url::parse(&format!("https://{host}/")).map_err(|error| format!("cookie domain `{host}`: {error}"))?;
    let mut cookie = Cookie::new(param.name, param.value);
    cookie.set_path(param.path);
    cookie.set_http_only(param.http_only);
    cookie.set_secure(param.secure);
    cookie.set_same_site(match param.same_site.as_deref() {
        Some("Strict") => Some(SameSite::Strict),
        Some("Lax") => Some(SameSite::Lax),
        Some("None") => Some(SameSite::None),
        _ => None,
    });
    if param.domain.starts_with('.') {
        cookie.set_domain(host.to_owned());
    }
    if let Some(expires) = param.expires {
        cookie.set_expires(OffsetDateTime::from_unix_timestamp(expires as i64).ok());
    }
    servo.site_data_manager().set_cookie_for_url(url, cookie, None);
    Ok(())
}
