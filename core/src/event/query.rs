//! The event that stands for a note which the user fetched from the provider's API.
//!
//! The provider puts the note in the body that a webhook about it would have. So its fields and its
//! identity are read by the same code, and a store knows both for the same note.

use std::sync::Arc;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::{Body, Event, Identity, Order, Quoted};
use crate::{Error, ErrorCode, Kind, Provider, Result};

/// Where an event came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// The provider sent it.
    Webhook,
    /// You fetched its note from the provider's API, and reconciled it.
    Query,
}

impl Origin {
    /// `webhook` or `query`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Webhook => "webhook",
            Self::Query => "query",
        }
    }
}

impl Event {
    /// Reads a query's answer. `fallback` names a kind or an event type, for a note whose status is
    /// absent or unknown.
    #[cfg(feature = "_store")]
    pub(crate) fn of_query(
        provider: Provider,
        answer: &[u8],
        fallback: Option<&str>,
        now: Timestamp,
    ) -> Result<Self> {
        let (decoder, answer) = (provider.spec().decoder, parse(answer)?);
        let fallback = fallback.map(|name| named_state(provider, name)).transpose()?;
        let kind = match decoder.query_kind(answer.root()) {
            // The note still stands.
            Kind::CancellationRefused => Kind::Authorized,
            kind if kind.rank().is_some() => kind,
            Kind::Unknown => fallback.map(|(kind, _)| kind).ok_or_else(|| {
                Error::config(format!(
                    "the note has no status that fiscalhook knows for {provider}: \
                     if you know its state, give that as the kind"
                ))
            })?,
            _ => return Err(not_a_note("it is about a range of numbers")),
        };
        let named = fallback.filter(|&(named, _)| named == kind).and_then(|(_, r#type)| r#type);
        let r#type = named.or_else(|| decoder.query_type(answer.root(), kind));
        let r#type = r#type.or_else(|| provider.type_of(kind)).unwrap_or(kind.as_str());
        Self::around(provider, &answer, kind, r#type, now)
    }

    /// Rebuilds a query's event that was stored or serialised.
    pub(crate) fn of_known_query(
        provider: Provider,
        answer: &[u8],
        kind: &str,
        r#type: &str,
        at: Timestamp,
    ) -> Result<Self> {
        let (kind, _) = named_state(provider, kind)?;
        Self::around(provider, &parse(answer)?, kind, r#type, at)
    }

    pub(crate) fn is_query(&self) -> bool {
        self.decoded.answer.is_some()
    }

    /// Changes nothing in a webhook's event.
    pub(crate) fn with_query_version(self, version: Option<i64>) -> Self {
        Self { query_version: self.query_version.map(|own| version.unwrap_or(own)), ..self }
    }

    fn around(
        provider: Provider,
        answer: &Body,
        kind: Kind,
        r#type: &str,
        at: Timestamp,
    ) -> Result<Self> {
        let decoder = provider.spec().decoder;
        let quoted_type = serde_json::Value::from(r#type).to_string();
        let body = parse(decoder.query_envelope(answer.root(), &quoted_type).as_bytes())?;
        let note = decoder.note_identity(body.root());
        // With a part of its identity missing, it would pass for another note than its webhooks'.
        if let Some(key) = note.missing {
            return Err(not_a_note(format_args!("it has no \"{key}\" to say which note it is")));
        }
        let read = decoder.identify(body.root()).ok().filter(|it| it.document.is_some());
        let read = read.ok_or_else(|| not_a_note("it is not an NF-e, NFC-e or NFS-e of yours"))?;

        // The same for each query of this note and state, so two of them are never both queued.
        let digest =
            Sha256::new_with_prefix(note.parts.unwrap_or_default()).chain_update(kind.as_str());
        let id = format!("query-{}", hex::encode(&digest.finalize()[..16])).into();
        let identity = Identity { id, r#type: r#type.to_owned(), kind, ..read };
        let mut event = Self::new(provider, identity, body, at);
        let decoded = Arc::get_mut(&mut event.decoded).expect("it has no clone yet");
        decoded.answer = Some(answer.text().into());
        event.query_version = provider.spec().order.version(kind, Some(event.ordering_time()));
        Ok(event)
    }

    /// A query does not say when its state began. So it gets the earliest time, and any real event
    /// of its rank or of a later time comes after it.
    ///
    /// That would not do for a cancellation where time decides: the late webhook of its own
    /// authorization would undo it. It gets the end of the second in which it was reconciled.
    fn ordering_time(&self) -> Timestamp {
        let is_beyond_authorized = self.kind().rank() > Kind::Authorized.rank();
        if self.provider().spec().order == Order::RankFirst || !is_beyond_authorized {
            return Timestamp::UNIX_EPOCH;
        }
        let authorized_at = self.note().and_then(|note| note.authorized_at());
        let latest = self.signed_at.max(authorized_at.unwrap_or_default());
        Timestamp::new(latest.as_second(), 999_000_000).unwrap_or(latest)
    }
}

/// The kind that a name stands for, and the type too if it names one.
fn named_state(provider: Provider, name: &str) -> Result<(Kind, Option<&'static str>)> {
    let of_type = || provider.event_type(name).map(|it| (provider.kind_of(it), Some(it)));
    let named = Kind::named(name).map(|kind| (kind, None)).or_else(of_type);
    named.filter(|(kind, _)| kind.rank().is_some()).ok_or_else(|| {
        Error::config(format!(
            "{} is not a state of a note: the kind must be pending, failed, rejected, authorized, \
             denied, voided or cancelled",
            Quoted(name)
        ))
    })
}

fn parse(answer: &[u8]) -> Result<Body> {
    Body::parse(answer).map_err(|error| {
        let message = error.to_string();
        not_a_note(message.strip_prefix(super::NOT_AN_EVENT).unwrap_or(&message))
    })
}

fn not_a_note(reason: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::InvalidPayload, format!("the query's answer is not one note: {reason}"))
}
