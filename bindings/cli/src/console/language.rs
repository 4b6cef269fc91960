//! The reader's language. Each text is written in both, side by side, so that neither can lack one.

use axum::http::HeaderMap;
use axum::http::header::ACCEPT_LANGUAGE;

#[derive(Clone, Copy)]
pub enum Language {
    Portuguese,
    English,
}

impl Language {
    /// The one that the browser prefers, or Portuguese if it names neither.
    pub fn of(headers: &HeaderMap) -> Self {
        let accepted = headers.get(ACCEPT_LANGUAGE).and_then(|it| it.to_str().ok());
        let mut best = (Self::Portuguese, 0.0);
        for choice in accepted.unwrap_or_default().to_ascii_lowercase().split(',') {
            let (tag, weight) = choice.split_once(';').unwrap_or((choice, "q=1"));
            let weight = weight.trim().trim_start_matches("q=").parse().unwrap_or(0.0);
            match tag.trim().split('-').next() {
                Some("pt") if weight > best.1 => best = (Self::Portuguese, weight),
                Some("en") if weight > best.1 => best = (Self::English, weight),
                _ => {}
            }
        }
        best.0
    }

    pub fn pick<T>(self, portuguese: T, english: T) -> T {
        match self {
            Self::Portuguese => portuguese,
            Self::English => english,
        }
    }
}
