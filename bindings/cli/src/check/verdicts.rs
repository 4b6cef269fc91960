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
