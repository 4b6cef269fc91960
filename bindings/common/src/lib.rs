//! What the bindings and the command share, so that no check or message is written twice.
//!
//! They import this crate as `bridge`. It is not published, and changes with them in any release.

#![deny(unsafe_code)]
#![deny(missing_docs)]

mod arguments;
pub mod javascript;
#[cfg(not(target_family = "wasm"))]
mod receiving;
#[cfg(not(target_family = "wasm"))]
mod seen;
#[cfg(not(target_family = "wasm"))]
#[allow(unsafe_code)]
mod signals;
#[cfg(not(target_family = "wasm"))]
mod working;

pub use arguments::*;
pub use fiscalhook::internal::*;
#[cfg(not(target_family = "wasm"))]
pub use {receiving::*, seen::*, signals::SecondSignal, working::*};
