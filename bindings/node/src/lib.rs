//! The native half of the Node package. `lib/` is its only caller, and checks types first.
//!
//! Only free functions are exported: a napi class instance costs more than verifying a delivery,
//! and holds its memory until the event loop turns.

mod background;
pub mod engine;
pub mod error;
pub mod event;
pub mod fiscal;
pub mod history;
pub mod record;
pub mod report;
pub mod seen;
pub mod sender;
pub mod stores;
pub mod task;
pub mod verifier;
pub mod worker;
