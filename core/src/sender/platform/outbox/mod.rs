//! The interface between a sender and its database.
//!
//! A driver holds one database's SQL and migrations, and no rule: limits, leases and retry times
//! are all passed in. Each method is one transaction.

#[cfg(feature = "postgres")]
mod postgres;
mod rows;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) use self::rows::{Claimed, Due, FanOut, StoredEvent, StoredSecret};
use super::model::{Delivery, DeliveryStatus, Endpoint, Page};
use crate::db::{Batcher, Location, Registry};
use crate::{Cnpj, Error, Event, Provider, Result};

/// Times are Unix milliseconds. A driver for a database across a network runs a call again when
/// its reply is lost, so there every call must be safe to repeat.
pub(super) trait Outbox: Send + Sync {
    /// Fails too if the deliveries cannot be written.
    fn ping(&self) -> Result<()>;

    /// Whether the database's encoding has every character of the text.
    fn can_store(&self, text: &str) -> Result<bool>;

    /// Gives `None` if the owner already has `limit` endpoints.
    fn create_endpoint(&self, new: &NewEndpoint<'_>, limit: i64) -> Result<Option<Endpoint>>;

    /// The owner's endpoint with this id or, with no id, all of them, oldest first.
    fn endpoints(&self, owner: Owner<'_>, id: Option<&str>) -> Result<Vec<Endpoint>>;

    fn update_endpoint(&self, id: &str, changes: &EndpointChanges) -> Result<Option<Endpoint>>;

    /// Deletes up to `limit` of an endpoint's deliveries, and says how many.
    fn delete_deliveries(&self, endpoint: &str, limit: i64) -> Result<i64>;

    /// Deletes an endpoint and all its deliveries.
    fn delete_endpoint(&self, id: &str) -> Result<()>;

    /// Up to `limit` of the secrets that start with this byte, whoever owns them.
    fn secrets(&self, first_byte: u8, limit: i64) -> Result<Vec<StoredSecret>>;

    /// Says how many it changed.
    fn set_secrets(&self, changes: &[SecretChange<'_>]) -> Result<usize>;

    /// Stores each event whose id is new, with a delivery for each endpoint that wants it.
    fn publish(&self, events: &[NewEvent], deadline: Instant) -> Result<Vec<FanOut>>;

    /// Stores an event with one delivery, which is already leased under the event's token. Gives
    /// `None` if the endpoint is gone.
    fn publish_to(&self, endpoint: &str, new: &NewEvent, lease_end: i64)
    -> Result<Option<Claimed>>;

    /// Adds a delivery of the same event as one of the endpoint's, and gives its id.
    fn resend(&self, endpoint: &str, delivery: i64, now: i64) -> Result<Option<i64>>;

    fn delivery(&self, endpoint: &str, id: i64) -> Result<Option<Delivery>>;

    /// A page of an endpoint's deliveries, after the newest `skip`.
    fn history(&self, endpoint: &str, status: Option<DeliveryStatus>, skip: i64) -> Result<Page>;

    /// Up to `limit` of the owner's events whose body contains `text`, in the order of their ids
    /// and after the id `after`.
    fn search(
        &self,
        owner: Owner<'_>,
        text: &str,
        after: &str,
        limit: i64,
    ) -> Result<Vec<StoredEvent>>;

    /// The provider's active endpoints that have a delivery due.
    fn due_endpoints(&self, provider: Provider, now: i64) -> Result<Vec<String>>;

    /// Records the attempts that have ended, and leases the deliveries to send next.
    fn settle_and_claim(&self, ended: &[Settlement], claim: Option<&Claim>) -> Result<Vec<Due>>;

    /// Deletes up to `limit` deliveries that were finished by `cutoff`, with the events that this
    /// leaves unused. Says how many deliveries.
    fn sweep_deliveries(&self, cutoff: i64, limit: i64) -> Result<i64>;

    /// Reads the oldest `limit` events that were published by `cutoff`. Deletes those with no
    /// delivery, and says how many. Sets the others' `published_at` to `now`, so that the next
    /// sweep does not read them again. Once an event is stored, only sweeps use that column.
    fn sweep_events(&self, cutoff: i64, now: i64, limit: i64) -> Result<i64>;
}

/// Whose endpoints and events a call is about.
#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub provider: Provider,
    pub account: &'a str,
}

pub(super) struct NewEndpoint<'a> {
    pub owner: Owner<'a>,
    pub id: &'a str,
    pub settings: &'a EndpointChanges,
    pub secret: &'a [u8],
    pub created_at: i64,
}

/// Settings in their stored form. `None` leaves one as it is, and `Some(None)` clears it.
pub(super) struct EndpointChanges {
    pub url: Option<String>,
    pub active: Option<bool>,
    /// Types between commas, as in `,nfe.denied,nfe.failed,`.
    pub events: Option<Option<String>>,
    pub issuer_cnpj: Option<Option<String>>,
    pub description: Option<Option<String>>,
}

pub(super) struct SecretChange<'a> {
    pub endpoint: &'a str,
    /// If given, the secret is changed only while it still has this value.
    pub old: Option<&'a [u8]>,
    pub new: Vec<u8>,
}

pub(super) struct NewEvent {
    pub account: String,
    pub event: Event,
    /// What the endpoints' company filters are compared with.
    pub issuer: Option<Cnpj>,
    /// Tells the call that stored the event from later calls with the same id.
    pub token: i64,
    pub published_at: i64,
}

/// A request to lease due deliveries.
pub(super) struct Claim {
    pub endpoints: Vec<Wanted>,
    /// A delivery with a body of more bytes than this is leased without it.
    pub damaged_above: usize,
    pub token: i64,
    pub now: i64,
    pub lease_end: i64,
    /// A claim that fails is tried again with the same token. The failed try may have committed,
    /// and then its deliveries have a lease that ends between this time and `lease_end`.
    #[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "SQLite loses no reply"))]
    pub first_lease_end: i64,
}

/// What a claim asks for one endpoint.
pub(super) struct Wanted {
    pub endpoint: String,
    /// How many of its due deliveries to look at, from the oldest.
    pub count: usize,
    /// Those with a body of more bytes than this are reported, and not leased.
    pub max_body: usize,
}

/// A leased delivery's new state. It is ignored if the lease has passed to another token.
pub(super) struct Settlement {
    pub endpoint: String,
    pub delivery: i64,
    pub token: i64,
    pub attempts: u32,
    pub status: DeliveryStatus,
    /// When the next attempt is due, or when the delivery was finished.
    pub due_at: i64,
    pub http_status: Option<u16>,
    pub error: Option<String>,
    pub response: Option<String>,
}

/// An open outbox. All the senders of a process that name one store share it.
pub(super) struct Handle {
    driver: Box<dyn Outbox>,
    /// Lets concurrent calls of `publish` share a commit.
    pub publishing: Batcher<NewEvent, Option<Vec<String>>>,
}

impl Deref for Handle {
    type Target = dyn Outbox;

    fn deref(&self) -> &Self::Target {
        &*self.driver
    }
}

pub(super) fn open(store: &str) -> Result<Arc<Handle>> {
    static OPEN: Registry<Handle> = Registry::new();
    OPEN.get_or_open(&Location::parse(store)?, |location| {
        Ok(Handle { driver: driver(location)?, publishing: Batcher::default() })
    })
}

fn driver(location: &Location) -> Result<Box<dyn Outbox>> {
    match location {
        #[cfg(feature = "sqlite")]
        Location::Memory => Ok(Box::new(sqlite::SqliteOutbox::new(None))),
        #[cfg(feature = "sqlite")]
        Location::File(path) => Ok(Box::new(sqlite::SqliteOutbox::new(Some(path.clone())))),
        #[cfg(feature = "postgres")]
        Location::Postgres(url) => Ok(Box::new(postgres::PostgresOutbox::new(url)?)),
        Location::Mysql(_) => {
            Err(Error::config("MySQL cannot hold an outbox: use a SQLite file or PostgreSQL"))
        }
        Location::Redis(_) => {
            Err(Error::config("Redis cannot hold an outbox: use a SQLite file or PostgreSQL"))
        }
        #[allow(unreachable_patterns, reason = "reachable when a database's feature is off")]
        _ => Err(location.not_built()),
    }
}

/// The deadline of a call that reads a whole history, or every endpoint.
fn long_deadline() -> Instant {
    Instant::now() + Duration::from_secs(60)
}
