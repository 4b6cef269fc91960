//! The headers that authenticate one endpoint's deliveries.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::scheme::SchemeKind;
use crate::{Error, Provider, Result};

/// A provider's headers, with the user's own name for the one that holds a token.
#[derive(Debug, Clone, Copy)]
pub struct HeaderNames {
    /// Whose they are.
    pub provider: Provider,
    /// The header that holds the signature or the token.
    pub signature: &'static str,
}

impl HeaderNames {
    /// `header` is the user's option of that name.
    pub fn new(provider: Provider, header: Option<&str>) -> Result<Self> {
        let signature = match header {
            Some(name) => checked(provider, name)?,
            None => provider.signature_header(),
        };
        if signature.is_empty() {
            return Err(Error::config(format!(
                "{provider} needs header: the name of the header that you gave the token to \
                 in the webhook's settings, such as X-Webhook-Token"
            )));
        }
        Ok(Self { provider, signature })
    }

    /// Every name, with the signature's first.
    pub fn all(self) -> impl Iterator<Item = &'static str> {
        let others = &self.provider.spec().scheme.headers()[1..];
        std::iter::once(self.signature).chain(others.iter().copied())
    }
}

/// No message repeats the name: given in the wrong place, it would be the token.
fn checked(provider: Provider, name: &str) -> Result<&'static str> {
    if provider.scheme_kind() != SchemeKind::Token {
        let own = provider.signature_header();
        return Err(Error::config(format!(
            "header is for a provider that sends a token, and {provider} always signs in {own}"
        )));
    }
    let name = name.trim().trim_end_matches(':');
    if name.len() > 100 || http::HeaderName::try_from(name).is_err() {
        return Err(Error::config("header must be a header's name alone, such as X-Webhook-Token"));
    }
    Ok(intern(name))
}

/// Keeps each name for good, as the providers' own names are. A program has only a few.
fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
    names.insert(kept);
    kept
}
