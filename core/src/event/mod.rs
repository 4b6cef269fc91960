//! One read-only model for both providers' envelopes.

mod fields;
mod identity;
pub(crate) mod json;
mod money;
mod note;
mod plain;
mod scan;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use serde_json::Value;

use self::fields::{Field, Fields};
pub use self::note::Note;
use self::note::NoteFields;
#[cfg(feature = "_store")]
pub(crate) use self::note::canonical_environment;
use self::scan::Scan;
use crate::provider::EnvelopeField;
use crate::{Document, Error, ErrorCode, Kind, Provider, Result};

/// An authentic event. It comes from verifying a delivery, or from a store that verified it.
///
/// Only the id and the type are certain. Any other field that is absent or oddly shaped is `None`,
/// and the value that came is still in [`data`](Self::data). Cloning is cheap.
#[derive(Clone)]
pub struct Event {
    envelope: Arc<Envelope>,
    signed_at: Timestamp,
    stale: bool,
    account: Option<Arc<str>>,
}

/// All that the body says.
struct Envelope {
    provider: Provider,
    body: Box<str>,
    kind: Kind,
    fields: Fields<{ EnvelopeField::COUNT }>,
    note: NoteFields,
    created_at: OnceLock<Option<Timestamp>>,
    data_value: OnceLock<Value>,
}

impl Event {
    /// The platform that sent the event.
    pub fn provider(&self) -> Provider {
        self.envelope.provider
    }

    /// The event's id, which every retry and resend repeats.
    pub fn id(&self) -> &str {
        self.field(EnvelopeField::Id).string().unwrap_or_default()
    }

    /// The provider's own name for the type, such as `nfe.autorizada`.
    pub fn r#type(&self) -> &str {
        self.field(EnvelopeField::Type).string().unwrap_or_default()
    }

    /// What happened. Take a note's state from here, never from its SEFAZ code.
    pub fn kind(&self) -> Kind {
        self.envelope.kind
    }

    /// The type of invoice that the event is about.
    pub fn document(&self) -> Option<Document> {
        self.provider().document_of(self.r#type())
    }

    /// When the provider generated the event, to the millisecond.
    pub fn created_at(&self) -> Option<Timestamp> {
        *self.envelope.created_at.get_or_init(|| self.field(EnvelopeField::CreatedAt).time())
    }

    /// When this attempt at delivery was signed.
    pub fn signed_at(&self) -> Timestamp {
        self.signed_at
    }

    /// The issuing company: the envelope's, else the note's.
    pub fn issuer_cnpj(&self) -> Option<&str> {
        self.field(EnvelopeField::IssuerCnpj).string().or_else(|| self.note()?.issuer_cnpj())
    }

    /// Your own reference for the note: the envelope's, else the note's.
    pub fn r#ref(&self) -> Option<&str> {
        self.field(EnvelopeField::Ref).code().or_else(|| self.note()?.r#ref())
    }

    /// The item of [`Note::events`] that a correction or a refused cancellation is about.
    pub fn related_event_id(&self) -> Option<&str> {
        self.field(EnvelopeField::RelatedEventId).code()
    }

    /// The note, for the kinds that have one.
    pub fn note(&self) -> Option<Note<'_>> {
        self.kind().has_note().then(|| Note::new(&self.envelope.body, &self.envelope.note))
    }

    /// The envelope's `dados` or `data`, built on first use. It is `null` when there is none.
    pub fn data(&self) -> &Value {
        let build = || json::to_value(&self.data_json());
        self.envelope.data_value.get_or_init(build)
    }

    /// The bytes that were signed.
    pub fn body(&self) -> &[u8] {
        self.envelope.body.as_bytes()
    }

    /// Orders the states of one note: a settled state (authorized or beyond) beats an unsettled
    /// one, then the later wins, then the one further along. It is below 2^53.
    ///
    /// Events that change no state, or that have no time, have no version.
    pub fn version(&self) -> Option<i64> {
        let rank = i64::from(self.kind().rank()?);
        // Milliseconds up to the year 9999 take 48 bits.
        let time = self.created_at()?.as_millisecond();
        Some((i64::from(rank >= 3) << 52) | (time << 3) | rank)
    }

    /// Whether a later state of this note had already been seen. A bare verifier cannot know, and
    /// says `false`.
    pub fn stale(&self) -> bool {
        self.stale
    }

    /// The account that the event was received for.
    pub fn account(&self) -> Option<&str> {
        self.account.as_deref()
    }

    /// Reads a body that is known to be authentic.
    pub(crate) fn parse(provider: Provider, body: &[u8], signed_at: Timestamp) -> Result<Self> {
        let body = std::str::from_utf8(body).map_err(|error| {
            let offset = error.valid_up_to();
            invalid_payload(format_args!("it is not UTF-8 at byte {offset}"))
        })?;
        let scan = Scan::of(provider.facts(), body)?;
        let fields = Fields::new(scan.envelope);
        let required = |field: EnvelopeField| {
            let text = fields.get(body, field as usize).string();
            text.filter(|text| !text.is_empty()).ok_or_else(|| missing_field(provider, field))
        };
        required(EnvelopeField::Id)?;
        let kind = provider.kind_of(required(EnvelopeField::Type)?);
        let envelope = Arc::new(Envelope {
            provider,
            body: body.into(),
            kind,
            fields,
            note: NoteFields::new(scan.note),
            created_at: OnceLock::new(),
            data_value: OnceLock::new(),
        });
        Ok(Self { envelope, signed_at, stale: false, account: None })
    }

    pub(crate) fn with_stale(self, stale: bool) -> Self {
        Self { stale, ..self }
    }

    /// An empty account is no account.
    pub(crate) fn with_account(self, account: Option<&str>) -> Self {
        let account = account.filter(|name| !name.is_empty()).map(Arc::from);
        Self { account, ..self }
    }

    pub(crate) fn body_text(&self) -> &str {
        &self.envelope.body
    }

    pub(crate) fn data_json(&self) -> Cow<'_, str> {
        match self.field(EnvelopeField::Data).raw {
            "" => Cow::Borrowed("null"),
            data => json::well_formed(data),
        }
    }

    fn field(&self, field: EnvelopeField) -> Field<'_, { EnvelopeField::COUNT }> {
        self.envelope.fields.get(&self.envelope.body, field as usize)
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        (self.provider(), self.signed_at, self.stale, &self.account, self.body())
            == (other.provider(), other.signed_at, other.stale, &other.account, other.body())
    }
}

impl Eq for Event {}

/// One line that is safe to log: the event's own text is quoted, escaped and cut short.
impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (event_type, id) = (Quoted(self.r#type()), Quoted(self.id()));
        write!(f, "{} {event_type} id={id}", self.provider())?;
        for (name, value) in [("ref", self.r#ref()), ("account", self.account())] {
            if let Some(value) = value {
                write!(f, " {name}={}", Quoted(value))?;
            }
        }
        f.write_str(if self.stale { " stale" } else { "" })
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("provider", &self.provider())
            .field("id", &self.id())
            .field("type", &self.r#type())
            .field("created_at", &self.created_at())
            .field("ref", &self.r#ref())
            .field("note", &self.note())
            .field("stale", &self.stale)
            .field("account", &self.account)
            .finish_non_exhaustive()
    }
}

/// Someone else's text, made safe for a message or a log line.
pub(crate) struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.char_indices().nth(100) {
            Some((cut, _)) => write!(f, "{:?}...", &self.0[..cut]),
            None => write!(f, "{:?}", self.0),
        }
    }
}

fn missing_field(provider: Provider, field: EnvelopeField) -> Error {
    let key = provider.facts().envelope_key(field).unwrap_or_default();
    invalid_payload(format_args!(
        "it has no \"{key}\" that is a non-empty string, so it is not an {provider} envelope"
    ))
}

fn invalid_payload(reason: impl fmt::Display) -> Error {
    Error::new(ErrorCode::InvalidPayload, format!("the body is not an event: {reason}"))
}
