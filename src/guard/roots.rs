//! The trusted CA roots. Nothing but `RUNNER_CA_CERT` is read until it is needed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio_rustls::rustls::client::WebPkiServerVerifier;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::crypto::{self, CryptoProvider};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::sign::SingleCertAndKey;
use tokio_rustls::rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::{Identity, SettingError};

/// Where Debian, Red Hat, SUSE and Alpine keep all their roots in one file.
const HOST_BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

#[derive(Debug)]
pub(super) struct Roots {
    pub extra: Vec<CertificateDer<'static>>,
    host_file: Option<PathBuf>,
    host_folders: Option<String>,
    provider: Arc<CryptoProvider>,
    pem: OnceLock<Vec<u8>>,
    verifier: OnceLock<Result<Arc<WebPkiServerVerifier>, Error>>,
}

impl Roots {
    pub fn read(variable: &impl Fn(&str) -> Option<String>) -> Result<Self, SettingError> {
        Ok(Self {
            extra: variable("RUNNER_CA_CERT").map(|path| read_extra(path.into())).transpose()?.unwrap_or_default(),
            host_file: variable("SSL_CERT_FILE").map(PathBuf::from),
            host_folders: variable("SSL_CERT_DIR"),
            provider: Arc::new(crypto::aws_lc_rs::default_provider()),
            pem: OnceLock::new(),
            verifier: OnceLock::new(),
        })
    }

    /// The host's bundle is passed on unparsed, because every engine start asks for this.
    pub fn pem(&self) -> &[u8] {
        self.pem.get_or_init(|| {
            let bundle =
                self.host_file.as_deref().or_else(|| HOST_BUNDLES.iter().map(Path::new).find(|at| at.exists()));
            let mut pem = bundle.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
            for folder in self.host_folders.iter().flat_map(std::env::split_paths) {
                if bundle.and_then(Path::parent) != Some(&folder) {
                    append_pem(&mut pem, &rustls_native_certs::load_certs_from_paths(None, Some(&folder)).certs);
                }
            }
            if !CertificateDer::pem_slice_iter(&pem).any(|root| root.is_ok()) {
                append_pem(&mut pem, webpki_root_certs::TLS_SERVER_ROOT_CERTS);
            }
            append_pem(&mut pem, &self.extra);
            pem
        })
    }

    /// A TLS configuration that parses the roots at its first handshake.
    pub fn tls(self: &Arc<Self>, identity: Option<&Identity>) -> ClientConfig {
        let config = ClientConfig::builder_with_provider(self.provider.clone())
            .with_safe_default_protocol_versions()
            .expect("the default provider supports the default versions")
            .dangerous()
            .with_custom_certificate_verifier(self.clone());
        match identity {
            Some(identity) => config.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity.0.clone()))),
            None => config.with_no_client_auth(),
        }
    }

    fn verifier(&self) -> Result<&WebPkiServerVerifier, Error> {
        let verifier = self.verifier.get_or_init(|| {
            let mut store = RootCertStore::empty();
            store.add_parsable_certificates(CertificateDer::pem_slice_iter(self.pem()).flatten());
            WebPkiServerVerifier::builder_with_provider(store.into(), self.provider.clone())
                .build()
                .map_err(|error| Error::General(error.to_string()))
        });
        verifier.as_deref().map_err(Error::clone)
    }
}

impl ServerCertVerifier for Roots {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.verifier()?.verify_server_cert(leaf, chain, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier()?.verify_tls12_signature(message, leaf, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier()?.verify_tls13_signature(message, leaf, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

/// PEM as editors save it, in the form that the parser takes.
pub(super) fn tidy_pem(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.split(['\r', '\n']).map(str::trim).collect::<Vec<_>>().join("\n")
}

/// Reads PEM, or one DER certificate as Windows exports it.
fn read_extra(path: PathBuf) -> Result<Vec<CertificateDer<'static>>, SettingError> {
    let bytes = std::fs::read(&path).map_err(|source| SettingError::UnreadableRoots { path: path.clone(), source })?;
    let text = tidy_pem(&bytes);
    let roots = match CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(roots) if roots.is_empty() => vec![CertificateDer::from(bytes)],
        Ok(roots) => roots,
        Err(_) => return Err(SettingError::BadRoots(path)),
    };
    match RootCertStore::empty().add_parsable_certificates(roots.clone()) {
        (_, 0) => Ok(roots),
        _ => Err(SettingError::BadRoots(path)),
    }
}

fn append_pem(pem: &mut Vec<u8>, roots: &[CertificateDer<'_>]) {
    for root in roots {
        pem.extend(b"\n-----BEGIN CERTIFICATE-----\n");
        for line in BASE64_STANDARD.encode(root).as_bytes().chunks(64) {
            pem.extend(line);
            pem.push(b'\n');
        }
        pem.extend(b"-----END CERTIFICATE-----\n");
    }
}
