//! The key with which the proxy stands in for an HTTPS host whose requests it must change.
//!
//! It is made anew in each process, never leaves memory, and is trusted only by the engines that this process starts.

use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, PublicKeyData, SigningKey};
use sha2::{Digest, Sha256};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

use super::Cause;
use super::dial::broken;

/// Every engine must trust the key from its start, and seeding the TLS library's generator takes longer than most
/// pages. So the key comes from the system's generator, and nothing is signed until a host is stood in for.
static KEY: LazyLock<(PrivateKeyDer, KeyPair)> = LazyLock::new(|| {
    // RFC 5915: a sequence of the version and 32 octets. Nearly every such number is a key.
    const HEAD: [u8; 7] = [0x30, 37, 0x02, 1, 1, 0x04, 32];
    loop {
        let der = PrivateKeyDer::Sec1([&HEAD[..], &rand::random::<[u8; 32]>()].concat().into());
        if let Ok(pair) = KeyPair::from_der_and_sign_algo(&der, &rcgen::PKCS_ECDSA_P256_SHA256) {
            return (der, pair);
        }
    }
});

/// No verifier checks the signature of a root that it has been given.
struct Unsigned;

impl PublicKeyData for Unsigned {
    fn der_bytes(&self) -> &[u8] {
        KEY.1.der_bytes()
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        KEY.1.algorithm()
    }
}

impl SigningKey for Unsigned {
    fn sign(&self, _: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        Ok(vec![0])
    }
}

fn root() -> CertificateParams {
    let mut root = CertificateParams::default();
    root.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    root.distinguished_name.push(DnType::CommonName, "airstep");
    root
}

/// For the engines that read a file of roots.
pub fn issuer_pem() -> String {
    root().self_signed(&Unsigned).expect("the root's fields are valid").pem()
}

/// For Chromium: the SHA-256 of the public key, in base64.
pub fn issuer_pin() -> String {
    BASE64_STANDARD.encode(Sha256::digest(KEY.1.subject_public_key_info()))
}

pub(super) fn acceptor_for(host: &str) -> Result<TlsAcceptor, Cause> {
    let (der, pair) = &*KEY;
    let leaf = CertificateParams::new([host.trim_matches(['[', ']']).to_owned()])
        .and_then(|leaf| leaf.signed_by(pair, &Issuer::new(root(), pair)))
        .map_err(broken)?;
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(vec![leaf.into()], der.clone_key()))
        .map_err(broken)?;
    Ok(Arc::new(config).into())
}
