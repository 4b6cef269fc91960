//! Finds the signature among a request's headers, however the framework spells their names.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::MAX_HEADER;
use crate::{Error, ErrorCode, Provider, Result};

/// A request's headers, or the signature header's value alone.
///
/// It is implemented for `str`, `[u8]`, `http::HeaderMap`, maps and lists of pairs, and for an
/// `Option` of any of them. Names match in any letter case and in their CGI spelling, such as
/// `HTTP_X_WEBHOOK_SIGNATURE`.
pub trait Headers {
    #[doc(hidden)]
    fn scan(&self, provider: Provider) -> HeaderScan<'_>;
}

/// What a request's headers hold of a provider's signature.
#[derive(Debug)]
pub struct HeaderScan<'a> {
    provider: Provider,
    value: Cow<'a, [u8]>,
    /// Another provider whose signature header was seen, for the error message.
    other: Option<Provider>,
}

impl<'a> HeaderScan<'a> {
    /// Starts with no header seen.
    pub fn new(provider: Provider) -> Self {
        let value = Cow::default();
        Self { provider, value, other: None }
    }

    /// Takes note of a header's name, and says whether its values should be pushed.
    pub fn wants(&mut self, name: &[u8]) -> bool {
        let name = name.trim_ascii();
        let name = match name.split_at_checked(5) {
            Some((prefix, rest)) if prefix.eq_ignore_ascii_case(b"HTTP_") => rest,
            _ => name,
        };
        let owner =
            Provider::ALL.into_iter().find(|provider| same_name(name, provider.signature_header()));
        let ours = owner == Some(self.provider);
        if !ours {
            self.other = self.other.or(owner);
        }
        ours
    }

    /// Adds a value of the signature header. Repeats are joined by commas, as HTTP defines.
    pub fn push(&mut self, value: impl Into<Cow<'a, [u8]>>) {
        let value = value.into();
        if self.value.is_empty() {
            self.value = value;
        } else if !value.is_empty() && self.value.len() <= MAX_HEADER {
            let joined = self.value.to_mut();
            joined.push(b',');
            joined.extend(value.iter().take(MAX_HEADER));
        }
    }

    pub(crate) fn value(&self) -> Result<&[u8]> {
        if !self.value.trim_ascii().is_empty() {
            return Ok(&self.value);
        }
        let header = self.provider.signature_header();
        let message = match self.other {
            Some(other) => format!(
                "the request has no {header} header, but it has {}: \
                 it needs a verifier for \"{other}\", not \"{}\"",
                other.signature_header(),
                self.provider,
            ),
            None => format!(
                "the request has no {header} header, or a blank one: \
                 it was not signed, or a proxy dropped the header"
            ),
        };
        Err(Error::new(ErrorCode::MissingSignature, message))
    }

    fn of_pairs<K, V>(provider: Provider, pairs: impl Iterator<Item = (&'a K, &'a V)>) -> Self
    where
        K: AsRef<[u8]> + 'a,
        V: AsRef<[u8]> + 'a,
    {
        let mut scan = Self::new(provider);
        for (name, value) in pairs {
            if scan.wants(name.as_ref()) {
                scan.push(value.as_ref());
            }
        }
        scan
    }
}

fn same_name(given: &[u8], header: &str) -> bool {
    given.len() == header.len()
        && given.iter().zip(header.bytes()).all(|(&given, wanted)| {
            given.eq_ignore_ascii_case(&wanted) || (given, wanted) == (b'_', b'-')
        })
}

impl Headers for HeaderScan<'_> {
    fn scan(&self, _: Provider) -> HeaderScan<'_> {
        let value = Cow::Borrowed(&*self.value);
        HeaderScan { value, ..*self }
    }
}

impl Headers for [u8] {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        HeaderScan { value: self.into(), ..HeaderScan::new(provider) }
    }
}

impl Headers for str {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        self.as_bytes().scan(provider)
    }
}

impl Headers for String {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        self.as_bytes().scan(provider)
    }
}

impl<T: Headers + ?Sized> Headers for &T {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        T::scan(self, provider)
    }
}

impl<T: Headers> Headers for Option<T> {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        match self {
            Some(headers) => headers.scan(provider),
            None => HeaderScan::new(provider),
        }
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>> Headers for [(K, V)] {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        HeaderScan::of_pairs(provider, self.iter().map(|(name, value)| (name, value)))
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>, const N: usize> Headers for [(K, V); N] {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        self.as_slice().scan(provider)
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>> Headers for Vec<(K, V)> {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        self.as_slice().scan(provider)
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>, S> Headers for HashMap<K, V, S> {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        HeaderScan::of_pairs(provider, self.iter())
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>> Headers for BTreeMap<K, V> {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        HeaderScan::of_pairs(provider, self.iter())
    }
}

impl Headers for http::HeaderMap {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        HeaderScan::of_pairs(provider, self.iter())
    }
}
