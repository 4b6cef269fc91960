//! Finds a scheme's headers in a request, however the framework spells their names.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use crate::providers::HeaderNames;
use crate::scheme::{MAX_HEADER_BYTES, MAX_HEADERS, SchemeKind, malformed};
use crate::{Error, ErrorCode, Provider, Result};

/// A request's headers, or the signature header's value alone.
///
/// It is implemented for `str`, `[u8]`, `http::HeaderMap`, maps and lists of pairs, and for an
/// `Option` of any of them. Names match in any letter case and in their CGI spelling, such as
/// `HTTP_X_WEBHOOK_SIGNATURE`.
pub trait Headers {
    #[doc(hidden)]
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_>;
}

/// Collects the headers that a provider's scheme needs, as a binding walks a request's.
/// It has no `Debug`, because a value may be a token.
#[derive(Clone)]
pub struct HeaderScan<'a> {
    names: HeaderNames,
    /// In the order of [`HeaderNames::all`].
    values: [Cow<'a, [u8]>; MAX_HEADERS],
    /// Another provider's signature header that was seen, for the error message.
    foreign: Option<&'static str>,
}

impl<'a> HeaderScan<'a> {
    /// The signature header's place in [`HeaderNames::all`].
    pub const SIGNATURE: usize = 0;

    /// Starts with no header seen.
    pub fn new(names: HeaderNames) -> Self {
        Self { names, values: Default::default(), foreign: None }
    }

    /// Takes a header's name. If the scheme needs it, returns the place to push its values to.
    pub fn wants(&mut self, name: &[u8]) -> Option<usize> {
        let name = name.trim_ascii();
        let name = match name.split_at_checked(5) {
            Some((prefix, rest)) if prefix.eq_ignore_ascii_case(b"HTTP_") => rest,
            _ => name,
        };
        let place = self.names.all().position(|own| same_name(name, own));
        if place.is_none() && self.foreign.is_none() {
            // `Authorization` is too common to point to a provider.
            let mut known = Provider::ALL.iter().map(|other| other.signature_header());
            self.foreign =
                known.find(|&it| same_name(name, it) && !matches!(it, "" | "Authorization"));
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

    /// A value for each of the scheme's headers, or the error for the first that is missing or too
    /// long.
    pub(crate) fn values(&self) -> Result<&[Cow<'a, [u8]>]> {
        let mut count = 0;
        for (name, value) in self.names.all().zip(&self.values) {
            if value.trim_ascii().is_empty() {
                return Err(self.missing(name));
            }
            if value.len() > MAX_HEADER_BYTES {
                return Err(malformed(format!("the {name} header is longer than 4096 bytes")));
            }
            count += 1;
        }
        Ok(&self.values[..count])
    }

    /// A copy that outlives the request.
    #[cfg(feature = "_store")]
    pub(crate) fn into_owned(self) -> HeaderScan<'static> {
        HeaderScan { values: self.values.map(|value| value.into_owned().into()), ..self }
    }

    fn missing(&self, header: &str) -> Error {
        let provider = self.names.provider;
        let message = match self.foreign {
            Some(foreign) if foreign != provider.signature_header() => {
                let senders = Provider::ALL.iter().filter(|it| it.signature_header() == foreign);
                format!(
                    "the request has no {header} header, but it has {foreign}: \
                     it needs a verifier for {}, not \"{provider}\"",
                    Provider::quoted_list(senders),
                )
            }
            _ if provider.scheme_kind() == SchemeKind::Token => format!(
                "the request has no {header} header, or a blank one: the webhook has no token, \
                 or has it under another name, or a server dropped the header. Apache and some \
                 proxies drop Authorization unless they are told to pass it"
            ),
            _ => format!(
                "the request has no {header} header, or a blank one: \
                 it was not signed, or a proxy dropped the header"
            ),
        };
        Error::new(ErrorCode::MissingSignature, message)
    }

    fn of_pairs<K, V>(names: HeaderNames, pairs: impl Iterator<Item = (&'a K, &'a V)>) -> Self
    where
        K: AsRef<[u8]> + 'a,
        V: AsRef<[u8]> + 'a,
    {
        let mut scan = Self::new(names);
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
            given.eq_ignore_ascii_case(&wanted)
                || matches!((given, wanted), (b'_', b'-') | (b'-', b'_'))
        })
}

impl Headers for HeaderScan<'_> {
    fn scan(&self, _: HeaderNames) -> HeaderScan<'_> {
        let values = self.values.each_ref().map(|value| Cow::Borrowed(&**value));
        HeaderScan { values, ..*self }
    }
}

impl Headers for [u8] {
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_> {
        let mut scan = HeaderScan::new(names);
        scan.push(HeaderScan::SIGNATURE, self);
        scan
    }
}

impl Headers for str {
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_> {
        self.as_bytes().scan(names)
    }
}

impl Headers for String {
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_> {
        self.as_bytes().scan(names)
    }
}

impl<T: Headers + ?Sized> Headers for &T {
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_> {
        T::scan(self, names)
    }
}

impl<T: Headers> Headers for Option<T> {
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_> {
        match self {
            Some(headers) => headers.scan(names),
            None => HeaderScan::new(names),
        }
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>> Headers for [(K, V)] {
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_> {
        HeaderScan::of_pairs(names, self.iter().map(|(name, value)| (name, value)))
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>, const N: usize> Headers for [(K, V); N] {
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_> {
        self.as_slice().scan(names)
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>> Headers for Vec<(K, V)> {
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_> {
        self.as_slice().scan(names)
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>, S> Headers for HashMap<K, V, S> {
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_> {
        HeaderScan::of_pairs(names, self.iter())
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>> Headers for BTreeMap<K, V> {
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_> {
        HeaderScan::of_pairs(names, self.iter())
    }
}

impl Headers for http::HeaderMap {
    fn scan(&self, names: HeaderNames) -> HeaderScan<'_> {
        HeaderScan::of_pairs(names, self.iter())
    }
}
