//! Makes the signature header's value.

use crate::signature::Secret;
use crate::{Result, clock};

/// Signs a body now, and returns the header value `t=…,v1=…`. Both providers sign alike.
pub fn sign(secret: &str, body: impl AsRef<[u8]>) -> Result<String> {
    sign_at(secret, body, clock::now())
}

/// [`sign`] at the given time, in Unix seconds.
pub fn sign_at(secret: &str, body: impl AsRef<[u8]>, now: i64) -> Result<String> {
    let secret = Secret::required(secret)?;
    let timestamp = clock::from_unix("now", now)?.as_second().to_string();
    let tag = secret.tag(timestamp.as_bytes(), body.as_ref());
    Ok(format!("t={timestamp},v1={}", hex::encode(tag)))
}
