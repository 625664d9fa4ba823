//! Who and where the user is: the keys that the config, a flow's header and `switchBrowser` share.

use std::fmt;
use std::marker::PhantomData;
use std::path::PathBuf;
use std::str::FromStr;

use serde_json::Value as Json;
use url::Url;

use super::yaml::record::record;
use super::yaml::shape::{Entries, Shape};
use super::yaml::word::parsed;
use super::yaml::{Late, Node, Reader, suggest};
use crate::guard::HostPattern;

record! {
    #[derive(Default)]
    pub struct World {
        /// The user's language and country, such as `de-DE`.
        "locale" locale: Option<Late<Locale>> as Option<Evaluated<Locale>>,
        /// Such as `Europe/Berlin`.
        "timeZone" | "timezone" time_zone: Option<Late<TimeZone>> as Option<Evaluated<TimeZone>>,
        /// What to show to get in, by origin, such as `https://app.corp`.
        "origins" origins: Option<Late<Origins>> as Option<Evaluated<Origins>>,
    }

    pub struct Entrance {
        "basicAuth" basic_auth: Option<BasicAuth>,
        /// Sent with every request to this origin.
        "headers" headers: Entries<String, String>,
        "clientCertificate" client_certificate: Option<ClientCertificate>,
    }

    pub struct BasicAuth {
        "username" username: String,
        "password" password: String,
    }

    pub struct ClientCertificate("cert") {
        /// A PEM file.
        "cert" cert: PathBuf,
        /// A PEM file. The default is `cert`.
        "key" key: Option<PathBuf>,
    }
}

pub type Origins = Entries<Origin, Entrance>;

/// A [`Late`] value that may hold `${…}` in the config too, where most text is taken as written.
pub struct Evaluated<S>(PhantomData<S>);

impl<T, S: Shape<T>> Shape<Late<T>> for Evaluated<S> {
    fn read(node: &Node, reader: &mut Reader) -> Option<Late<T>> {
        // In a step that has been filled in, `${…}` is part of a value.
        let templates = reader.templates || reader.command.is_empty();
        let outer = std::mem::replace(&mut reader.templates, templates);
        let value = Late::<S>::read(node, reader);
        reader.templates = outer;
        value
    }

    fn write(value: &Late<T>) -> Node {
        Late::<S>::write(value)
    }

    fn schema() -> Json {
        S::schema()
    }
}

/// An address of which only the scheme, host and port count.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin(pub Url);

impl FromStr for Origin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && !text.contains('*'));
        url.map(Self).ok_or_else(|| format!("`{text}` is not an origin; write one such as https://app.corp:8443"))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.origin().ascii_serialization())
    }
}

/// A language with an optional script and region, in the case that BCP 47 advises.
#[derive(Clone, Debug, PartialEq)]
pub struct Locale(String);

impl FromStr for Locale {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text.trim().split('.').next().unwrap_or_default().to_ascii_lowercase();
        let letters = |tag: &str| tag.bytes().all(|byte| byte.is_ascii_lowercase());
        let spell = |(index, tag): (usize, &str)| match (index, tag.len()) {
            (0, 2 | 3) if letters(tag) => Some(tag.to_owned()),
            (1, 4) if letters(tag) => Some(tag[..1].to_uppercase() + &tag[1..]),
            (1 | 2, 2) if letters(tag) => Some(tag.to_uppercase()),
            (1 | 2, 3) if tag.bytes().all(|byte| byte.is_ascii_digit()) => Some(tag.to_owned()),
            _ => None,
        };
        let tags: Option<Vec<_>> = bare.split(['-', '_']).enumerate().map(spell).collect();
        tags.map(|tags| Self(tags.join("-")))
            .ok_or_else(|| format!("`{text}` is not a locale; write one such as de-DE"))
    }
}

impl fmt::Display for Locale {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A name of the IANA database, which is inside the file.
#[derive(Clone, Debug, PartialEq)]
pub struct TimeZone(String);

impl FromStr for TimeZone {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let zone = jiff::tz::db().get(&text.trim().replace(' ', "_")).ok();
        zone.as_ref().and_then(|zone| zone.iana_name()).map(|name| Self(name.into())).ok_or_else(|| {
            let names: Vec<_> = jiff::tz::db().available().map(|name| name.to_string()).collect();
            let help = suggest(text, names.iter().map(String::as_str));
            format!("`{text}` is not a time zone; {}", help.unwrap_or_else(|| "write one such as Europe/Berlin".into()))
        })
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

parsed!(Origin, "an origin", { "type": "string" });
parsed!(Locale, "a locale, such as de-DE", { "type": "string" });
parsed!(TimeZone, "a time zone, such as Europe/Berlin", { "type": "string" });
parsed!(HostPattern, "a host", { "type": "string" });
