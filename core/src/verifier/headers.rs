//! Finds a scheme's headers in a request, however the framework spells their names.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use crate::scheme::{MAX_HEADER_BYTES, MAX_HEADERS};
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

/// Collects the headers that a provider's scheme needs, as a binding walks a request's.
#[derive(Debug, Clone)]
pub struct HeaderScan<'a> {
    provider: Provider,
    /// In the order of [`names`](Self::names).
    values: [Cow<'a, [u8]>; MAX_HEADERS],
    /// Another provider's signature header that was seen, for the error message.
    foreign: Option<&'static str>,
}

impl<'a> HeaderScan<'a> {
    /// The signature header's place in [`names`](Self::names).
    pub const SIGNATURE: usize = 0;

    /// The headers that a binding must pass for this provider.
    pub fn names(provider: Provider) -> &'static [&'static str] {
        provider.spec().scheme.headers()
    }

    /// Starts with no header seen.
    pub fn new(provider: Provider) -> Self {
        Self { provider, values: Default::default(), foreign: None }
    }

    /// Takes a header's name. If the scheme needs it, returns the place to push its values to.
    pub fn wants(&mut self, name: &[u8]) -> Option<usize> {
        let name = name.trim_ascii();
        let name = match name.split_at_checked(5) {
            Some((prefix, rest)) if prefix.eq_ignore_ascii_case(b"HTTP_") => rest,
            _ => name,
        };
        let place = Self::names(self.provider).iter().position(|own| same_name(name, own));
        if place.is_none() && self.foreign.is_none() {
            let mut known = Provider::ALL.iter().map(|other| other.signature_header());
            self.foreign = known.find(|header| same_name(name, header));
        }
        place
    }

    /// Adds a header's value. Repeats are joined by commas, as HTTP defines.
    pub fn push(&mut self, place: usize, value: impl Into<Cow<'a, [u8]>>) {
        let (kept, value) = (&mut self.values[place], value.into());
        if kept.is_empty() {
            *kept = value;
        } else if !value.is_empty() && kept.len() <= MAX_HEADER_BYTES {
            let joined = kept.to_mut();
            joined.push(b',');
            joined.extend(value.iter().take(MAX_HEADER_BYTES));
        }
    }

    /// A value for each of the scheme's headers, or the error for the first that is missing.
    pub(crate) fn values(&self) -> Result<&[Cow<'a, [u8]>]> {
        let names = Self::names(self.provider);
        let values = &self.values[..names.len()];
        match values.iter().position(|value| value.trim_ascii().is_empty()) {
            None => Ok(values),
            Some(place) => Err(self.missing(names[place])),
        }
    }

    /// A copy that outlives the request.
    #[cfg(feature = "_store")]
    pub(crate) fn into_owned(self) -> HeaderScan<'static> {
        HeaderScan { values: self.values.map(|value| value.into_owned().into()), ..self }
    }

    fn missing(&self, header: &str) -> Error {
        let message = match self.foreign {
            Some(foreign) => {
                let senders = Provider::ALL.iter().filter(|it| it.signature_header() == foreign);
                format!(
                    "the request has no {header} header, but it has {foreign}: \
                     it needs a verifier for {}, not \"{}\"",
                    Provider::quoted_list(senders),
                    self.provider,
                )
            }
            None => format!(
                "the request has no {header} header, or a blank one: \
                 it was not signed, or a proxy dropped the header"
            ),
        };
        Error::new(ErrorCode::MissingSignature, message)
    }

    fn of_pairs<K, V>(provider: Provider, pairs: impl Iterator<Item = (&'a K, &'a V)>) -> Self
    where
        K: AsRef<[u8]> + 'a,
        V: AsRef<[u8]> + 'a,
    {
        let mut scan = Self::new(provider);
        for (name, value) in pairs {
            if let Some(place) = scan.wants(name.as_ref()) {
                scan.push(place, value.as_ref());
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
        let values = self.values.each_ref().map(|value| Cow::Borrowed(&**value));
        HeaderScan { values, ..*self }
    }
}

impl Headers for [u8] {
    fn scan(&self, provider: Provider) -> HeaderScan<'_> {
        let mut scan = HeaderScan::new(provider);
        scan.push(HeaderScan::SIGNATURE, self);
        scan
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
