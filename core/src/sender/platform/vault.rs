//! Makes endpoints' secrets, and keeps them encrypted in the store.

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use zeroize::Zeroizing;

use super::Sender;
use crate::db::script::Statement;
use crate::random;
use crate::{Error, Result};

/// A stored secret's first byte.
const PLAIN: u8 = 0;
const SEALED: u8 = 1;
const NONCE_BYTES: usize = 24;

pub(super) fn new_secret() -> Result<String> {
    let mut secret = String::from("whsec_");
    let length = secret.len() + 40;
    while secret.len() < length {
        // Dropping the other bytes leaves each letter and digit equally likely.
        let usable = random::bytes::<256>()?.into_iter().filter(u8::is_ascii_alphanumeric);
        secret.extend(usable.take(length - secret.len()).map(char::from));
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
    pub fn seal(&self, endpoint: &str, secret: &str) -> Result<Vec<u8>> {
        let Some(cipher) = &self.0 else { return Ok([&[PLAIN], secret.as_bytes()].concat()) };
        let nonce = random::bytes::<NONCE_BYTES>()?;
        let payload = Payload { msg: secret.as_bytes(), aad: endpoint.as_bytes() };
        let sealed = cipher.encrypt(&nonce.into(), payload).expect("only gigabytes are too long");
        Ok([&[SEALED], &nonce[..], &sealed].concat())
    }

    pub fn open(&self, endpoint: &str, stored: &[u8]) -> Result<Zeroizing<String>> {
        let secret = match (stored.split_first(), &self.0) {
            (Some((&PLAIN, secret)), _) => Some(secret.to_vec()),
            (Some((&SEALED, rest)), Some(cipher)) => {
                rest.split_first_chunk::<NONCE_BYTES>().and_then(|(nonce, msg)| {
                    cipher.decrypt(nonce.into(), Payload { msg, aad: endpoint.as_bytes() }).ok()
                })
            }
            _ => None,
        };
        secret.and_then(|secret| String::from_utf8(secret).ok()).map(Zeroizing::new).ok_or_else(
            || {
                Error::config(
                    "the store's secrets are encrypted, and the master key is missing or wrong",
                )
            },
        )
    }
}

impl Sender {
    /// Refuses a missing or wrong master key, and encrypts what was stored before there was one.
    pub(super) fn adopt_secrets(&self) -> Result<()> {
        const FIND: &str =
            "SELECT id, secret FROM fiscalhook_endpoints WHERE substr(secret, 1, 1) = ?1 LIMIT ?2";
        const REPLACE: &str =
            "UPDATE fiscalhook_endpoints SET secret = ?1 WHERE id = ?2 AND secret = ?3";
        let vault = &self.0.vault;
        let find =
            |form: u8, most: i64| self.run([Statement::new(FIND).bytes([form]).number(most)]);
        for mut row in find(SEALED, 1)? {
            vault.open(&row.take::<String>()?, &row.take::<Vec<u8>>()?)?;
        }
        while vault.0.is_some() {
            let mut script = Vec::new();
            for mut row in find(PLAIN, 500)? {
                let (id, plain): (String, Vec<u8>) = (row.take()?, row.take()?);
                let sealed = vault.seal(&id, &vault.open(&id, &plain)?)?;
                script.push(Statement::new(REPLACE).bytes(sealed).text(id.as_str()).bytes(plain));
            }
            if script.is_empty() {
                break;
            }
            self.run_long(&script.iter().collect::<Vec<_>>())?;
        }
        Ok(())
    }
}
