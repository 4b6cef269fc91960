//! One file a page. `html!` escapes all that it is given, and nothing here gets around that.

mod account;
mod chart;
mod event;
mod layout;
mod note;
mod overview;
mod parts;
mod problem;
mod sign_in;

use std::borrow::Cow;
use std::collections::HashMap;
use std::time::Duration;

use fiscalhook::Timestamp;

pub use self::account::account;
pub use self::event::{event, replay};
pub use self::note::note;
pub use self::overview::overview;
pub use self::problem::{Problem, problem, wrong_host};
pub use self::sign_in::sign_in;
use super::App;
use super::language::Language;
use super::sessions::Session;

/// A note is overdue when it has been ready for a worker for this long.
const OVERDUE_MINUTES: u64 = 5;

/// One request.
pub struct Visit<'a> {
    pub(super) app: &'a App,
    pub language: Language,
    pub session: Option<Session>,
    /// A POST's form, or else the query.
    pub fields: HashMap<Cow<'a, str>, Cow<'a, str>>,
    pub now: Timestamp,
}

impl Visit<'_> {
    pub fn field(&self, name: &str) -> &str {
        self.optional_field(name).unwrap_or_default()
    }

    fn optional_field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(|value| &**value)
    }

    fn say<T>(&self, portuguese: T, english: T) -> T {
        self.language.pick(portuguese, english)
    }

    fn overdue_by(&self) -> Timestamp {
        self.now - Duration::from_secs(OVERDUE_MINUTES * 60)
    }
}

/// What was pasted, without the spaces and invisible marks that came along.
fn trimmed(pasted: &str) -> &str {
    pasted.trim_matches(|c: char| {
        c.is_whitespace()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
            || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}')
    })
}
