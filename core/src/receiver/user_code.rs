//! Calls the user's Rust functions, and says how they ended.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use super::report::Failure;
use super::task::Task;
use crate::error::panic_message;

/// Whatever a handler, or a look-up by account, fails with.
pub type HandlerError = Box<dyn std::error::Error + Send + Sync>;

/// What a handler returns to get its event again after this long, such as when the order is not
/// committed yet. It is no failure, and spends no attempt. An event put off for a day is dead.
///
/// Inside a request the reply is 503, and the platform decides when to try again.
///
/// ```
/// # use std::time::Duration;
/// fn handler(_: &fiscalhook::Event) -> Result<(), fiscalhook::HandlerError> {
///     Err(fiscalhook::RetryLater(Duration::from_secs(2)).into())
/// }
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("retry in {0:?}")]
pub struct RetryLater(pub Duration);

/// A panic is one more way to fail.
pub(super) fn catch<T>(call: impl FnOnce() -> Result<T, HandlerError>) -> Result<T, HandlerError> {
    catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|panic| Err(format!("panicked: {}", panic_message(&*panic)).into()))
}

pub(super) fn report_error(task: &mut Task, error: HandlerError) {
    match error.downcast_ref() {
        Some(&RetryLater(delay)) => task.put_off(delay),
        None => task.failed(failure(error)),
    }
}

pub(super) fn failure(error: HandlerError) -> Failure {
    Failure { message: error.to_string(), trace: String::new(), thrown: Some(Arc::from(error)) }
}
