//! One read-only model for every provider's events.

mod body;
mod identity;
pub(crate) mod json;
pub(crate) mod key;
mod kind;
mod mangled;
mod money;
mod note;
mod order;
mod plain;
mod query;
mod scan;
mod stored;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use serde_json::Value;

use self::body::Body;
pub(crate) use self::body::Json;
pub(crate) use self::identity::{EventId, Identity, NoteIdentity};
pub use self::kind::Kind;
pub use self::mangled::mangled;
pub(crate) use self::note::NoteSource;
#[cfg(feature = "_store")]
pub(crate) use self::note::canonical_environment;
pub use self::note::{FieldSpec, FieldType, FieldValue, JsonList, NOTE_FIELDS, Note, NoteField};
pub(crate) use self::order::Order;
#[cfg(feature = "_store")]
pub(crate) use self::order::{raised_to, rank_of};
pub use self::query::Origin;
use self::scan::Place;
pub(crate) use self::stored::StoredIdentity;
use crate::providers::Decoder;
use crate::{Document, Error, ErrorCode, Provider, Result};

/// An authentic event. It comes from verifying a delivery, from reconciling a note, or from a store.
///
/// Only the id and the type are certain. Any other field that is absent or oddly shaped is `None`,
/// and the value that came is still in [`data`](Self::data). Cloning is cheap.
#[derive(Clone)]
pub struct Event {
    decoded: Arc<Decoded>,
    signed_at: Timestamp,
    stale: bool,
    attempt: u32,
    /// The version of a query's event, which a store may raise.
    query_version: Option<i64>,
    account: Option<Arc<str>>,
    stored: Option<Arc<StoredIdentity>>,
}

/// All that the body says. The identity is read at once, and other fields when they are asked for.
struct Decoded {
    provider: Provider,
    identity: Identity,
    /// Only a store and `first_time` ask for it.
    note_identity: OnceLock<NoteIdentity>,
    body: Body,
    /// A query's answer as it came. `body` is then a webhook's body made around it.
    answer: Option<Box<str>>,
    data_place: Place,
    created_at: OnceLock<Option<Timestamp>>,
    data: OnceLock<Value>,
    /// Most text is lent from the body. This keeps what had to be unescaped or worked out: a cell
    /// for each of the note's fields, then two for the envelope's.
    texts: OnceLock<Box<[OnceLock<Box<str>>; NOTE_FIELDS.len() + 2]>>,
}

const ISSUER_CELL: usize = NOTE_FIELDS.len();
const RELATED_EVENT_CELL: usize = NOTE_FIELDS.len() + 1;

impl Decoded {
    fn decoder(&self) -> &'static dyn Decoder {
        self.provider.spec().decoder
    }

    fn data(&self) -> Json<'_> {
        self.body.at(self.data_place)
    }

    /// Lends text for as long as the event lives.
    fn keep<'a>(&'a self, cell: usize, text: Cow<'a, str>) -> &'a str {
        match text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => {
                self.texts.get_or_init(Box::default)[cell].get_or_init(|| text.into())
            }
        }
    }
}

impl Event {
    /// The platform that sent the event.
    pub fn provider(&self) -> Provider {
        self.decoded.provider
    }

    /// The event's id, which every retry and resend repeats. If the provider sends none, it is the
    /// SHA-256 of the body.
    pub fn id(&self) -> &str {
        self.identity().id.as_str()
    }

    /// The provider's own name for the type, such as `nfe.autorizada`, or else the note's status.
    pub fn r#type(&self) -> &str {
        &self.identity().r#type
    }

    /// What happened. Take a note's state from here, never from its SEFAZ code.
    pub fn kind(&self) -> Kind {
        self.identity().kind
    }

    /// The type of invoice that the event is about.
    pub fn document(&self) -> Option<Document> {
        self.identity().document
    }

    /// When the provider generated the event, to the millisecond. A query's event has no time.
    pub fn created_at(&self) -> Option<Timestamp> {
        let event = Some(&self.decoded).filter(|_| !self.is_query())?;
        *event.created_at.get_or_init(|| event.decoder().created_at(event.body.root()))
    }

    /// When this attempt at delivery was signed, or when it arrived if no time is signed.
    pub fn signed_at(&self) -> Timestamp {
        self.signed_at
    }

    /// The issuing company: the envelope's, else the note's.
    pub fn issuer_cnpj(&self) -> Option<&str> {
        let event = &self.decoded;
        match event.decoder().issuer_cnpj(event.body.root()) {
            Some(text) => Some(event.keep(ISSUER_CELL, text)),
            None => self.note()?.issuer_cnpj(),
        }
    }

    /// Your own reference for the note: the envelope's, else the note's.
    pub fn r#ref(&self) -> Option<&str> {
        self.identity().r#ref.as_deref()
    }

    /// The item of [`Note::events`] that a correction or a refused cancellation is about.
    pub fn related_event_id(&self) -> Option<&str> {
        let event = &self.decoded;
        Some(event.keep(RELATED_EVENT_CELL, event.decoder().related_event_id(event.body.root())?))
    }

    /// The note, for the kinds that have one.
    pub fn note(&self) -> Option<Note<'_>> {
        self.kind().has_note().then_some(Note(&self.decoded))
    }

    /// The part of the body that describes the note, built on first use. It is `null` when there
    /// is none.
    pub fn data(&self) -> &Value {
        self.decoded.data.get_or_init(|| json::to_value(&self.data_json()))
    }

    /// The bytes that were authenticated, or a query's answer. NFE.io's ping, which holds the
    /// secret, has a stand-in.
    pub fn body(&self) -> &[u8] {
        self.body_text().as_bytes()
    }

    /// Orders the states of one note: the higher version is the later state. A settled state
    /// (authorized or beyond) beats an unsettled one. It is below 2^53.
    ///
    /// An event that changes no state has no version. Nor has one of EmissorNFe or emitza that
    /// lacks its time.
    pub fn version(&self) -> Option<i64> {
        let order = self.provider().spec().order;
        self.query_version.or_else(|| order.version(self.kind(), self.created_at()))
    }

    /// Whether a later state of this note had already been seen. A bare verifier cannot know, and
    /// says `false`.
    pub fn stale(&self) -> bool {
        self.stale
    }

    /// Which try of a worker this is, from 1. Being put off does not count as one. Outside a worker
    /// it is always 1, since providers do not say how often they have sent an event.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// The account that the event was received for.
    pub fn account(&self) -> Option<&str> {
        self.account.as_deref()
    }

    /// Whether it came by a webhook, or from a note that you reconciled.
    pub fn origin(&self) -> Origin {
        if self.is_query() { Origin::Query } else { Origin::Webhook }
    }

    /// Reads a body that is known to be authentic.
    pub(crate) fn parse(provider: Provider, body: &[u8], signed_at: Timestamp) -> Result<Self> {
        let (decoder, mut body) = (provider.spec().decoder, Body::parse(body)?);
        if let Some(stand_in) = decoder.stand_in(body.root()) {
            body = Body::parse(stand_in.as_bytes())?;
        }
        let identity = decoder.identify(body.root()).map_err(|key| {
            invalid_payload(format_args!(
                "it has no \"{key}\" that is a non-empty string, so it is not an {provider} envelope"
            ))
        })?;
        Ok(Self::new(provider, identity, body, signed_at))
    }

    fn new(provider: Provider, identity: Identity, body: Body, signed_at: Timestamp) -> Self {
        let decoded = Arc::new(Decoded {
            provider,
            identity,
            note_identity: OnceLock::new(),
            data_place: provider.spec().decoder.data(body.root()).place,
            body,
            answer: None,
            created_at: OnceLock::new(),
            data: OnceLock::new(),
            texts: OnceLock::new(),
        });
        Self {
            decoded,
            signed_at,
            stale: false,
            attempt: 1,
            query_version: None,
            account: None,
            stored: None,
        }
    }

    pub(crate) fn with_stale(self, stale: bool) -> Self {
        Self { stale, ..self }
    }

    pub(crate) fn with_attempt(self, attempt: u32) -> Self {
        Self { attempt: attempt.max(1), ..self }
    }

    /// An empty account is no account.
    pub(crate) fn with_account(self, account: Option<&str>) -> Self {
        let account = account.filter(|name| !name.is_empty()).map(Arc::from);
        Self { account, ..self }
    }

    pub(crate) fn body_text(&self) -> &str {
        self.decoded.answer.as_deref().unwrap_or(self.decoded.body.text())
    }

    pub(crate) fn data_json(&self) -> Cow<'_, str> {
        self.decoded.data().text().unwrap_or(Cow::Borrowed("null"))
    }

    /// The environment that the event's data names, also for an event with no note.
    #[cfg(feature = "_store")]
    pub(crate) fn environment(&self) -> Option<&str> {
        Note(&self.decoded).environment()
    }

    /// Whether a second copy may be a second occurrence. With no id, two rejections of a note that
    /// was submitted again look alike, and so do two refusals or two tests.
    #[cfg(feature = "_store")]
    pub(crate) fn may_recur(&self) -> bool {
        let kind = self.kind();
        let can_happen_again =
            matches!(kind, Kind::Pending | Kind::Test) || (kind.has_reason() && !kind.is_settled());
        self.identity().id.is_derived && can_happen_again
    }

    /// The provider's id for a note that has no reference, by which its history is found instead.
    #[cfg(feature = "_store")]
    pub(crate) fn id_for_history(&self) -> Option<&str> {
        self.note().filter(|_| self.r#ref().is_none_or(str::is_empty))?.id()
    }

    /// Why an event that changes a note's state cannot be ordered against the note's other events.
    #[cfg(feature = "_store")]
    pub(crate) fn why_unordered(&self) -> Option<String> {
        self.kind().rank()?;
        if let Some(key) = self.decoded.decoder().time_key()
            && self.version().is_none()
        {
            return Some(format!("its \"{key}\" is not a time with an offset"));
        }
        let key = self.note_identity()?.missing?;
        Some(format!("it has no \"{key}\" to say which note it is about"))
    }

    fn note_identity(&self) -> Option<&NoteIdentity> {
        let Note(event) = self.note()?;
        Some(event.note_identity.get_or_init(|| event.decoder().note_identity(event.body.root())))
    }

    fn identity(&self) -> &Identity {
        &self.decoded.identity
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        (self.provider(), self.signed_at, self.stale, &self.account, self.body())
            == (other.provider(), other.signed_at, other.stale, &other.account, other.body())
            && (self.origin(), self.kind()) == (other.origin(), other.kind())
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

const NOT_AN_EVENT: &str = "the body is not an event: ";

fn invalid_payload(reason: impl fmt::Display) -> Error {
    Error::new(ErrorCode::InvalidPayload, format!("{NOT_AN_EVENT}{reason}"))
}
