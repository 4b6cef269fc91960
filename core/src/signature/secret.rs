//! An endpoint's signing secret.

use std::fmt;
use std::mem::ManuallyDrop;

use hmac::KeyInit;
use hmac::block_api::HmacCore;
use hmac::digest::block_api::{Buffer, FixedOutputCore, UpdateCore};
use sha2::Sha256;

use super::Tag;
use crate::{Error, Result};

/// Holds only the keyed hash state, which never prints and is wiped on drop.
#[derive(Clone)]
pub(crate) struct Secret(HmacCore<Sha256>);

impl Secret {
    /// The key is the whole text, `whsec_` included. Blank text is no secret: anyone can sign
    /// with an empty key.
    pub fn new(text: &str) -> Option<Self> {
        Some(Self::trim(text))
            .filter(|text| !text.is_empty())
            .map(|text| Self::raw(text.as_bytes()))
    }

    /// Control characters count as padding because HMAC treats a key of NULs as the empty one.
    pub fn trim(text: &str) -> &str {
        text.trim_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}')
    }

    /// Any key, even an empty one. Never for a verifier.
    pub fn raw(key: &[u8]) -> Self {
        Self(HmacCore::new_from_slice(key).expect("HMAC takes a key of any length"))
    }

    /// The usable secrets of a list, which may be none.
    pub fn list(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Self> {
        let secrets = texts.into_iter();
        secrets.filter_map(|text| Self::new(text.as_ref())).collect()
    }

    pub fn required(text: &str) -> Result<Self> {
        Self::new(text).ok_or_else(Self::missing)
    }

    pub fn missing() -> Error {
        Error::config(
            "the secret is empty or unset: pass the endpoint's whsec_ secret, \
             and check that its environment variable reaches this process",
        )
    }

    pub fn tag(&self, timestamp: &[u8], body: &[u8]) -> Tag {
        let mut mac = self.0.clone();
        // It never holds the key, so it is spared the wipe that `Hmac` would give it.
        let mut buffer = ManuallyDrop::new(Buffer::<HmacCore<Sha256>>::default());
        for part in [timestamp, b".", body] {
            buffer.digest_blocks(part, |blocks| mac.update_blocks(blocks));
        }
        let mut tag = Default::default();
        mac.finalize_fixed_core(&mut buffer, &mut tag);
        tag.into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
