//! The browser's cookies on their way to `request` and back, under `http.shareCookies`.

use std::time::{SystemTime, UNIX_EPOCH};

use reqwest::cookie::Jar;
use reqwest::header::SET_COOKIE;
use url::Url;

use crate::page::Cookie;

fn seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

pub fn jar_of(cookies: &[Cookie]) -> Jar {
    let (jar, now) = (Jar::default(), seconds(SystemTime::now()));
    for Cookie { name, value, domain, path, secure, .. } in
        cookies.iter().filter(|cookie| !(0.0..now).contains(&cookie.expires))
    {
        let scope = domain.strip_prefix('.').map(|domain| format!("; Domain={domain}")).unwrap_or_default();
        let line = format!("{name}={value}; Path={path}{scope}{}", if *secure { "; Secure" } else { "" });
        if let Ok(url) = Url::parse(&format!("https://{}/", domain.trim_start_matches('.'))) {
            jar.add_cookie_str(&line, &url);
        }
    }
    jar
}

/// `None` for a `Set-Cookie` that a browser would drop.
pub fn cookie_of((url, line): &(Url, String)) -> Option<Cookie> {
    // reqwest parses cookies only as part of a response.
    let response = reqwest::Response::from(hyper::Response::builder().header(SET_COOKIE, line).body("").ok()?);
    let (given, host) = (response.cookies().next()?, url.host_str()?);
    let domain = match given.domain().map(str::to_lowercase).filter(|_| url.domain().is_some()) {
        Some(domain) if host == domain || host.ends_with(&format!(".{domain}")) => format!(".{domain}"),
        Some(_) => return None,
        None => host.into(),
    };
    let folder = url.path().rsplit_once('/').map(|(folder, _)| folder).filter(|folder| !folder.is_empty());
    let expires = match given.max_age() {
        Some(age) if age.is_zero() => Some(UNIX_EPOCH),
        age => age.and_then(|age| SystemTime::now().checked_add(age)).or(given.expires()),
    };
    let is_for_any_site = line.to_lowercase().replace(' ', "").contains(";samesite=none");
    let policies = [(given.same_site_strict(), "Strict"), (given.same_site_lax(), "Lax"), (is_for_any_site, "None")];
    Some(Cookie {
        name: given.name().into(),
        value: given.value().into(),
        domain,
        path: given.path().filter(|path| path.starts_with('/')).or(folder).unwrap_or("/").into(),
        // Chromium takes 0 for a session cookie.
        expires: expires.map_or(-1.0, |time| seconds(time).max(1.0)),
        http_only: given.http_only(),
        secure: given.secure(),
        same_site: policies.into_iter().find_map(|(holds, name)| holds.then(|| name.into())),
    })
}
