//! The addresses that pages link to.

use axum::http::Uri;
use url::Url;
use url::form_urlencoded::Serializer;

pub fn event(key: &[u8]) -> String {
    with_query("/event", &[("key", &hex::encode(key))])
}

pub fn note(reference: &str, account: &str) -> String {
    with_query("/note", &[("ref", reference), ("account", account)])
}

pub fn account(name: &str) -> String {
    with_query("/account", &[("name", name)])
}

/// The form, which then returns to the page that was wanted.
pub fn sign_in(wanted: &Uri) -> String {
    match wanted.path_and_query().map(|it| it.as_str()) {
        None | Some("/") => "/sign-in".into(),
        Some(next) => with_query("/sign-in", &[("next", next)]),
    }
}

/// The given address if it is one of our pages, or else the first page.
pub fn local(address: &str) -> &str {
    let is_page = ["/event?", "/note?", "/account?"].iter().any(|it| address.starts_with(it));
    if is_page && address.bytes().all(|byte| byte.is_ascii_graphic()) { address } else { "/" }
}

/// A payload's address, if it is safe to follow.
pub fn external(address: &str) -> Option<Url> {
    Url::parse(address).ok().filter(|url| url.scheme() == "https")
}

fn with_query(path: &str, fields: &[(&str, &str)]) -> String {
    format!("{path}?{}", Serializer::new(String::new()).extend_pairs(fields).finish())
}
