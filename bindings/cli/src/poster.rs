//! Posts to a URL that the person at the terminal chose, so no address policy applies.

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
    /// Checks the URL, which no message repeats: it may hold a token.
    pub fn new(url: &str) -> Result<Self> {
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
        Ok(Self { url, client: Client::for_any_address() })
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
