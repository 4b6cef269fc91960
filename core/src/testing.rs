//! Signed deliveries for your own tests, so that they need no account and no network.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use zeroize::Zeroizing;

use crate::providers::{Object, SampleRequest};
use crate::{Error, Event, Kind, Provider, Result, clock};

/// Starts a realistic delivery of an event type, such as `nfe.autorizada`.
///
/// The note is a homologation one, and each delivery has a fresh id. Only the authorized note and
/// EmissorNFe's test event follow a published example: the other payloads are illustrative. A type
/// that the provider does not list gives an event of [`Kind::Unknown`].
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
    DeliveryBuilder {
        provider,
        event_type: event_type.trim().to_ascii_lowercase(),
        secret: Zeroizing::new(secret.to_owned()),
        data: Some(Object::default()),
        id: None,
        created_at: None,
        now: None,
    }
}

/// A signed request, as a provider would post it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// The body.
    pub body: Vec<u8>,
    /// The headers, by name and value.
    pub headers: Vec<(&'static str, String)>,
}

/// The options of [`delivery`].
#[derive(Clone)]
#[must_use]
pub struct DeliveryBuilder {
    provider: Provider,
    event_type: String,
    secret: Zeroizing<String>,
    /// `None` once the caller has given something that is not an object.
    data: Option<Object>,
    id: Option<String>,
    created_at: Option<Timestamp>,
    now: Option<i64>,
}

impl DeliveryBuilder {
    /// Lays an object over the sample's `dados` or `data`, under the provider's own field names.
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
        let body = (self.provider.spec().samples.body)(SampleRequest {
            event_type: &self.event_type,
            id: self.id,
            created_at,
            now,
            overrides: self.data.ok_or_else(not_an_object)?,
        })?;
        signed(self.provider, &self.secret, body.into_bytes(), now.as_second())
    }

    /// An unknown type is worth testing, but a kind's name or another provider's type is a mistake.
    fn check_type(&self) -> Result<()> {
        let is_listed = |provider: &Provider| provider.kind_of(&self.event_type) != Kind::Unknown;
        if !is_listed(&self.provider)
            && (!self.event_type.contains('.') || Provider::ALL.iter().any(is_listed))
        {
            let types = self.provider.event_types().collect::<Vec<_>>().join(", ");
            let provider = self.provider;
            return Err(Error::config(format!(
                "that is not an event type of {provider}, which has {types}"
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
    provider: Provider,
    secret: &str,
    body: Vec<u8>,
    now: i64,
) -> Result<Delivery> {
    let event = Event::parse(provider, &body, Timestamp::UNIX_EPOCH).ok();
    let (id, event_type) = event.as_ref().map_or(("", ""), |event| (event.id(), event.r#type()));
    Ok(Delivery { headers: provider.request_headers(id, event_type, secret, &body, now)?, body })
}
