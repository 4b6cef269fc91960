//! What the `fiscalhook` command does, apart from reading its arguments and printing.
//!
//! This is not public API: it changes with the command, in any release.

mod audit;
mod capture;
mod diagnose;
mod poster;
mod respell;

pub use audit::{Finding, Verdict, audit};
pub use capture::Capture;
pub use diagnose::{Cause, diagnose, secret_doubt};
pub use poster::Poster;

use crate::db::Location;
use crate::random;
pub use crate::sender::client::Answer;
use crate::sender::wire;
use crate::testing::Delivery;
use crate::{Event, Kind, Provider, Result, Timestamp};

/// A time as the provider writes it.
pub fn wire_time(provider: Provider, time: Timestamp) -> String {
    wire::time(provider, time)
}

/// Signs a body as it is, even one that is no event, and gives it the provider's headers.
pub fn signed(provider: Provider, secret: &str, body: Vec<u8>, now: i64) -> Result<Delivery> {
    let event = Event::parse(provider, &body, Timestamp::UNIX_EPOCH).ok();
    let (id, event_type) = event.as_ref().map_or(("", ""), |event| (event.id(), event.r#type()));
    Ok(Delivery { headers: wire::headers(provider, id, event_type, secret, &body, now)?, body })
}

/// The names of the headers that a provider sends.
pub fn header_names(provider: Provider) -> impl Iterator<Item = &'static str> {
    let facts = provider.facts();
    let always = ["Content-Type", "User-Agent", facts.id_header, facts.type_header];
    always.into_iter().chain([facts.signature_header]).chain(facts.timestamp_header)
}

/// A provider's event types, less the test event.
pub fn publishable_types(provider: Provider) -> impl Iterator<Item = &'static str> {
    provider.event_types().filter(move |name| provider.kind_of(name) != Kind::Test)
}

/// Whether what is put in this store ends with the process.
pub fn is_in_memory(store: &str) -> bool {
    Location::parse(store).is_ok_and(|location| location == Location::Memory)
}

/// A bearer token of 192 random bits.
pub fn new_token() -> Result<String> {
    Ok(hex::encode(random::bytes::<24>()?))
}
