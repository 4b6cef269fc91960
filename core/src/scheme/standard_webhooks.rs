//! Standard Webhooks 1.0: an HMAC-SHA256 of `<id>.<time>.<body>`, with each part in its own header.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use hmac::digest::CtOutput;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use zeroize::Zeroizing;

use super::{Key, Scheme, SchemeKind, Secret, malformed, unix_time};
use crate::{Error, ErrorCode, Result};

/// An HMAC's output. Its `==` takes constant time.
type Tag = CtOutput<Hmac<Sha256>>;

pub(crate) struct StandardWebhooks;

impl Scheme for StandardWebhooks {
    fn kind(&self) -> SchemeKind {
        SchemeKind::StandardWebhooks
    }

    fn headers(&self) -> &[&'static str] {
        &["webhook-signature", "webhook-id", "webhook-timestamp"]
    }

    fn raw_key(&self, bytes: &[u8]) -> Secret {
        let mac = Hmac::new_from_slice(bytes).expect("HMAC takes a key of any length");
        Secret(Arc::new(HmacKey(mac)))
    }

    /// The key is the decoded bytes. HMAC would treat a key of zeros as the empty key.
    fn key(&self, secret: &str) -> Result<Secret> {
        let encoded = secret.strip_prefix("whsec_").unwrap_or(secret).trim_end_matches('=');
        match BASE64_STANDARD_NO_PAD.decode(encoded).map(Zeroizing::new) {
            Ok(key) if key.iter().any(|&byte| byte != 0) => Ok(self.raw_key(&key)),
            _ => Err(Error::config(
                "this provider's secret must be whsec_ and then a key in Base64: \
                 copy it whole, with no quotes around it",
            )),
        }
    }
}

struct HmacKey(Hmac<Sha256>);

impl HmacKey {
    fn tag(&self, id: &[u8], time: &[u8], body: &[u8]) -> Tag {
        let parts = [id, b".", time, b".", body];
        parts.into_iter().fold(self.0.clone(), Mac::chain_update).finalize()
    }
}

impl Key for HmacKey {
    fn verify(&self, body: &[u8], headers: &[Cow<'_, [u8]>]) -> Result<Option<i64>> {
        let (tags, id, time) =
            (tags(&headers[0]), headers[1].trim_ascii(), headers[2].trim_ascii());
        // With a dot in the id, the same signed bytes could be split into another time and body.
        if id.contains(&b'.') {
            return Err(malformed("webhook-id has a dot in it"));
        }
        let signed_at =
            unix_time(time).ok_or_else(|| malformed("webhook-timestamp is not 1 to 18 digits"))?;
        if tags.is_empty() {
            return Err(malformed("webhook-signature has no v1,<32 bytes in Base64>"));
        }
        if !tags.contains(&self.tag(id, time, body)) {
            return Err(Error::new(
                ErrorCode::SignatureMismatch,
                "the signature does not match: check that the secret is the account's current \
                 one, and that the body is the raw bytes that arrived",
            ));
        }
        Ok(Some(signed_at))
    }

    fn sign(&self, event_id: &str, body: &[u8], now: i64) -> Vec<String> {
        let id = event_id.replace(|c: char| c == '.' || !c.is_ascii_graphic(), "_");
        let id = if id.is_empty() { "msg".to_owned() } else { format!("{id:.255}") };
        let tag = self.tag(id.as_bytes(), now.to_string().as_bytes(), body);
        vec![format!("v1,{}", BASE64_STANDARD.encode(tag.as_bytes())), id, now.to_string()]
    }
}

/// Reads `v1,<tag> v1,<tag>`, and skips other versions. A repeated header was joined by a comma.
fn tags(header: &[u8]) -> Vec<Tag> {
    let words = || header.split(|&byte| byte == b',' || byte.is_ascii_whitespace());
    let texts = words().zip(words().skip(1)).filter(|(version, _)| version == b"v1");
    let tags = texts.filter_map(|(_, text)| BASE64_STANDARD.decode(text).ok());
    tags.filter_map(|tag| Some(Tag::new(tag.as_slice().try_into().ok()?))).collect()
}
