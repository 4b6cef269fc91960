//! The requests that a receiver must refuse. Which there are depends on the provider's scheme.

use bridge::{SchemeKind, TrialKey};
use fiscalhook::testing::Delivery;
use fiscalhook::{Result, Timestamp};

use super::samples::Samples;

/// Twice the providers' five minutes.
const OUTSIDE_WINDOW: i64 = 600;

/// A check's name, its fix, and its requests. Each is a new event, so that none can pass for a
/// duplicate.
pub type Forgery = (&'static str, &'static str, Vec<Delivery>);

pub fn all(samples: Samples<'_>) -> Result<Vec<Forgery>> {
    let malformed: &[&str] = match bridge::scheme_kind(samples.names.provider) {
        SchemeKind::Token => return tokens(samples),
        SchemeKind::BodyHmac => return signatures(samples, &["nonsense", "sha1=", "sha256=é"]),
        SchemeKind::Timestamped => {
            &["nonsense", "t=,v1=", "t=soon,v1=00", "t=NOW,v1=abc", "t=NOW,v1=é"]
        }
        SchemeKind::StandardWebhooks => &["nonsense", "v1,", "v1,abc", "v1,é"],
    };
    let signed_at = |skew| samples.fresh()?.now(now() + skew).build();
    let mut forgeries = signatures(samples, malformed)?;
    forgeries.extend([
        (
            "old timestamp",
            "Refuse a signed time that is more than 5 minutes ago.",
            vec![signed_at(-OUTSIDE_WINDOW)?],
        ),
        (
            "future timestamp",
            "Refuse a signed time that is more than 5 minutes ahead, too: compare abs(now - t).",
            vec![signed_at(OUTSIDE_WINDOW)?],
        ),
    ]);
    Ok(forgeries)
}

fn signatures(samples: Samples<'_>, malformed: &[&str]) -> Result<Vec<Forgery>> {
    let mut tampered = samples.fresh()?.build()?;
    tampered.body = String::from_utf8_lossy(&tampered.body).replace("-check-", "-cheat-").into();
    let malformed = malformed.iter().map(|value| value.replace("NOW", &now().to_string()));
    let mut empty_key = samples.fresh()?.build()?;
    empty_key.headers.retain(|&(name, _)| samples.names.all().all(|own| own != name));
    let signed = TrialKey::raw(samples.names, b"").sign("", &empty_key.body, now());
    empty_key.headers.extend(signed);
    Ok(vec![
        ("tampered", "Check the signature before anything else.", vec![tampered]),
        (
            "unsigned",
            "Refuse a request that has no signature header.",
            with_values(samples, [None])?,
        ),
        (
            "malformed header",
            "Refuse a header that cannot be read.",
            with_values(samples, malformed.map(Some))?,
        ),
        (
            "empty-key signature",
            "The receiver's secret is empty or unset: make it refuse to start that way.",
            vec![empty_key],
        ),
    ])
}

/// A token does not cover the body or the time, so there is nothing to tamper with or to replay.
fn tokens(samples: Samples<'_>) -> Result<Vec<Forgery>> {
    let token = bridge::trim_secret(samples.secret);
    let shorter: String = token.chars().take(token.len() - 1).collect();
    Ok(vec![
        (
            "wrong token",
            "Compare the header with your token before anything else.",
            with_values(samples, [Some(bridge::random_hex::<16>()?)])?,
        ),
        (
            "no token",
            "Refuse a request whose header is missing or empty, even if your token is unset.",
            with_values(samples, [None, Some(String::new())])?,
        ),
        (
            "partial token",
            "Compare the header's whole value, in constant time.",
            with_values(samples, [Some(shorter), Some(format!("{token}x"))])?,
        ),
    ])
}

/// For each value, a genuine event with that in its signature's header, or without the header.
fn with_values(
    samples: Samples<'_>,
    values: impl IntoIterator<Item = Option<String>>,
) -> Result<Vec<Delivery>> {
    let name = samples.names.signature;
    let forge = |value: Option<String>| {
        let mut event = samples.fresh()?.build()?;
        event.headers.retain(|&(header, _)| header != name);
        event.headers.extend(value.map(|value| (name, value)));
        Ok(event)
    };
    values.into_iter().map(forge).collect()
}

fn now() -> i64 {
    Timestamp::now().as_second()
}
