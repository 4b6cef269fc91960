//! Receives and sends the signed NF-e and NFS-e webhooks of EmissorNFe and emitza.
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
//! With default features the crate does no I/O and needs no runtime.

#![forbid(unsafe_code)]
#![deny(missing_docs)]

#[doc(hidden)]
pub mod bridge;
mod clock;
#[cfg(feature = "_store")]
mod db;
mod error;
mod event;
mod fiscal;
mod kind;
mod provider;
pub mod sender;
mod signature;
pub mod testing;
mod verifier;

pub use error::{Error, ErrorClass, ErrorCode, Result};
pub use event::{Event, Note};
pub use fiscal::{AccessKey, Cnpj};
pub use jiff::Timestamp;
pub use kind::{Document, Kind};
pub use provider::Provider;
pub use sender::{RetrySchedule, sign, sign_at};
pub use signature::Headers;
pub use verifier::Verifier;
