//! What the bindings and the command share, so that no check or message is written twice.
//!
//! They import this crate as `bridge`. It is not published, and changes with them in any release.

#![deny(unsafe_code)]
#![deny(missing_docs)]

mod arguments;
mod receiving;
mod seen;
#[allow(unsafe_code)]
mod signals;
mod working;

pub use arguments::*;
pub use fiscalhook::internal::*;
pub use receiving::*;
pub use seen::*;
pub use signals::SecondSignal;
pub use working::*;
