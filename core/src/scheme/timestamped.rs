//! One header, `t=<Unix seconds>,v1=<HMAC-SHA256 of "<t>.<body>" in hex>`. The key is the whole
//! secret, `whsec_` included.

use std::borrow::Cow;
use std::sync::Arc;

use hex::FromHex;
use hmac::digest::CtOutput;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::{Key, Scheme, SchemeKind, Secret, unix_time};
use crate::{Error, ErrorCode, Result};

/// An HMAC's output. Its `==` takes constant time.
type Tag = CtOutput<Hmac<Sha256>>;

pub(crate) struct Timestamped {
    pub header: &'static str,
}

impl Scheme for Timestamped {
    fn kind(&self) -> SchemeKind {
        SchemeKind::Timestamped
    }

    fn headers(&self) -> &[&'static str] {
        std::slice::from_ref(&self.header)
    }

    fn raw_key(&self, bytes: &[u8]) -> Secret {
        let mac = Hmac::new_from_slice(bytes).expect("HMAC takes a key of any length");
        Secret(Arc::new(HmacKey(mac)))
    }
}

struct HmacKey(Hmac<Sha256>);

impl HmacKey {
    fn tag(&self, timestamp: &[u8], body: &[u8]) -> Tag {
        let mut mac = self.0.clone();
        mac.update(timestamp);
        mac.update(b".");
        mac.update(body);
        mac.finalize()
    }
}

impl Key for HmacKey {
    fn verify(&self, body: &[u8], headers: &[Cow<'_, [u8]>]) -> Result<Option<i64>> {
        let Header { timestamp, signed_at, tags } = Header::parse(&headers[0])?;
        if !tags.contains(&self.tag(timestamp, body)) {
            return Err(Error::new(
                ErrorCode::SignatureMismatch,
                "the signature does not match: check that the secret is this endpoint's, whsec_ \
                 included, and that the body is the raw bytes, not JSON that was parsed and \
                 written again",
            ));
        }
        Ok(Some(signed_at))
    }

    fn sign(&self, _event_id: &str, body: &[u8], now: i64) -> Vec<String> {
        let tag = self.tag(now.to_string().as_bytes(), body);
        vec![format!("t={now},v1={}", hex::encode(tag.as_bytes()))]
    }
}

struct Header<'a> {
    /// Signed as the digits that came, leading zeros included.
    timestamp: &'a [u8],
    signed_at: i64,
    tags: Vec<Tag>,
}

impl<'a> Header<'a> {
    /// Skips unknown fields and unreadable tags, which a later version of the scheme may add.
    fn parse(value: &'a [u8]) -> Result<Self> {
        let (mut timestamp, mut tags) = (None, Vec::new());
        for field in value.split(|&byte| byte == b',') {
            let Some(equals) = field.iter().position(|&byte| byte == b'=') else { continue };
            let text = field[equals + 1..].trim_ascii();
            match field[..equals].trim_ascii() {
                b"t" if timestamp.is_some_and(|earlier| earlier != text) => {
                    return Err(malformed("it has two different t values"));
                }
                b"t" => timestamp = Some(text),
                b"v1" => tags.extend(<[u8; 32]>::from_hex(text).map(|tag| Tag::new(tag.into()))),
                _ => {}
            }
        }
        let timestamp = timestamp.ok_or_else(|| malformed("it has no t"))?;
        let signed_at = unix_time(timestamp).ok_or_else(|| malformed("t is not 1 to 18 digits"))?;
        if tags.is_empty() {
            return Err(malformed("it has no v1 of 64 hex digits"));
        }
        Ok(Self { timestamp, signed_at, tags })
    }
}

fn malformed(reason: &str) -> Error {
    super::malformed(format!(
        "the signature header is not t=<Unix seconds>,v1=<64 hex digits>: {reason}"
    ))
}
