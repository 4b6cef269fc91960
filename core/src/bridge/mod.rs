//! What the bindings and the command share, so that no rule or message is written twice.
//!
//! This is not public API: it changes with the bindings, in any release.

mod arguments;
#[cfg(feature = "_store")]
mod receiving;
mod seen;

use std::any::Any;
use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use arguments::*;
#[cfg(feature = "_store")]
pub use receiving::*;
pub use seen::*;

pub use crate::signature::HeaderScan;
use crate::{Error, ErrorCode, Event, Note, Provider, Result, Timestamp, clock};

/// Runs `work`, and turns a panic into an `internal_error` instead of ending the host process.
pub fn guard<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(panicked(&*panic).into()))
}

fn panicked(panic: &(dyn Any + Send)) -> Error {
    let message = format!("this is a bug in fiscalhook: {}", panic_message(panic));
    Error::new(ErrorCode::InternalError, message)
}

pub(crate) fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref().copied()).unwrap_or("a panic")
}

/// The JSON text of `data`, for the host's own parser. It is `null` when there is none.
pub fn data_json(event: &Event) -> Cow<'_, str> {
    event.data_json()
}

/// The JSON text of the note's `events`, which is an array.
pub fn events_json(note: Note<'_>) -> Option<Cow<'_, str>> {
    note.events_json()
}

/// The body, which is always UTF-8.
pub fn body_text(event: &Event) -> &str {
    event.body_text()
}

/// The provider's own spelling of a type as someone typed it, if the provider documents it.
pub fn event_type(provider: Provider, typed: &str) -> Option<&'static str> {
    provider.event_type(typed)
}

/// A time as it stands in an event's plain values.
pub fn format_time(time: Timestamp) -> String {
    clock::format(time)
}

/// The event as received for an account. With no account given, it keeps its own.
pub fn with_account(event: &Event, account: Option<&str>) -> Event {
    event.clone().with_account(account.or(event.account()))
}
