//! The native half of the Node package. `lib/` is its only caller, and checks types first.
//!
//! Only free functions are exported: a napi class instance costs more than verifying a delivery,
//! and holds its memory until the event loop turns.

pub mod error;
pub mod event;
pub mod fiscal;
mod record;
pub mod sender;
pub mod verifier;
