//! The relay's one handler: it posts an event to the app, signed by Standard Webhooks.

use std::time::Duration;

use bridge::{Answer, Client};
use fiscalhook::{Event, HandlerError, RetryLater, Timestamp};
use tokio::runtime::Handle;
use tokio::time::Instant;

use super::settings::{Route, Settings};
use crate::poster::retry_after;

/// A wrong header must not hold an event for days.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

pub struct Forwarder {
    namespace: String,
    timeout: Duration,
    client: Client,
    runtime: Handle,
}

impl Forwarder {
    pub fn new(settings: &Settings) -> Self {
        Self {
            namespace: settings.namespace.trim().to_owned(),
            timeout: settings.timeout,
            client: Client::for_any_address(),
            runtime: Handle::current(),
        }
    }

    /// Blocks, so it runs on one of the worker's threads.
    pub fn forward(&self, route: &Route, event: &Event) -> Result<(), HandlerError> {
        if event.stale() && !route.include_stale {
            return Ok(());
        }
        let body = serde_json::to_vec(event)?;
        let id = format!("msg_{}", hex::encode(&bridge::event_key(&self.namespace, event)[..16]));
        let mut headers = route.forward_key.sign(&id, &body, Timestamp::now().as_second());
        headers.push(("Content-Type", "application/json".into()));
        headers.push(("User-Agent", "fiscalhook-relay".into()));
        let post =
            self.client.post(route.forward.as_str(), &headers, body, Instant::now() + self.timeout);
        judge(&self.runtime.block_on(post), self.timeout)
    }
}

fn judge(answer: &Answer, timeout: Duration) -> Result<(), HandlerError> {
    let failure = match (answer.status, retry_after(answer)) {
        (Some(200..300), _) => return Ok(()),
        (Some(429 | 503), Some(wait)) => return Err(RetryLater(wait.min(LONGEST_WAIT)).into()),
        (Some(status @ 300..400), _) => {
            format!(
                "the app answered {status}, and no redirect is followed: forward to its new URL"
            )
        }
        (Some(status), _) => {
            format!(
                "the app answered {status}: {:.200}",
                String::from_utf8_lossy(&answer.body).trim()
            )
        }
        _ if answer.is_timeout() => format!("the app did not answer in {} s", timeout.as_secs()),
        _ => format!("the app gave no answer: {}", answer.error.as_deref().unwrap_or_default()),
    };
    Err(failure.trim_end_matches([':', ' ']).into())
}
