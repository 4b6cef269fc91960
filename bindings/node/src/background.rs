//! Runs store calls off the event loop.
//!
//! libuv has four threads, which a frozen store would take from the whole process. These come from
//! a pool that grows with the load, to 500 threads, and is empty at rest.

use std::time::Instant;

use napi::Env;
use napi::bindgen_prelude::{External, Object, ToNapiValue};

use crate::error::Failure;

/// A promise of `[failure, value]`, which `lib/native.js` settles.
pub type Promise<'env> = napi::Result<Object<'env>>;

/// Makes a store call, whose deadline starts now and not when a thread is free. The work gets a
/// clone of the handle's value, so the handle may be collected meanwhile.
pub fn call<'env, H: Clone + Send, T: ToNapiValue + Send + 'static>(
    env: &'env Env,
    handle: &External<H>,
    work: impl FnOnce(H) -> fiscalhook::Result<T> + Send + 'static,
) -> Promise<'env> {
    let (value, made_at) = (H::clone(handle), Instant::now());
    run(env, move || bridge::call_made_at(made_at, || work(value)))
}

/// Runs `work` when a thread is free.
pub fn run<T: ToNapiValue + Send + 'static>(
    env: &Env,
    work: impl FnOnce() -> fiscalhook::Result<T> + Send + 'static,
) -> Promise<'_> {
    let (deferred, promise) = env.create_deferred()?;
    blocking::unblock(move || {
        let outcome = match bridge::guard(work) {
            Ok(value) => (None, Some(value)),
            Err(error) => (Some(Failure::from(error)), None),
        };
        deferred.resolve(move |_| Ok(outcome));
    })
    .detach();
    Ok(promise)
}
