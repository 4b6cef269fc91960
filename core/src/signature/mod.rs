//! The scheme that both providers use: `t=<seconds>,v1=<HMAC-SHA256 of "<t>.<body>">`.

mod header;
mod lookup;
mod secret;
mod window;

pub(crate) use header::Signature;
pub use lookup::{HeaderScan, Headers};
pub(crate) use secret::Secret;
pub(crate) use window::check_window;

/// An HMAC-SHA256 output.
pub(crate) type Tag = [u8; 32];

/// A real header is 80 bytes. This leaves room for dozens of `v1` values and bounds the work
/// that an unauthenticated request can ask for.
const MAX_HEADER: usize = 4096;
