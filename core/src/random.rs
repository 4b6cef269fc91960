//! Random bytes from the operating system.

use crate::{Error, ErrorCode, Result};

pub(crate) fn bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| {
        Error::new(ErrorCode::InternalError, format!("the system gave no random bytes: {error}"))
    })?;
    Ok(bytes)
}

/// A fencing token. It is random, so it stays unique even if a store forgets a record, and
/// positive, so it differs from "no claim".
#[cfg(feature = "_store")]
pub(crate) fn token() -> Result<i64> {
    Ok(i64::from_ne_bytes(bytes()?) & i64::MAX | 1)
}
