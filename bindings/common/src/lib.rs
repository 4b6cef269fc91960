//! What the bindings and the command share, so that no check or message is written twice.
//!
//! They import this crate as `bridge`. It is not published, and changes with them in any release.

#![deny(unsafe_code)]
#![deny(missing_docs)]

mod arguments;
mod receiving;
mod seen;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use arguments::*;
pub use fiscalhook::internal::*;
use fiscalhook::{Error, ErrorCode};
pub use receiving::*;
pub use seen::*;

/// Runs `work`, and turns a panic into an `internal_error` instead of ending the host process.
pub fn guard<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = format!("this is a bug in fiscalhook: {}", panic_message(&*panic));
        Err(error(ErrorCode::InternalError, message).into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_reaches_a_binding_as_an_error() {
        let error = guard::<(), Error>(|| panic!("on purpose")).unwrap_err();
        assert_eq!(error.code(), ErrorCode::InternalError);
    }
}
