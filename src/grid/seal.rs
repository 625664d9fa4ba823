//! Keeps what runners and a submitter tell each other from the broker.
//!
//! The broker knows `API_TOKEN`, so no key comes from that. Each side makes an X25519 key for one run, in memory only.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::agreement::{PrivateKey, UnparsedPublicKey, X25519, agree};
use sha2::{Digest, Sha256};

pub type PublicKey = [u8; 32];

pub struct KeyPair {
    private: PrivateKey,
    pub public: PublicKey,
}

/// What only the holders of two key pairs can make and open.
pub struct Seal(LessSafeKey);

impl KeyPair {
    pub fn generate() -> Self {
        let private = PrivateKey::generate(&X25519).expect("the system has randomness");
        let public = private.compute_public_key().expect("a new key is valid");
        Self { public: public.as_ref().try_into().expect("an X25519 key has 32 bytes"), private }
    }

    /// `None` if `peer` is not a key.
    pub fn seal_with(&self, peer: &PublicKey) -> Option<Seal> {
        let (first, second) = (peer.min(&self.public), peer.max(&self.public));
        let derive = |shared: &[u8]| {
            let key = Sha256::new().chain_update(shared).chain_update(first).chain_update(second).finalize();
            UnboundKey::new(&AES_256_GCM, &key).map_err(drop)
        };
        agree(&self.private, UnparsedPublicKey::new(&X25519, peer), (), derive).ok().map(LessSafeKey::new).map(Seal)
    }
}

impl Seal {
    pub fn close(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        let nonce: [u8; NONCE_LEN] = rand::random();
        let sealed = self.0.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut bytes);
        sealed.expect("no message comes near the cipher's limit");
        bytes.extend(nonce);
        bytes
    }

    /// `None` if the bytes were changed, or sealed for someone else.
    pub fn open(&self, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
        let (sealed, nonce) = bytes.split_last_chunk_mut::<NONCE_LEN>()?;
        let length = self.0.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), sealed).ok()?.len();
        bytes.truncate(length);
        Some(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_two_sides_open_a_message_and_only_unchanged() {
        let [one, other, third] = [(); 3].map(|()| KeyPair::generate());
        let mut sealed = one.seal_with(&other.public).unwrap().close(b"hunter2".to_vec());
        let seal = other.seal_with(&one.public).unwrap();
        assert_eq!(seal.open(sealed.clone()).unwrap(), b"hunter2");
        assert!(third.seal_with(&one.public).unwrap().open(sealed.clone()).is_none());
        sealed[0] ^= 1;
        assert!(seal.open(sealed).is_none() && seal.open(Vec::new()).is_none());
    }
}
