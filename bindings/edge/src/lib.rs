//! The WebAssembly half of `fiscalhook/edge`. `lib/instance.js` is its only caller.
//!
//! JavaScript writes a request where [`reserve`] says, runs [`call`], and reads the reply. Nothing
//! else outlives a call, not even a verifier. So JavaScript has nothing to free, and can replace
//! the instance at any time.

mod calls;
mod request;

use std::cell::RefCell;
use std::panic;

use bridge::javascript::error_class;
use serde_json::json;

use crate::request::Request;

thread_local! {
    static REQUEST: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static REPLY: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Runs once. A panic then leaves its message as the reply, before it traps.
#[unsafe(no_mangle)]
pub extern "C" fn start() {
    panic::set_hook(Box::new(|panic| REPLY.set(panic.to_string().into_bytes())));
}

/// Drops the last reply, and gives the place for a request of this length.
#[unsafe(no_mangle)]
pub extern "C" fn reserve(length: usize) -> *mut u8 {
    REPLY.take();
    REQUEST.set(vec![0; length]);
    REQUEST.with_borrow_mut(Vec::as_mut_ptr)
}

/// Answers the request. If it returns false, the reply is an error as JSON.
#[unsafe(no_mangle)]
pub extern "C" fn call() -> bool {
    let result = calls::answer(&mut Request::new(&REQUEST.take()));
    let succeeded = result.is_ok();
    REPLY.set(result.unwrap_or_else(|error| {
        let (class, code) = (error_class(&error), error.code().as_str());
        json!([class, error.to_string(), code, error.http_status()]).to_string().into_bytes()
    }));
    succeeded
}

#[unsafe(no_mangle)]
pub extern "C" fn reply_start() -> *const u8 {
    REPLY.with_borrow(Vec::as_ptr)
}

#[unsafe(no_mangle)]
pub extern "C" fn reply_length() -> usize {
    REPLY.with_borrow(Vec::len)
}
