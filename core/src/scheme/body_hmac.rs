//! An HMAC of the body alone, written as `sha256=<hex>` or `sha1=<hex>`. No time is signed, so a
//! recorded request verifies for ever.

use std::borrow::Cow;
use std::sync::Arc;

use hmac::{Hmac, KeyInit, Mac};
use sha1::Sha1;
use sha2::Sha256;

use super::{Key, Scheme, SchemeKind, Secret, malformed};
use crate::{Error, ErrorCode, Result};

pub(crate) struct BodyHmac {
    pub header: &'static str,
    pub hash: Hash,
}

pub(crate) enum Hash {
    /// SHA-1's collisions do not weaken an HMAC.
    Sha1,
    Sha256,
}

impl Scheme for BodyHmac {
    fn kind(&self) -> SchemeKind {
        SchemeKind::BodyHmac
    }

    fn headers(&self) -> &[&'static str] {
        std::slice::from_ref(&self.header)
    }

    fn raw_key(&self, bytes: &[u8]) -> Secret {
        Secret(match self.hash {
            Hash::Sha1 => Arc::new(HmacKey::<Hmac<Sha1>>::new("sha1=", bytes)),
            Hash::Sha256 => Arc::new(HmacKey::<Hmac<Sha256>>::new("sha256=", bytes)),
        })
    }
}

struct HmacKey<M> {
    prefix: &'static str,
    mac: M,
}

impl<M: Mac + KeyInit + Clone> HmacKey<M> {
    fn new(prefix: &'static str, key: &[u8]) -> Self {
        Self { prefix, mac: M::new_from_slice(key).expect("HMAC takes a key of any length") }
    }

    fn tag_in(&self, header: &[u8]) -> Option<Vec<u8>> {
        let (prefix, digits) = header.trim_ascii().split_at_checked(self.prefix.len())?;
        if !prefix.eq_ignore_ascii_case(self.prefix.as_bytes()) {
            return None;
        }
        hex::decode(digits).ok().filter(|tag| tag.len() == M::output_size())
    }
}

impl<M> Key for HmacKey<M>
where
    M: Mac + KeyInit + Clone + Send + Sync + std::panic::UnwindSafe + std::panic::RefUnwindSafe,
{
    fn verify(&self, body: &[u8], headers: &[Cow<'_, [u8]>]) -> Result<Option<i64>> {
        let Some(tag) = self.tag_in(&headers[0]) else {
            let (prefix, digits) = (self.prefix, 2 * M::output_size());
            return Err(malformed(format!(
                "the signature header is not {prefix} and {digits} hex digits"
            )));
        };
        if self.mac.clone().chain_update(body).verify_slice(&tag).is_err() {
            return Err(Error::new(
                ErrorCode::SignatureMismatch,
                "the signature does not match: check that the secret is the provider's current \
                 one, and that the body is the raw bytes that arrived",
            ));
        }
        Ok(None)
    }

    fn sign(&self, _event_id: &str, body: &[u8], _now: i64) -> Vec<String> {
        let tag = self.mac.clone().chain_update(body).finalize();
        vec![format!("{}{}", self.prefix, hex::encode(tag.as_bytes()))]
    }
}
