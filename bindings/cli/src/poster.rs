//! Posts to a URL that the person at the terminal chose, so no address policy applies.

use std::time::{Duration, SystemTime};

use bridge::{Answer, Client, TIME_LIMIT};
use fiscalhook::Result;
use fiscalhook::testing::Delivery;
use tokio::time::Instant;
use url::Url;

/// Posts as a platform would: 10 s in all, and no redirect. It needs a Tokio runtime.
#[derive(Clone)]
pub struct Poster {
    url: Url,
    client: Client,
}

impl Poster {
    pub fn new(url: &str) -> Result<Self> {
        Ok(Self { url: parse_url(url)?, client: Client::for_any_address() })
    }

    /// Posts a signed delivery.
    pub async fn deliver(&self, delivery: Delivery) -> Answer {
        self.post(&delivery.headers, delivery.body).await
    }

    /// Posts any body and headers.
    pub async fn post(&self, headers: &[(&str, String)], body: Vec<u8>) -> Answer {
        // Some servers close a connection without saying so, which would fail the next request.
        let headers = [headers, &[("Connection", "close".into())]].concat();
        self.client.post(self.url.as_str(), &headers, body, Instant::now() + TIME_LIMIT).await
    }
}

/// Checks a URL, which no message repeats: it may hold a token.
pub fn parse_url(url: &str) -> Result<Url> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| {
        bridge::invalid_config(
            "the URL must start with http:// or https://, as in http://localhost:8000/hooks",
        )
    })?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(bridge::invalid_config(
            "the URL must hold no user name or password: no platform sends one",
        ));
    }
    Ok(url)
}

/// How long an answer asks to wait. Its header has either seconds or a date.
pub fn retry_after(answer: &Answer) -> Option<Duration> {
    let value = answer.retry_after.as_deref()?;
    if let Ok(seconds) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = httpdate::parse_http_date(value).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}
