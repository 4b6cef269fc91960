//! The headers with which a provider posts a body.

use super::HeaderNames;
use crate::scheme::Secret;
use crate::{Result, clock};

/// What an unsigned header holds.
pub(super) enum Unsigned {
    EventId,
    EventType,
    /// The time of the attempt, in Unix seconds.
    Time,
    Text(&'static str),
}

impl HeaderNames {
    /// The headers of one attempt, signed at `now`.
    pub(crate) fn request_headers(
        self,
        id: &str,
        event_type: &str,
        secret: &str,
        body: &[u8],
        now: i64,
    ) -> Result<Vec<(&'static str, String)>> {
        let spec = self.provider.spec();
        let Secret(key) = Secret::required(spec.scheme, secret)?;
        clock::from_unix("now", now)?;
        let mut headers = vec![("Content-Type", "application/json".to_owned())];
        for (name, content) in spec.unsigned_headers {
            let value = match content {
                Unsigned::EventId => header_safe(id),
                Unsigned::EventType => header_safe(event_type),
                Unsigned::Time => now.to_string(),
                Unsigned::Text(text) => (*text).to_owned(),
            };
            headers.push((name, value));
        }
        headers.extend(self.all().zip(key.sign(id, body, now)));
        Ok(headers)
    }

    /// The names of all the headers that the provider sends.
    pub fn request_header_names(self) -> impl Iterator<Item = &'static str> {
        let unsigned = self.provider.spec().unsigned_headers.iter().map(|&(name, _)| name);
        ["Content-Type"].into_iter().chain(unsigned).chain(self.all())
    }
}

/// These headers are only a courtesy: receivers read the body. So odd text is escaped and cut to
/// a size that any server takes, rather than refused.
fn header_safe(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii_graphic() { safe.push(c) } else { safe.extend(c.escape_default()) }
    }
    safe.truncate(255);
    safe
}
