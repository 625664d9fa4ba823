//! What curl would send for its arguments.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use super::words::VARIABLE;
use crate::config::Fence;
use crate::convert::{Attempt, cannot};

const BOUNDARY: &str = "------------------------airstep7d9a4c1e5b3f2086";
const MAX_FILE_BYTES: u64 = 1 << 20;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[rustfmt::skip]
const SHORT: &[(char, &str)] = &[
    ('X', "request"), ('H', "header"), ('d', "data"), ('F', "form"), ('u', "user"), ('b', "cookie"), ('c', "cookie-jar"),
    ('A', "user-agent"), ('e', "referer"), ('I', "head"), ('G', "get"), ('g', "globoff"), ('T', "upload-file"),
    ('m', "max-time"), ('r', "range"), ('f', "fail"), ('k', "insecure"), ('L', "location"), ('s', "silent"),
    ('S', "show-error"), ('v', "verbose"), ('i', "include"), ('o', "output"), ('O', "remote-name"), ('w', "write-out"),
    ('D', "dump-header"), ('N', "no-buffer"), ('#', "progress-bar"), ('q', "disable"), ('x', "proxy"), ('E', "cert"),
    ('K', "config"), ('U', "proxy-user"), ('J', "remote-header-name"),
];
/// They change how curl reports or connects, and not what it asks.
#[rustfmt::skip]
const IDLE: &[&str] = &[
    "location", "silent", "show-error", "verbose", "include", "show-headers", "remote-name", "remote-header-name",
    "no-buffer", "progress-bar", "no-progress-meter", "disable", "compressed", "http1.1", "http2", "basic", "no-keepalive",
];
const IDLE_WITH_VALUE: &[&str] = &[
    "output",
    "write-out",
    "dump-header",
    "cookie-jar",
    "connect-timeout",
    "max-redirs",
    "retry",
    "retry-delay",
    "noproxy",
];
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "url", "url-query", "request", "header", "data", "data-ascii", "data-raw", "data-binary", "data-urlencode", "json",
    "form", "form-string", "user", "oauth2-bearer", "cookie", "user-agent", "referer", "upload-file", "max-time", "range",
    "proxy", "proxy-user", "cert", "key", "cacert", "config", "resolve", "connect-to", "unix-socket", "aws-sigv4",
];

#[derive(Default)]
pub struct Curl {
    method: Option<String>,
    /// The method that another option implies.
    implied_method: Option<&'static str>,
    urls: Vec<String>,
    query: Vec<String>,
    /// `None` takes away a header that curl would add.
    headers: Vec<(String, Option<String>)>,
    /// Those of other options, which `-H` replaces.
    implied_headers: Vec<(&'static str, String)>,
    data: Option<String>,
    form: String,
    data_is_query: bool,
    ignores_patterns: bool,
    pub timeout_ms: Option<u64>,
    pub fails_on_error: bool,
    pub gaps: Vec<String>,
    pub notes: Vec<String>,
}

/// What a command comes to, once all its options are read.
pub struct Sending {
    pub method: String,
    pub urls: Vec<String>,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
}

impl Curl {
    pub fn read(mut words: impl Iterator<Item = String>, fence: &Fence) -> Self {
        let mut curl = Self::default();
        let takes_value = |name: &str| WITH_VALUE.contains(&name) || IDLE_WITH_VALUE.contains(&name);
        while let Some(word) = words.next() {
            let mut options = Vec::new();
            if let Some(long) = word.strip_prefix("--") {
                let (name, value) =
                    long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value.into())));
                options.push((name.to_owned(), value));
            } else if let Some(letters) = word.strip_prefix('-') {
                for (at, letter) in letters.char_indices() {
                    let name = SHORT
                        .iter()
                        .find(|(short, _)| *short == letter)
                        .map_or(letter.into(), |(_, long)| (*long).to_owned());
                    let (ends, rest) = (takes_value(&name), &letters[at + letter.len_utf8()..]);
                    options.push((name, Some(rest.to_owned()).filter(|rest| ends && !rest.is_empty())));
                    if ends {
                        break;
                    }
                }
            } else {
                options.push(("url".into(), Some(word)));
            }
            for (name, value) in options {
                let applied =
                    match if takes_value(&name) { value.or_else(|| words.next()) } else { Some(String::new()) } {
                        Some(value) => curl.apply(&name, value, fence),
                        None => cannot("needs a value"),
                    };
                let dashes = if name.chars().count() == 1 { "-" } else { "--" };
                curl.gaps.extend(applied.err().map(|reason| format!("{dashes}{name} {reason}")));
            }
        }
        curl
    }

    fn apply(&mut self, name: &str, value: String, fence: &Fence) -> Attempt<()> {
        let or_file = |value: String| value.strip_prefix('@').map_or(Ok(value.clone()), |path| read(path, fence));
        match name {
            "url" => self.urls.push(value),
            "url-query" => {
                self.query.push(value.strip_prefix('+').map_or_else(|| encoded(&value, fence), |raw| Ok(raw.into()))?)
            }
            "request" => self.method = Some(value),
            "head" => self.implied_method = Some("HEAD"),
            "get" => self.data_is_query = true,
            "globoff" => self.ignores_patterns = true,
            "header" => self.add_header(&value)?,
            "data" | "data-ascii" if value.starts_with('@') => {
                self.add_data(&or_file(value)?.replace(['\r', '\n'], ""), "&")
            }
            "data" | "data-ascii" | "data-raw" => self.add_data(&value, "&"),
            "data-binary" => self.add_data(&or_file(value)?, "&"),
            "data-urlencode" => self.add_data(&encoded(&value, fence)?, "&"),
            "json" => {
                self.add_data(&or_file(value)?, "");
                self.implied_headers.extend(["Content-Type", "Accept"].map(|name| (name, "application/json".into())));
            }
            "form" | "form-string" => self.form += &form_part(&value, name == "form", fence)?,
            "upload-file" => {
                (self.data, self.implied_method) = (Some(read(&value, fence)?), Some("PUT"));
                self.headers.push(("Content-Type".into(), None));
            }
            "user" if value.contains(VARIABLE) || !value.contains(':') => {
                return cannot("needs both name and password written out; or use -H \"Authorization: Basic $LOGIN\"");
            }
            "user" => self.implied_headers.push(("Authorization", format!("Basic {}", BASE64_STANDARD.encode(value)))),
            "oauth2-bearer" => self.implied_headers.push(("Authorization", format!("Bearer {value}"))),
            "cookie" if value.contains(['=', VARIABLE]) => {
                match self.implied_headers.iter_mut().find(|(name, _)| *name == "Cookie") {
                    Some((_, cookies)) => *cookies += &format!("; {value}"),
                    None => self.implied_headers.push(("Cookie", value)),
                }
            }
            "cookie" if value.is_empty() => {}
            "cookie" => return cannot("reads a file of cookies; write them as name=value"),
            "user-agent" => self.implied_headers.push(("User-Agent", value)),
            "referer" => self.implied_headers.push(("Referer", value.trim_end_matches(";auto").into())),
            "range" => self.implied_headers.push(("Range", format!("bytes={value}"))),
            "max-time" => match value.parse::<f64>() {
                Ok(seconds @ 0.001..=86_400.0) => self.timeout_ms = Some((seconds * 1000.0) as u64),
                _ => return cannot("needs a number of seconds, up to a day"),
            },
            "fail" | "fail-with-body" => self.fails_on_error = true,
            "insecure" | "cacert" => {
                self.notes.push("a flow always checks certificates; name a private CA in RUNNER_CA_CERT".into())
            }
            _ if IDLE.contains(&name) || IDLE_WITH_VALUE.contains(&name) => {}
            _ => return cannot("has no counterpart in `request`"),
        }
        Ok(())
    }

    fn add_data(&mut self, more: &str, separator: &str) {
        self.data = Some(match self.data.take().filter(|data| !data.is_empty()) {
            Some(data) => data + separator + more,
            None => more.into(),
        });
    }

    fn add_header(&mut self, line: &str) -> Attempt<()> {
        let (name, value) = match (line.split_once(':'), line.strip_suffix(';')) {
            (Some((name, value)), _) => (name, Some(value.trim()).filter(|value| !value.is_empty())),
            (None, Some(name)) => (name, Some("")),
            (None, None) => return cannot("needs `Name: value`"),
        };
        if reqwest::header::HeaderName::try_from(name).is_err() || line.contains(['\r', '\n']) {
            return cannot("needs `Name: value` on one line, with the name written out");
        }
        self.headers.push((name.into(), value.map(str::to_owned)));
        Ok(())
    }

    pub fn finish(&mut self) -> Sending {
        let mut body = self.data.take();
        if self.data_is_query {
            self.query.splice(..0, body.take());
        }
        if !self.form.is_empty() {
            self.gaps.extend(body.is_some().then(|| "curl takes --form or --data, not both".into()));
            body = Some(format!("{}--{BOUNDARY}--\r\n", self.form));
            self.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("content-type"));
            self.implied_headers.push(("Content-Type", format!("multipart/form-data; boundary={BOUNDARY}")));
        } else if body.is_some() {
            self.implied_headers.insert(0, ("Content-Type", "application/x-www-form-urlencoded".into()));
        }
        let usual = self.implied_method.unwrap_or(if body.is_some() { "POST" } else { "GET" });
        let method = self.method.take().unwrap_or_else(|| usual.into());
        if method != method.to_uppercase() && !method.contains(VARIABLE) {
            self.gaps.push(format!("a flow sends the method {method} in capitals"));
        }
        if self.urls.is_empty() {
            self.gaps.push("this curl command has no address".into());
        }
        let urls = std::mem::take(&mut self.urls).iter().map(|url| self.address(url)).collect();
        Sending { method, urls, headers: self.merged_headers(), body }
    }

    fn address(&mut self, written: &str) -> String {
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(^|[^\\])(\{.*\}|\[\w+-\w+(:\d+)?\])").unwrap());
        static ESCAPED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\([\[\]{}])").unwrap());
        let mut url = written.to_owned();
        if !self.ignores_patterns {
            let reason = "curl would expand the pattern in this address; write each request, or add --globoff";
            self.gaps.extend(PATTERN.is_match(written).then(|| reason.into()));
            url = ESCAPED.replace_all(written, "$1").into();
        }
        match url.split_once("://").filter(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphabetic())) {
            Some((scheme, _)) if !matches!(&*scheme.to_lowercase(), "http" | "https") => {
                self.gaps.push(format!("a flow speaks only http and https, not {scheme}"));
            }
            None if !url.starts_with(VARIABLE) => url.insert_str(0, "http://"),
            _ => {}
        }
        url.truncate(url.find('#').unwrap_or(url.len()));
        if self.implied_method == Some("PUT") && url.ends_with('/') {
            self.gaps.push("--upload-file needs the file's name at the end of the address".into());
        }
        for more in self.query.iter().filter(|more| !more.is_empty()) {
            url = format!("{url}{}{more}", if url.contains('?') { '&' } else { '?' });
        }
        url
    }

    fn merged_headers(&mut self) -> Vec<(String, String)> {
        let mut all = std::mem::take(&mut self.headers);
        for (name, value) in self.implied_headers.drain(..).rev() {
            if !all.iter().any(|(given, _)| given.eq_ignore_ascii_case(name)) {
                all.push((name.into(), Some(value)));
            }
        }
        let mut merged: Vec<(String, String)> = Vec::new();
        for (name, value) in all {
            let earlier = merged.iter_mut().find(|(earlier, _)| earlier.eq_ignore_ascii_case(&name));
            match (&*name.to_lowercase(), value, earlier) {
                ("accept" | "user-agent" | "host", None, _) => {
                    self.gaps.push(format!("a flow cannot leave out {name}"))
                }
                // The length follows from the body, which the user may edit.
                ("content-length", ..) | (_, None, _) => {}
                ("accept-encoding", Some(value), _) if !matches!(&*value, "gzip" | "identity") => {
                    self.notes.push("Accept-Encoding is left out: a flow asks for what it can unpack".into());
                }
                (lower, Some(value), Some((_, earlier))) => {
                    *earlier += &format!("{} {value}", if lower == "cookie" { ';' } else { ',' })
                }
                (_, Some(value), None) => merged.push((name, value)),
            }
        }
        merged
    }
}

fn read(path: &str, fence: &Fence) -> Attempt<String> {
    if path == "-" || path.contains(VARIABLE) {
        return cannot("reads input that is not known yet; write the text in the command");
    }
    fence.check_upload(Path::new(path)).or_else(|error| cannot(format!("cannot read it: {error}")))?;
    let mut text = String::new();
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text)) {
        Ok(size) if size as u64 <= MAX_FILE_BYTES && !text.contains(VARIABLE) => Ok(text),
        Ok(_) => cannot(format!("needs text of at most 1 MiB in {path}")),
        Err(error) => cannot(format!("cannot read {path} as text: {error}")),
    }
}

/// `content`, `=content`, `name=content`, `@file` or `name@file`.
fn encoded(value: &str, fence: &Fence) -> Attempt<String> {
    let (name, content) = match (value.split_once('='), value.split_once('@')) {
        (Some((name, content)), _) => (name, content.to_owned()),
        (None, Some((name, path))) => (name, read(path, fence)?),
        (None, None) => ("", value.to_owned()),
    };
    let encode = |(at, piece): (usize, &str)| match at % 2 {
        0 => utf8_percent_encode(piece, RESERVED).to_string().replace("%20", "+"),
        _ => format!("{VARIABLE}encodeURIComponent({piece}.toString()){VARIABLE}"),
    };
    let content: String = content.split(VARIABLE).enumerate().map(encode).collect();
    Ok(if name.is_empty() { content } else { format!("{name}={content}") })
}

fn form_part(value: &str, has_syntax: bool, fence: &Fence) -> Attempt<String> {
    let Some((name, written)) = value.split_once('=') else { return cannot("needs name=value") };
    let (mut content, mut file_name, mut kind) = (written.to_owned(), None, None);
    if has_syntax {
        let quoted = written.strip_prefix('"').and_then(|rest| rest.rsplit_once('"'));
        let (first, attributes) =
            quoted.unwrap_or_else(|| written.split_at(written.find(';').unwrap_or(written.len())));
        content =
            if quoted.is_some() { first.replace("\\\"", "\"").replace("\\\\", "\\") } else { first.trim().into() };
        if let Some(path) =
            first.strip_prefix(['@', '<']).filter(|_| quoted.is_none()).map(|path| path.trim_matches('"'))
        {
            content = read(path, fence)?;
            file_name = path.rsplit('/').next().filter(|_| first.starts_with('@'));
            kind = file_name.map(|name| mime_guess::from_path(name).first_raw().unwrap_or("application/octet-stream"));
        }
        for attribute in attributes.split(';').skip(1) {
            match attribute.trim().split_once('=') {
                Some(("type", value)) => kind = Some(value),
                Some(("filename", value)) => file_name = Some(value.trim_matches('"')),
                _ => return cannot("takes only `type` and `filename` after a semicolon"),
            }
        }
    }
    let spell = |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let file_name = file_name.map(|name| format!("; filename=\"{}\"", spell(name))).unwrap_or_default();
    let kind = kind.map(|kind| format!("Content-Type: {kind}\r\n")).unwrap_or_default();
    let name = spell(name);
    Ok(format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"{name}\"{file_name}\r\n{kind}\r\n{content}\r\n"))
}
