//! One attempt at a delivery: the request that is sent, and the result that is stored.

use std::{fmt, mem};

use serde::de::IgnoredAny;

use super::outbox::{Claimed, Settlement};
use super::transport::SignedRequest;
use super::{DeliveryStatus, Sender};
use crate::event::Quoted;
use crate::providers::HeaderNames;
use crate::sender::client::Answer;
use crate::{Result, RetrySchedule};

/// How long a claimed delivery is hidden from other dispatchers. It covers an attempt's 10 s and a
/// store call of 3 s on either side, with room for clocks that differ a little.
pub(super) const LEASE_MS: i64 = 20_000;

/// An attempt under way. It is counted only when its result is stored, so a crash spends none.
pub(super) struct Attempt {
    delivery: i64,
    token: i64,
    /// From 1.
    number: u32,
    endpoint: String,
    account: String,
    event_id: String,
}

/// Names the delivery for a log. It leaves out the URL, which may hold a token.
impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [account, endpoint, event] =
            [&self.account, &self.endpoint, &self.event_id].map(|text| Quoted(text));
        write!(
            f,
            "delivery {} (account {account}, endpoint {endpoint}, event {event})",
            self.delivery
        )
    }
}

pub(super) enum Prepared {
    Ready(Attempt, SignedRequest),
    /// What is stored cannot be read, so the delivery fails with no attempt.
    Damaged(Settlement),
}

impl Sender {
    /// Signs a claimed delivery. An error means that this sender lacks the master key: that is no
    /// fault of the delivery, which another process may be able to send.
    pub(super) fn prepare(&self, mut claimed: Claimed, token: i64) -> Result<Prepared> {
        self.0.vault.require_key_for(&claimed.secret)?;
        let signed = self.sign(&mut claimed);
        let Claimed { id: delivery, attempts, endpoint, account, event_id, .. } = claimed;
        let number = attempts.saturating_add(1);
        let attempt = Attempt { delivery, token, number, endpoint, account, event_id };
        Ok(match signed {
            Ok(request) => Prepared::Ready(attempt, request),
            Err(damage) => {
                log::error!("{attempt} has failed: {damage}");
                Prepared::Damaged(Settlement {
                    endpoint: attempt.endpoint,
                    delivery,
                    token,
                    attempts,
                    status: DeliveryStatus::Failed,
                    due_at: self.now().as_millisecond(),
                    http_status: None,
                    error: Some(damage),
                    response: None,
                })
            }
        })
    }

    /// Moves the URL and the body into the request.
    fn sign(&self, claimed: &mut Claimed) -> Result<SignedRequest, String> {
        let Claimed { endpoint, event_id, event_type, body, url, secret, damage, .. } = claimed;
        let (url, body) = (mem::take(url), mem::take(body));
        if let Some(damage) = damage.take() {
            return Err(damage);
        }
        if !str::from_utf8(&body).is_ok_and(|json| serde_json::from_str::<IgnoredAny>(json).is_ok())
        {
            return Err("the stored event body cannot be read".into());
        }
        let secret = self.0.vault.open(endpoint, secret);
        let secret = secret.ok_or("the stored secret cannot be read")?;
        let now = self.now().as_second();
        let headers = HeaderNames::new(self.provider(), None)
            .and_then(|names| names.request_headers(event_id, event_type, &secret, &body, now));
        Ok(SignedRequest { url, headers: headers.map_err(|error| error.to_string())?, body })
    }

    /// Decides from an attempt's answer whether the delivery is finished, or when it is due again.
    /// A failure is logged.
    pub(super) fn settlement(&self, attempt: Attempt, answer: &Answer) -> Settlement {
        let delay = RetrySchedule::new(self.provider()).delay_after(attempt.number).ok().flatten();
        let (status, wait) = match delay {
            _ if answer.is_success() => (DeliveryStatus::Delivered, 0),
            Some(delay) => (DeliveryStatus::Pending, delay.div_f64(self.0.time_scale).as_millis()),
            None => (DeliveryStatus::Failed, 0),
        };
        let error = answer.error.clone().or_else(|| match answer.status? {
            200..300 => None,
            status @ 300..400 => Some(format!("HTTP {status}: redirects are not followed")),
            status => Some(format!("HTTP {status}")),
        });
        if let Some(error) = error.as_deref().map(Quoted) {
            let (number, seconds) = (attempt.number, wait.div_ceil(1000));
            if status == DeliveryStatus::Failed {
                log::error!("{attempt}: attempt {number} failed, and was the last: {error}");
            } else {
                log::warn!("{attempt}: attempt {number} failed, next in {seconds} s: {error}");
            }
        }
        // PostgreSQL's text cannot hold NUL.
        let without_nul = |text: &str| text.replace('\0', "\u{fffd}");
        Settlement {
            endpoint: attempt.endpoint,
            delivery: attempt.delivery,
            token: attempt.token,
            attempts: attempt.number,
            status,
            due_at: self.now().as_millisecond() + wait as i64,
            http_status: answer.status,
            error: error.as_deref().map(without_nul),
            response: answer.status.map(|_| without_nul(&String::from_utf8_lossy(&answer.body))),
        }
    }

    /// An endpoint can answer with any character, and one that the database's encoding lacks would
    /// fail the commit that all these settlements share. Such an answer is escaped to ASCII.
    pub(super) fn make_storable(&self, settlements: &mut [Settlement]) -> Result<()> {
        let texts = settlements.iter_mut().flat_map(|it| [&mut it.error, &mut it.response]);
        let texts: Vec<_> = texts.flatten().filter(|text| !text.is_ascii()).collect();
        if self.0.outbox.can_store(&texts.iter().map(|text| text.as_str()).collect::<String>())? {
            return Ok(());
        }
        for text in texts {
            if !self.0.outbox.can_store(text)? {
                let escape =
                    |c: char| if c.is_ascii() { c.into() } else { c.escape_unicode().to_string() };
                *text = text.chars().map(escape).collect();
            }
        }
        Ok(())
    }
}
