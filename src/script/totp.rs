//! One-time codes of RFC 6238, as authenticator apps make them.

use data_encoding::BASE32_NOPAD;
use hmac::{EagerHash, Hmac, KeyInit, Mac};
use serde::Deserialize;
use url::Url;

/// The arguments of `totp()`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Totp {
    /// In base32, or an `otpauth://` address that may also give the next three.
    pub secret: String,
    digits: Option<u32>,
    /// Seconds.
    period: Option<u32>,
    algorithm: Option<String>,
    /// Seconds since 1970. The default is now.
    pub time: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
pub enum TotpError {
    #[error("totp() needs the secret in base32 (letters and the digits 2 to 7), or its otpauth:// address")]
    Secret,
    #[error("totp() takes 6 to 9 digits, a period of 1 s or more, and the algorithm SHA1, SHA256 or SHA512")]
    Setting,
}

impl Totp {
    /// Takes what the options leave out from an `otpauth://` address.
    pub fn unpack(&mut self) -> Result<(), TotpError> {
        for (name, value) in Url::parse(self.secret.trim()).iter().flat_map(Url::query_pairs) {
            let number = || value.parse().map_err(|_| TotpError::Setting);
            match &*name {
                "secret" => self.secret = value.to_string(),
                "digits" => _ = self.digits.get_or_insert(number()?),
                "period" => _ = self.period.get_or_insert(number()?),
                "algorithm" => _ = self.algorithm.get_or_insert(value.to_string()),
                _ => {}
            }
        }
        let is_sound = (6..=9).contains(&self.digits.unwrap_or(6)) && self.period != Some(0);
        is_sound.then_some(()).ok_or(TotpError::Setting)
    }

    pub fn period(&self) -> f64 {
        self.period.unwrap_or(30).into()
    }

    pub fn code_at(&self, seconds: f64) -> Result<String, TotpError> {
        let bare =
            self.secret.replace(|letter: char| letter.is_whitespace() || "-=".contains(letter), "").to_uppercase();
        // Secrets are often random letters, whose last bits are not the zeros that an encoder would leave.
        let mut lenient = BASE32_NOPAD.specification();
        lenient.check_trailing_bits = false;
        let key = lenient.encoding().ok().and_then(|base32| base32.decode(bare.as_bytes()).ok());
        let key = key.filter(|key| !key.is_empty()).ok_or(TotpError::Secret)?;
        let counter = ((seconds / self.period()) as u64).to_be_bytes();
        let hash = match self.algorithm.as_deref().unwrap_or("SHA1").replace('-', "").to_uppercase().as_str() {
            "SHA1" => sign::<sha1::Sha1>(&key, &counter),
            "SHA256" => sign::<sha2::Sha256>(&key, &counter),
            "SHA512" => sign::<sha2::Sha512>(&key, &counter),
            _ => return Err(TotpError::Setting),
        };
        let start = usize::from(hash[hash.len() - 1] & 0xf);
        let number = hash[start..start + 4].iter().fold(0, |number, byte| number << 8 | u32::from(*byte)) & 0x7fff_ffff;
        let digits = self.digits.unwrap_or(6);
        Ok(format!("{:0width$}", number % 10_u32.pow(digits), width = digits as usize))
    }
}

fn sign<Hash: EagerHash>(key: &[u8], message: &[u8]) -> Vec<u8> {
    let mac = Hmac::<Hash>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(message).finalize().into_bytes().to_vec()
}
