//! Which hosts a session may reach, and what it shows to get in at each.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::HeaderMap;
use hyper::header::{AUTHORIZATION, HeaderValue};
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::sign::CertifiedKey;
use url::Url;

use super::roots::tidy_pem;
use super::{HostPattern, Refusal, authority};

/// The default allows every host, and shows nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Access {
    /// Empty for every host.
    pub allowed_hosts: Vec<HostPattern>,
    /// At most one for each origin.
    pub credentials: Vec<Arc<Credentials>>,
}

#[derive(Debug, PartialEq)]
pub struct Credentials {
    pub origin: Url,
    pub headers: HeaderMap,
    /// The user's name and password.
    pub basic: Option<(String, String)>,
    pub identity: Option<Identity>,
}

impl Access {
    pub fn check(&self, url: &Url) -> Result<(), Refusal> {
        let is_allowed = self.allowed_hosts.is_empty() || self.allowed_hosts.iter().any(|host| host.matches(url));
        if is_allowed { Ok(()) } else { Err(Refusal::NotAllowed(authority(url))) }
    }

    fn credentials_for(&self, url: &Url) -> Option<&Credentials> {
        self.credentials.iter().find(|own| own.origin.origin() == url.origin()).map(AsRef::as_ref)
    }

    pub fn identity_for(&self, url: &Url) -> Option<&Identity> {
        self.credentials_for(url)?.identity.as_ref()
    }

    /// Adds the headers of the origin of `url`. A request that has its own `Authorization` gets no basic one.
    pub fn add_headers(&self, url: &Url, headers: &mut HeaderMap) {
        let Some(credentials) = self.credentials_for(url) else { return };
        headers.extend(credentials.headers.clone());
        if let Some(value) = credentials.basic.as_ref().and_then(|(name, password)| basic_authorization(name, password))
        {
            headers.entry(AUTHORIZATION).or_insert(value);
        }
    }

    /// Whether a tunnel to the host and port of `url` leads to an origin that has credentials.
    pub(super) fn has_credentials_at(&self, url: &Url) -> bool {
        self.credentials.iter().any(|own| authority(&own.origin) == authority(url))
    }
}

pub(super) fn basic_authorization(name: &str, password: &str) -> Option<HeaderValue> {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{name}:{password}"))).try_into().ok()
}

/// A client certificate with its key.
#[derive(Clone, Debug)]
pub struct Identity(pub(super) Arc<CertifiedKey>);

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.0.cert == other.0.cert
    }
}

#[derive(Debug, thiserror::Error)]
pub enum IdentityError {
    #[error("cannot read {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error(
        "{0} holds no PEM certificate; convert a .p12 or .pfx file with `openssl pkcs12 -in {0} -out client.pem -nodes`"
    )]
    NoCertificate(String),
    #[error(
        "{0} holds no private key in plain PEM; name the key's file in `key`, \
         and take a passphrase off with `openssl pkey -in {0} -out client.key`"
    )]
    NoKey(String),
    #[error("the key in {0} does not go with the client certificate: {1}")]
    Mismatch(String, tokio_rustls::rustls::Error),
}

impl Identity {
    pub fn read(certificate: &Path, key: &Path) -> Result<Self, IdentityError> {
        let read = |path: &Path| match std::fs::read(path) {
            Ok(bytes) => Ok(tidy_pem(&bytes)),
            Err(source) => Err(IdentityError::Unreadable { path: path.into(), source }),
        };
        let chain: Vec<_> = CertificateDer::pem_slice_iter(read(certificate)?.as_bytes()).flatten().collect();
        if chain.is_empty() {
            return Err(IdentityError::NoCertificate(certificate.display().to_string()));
        }
        let (private, key) = (PrivateKeyDer::from_pem_slice(read(key)?.as_bytes()), key.display().to_string());
        let private = private.map_err(|_| IdentityError::NoKey(key.clone()))?;
        let certified = CertifiedKey::from_der(chain, private, &aws_lc_rs::default_provider());
        certified.map(|certified| Self(certified.into())).map_err(|error| IdentityError::Mismatch(key, error))
    }
}

/// What to do about a 401 from `url`, whose `WWW-Authenticate` headers say `offered`.
pub(super) fn explain_challenge(url: &Url, offered: &str) -> Option<String> {
    let schemes: Vec<_> = offered.split([',', '\n']).filter_map(|offer| offer.split_whitespace().next()).collect();
    let offers = |scheme: &&str| schemes.iter().any(|own| own.eq_ignore_ascii_case(scheme));
    let origin = url.origin().ascii_serialization();
    if offers(&"Basic") {
        return Some(format!(
            "{origin} asks for a user name and password (401); set or correct its `basicAuth` under `origins`"
        ));
    }
    let unspoken: Vec<_> = ["Negotiate", "NTLM", "Digest"].into_iter().filter(offers).collect();
    (!unspoken.is_empty()).then(|| {
        format!(
            "{origin} asks for {} authentication (401), which airstep does not support on any engine; \
             give the test account a sign-in form, basic authentication or a client certificate, \
             or put a proxy that signs in with Kerberos or NTLM in front of the app",
            unspoken.join(" or ")
        )
    })
}
