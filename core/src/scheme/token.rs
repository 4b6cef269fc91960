//! A secret token that comes back unchanged as a header's whole value. Nothing is signed, so it
//! proves who sent a request, and says nothing of its body or its time.

use std::borrow::Cow;
use std::sync::Arc;

use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use super::{Key, MAX_HEADER_BYTES, Scheme, SchemeKind, Secret};
use crate::{Error, ErrorCode, Result};

pub(crate) struct Token {
    /// The header that is used unless the user names another. It is empty if they must.
    pub header: &'static str,
}

impl Scheme for Token {
    fn kind(&self) -> SchemeKind {
        SchemeKind::Token
    }

    fn headers(&self) -> &[&'static str] {
        std::slice::from_ref(&self.header)
    }

    fn raw_key(&self, bytes: &[u8]) -> Secret {
        Secret(Arc::new(TokenKey(Zeroizing::new(bytes.to_vec()))))
    }

    /// Servers disagree on how to read any other byte in a header, so it might never match.
    fn key(&self, secret: &str) -> Result<Secret> {
        let is_printable = secret.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        if !is_printable || secret.len() > MAX_HEADER_BYTES {
            return Err(Error::config(
                "a token must be one line of up to 4096 ASCII characters, with no accents",
            ));
        }
        Ok(self.raw_key(secret.as_bytes()))
    }
}

struct TokenKey(Zeroizing<Vec<u8>>);

impl Key for TokenKey {
    fn verify(&self, _body: &[u8], headers: &[Cow<'_, [u8]>]) -> Result<Option<i64>> {
        if headers[0].trim_ascii().ct_eq(&self.0).into() {
            return Ok(None);
        }
        Err(Error::new(
            ErrorCode::SignatureMismatch,
            "the token does not match: the secret must be the header's whole value, as it was \
             registered with the provider, with its \"Bearer \" if it has one",
        ))
    }

    fn sign(&self, _event_id: &str, _body: &[u8], _now: i64) -> Vec<String> {
        vec![String::from_utf8_lossy(&self.0).into_owned()]
    }
}
