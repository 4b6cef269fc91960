//! What the bindings and the command need, and cannot get from the public API.
//!
//! This is not public API: it changes with them, in any release.

mod providers;
#[cfg(feature = "_store")]
mod relay;

use std::borrow::Cow;

pub use providers::*;
#[cfg(feature = "_store")]
pub use relay::*;

pub use crate::clock::{format as format_time, not_unix_seconds, parse as parse_time};
pub use crate::error::{guard, panicked};
pub use crate::event::{FieldSpec, FieldType, FieldValue, JsonList, NOTE_FIELDS, mangled};
#[cfg(feature = "_sender")]
pub use crate::sender::client::{Answer, Client, TIME_LIMIT};
pub use crate::sender::retry::not_an_attempt;
pub use crate::verifier::HeaderScan;
use crate::{Dialect, Error, ErrorCode, Event, Per, Result, first_time};
#[cfg(feature = "_store")]
pub use stores::*;

/// An error that a binding finds, such as an argument of the wrong type.
pub fn error(code: ErrorCode, message: impl Into<Cow<'static, str>>) -> Error {
    Error::new(code, message)
}

/// The `data` of a test delivery could not be written as a JSON object.
pub fn data_not_json() -> Error {
    crate::testing::not_an_object()
}

/// The JSON text of `data`, for the host's own parser. It is `null` when there is none.
pub fn data_json(event: &Event) -> Cow<'_, str> {
    event.data_json()
}

/// The body, which is always UTF-8.
pub fn body_text(event: &Event) -> &str {
    event.body_text()
}

/// Random bytes from the operating system, in hex.
pub fn random_hex<const BYTES: usize>() -> Result<String> {
    Ok(hex::encode(crate::random::bytes::<BYTES>()?))
}

/// The event as received for an account. With no account given, it keeps its own.
pub fn with_account(event: &Event, account: Option<&str>) -> Event {
    event.clone().with_account(account.or(event.account()))
}

/// The identity that an event was stored with, as JSON. A host that passes events back as their
/// values adds it to them as `stored`, for [`event_from_values`].
pub fn stored_identity(event: &Event) -> Option<serde_json::Value> {
    serde_json::to_value(event.stored()?).ok()
}

/// [`Event::from_trusted`], keeping the event's [`stored_identity`].
pub fn event_from_values(values: &serde_json::Value) -> Result<Event> {
    Event::from_stored_values(values)
}

/// The insert of `first_time`, with the driver's own two placeholders, and its two text parameters.
/// One row inserted means that this is the first time.
pub fn first_time_insert(
    dialect: Dialect,
    placeholders: [&str; 2],
    event: &Event,
    scope: &str,
    per: Per,
) -> Result<(String, [String; 2])> {
    Ok((dialect.insert(placeholders), first_time::parameters(event, scope, per)?))
}

#[cfg(feature = "_store")]
mod stores {
    use crate::db::Location;
    pub use crate::db::call_made_at;
    pub use crate::receiver::delivery::Account;
    pub use crate::receiver::engine::{Engine, Likeness, Request};
    pub use crate::receiver::log::{Level, Log};
    pub use crate::receiver::report::{Failure, Report};
    pub use crate::receiver::task::{Step, Task};
    pub use crate::receiver::worker::{Watchdog, WorkStep, Worker, WorkerSettings};
    pub use crate::store::{
        AccountTrouble, Activity, HourlyCount, Inspected, Inspector, Tally, Troubles, Unfinished,
        keep_stores_open, migrate,
    };
    use crate::{
        Claim, Environment, Error, Inbox, Provider, ReceiverBuilder, Result, StoreOptions,
    };

    /// [`Receiver::builder`](crate::Receiver::builder). With no environment, a task asks for it.
    pub fn receiver_builder(
        provider: Provider,
        store: &str,
        environment: Option<Environment>,
    ) -> ReceiverBuilder {
        ReceiverBuilder::new(provider, store, environment)
    }

    /// Whether a claim was acquired and is not over: what the end of a `with` block, or of a PHP
    /// request, has to settle.
    pub fn is_open(claim: &Claim) -> bool {
        claim.is_open()
    }

    /// Whether what is put in this store ends with the process.
    pub fn is_in_memory(store: &str) -> bool {
        Location::parse(store).is_ok_and(|location| location == Location::Memory)
    }

    /// Whether a store failed to open because it is down or busy, which waiting may cure.
    pub fn is_outage(store: &str, error: &Error) -> bool {
        match Location::parse(store) {
            Ok(Location::File(_)) => *error == crate::db::timed_out(),
            _ => error.class() == crate::ErrorClass::Store && !error.is_refusal,
        }
    }

    /// An inbox for an operator, to whom a mistyped path or URL must not look like an empty store.
    pub fn existing_inbox(store: &str, options: StoreOptions) -> Result<Inbox> {
        match Location::parse(store)? {
            Location::Memory => {
                Err(Error::config("a store in memory cannot be opened from outside"))
            }
            Location::File(path) if !path.is_file() => {
                Err(Error::config(format!("there is no store at {}", path.display())))
            }
            _ => Inbox::existing(store, options),
        }
    }
}
