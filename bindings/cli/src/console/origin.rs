//! Under which names the console answers, and from where it takes a form.

use std::str::FromStr;

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use url::{Host, Url};

/// A scheme, a host and a port.
#[derive(Clone)]
pub struct PublicUrl(Url);

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = site(text.trim()).filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self).ok_or("it must be like https://notas.example.com, with no path")
    }
}

/// Another site can point its own name at this address, and then read the pages as its own. It
/// cannot do so with `localhost` or an IP address.
pub fn is_our_host(headers: &HeaderMap, public: Option<&PublicUrl>) -> bool {
    requested(headers).is_some_and(|url| match url.host() {
        Some(Host::Domain(name)) => {
            name == "localhost" || public.is_some_and(|it| it.0.domain() == Some(name))
        }
        _ => true,
    })
}

/// A browser names the site whose form it posts. Other clients name none.
pub fn is_our_form(headers: &HeaderMap, public: Option<&PublicUrl>) -> bool {
    if !headers.contains_key(ORIGIN) {
        return true;
    }
    // Under the public name, a page that came without the public scheme is not ours.
    let direct = requested(headers).filter(|url| public.is_none_or(|it| it.0.host() != url.host()));
    let origin = origin(headers);
    origin.is_some() && (origin == direct || origin.as_ref() == public.map(|it| &it.0))
}

/// Whether the browser that posted a form is using TLS, whatever a proxy made of the request.
pub fn is_https(headers: &HeaderMap) -> bool {
    origin(headers).is_some_and(|url| url.scheme() == "https")
}

fn origin(headers: &HeaderMap) -> Option<Url> {
    site(headers.get(ORIGIN)?.to_str().ok()?)
}

fn requested(headers: &HeaderMap) -> Option<Url> {
    site(&format!("http://{}", headers.get(HOST)?.to_str().ok()?))
}

fn site(text: &str) -> Option<Url> {
    let is_bare = |url: &Url| url.as_str() == format!("{}/", url.origin().ascii_serialization());
    Url::parse(text).ok().filter(is_bare)
}
