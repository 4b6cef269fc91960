//! Signed deliveries for your own tests, so that they need no account and no network.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use zeroize::Zeroizing;

use crate::providers::{HeaderNames, Object, SampleRequest};
use crate::{Error, Event, Kind, Provider, Result, clock};

/// Starts a realistic delivery of a kind, such as `authorized`, or of one of the provider's own
/// types, such as `nfe.autorizada`.
///
/// Where the provider sends them, the environment is homologation and each delivery has a fresh
/// id. The payloads are illustrative. A type that the provider does not list, and that has a dot in
/// it, gives an event of [`Kind::Unknown`].
///
/// ```
/// use fiscalhook::{Provider, Verifier, testing};
///
/// let delivery = testing::delivery(Provider::Emitza, "nfe.authorized", "whsec_example")
///     .data(serde_json::json!({"externalId": "order-1"}))
///     .build()?;
/// let verifier = Verifier::new(Provider::Emitza, ["whsec_example"])?;
/// assert_eq!(verifier.verify(&delivery.body, &delivery.headers)?.r#ref(), Some("order-1"));
/// # Ok::<(), fiscalhook::Error>(())
/// ```
pub fn delivery(provider: Provider, event_type: &str, secret: &str) -> DeliveryBuilder {
    let of_type = provider.event_type(event_type).map(|known| (known, provider.kind_of(known)));
    let of_kind = || {
        let kind = Kind::named(event_type)?;
        provider.spec().events.iter().copied().find(|&(_, listed)| listed == kind)
    };
    let (event_type, kind) = match of_type.or_else(of_kind) {
        Some((known, kind)) => (known.to_owned(), kind),
        None => (event_type.trim().to_ascii_lowercase(), Kind::Unknown),
    };
    DeliveryBuilder {
        provider,
        kind,
        event_type,
        header: None,
        secret: Zeroizing::new(secret.to_owned()),
        data: Some(Object::default()),
        id: None,
        created_at: None,
        now: None,
    }
}

/// A signed request, as a provider would post it.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// The body.
    pub body: Vec<u8>,
    /// The headers, by name and value.
    pub headers: Vec<(&'static str, String)>,
}

/// Leaves out the headers' values, since one may be a token.
impl fmt::Debug for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.headers.iter().map(|(name, _)| name));
        let body = String::from_utf8_lossy(&self.body);
        f.debug_struct("Delivery").field("body", &body).field("headers", &names).finish()
    }
}

/// The options of [`delivery`].
#[derive(Clone)]
#[must_use]
pub struct DeliveryBuilder {
    provider: Provider,
    event_type: String,
    kind: Kind,
    header: Option<String>,
    secret: Zeroizing<String>,
    /// `None` once the caller has given something that is not an object.
    data: Option<Object>,
    id: Option<String>,
    created_at: Option<Timestamp>,
    now: Option<i64>,
}

impl DeliveryBuilder {
    /// Lays an object over the sample's data, under the provider's own field names. `ref` also sets
    /// the field in which this provider sends your reference.
    pub fn data(mut self, fields: impl Serialize) -> Self {
        let json = serde_json::to_string(&fields);
        self.data = json.and_then(|json| Object::parse(&json)).ok();
        self
    }

    /// Sets the event's id. Use the same one twice to make a duplicate.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// Names the header for a token. For PlugNotas the default is `X-Webhook-Token`.
    pub fn header(mut self, name: impl Into<String>) -> Self {
        self.header = Some(name.into());
        self
    }

    /// Sets when the event was generated. The default is the time of signing.
    pub fn created_at(mut self, time: Timestamp) -> Self {
        self.created_at = Some(time);
        self
    }

    /// Sets the time of signing, in Unix seconds.
    pub fn now(mut self, now: i64) -> Self {
        self.now = Some(now);
        self
    }

    /// Writes and signs the delivery.
    pub fn build(self) -> Result<Delivery> {
        self.check_type()?;
        let now = match self.now {
            Some(now) => clock::from_unix("now", now)?,
            None => Timestamp::now(),
        };
        let created_at = clock::portable(self.created_at.unwrap_or(now))
            .ok_or_else(|| clock::not_unix_seconds("created_at"))?;
        let samples = &self.provider.imitation().samples;
        let mut overrides = self.data.ok_or_else(not_an_object)?;
        if let (Some(reference), None) = (overrides.get("ref"), overrides.get(samples.ref_key)) {
            overrides.set_json(samples.ref_key, reference.to_owned());
        }
        let body = (samples.body)(SampleRequest {
            event_type: &self.event_type,
            kind: self.kind,
            id: self.id,
            created_at,
            now,
            overrides,
        })?;
        let fallback = self.provider.signature_header().is_empty().then_some("X-Webhook-Token");
        let names = HeaderNames::new(self.provider, self.header.as_deref().or(fallback))?;
        signed(names, &self.secret, body.into_bytes(), now.as_second())
    }

    /// An unknown type is worth testing, but a kind's name or another provider's type is a mistake.
    fn check_type(&self) -> Result<()> {
        let is_listed = |provider: &Provider| provider.event_type(&self.event_type).is_some();
        let mut imitated = Provider::ALL.iter().filter(|other| other.platform().is_ok());
        if !is_listed(&self.provider) && (!self.event_type.contains('.') || imitated.any(is_listed))
        {
            let types = self.provider.event_types().collect::<Vec<_>>().join(", ");
            let provider = self.provider;
            return Err(Error::config(format!(
                "that is not an event type of {provider}, which has {types}, nor the kind of one"
            )));
        }
        Ok(())
    }
}

impl fmt::Debug for DeliveryBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeliveryBuilder").field("provider", &self.provider).finish_non_exhaustive()
    }
}

pub(crate) fn not_an_object() -> Error {
    Error::config("data must be an object of JSON values, under the provider's field names")
}

/// Signs a body as it is, even one that is no event, and gives it the provider's headers.
pub(crate) fn signed(
    names: HeaderNames,
    secret: &str,
    body: Vec<u8>,
    now: i64,
) -> Result<Delivery> {
    let event = Event::parse(names.provider, &body, Timestamp::UNIX_EPOCH).ok();
    let (id, event_type) = event.as_ref().map_or(("", ""), |event| (event.id(), event.r#type()));
    Ok(Delivery { headers: names.request_headers(id, event_type, secret, &body, now)?, body })
}
