//! Receives the NF-e, NFC-e and NFS-e webhooks of Brazilian invoicing platforms. [`Provider`] lists them.
//!
//! ```
//! use fiscalhook::{Kind, Provider, Verifier, testing};
//!
//! let secret = "whsec_example";
//! let delivery = testing::delivery(Provider::EmissorNfe, "nfe.autorizada", secret).build()?;
//!
//! let verifier = Verifier::new(Provider::EmissorNfe, [secret])?;
//! let event = verifier.verify(&delivery.body, &delivery.headers)?;
//! assert_eq!(event.kind(), Kind::Authorized);
//! assert_eq!(event.note().and_then(|note| note.total()), Some("115.00"));
//! # Ok::<(), fiscalhook::Error>(())
//! ```
//!
//! With default features the crate does no I/O and needs no runtime. The features `sqlite`,
//! `postgres`, `mysql` and `redis` each add a store, and with it `Receiver`, `Dedup` and `Inbox`. The
//! feature `delivery` adds the platform's side to [`sender`], and `delivery-postgres` does so
//! without SQLite.

#![deny(unsafe_code)]
#![deny(missing_docs)]

mod clock;
#[cfg(feature = "_store")]
mod db;
mod error;
mod event;
mod first_time;
mod fiscal;
#[doc(hidden)]
pub mod internal;
mod providers;
mod random;
#[cfg(feature = "_store")]
mod receiver;
mod scheme;
pub mod sender;
#[cfg(feature = "_store")]
mod store;
pub mod testing;
#[cfg(any(feature = "_remote", feature = "_sender"))]
mod tls;
mod verifier;

pub use error::{Error, ErrorClass, ErrorCode, Result};
use event::key;
pub use event::{Event, Kind, Note, Origin};
pub use first_time::{Dialect, Per, first_time, first_time_statement};
pub use fiscal::{AccessKey, Cnpj, Document};
pub use jiff::Timestamp;
pub use providers::Provider;
#[cfg(feature = "_store")]
pub use receiver::{
    Environment, HandlerError, Observation, Receiver, ReceiverBuilder, Reply, RetryLater, Summary,
    WorkOptions, work,
};
pub use sender::{RetrySchedule, sign, sign_at};
#[cfg(feature = "_store")]
pub use store::{
    Claim, ClaimStatus, Counts, Dedup, Entry, EntryState, Filter, HistoryEntry, HistoryOutcome,
    Inbox, Outcome, StoreOptions,
};
pub use verifier::{Headers, Verifier};
