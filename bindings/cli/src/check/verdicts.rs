//! Judges a receiver's answers by its provider's rules.

use bridge::{Answer, Rules};
use serde::Serialize;
use serde_json::Value;

/// How a check came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The receiver did right.
    Pass,
    /// It did wrong.
    Fail,
    /// It cannot be seen from outside.
    Inconclusive,
}

/// A verdict, and what the receiver did.
pub type Seen = (Verdict, String);

pub fn accepted(answer: &Answer, rules: &Rules) -> Seen {
    let observed = describe(answer);
    if !answer.is_success() {
        (Verdict::Fail, observed)
    } else if rules.needs_200 && answer.status != Some(200) {
        (Verdict::Fail, format!("{observed}: this provider takes only 200 for a success"))
    } else {
        (Verdict::Pass, observed)
    }
}

/// What to change when a genuine event is not taken. Often it never got as far as the secret.
pub fn fix_for_genuine(answer: &Answer) -> &'static str {
    const SECRET: &str = "Use this endpoint's whole secret or token, and the raw body.";
    const CSRF: &str =
        "Exempt the route from CSRF protection, and from any login or firewall rule.";
    const UNSURE: &str = "See whether the request reached your code: a framework or a login may \
        have refused it. If it did, use this endpoint's whole secret or token, and the raw body.";
    let body = String::from_utf8_lossy(&answer.body).to_lowercase();
    // WordPress's own refusals have such a code.
    let is_from_framework = body.contains(r#""code":"rest_"#);
    match (outcome(answer).as_deref(), answer.status) {
        (Some("signature_mismatch"), _) => SECRET,
        (Some("body_not_raw"), _) => "Put the route ahead of whatever parses the body.",
        (Some("retry_later"), _) => {
            "Your handler asks for the event later, perhaps because these notes have no order. \
             Defer to a worker, or check a receiver whose handler takes any note."
        }
        (_, Some(200..300)) => "Answer 200.",
        (Some(_), _) => "Read the receiver's log, which names the cause of this outcome.",
        (None, Some(400..500)) if body.contains("csrf") => CSRF,
        (None, Some(403 | 419)) => CSRF,
        (None, Some(300..400 | 404 | 405)) => "Use the exact URL of a route that takes POST.",
        (None, Some(400 | 401)) if !is_from_framework => UNSURE,
        (None, Some(400..500)) => {
            "A proxy or the framework refused the request. Let a POST of raw JSON reach the route."
        }
        (None, _) => "Read the server's log: the route failed, or did not answer in time.",
    }
}

pub fn refused(answer: &Answer, rules: &Rules) -> Seen {
    let observed = describe(answer);
    let fault = match answer.status {
        Some(200..300) => "it was accepted",
        Some(status) if rules.gives_up_on.contains(&status) => {
            "this provider never retries that status, so a wrong secret would lose events. Answer 503"
        }
        Some(400..500) => return (Verdict::Pass, observed),
        Some(503) if !rules.gives_up_on.is_empty() => return (Verdict::Pass, observed),
        _ => "not a clean refusal",
    };
    (Verdict::Fail, format!("{observed}: {fault}"))
}

pub fn shown_to_be(expected: &str, answer: &Answer) -> Seen {
    match outcome(answer).as_deref() {
        _ if !answer.is_success() => (Verdict::Fail, describe(answer)),
        Some(outcome) if outcome == expected => (Verdict::Pass, describe(answer)),
        Some("handled") => {
            (Verdict::Fail, format!("{}: it should be {expected}", describe(answer)))
        }
        _ => unseen(answer),
    }
}

pub fn handled_once(answers: &[Answer]) -> Seen {
    let is_put_off = |answer: &Answer| matches!(answer.status, Some(409 | 423 | 425 | 429 | 503));
    if let Some(bad) = answers.iter().find(|answer| !answer.is_success() && !is_put_off(answer)) {
        return (Verdict::Fail, describe(bad));
    }
    let Some(good) = answers.iter().find(|answer| answer.is_success()) else {
        return (Verdict::Fail, "every copy was put off".into());
    };
    match answers.iter().filter_map(outcome).filter(|it| it == "handled" || it == "queued").count()
    {
        0 => unseen(good),
        taken => {
            let verdict = if taken == 1 { Verdict::Pass } else { Verdict::Fail };
            (verdict, format!("{taken} of {} copies taken as new", answers.len()))
        }
    }
}

pub fn describe(answer: &Answer) -> String {
    let parts =
        [answer.status.map(|status| status.to_string()), outcome(answer), answer.error.clone()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// What a fiscalhook receiver says that it did. Others say nothing that can be relied on.
fn outcome(answer: &Answer) -> Option<String> {
    let reply: Value = serde_json::from_slice(&answer.body).ok()?;
    Some(reply["outcome"].as_str()?.chars().take(40).collect())
}

fn unseen(answer: &Answer) -> Seen {
    let why = match outcome(answer).as_deref() {
        Some("ignored") => "the receiver ignores these test notes",
        Some("queued") => "a worker decides later",
        _ => "the reply does not show what the receiver did",
    };
    (Verdict::Inconclusive, format!("{}: {why}", describe(answer)))
}
