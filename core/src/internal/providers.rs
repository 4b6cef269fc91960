//! What the bindings and the command ask about a provider, so that they never have to name one.

pub use crate::providers::{ApiLanguage, HeaderNames, Rules};
use crate::scheme::Secret;
pub use crate::scheme::{SchemeKind, trim_secret};
use crate::testing::{self, Delivery};
use crate::verifier::Checks;
use crate::{Event, Headers, Kind, Provider, Result, Timestamp, Verifier};

/// Every provider.
pub const PROVIDERS: &[Provider] = Provider::ALL;

/// How the provider authenticates a request.
pub fn scheme_kind(provider: Provider) -> SchemeKind {
    provider.scheme_kind()
}

/// What the provider expects of a receiver's answer.
pub fn rules(provider: Provider) -> &'static Rules {
    &provider.spec().rules
}

/// The headers that a verifier reads.
pub fn header_names(verifier: &Verifier) -> HeaderNames {
    verifier.names()
}

/// The largest body that a verifier accepts, in bytes.
pub fn max_body(verifier: &Verifier) -> usize {
    verifier.max_body()
}

/// Whether this is the empty, unsigned request with which the provider tests a new webhook.
pub fn is_handshake(names: HeaderNames, body: &[u8], headers: &dyn Headers) -> bool {
    Checks::new(names).is_handshake(body, headers)
}

/// The provider's own spelling of a type as someone typed it, if the provider documents it.
pub fn event_type(provider: Provider, typed: &str) -> Option<&'static str> {
    provider.event_type(typed)
}

/// The kind of one of the provider's types.
pub fn kind_of(provider: Provider, event_type: &str) -> Kind {
    provider.kind_of(event_type)
}

/// Whether the provider reads a body as an event of a known kind. It says nothing of who sent it.
pub fn is_body_of(provider: Provider, body: &[u8]) -> bool {
    let event = Event::parse(provider, body, Timestamp::UNIX_EPOCH);
    event.is_ok_and(|event| event.kind() != Kind::Unknown)
}

/// Signs a body as it is, even one that is no event, and gives it the provider's headers.
pub fn signed(names: HeaderNames, secret: &str, body: Vec<u8>, now: i64) -> Result<Delivery> {
    testing::signed(names, secret, body, now)
}

/// How a provider's HTTP API is worded, or the error for one that the sender cannot imitate.
pub fn api_language(provider: Provider) -> Result<ApiLanguage> {
    Ok(provider.platform()?.api)
}

/// Whether an endpoint of a provider that the sender imitates may list the test event.
pub fn can_subscribe_to_test(provider: Provider) -> bool {
    provider.platform().is_ok_and(|platform| platform.can_subscribe_to_test)
}

/// A time as a provider that the sender imitates writes it.
pub fn platform_time(provider: Provider, time: Timestamp) -> Result<String> {
    Ok(provider.platform()?.time(time))
}

/// What the provider's query gives for a note that the account has published: its JSON text.
/// `key` is what that query's path names a note by.
#[cfg(feature = "_sender")]
pub fn query_note(
    sender: &crate::sender::Sender,
    account: &str,
    key: &str,
    issuer_cnpj: Option<&str>,
) -> std::result::Result<Option<String>, crate::sender::SenderError> {
    sender.query_note(account, key, issuer_cnpj)
}

/// Fails if a dispatcher that is running on the sender is stuck, or cannot do any of its work.
#[cfg(feature = "_sender")]
pub fn check_dispatchers(sender: &crate::sender::Sender) -> Result<()> {
    sender.check_dispatchers()
}

/// A key for trying out what a sender may have signed with. It makes no [`Event`].
pub struct TrialKey(HeaderNames, Secret);

impl TrialKey {
    /// A key of exactly the bytes given, even none.
    pub fn raw(names: HeaderNames, bytes: &[u8]) -> Self {
        Self(names, names.provider.spec().scheme.raw_key(bytes))
    }

    /// The key that a verifier makes of this secret.
    pub fn of_secret(names: HeaderNames, secret: &str) -> Result<Self> {
        Ok(Self(names, Secret::required(names.provider.spec().scheme, secret)?))
    }

    /// Checks the signature alone, and returns the Unix time that was signed, if any.
    pub fn verify(&self, body: &[u8], headers: &dyn Headers) -> Result<Option<i64>> {
        let Self(names, Secret(key)) = self;
        key.verify(body, headers.scan(*names).values()?)
    }

    /// The scheme's headers for a body.
    pub fn sign(&self, event_id: &str, body: &[u8], now: i64) -> Vec<(&'static str, String)> {
        let Self(names, Secret(key)) = self;
        names.all().zip(key.sign(event_id, body, now)).collect()
    }
}
