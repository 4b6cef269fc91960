//! What the Node addon and the WebAssembly module share, since the same JavaScript calls both.

mod fiscal;
mod record;

use fiscalhook::internal::{HeaderNames, HeaderScan, event_from_values};
use fiscalhook::{Error, ErrorClass, Event, Result};

pub use self::fiscal::{access_key_parts, cnpj_parts};
pub use self::record::{record, record_layout};
use crate::headers_unreadable;

/// The name of the class that an error is thrown as.
pub fn error_class(error: &Error) -> &'static str {
    match error.class() {
        ErrorClass::Verification => "VerificationError",
        ErrorClass::Config => "ConfigError",
        ErrorClass::Store => "StoreError",
        _ => "FiscalhookError",
    }
}

/// The headers that the core asks for, in lower case as Node and Fetch have them. The signature's
/// is first.
pub fn header_names(provider: &str, header: Option<&str>) -> Result<Vec<String>> {
    Ok(HeaderNames::new(provider.parse()?, header)?.all().map(str::to_ascii_lowercase).collect())
}

/// Picks a scheme's headers out of a request's. A value that is not text is `None`.
pub fn scan<'a>(
    names: HeaderNames,
    pairs: impl Iterator<Item = (&'a str, Option<&'a str>)>,
) -> Result<HeaderScan<'a>> {
    let mut scan = HeaderScan::new(names);
    for (name, value) in pairs {
        if let Some(place) = scan.wants(name.as_bytes()) {
            scan.push(place, value.ok_or_else(headers_unreadable)?.as_bytes());
        }
    }
    Ok(scan)
}

/// An event from the JSON of its plain values. Text that is not JSON gets the core's message for
/// unusable values.
pub fn trusted(values: &str) -> Result<Event> {
    event_from_values(&serde_json::from_str(values).unwrap_or_default())
}
