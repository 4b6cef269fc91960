//! Calls the provider's API about one webhook.
//!
//! Every URL is made here, from `--api`. None comes from an answer, and the client follows no
//! redirect and uses no proxy, so the credential reaches no other origin.

use std::cell::Cell;
use std::time::Duration;

use axum::http::Method;
use bridge::{Answer, Client};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::Instant;
use url::{Host, Url};

use super::backoff::Backoff;
use super::credential::{Credential, VARIABLE};
use crate::failure::Failure;

/// A resend may try the receiver before it answers, and that alone can take 10 s.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// A page has 25 deliveries, of about 1 KiB each at most.
const MAX_ANSWER: usize = 1 << 20;

pub struct Api {
    client: Client,
    webhook_url: String,
    credential: Credential,
    /// Until it has, silence more likely means a wrong address than an outage.
    has_answered: Cell<bool>,
}

#[derive(Deserialize)]
struct Refusal {
    #[serde(alias = "mensagem")]
    message: String,
}

impl Api {
    pub fn new(base: &str, webhook: &str) -> Result<Self, Failure> {
        let base = base_url(base).map_err(Failure::usage)?;
        let webhook = webhook.trim();
        // Escaping would not do: some servers decode a path before they route it.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        if webhook.is_empty() || !webhook.chars().all(is_plain) {
            return Err(Failure::usage(
                "--webhook must be an id as GET /webhooks lists it, of letters, digits, - and _",
            ));
        }
        Ok(Self {
            webhook_url: format!("{}/webhooks/{webhook}", base.as_str().trim_end_matches('/')),
            credential: Credential::from_environment()?,
            client: Client::for_any_address(),
            has_answered: Cell::new(false),
        })
    }

    /// Reads what is at a path under the webhook, and waits out a busy or failing server.
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, String> {
        let mut backoff = Backoff::default();
        loop {
            let answer = self.call(Method::GET, path).await;
            let why = self.describe(&answer);
            match answer.status {
                // Some servers end TLS abruptly after the last byte, and JSON shows that it is whole.
                Some(200..300) if answer.error.is_none() || parse::<T>(&answer.body).is_ok() => {
                    return parse(&answer.body);
                }
                None if !self.has_answered.get() => return Err(why),
                None | Some(200..300 | 408 | 429 | 500..) => backoff.wait(&answer, &why).await?,
                Some(404) => {
                    return Err(format!(
                        "{why}: check --webhook, and that --api has all that comes before /webhooks"
                    ));
                }
                Some(_) => return Err(why),
            }
        }
    }

    /// Makes one request, to a path under the webhook.
    pub async fn call(&self, method: Method, path: &str) -> Answer {
        let mut headers = vec![
            self.credential.header(),
            ("Accept", "application/json".into()),
            ("User-Agent", concat!("fiscalhook/", env!("CARGO_PKG_VERSION")).into()),
            // A kept connection may be closed under a request, whose fate is then unknown.
            ("Connection", "close".into()),
        ];
        if method == Method::POST {
            headers.push(("Content-Length", "0".into()));
        }
        let (url, deadline) = (format!("{}{path}", self.webhook_url), Instant::now() + TIME_LIMIT);
        let answer =
            self.client.request(method, &url, &headers, Vec::new(), MAX_ANSWER + 1, deadline).await;
        self.has_answered.set(self.has_answered.get() || answer.status.is_some());
        answer
    }

    /// Says what is wrong with an answer that is no success.
    pub fn describe(&self, answer: &Answer) -> String {
        match answer.status {
            None | Some(200..300) if answer.is_timeout() => {
                format!("the API did not answer within {} s", TIME_LIMIT.as_secs())
            }
            None | Some(200..300) => {
                format!("the API did not answer: {}", answer.error.as_deref().unwrap_or_default())
            }
            Some(status @ 300..=399) => format!(
                "the API answered {status}, and no redirect is followed: give its final address \
                 as --api, and check {VARIABLE}"
            ),
            Some(status @ (401 | 403)) => format!(
                "the API refused the credential with {status}: {VARIABLE} must be the header's \
                 whole value, such as \"Bearer <token>\""
            ),
            // A server's failure is not quoted: a stack trace may have a part of the credential.
            Some(status) => match serde_json::from_slice(&answer.body) {
                Ok(Refusal { message }) if status < 500 => {
                    format!("the API answered {status} ({})", self.quotable(&message))
                }
                _ => format!("the API answered {status}"),
            },
        }
    }

    /// The API's own text, short and without the credential.
    pub fn quotable(&self, text: &str) -> String {
        self.credential.hidden_in(text).chars().take(200).collect()
    }
}

/// No message repeats the URL, which may hold a password.
fn base_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("--api must be a URL, such as https://api.example.com/api/v2")?;
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    if url.scheme() == "http" && !is_loopback {
        return Err("--api must start with https://, since the credential is sent there");
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("--api must hold no user name or password");
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err("--api must end with its path, with no ? or #");
    }
    Ok(url)
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    if body.len() > MAX_ANSWER {
        return Err("the API's answer is over the limit of 1 MiB".into());
    }
    serde_json::from_slice(body).map_err(|error| {
        // Any other message may quote the answer.
        let mut detail = error.to_string();
        if !detail.starts_with("missing field") {
            detail = format!("at line {} column {}", error.line(), error.column());
        }
        format!("the API's answer is not the JSON that its documents show ({detail}): check --api")
    })
}
