//! Makes the signature header's value.

use crate::scheme::Secret;
use crate::scheme::timestamped::Timestamped;
use crate::{Result, clock};

/// Signs a body now, and returns the header value `t=…,v1=…`, as EmissorNFe and emitza do.
pub fn sign(secret: &str, body: impl AsRef<[u8]>) -> Result<String> {
    sign_at(secret, body, clock::now())
}

/// [`sign`] at the given time, in Unix seconds.
pub fn sign_at(secret: &str, body: impl AsRef<[u8]>, now: i64) -> Result<String> {
    // The value depends on neither the header's name nor the event's id.
    let Secret(key) = Secret::required(&Timestamped { header: "" }, secret)?;
    clock::from_unix("now", now)?;
    Ok(key.sign("", body.as_ref(), now).remove(0))
}
