//! Keeps PHP's fatal errors from jumping over Rust code.
//!
//! A fatal error ends the request with a `longjmp`, which runs no destructors: a long-lived worker
//! would be left with leaked memory and held locks. One can start in two ways, and each is put off
//! until the extension's own code has returned.
//!
//! - Any allocation can hit `memory_limit`. So [`enter`] lifts the limit while Rust builds its
//!   result, and enforces it afterwards. The size of the event bounds the excess.
//! - PHP code that we call can crash or run out of time. So [`call_engine`] catches the jump, and
//!   [`enter`] resumes it.

use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::panic::AssertUnwindSafe;

use ext_php_rs::ffi;
use ext_php_rs::zend::{bailout, try_catch};
use fiscalhook::Result;

use crate::exception;

const SUCCESS: c_int = 0;

unsafe extern "C" {
    safe fn zend_set_memory_limit(bytes: usize) -> c_int;
    safe fn zend_memory_usage(as_counted_for_the_limit: bool) -> usize;
    fn zend_error(level: c_int, format: *const c_char, ...);
}

thread_local! {
    /// Whether the innermost running code is ours. Freeing an object re-enters the extension.
    static IN_RUST: Cell<bool> = const { Cell::new(false) };
    /// Whether a fatal error was caught, and has yet to be resumed.
    static CRASHED: Cell<bool> = const { Cell::new(false) };
}

/// Runs Rust code that PHP called. An error or a panic is thrown, and gives false.
///
/// After a fatal error this does not return, so its caller must own nothing that needs dropping.
pub fn enter(body: impl FnOnce() -> Result<()>) -> bool {
    let (is_nested, used_before) = (IN_RUST.replace(true), zend_memory_usage(true));
    zend_set_memory_limit(usize::MAX);
    let succeeded = match bridge::guard(body) {
        Err(error) if !has_crashed() => {
            exception::throw(&error);
            false
        }
        other => other.is_ok(),
    };
    if !is_nested {
        IN_RUST.set(false);
        let limit = restore_memory_limit();
        // SAFETY: all that `body` owned has been dropped, and the format matches its argument.
        unsafe {
            if CRASHED.take() {
                bailout();
            }
            if zend_memory_usage(true) > limit.max(used_before) {
                let format = c"Allowed memory size of %zu bytes exhausted";
                zend_error(ffi::E_ERROR as c_int, format.as_ptr(), limit);
            }
        }
    }
    succeeded
}

/// Makes one call that may run PHP code, under the memory limit. It gives `None` after a fatal error.
///
/// The jump skips `call` itself, so it must own nothing that needs dropping.
pub(super) fn call_engine<T>(call: impl FnOnce() -> T) -> Option<T> {
    if has_crashed() {
        return None;
    }
    IN_RUST.set(false);
    restore_memory_limit();
    let returned = try_catch(AssertUnwindSafe(call)).ok();
    zend_set_memory_limit(usize::MAX);
    IN_RUST.set(true);
    CRASHED.set(returned.is_none());
    returned
}

/// Whether a fatal error is waiting. Values made since then are incomplete.
pub(super) fn has_crashed() -> bool {
    CRASHED.get()
}

/// Gives the configured limit. PHP refuses one below what is in use, so that is the least it sets.
fn restore_memory_limit() -> usize {
    // SAFETY: the globals live as long as the thread. -1, for no limit, becomes the largest size.
    let limit = unsafe { (*ffi::ext_php_rs_process_globals()).memory_limit } as usize;
    // The first call may only free cached memory to fit, without setting anything.
    zend_set_memory_limit(limit);
    if zend_set_memory_limit(limit) != SUCCESS {
        zend_set_memory_limit(zend_memory_usage(true));
    }
    limit
}
