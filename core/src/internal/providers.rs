//! What the command asks about a provider, so that it never has to name one.

pub use crate::providers::ApiLanguage;
use crate::scheme::Secret;
pub use crate::scheme::trim_secret;
use crate::testing::{self, Delivery};
use crate::{Event, Headers, Kind, Provider, Result, Timestamp};

/// Every provider.
pub const PROVIDERS: &[Provider] = Provider::ALL;

/// The provider's own spelling of a type as someone typed it, if the provider documents it.
pub fn event_type(provider: Provider, typed: &str) -> Option<&'static str> {
    provider.event_type(typed)
}

/// The kind of one of the provider's types.
pub fn kind_of(provider: Provider, event_type: &str) -> Kind {
    provider.kind_of(event_type)
}

/// Whether a body has the provider's shape. It says nothing of who sent it.
pub fn is_body_of(provider: Provider, body: &[u8]) -> bool {
    Event::parse(provider, body, Timestamp::UNIX_EPOCH).is_ok()
}

/// The key under which a sample's data holds the user's reference.
pub fn sample_ref_key(provider: Provider) -> &'static str {
    provider.spec().samples.ref_key
}

/// The names of the headers that a provider sends.
pub fn request_header_names(provider: Provider) -> impl Iterator<Item = &'static str> {
    provider.request_header_names()
}

/// Signs a body as it is, even one that is no event, and gives it the provider's headers.
pub fn signed(provider: Provider, secret: &str, body: Vec<u8>, now: i64) -> Result<Delivery> {
    testing::signed(provider, secret, body, now)
}

/// How a provider's HTTP API is worded, or the error for one that the sender cannot imitate.
pub fn api_language(provider: Provider) -> Result<ApiLanguage> {
    Ok(provider.platform()?.api)
}

/// A time as a provider that the sender imitates writes it.
pub fn platform_time(provider: Provider, time: Timestamp) -> Result<String> {
    Ok(provider.platform()?.time(time))
}

/// A key of exactly the bytes given, even none, for trying out wrong keys. It makes no [`Event`].
pub struct TrialKey(Provider, Secret);

impl TrialKey {
    /// Prepares the key for the provider's scheme.
    pub fn new(provider: Provider, bytes: &[u8]) -> Self {
        Self(provider, provider.spec().scheme.raw_key(bytes))
    }

    /// Checks the signature alone, and returns the Unix time that was signed, if any.
    pub fn verify(&self, body: &[u8], headers: &dyn Headers) -> Result<Option<i64>> {
        let Self(provider, Secret(key)) = self;
        key.verify(body, headers.scan(*provider).values()?)
    }

    /// The signature header's value for a body.
    pub fn signature(&self, event_id: &str, body: &[u8], now: i64) -> String {
        let Self(_, Secret(key)) = self;
        key.sign(event_id, body, now).remove(0)
    }
}
