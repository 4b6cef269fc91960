//! Makes endpoints' secrets, and keeps them encrypted in the store.

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use zeroize::Zeroizing;

use super::outbox::{Outbox, SecretChange, StoredSecret};
use crate::{Error, Result, random};

/// A stored secret's first byte.
const PLAIN: u8 = 0;
const SEALED: u8 = 1;

const SECRET_BYTES: usize = "whsec_".len() + 40;
const NONCE_BYTES: usize = 24;
const TAG_BYTES: usize = 16;

/// How many secrets a master key is tried on, since one of them may be damaged.
const KEY_TRIALS: i64 = 100;
const ENCRYPT_BATCH: usize = 500;

pub(super) fn new_secret() -> Result<String> {
    let mut secret = String::from("whsec_");
    while secret.len() < SECRET_BYTES {
        // Dropping the other bytes leaves each letter and digit equally likely.
        let usable = random::bytes::<256>()?.into_iter().filter(u8::is_ascii_alphanumeric);
        secret.extend(usable.take(SECRET_BYTES - secret.len()).map(char::from));
    }
    Ok(secret)
}

pub(super) struct Vault(Option<XChaCha20Poly1305>);

impl Vault {
    pub fn new(master_key: Option<&str>) -> Result<Self> {
        let Some(text) = master_key else { return Ok(Self(None)) };
        let mut key = Zeroizing::new([0; 32]);
        hex::decode_to_slice(text.trim(), &mut *key).map_err(|_| {
            Error::config(
                "the master key must be 64 hex digits: make one with openssl rand -hex 32",
            )
        })?;
        Ok(Self(Some(XChaCha20Poly1305::new((&*key).into()))))
    }

    /// The endpoint's id is authenticated too, so a secret cannot be moved to another's row.
    pub fn seal(&self, endpoint: &str, secret: &[u8]) -> Result<Vec<u8>> {
        let Some(cipher) = &self.0 else { return Ok([&[PLAIN], secret].concat()) };
        let nonce = random::bytes::<NONCE_BYTES>()?;
        let payload = Payload { msg: secret, aad: endpoint.as_bytes() };
        let sealed = cipher.encrypt(&nonce.into(), payload).expect("only gigabytes are too long");
        Ok([&[SEALED], &nonce[..], &sealed].concat())
    }

    /// Gives `None` for a secret that is damaged, or encrypted with another key.
    pub fn open(&self, endpoint: &str, stored: &[u8]) -> Option<Zeroizing<String>> {
        let secret = match (stored.split_first(), &self.0) {
            (Some((&PLAIN, secret)), _) => Some(secret.to_vec()),
            (Some((&SEALED, rest)), Some(cipher)) => {
                rest.split_first_chunk::<NONCE_BYTES>().and_then(|(nonce, msg)| {
                    cipher.decrypt(nonce.into(), Payload { msg, aad: endpoint.as_bytes() }).ok()
                })
            }
            _ => None,
        };
        String::from_utf8(secret?).ok().map(Zeroizing::new)
    }

    pub fn require_key_for(&self, stored: &[u8]) -> Result<()> {
        if self.0.is_none() && is_sealed(stored) {
            return Err(wrong_key());
        }
        Ok(())
    }

    /// Refuses a missing or wrong master key.
    pub fn check_key(&self, outbox: &dyn Outbox) -> Result<()> {
        let mut sealed = outbox.secrets(SEALED, KEY_TRIALS)?;
        sealed.retain(|it| is_sealed(&it.secret));
        if sealed.is_empty()
            || sealed.iter().any(|it| self.open(&it.endpoint, &it.secret).is_some())
        {
            return Ok(());
        }
        Err(wrong_key())
    }

    /// Encrypts the secrets that were stored before there was a master key.
    pub fn encrypt_plain_secrets(&self, outbox: &dyn Outbox) -> Result<()> {
        if self.0.is_none() {
            return Ok(());
        }
        for batch in outbox.secrets(PLAIN, i64::MAX)?.chunks(ENCRYPT_BATCH) {
            let mut changes = Vec::new();
            for StoredSecret { endpoint, secret } in batch {
                let new = self.seal(endpoint, secret.strip_prefix(&[PLAIN]).unwrap_or(secret))?;
                changes.push(SecretChange { endpoint, old: Some(secret), new });
            }
            outbox.set_secrets(&changes)?;
        }
        Ok(())
    }
}

/// The length is checked too, so that a damaged secret is not taken for a sign of a wrong key.
fn is_sealed(stored: &[u8]) -> bool {
    stored.len() == 1 + NONCE_BYTES + SECRET_BYTES + TAG_BYTES && stored[0] == SEALED
}

fn wrong_key() -> Error {
    Error::config("the store's secrets are encrypted, and the master key is missing or wrong")
}
