//! Tests a running receiver from outside, with a short fixed list of requests.

use std::time::{Duration, Instant};

use bridge::{Answer, Rules};
use fiscalhook::testing::Delivery;
use fiscalhook::{Kind, Result, Timestamp};
use serde::Serialize;
use serde_json::json;
use tokio::task::JoinSet;

use super::forgeries;
use super::samples::{Samples, new_ref};
use super::verdicts::{
    Seen, Verdict, accepted, describe, fix_for_genuine, handled_once, refused, shown_to_be,
};
use crate::poster::Poster;

const COPIES: usize = 5;

/// No one library writes a body like this, so none can write it again.
const ACCENTED: &str = r#"{ "observacao":  "Ação, a\u00e7\u00e3o, 1/2, 1\/2, ☕", "valor": 1.50 }"#;

/// One row of the audit.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    /// The check's name.
    pub check: String,
    /// How it came out.
    pub verdict: Verdict,
    /// What the receiver did.
    pub observed: String,
    /// What to change, after a failure.
    pub fix: Option<&'static str>,
}

/// What a check sends, and so how it is judged.
enum Test {
    Accept(Delivery),
    Refuse(Vec<Delivery>),
    /// The second of these must get this outcome.
    Second(Delivery, Delivery, &'static str),
    AtOnce(Delivery),
}

/// Runs every check. The inner error is why the receiver could not be reached at all.
pub async fn audit(poster: &Poster, samples: Samples<'_>) -> Result<Result<Vec<Finding>, String>> {
    let rules = bridge::rules(samples.names.provider);
    let mut run = Run { poster, rules, log: Vec::new() };
    let first = run.send(samples.fresh()?.build()?).await;
    if let (None, Some(error), false) = (first.status, &first.error, first.is_timeout()) {
        return Ok(Err(error.clone()));
    }
    let mut findings = vec![finding("genuine", fix_for_genuine(&first), accepted(&first, rules))];
    for (name, fix, test) in checks(samples, rules)? {
        // A receiver that refuses everything would pass half of them.
        let seen = match first.is_success() {
            true => run.judge(test).await,
            false => (Verdict::Inconclusive, "a genuine event must pass first".into()),
        };
        findings.push(finding(name, fix, seen));
    }
    findings.extend(run.overall());
    Ok(Ok(findings))
}

/// Each check's name, its fix and its test, in the order in which they run.
fn checks(samples: Samples<'_>, rules: &Rules) -> Result<Vec<(&'static str, &'static str, Test)>> {
    let (repeated, reference) = (samples.fresh()?.build()?, new_ref()?);
    let cancellation = samples.note(Kind::Cancelled, &reference).build()?;
    let earlier = Timestamp::now() - Duration::from_secs(60);
    let late = samples.note(Kind::Authorized, &reference).created_at(earlier).build()?;
    let mut checks = vec![
        (
            "accented",
            "Verify the bytes as they arrived, not JSON or text that was decoded and written again.",
            Test::Accept(samples.with_member(ACCENTED)?),
        ),
        (
            "large",
            "Raise the body limit of the route and of any proxy: 4 MiB is ample.",
            Test::Accept(samples.with_member(&json!("x".repeat(256 << 10)).to_string())?),
        ),
        (
            "unknown type",
            "Answer 200 to a type that you do not know, or it is retried for a day.",
            Test::Accept(samples.unknown_type()?),
        ),
        (
            "duplicate",
            "Remember each event. Answer 200 to a repeat, and do nothing more.",
            Test::Second(repeated.clone(), repeated, "duplicate"),
        ),
        (
            "simultaneous",
            "Claim the event atomically before the work, and answer 503 while it is held.",
            Test::AtOnce(samples.fresh()?.build()?),
        ),
        (
            "out of order",
            "Answer 200, and never let an older state overwrite a newer one.",
            Test::Second(cancellation, late, "stale"),
        ),
    ];
    if rules.has_handshake {
        let fix = "Answer 200 to an empty, unsigned POST, or the webhook cannot be registered.";
        checks.push(("handshake", fix, Test::Accept(samples.handshake()?)));
    }
    let forgeries = forgeries::all(samples)?.into_iter();
    checks.extend(forgeries.map(|(name, fix, requests)| (name, fix, Test::Refuse(requests))));
    Ok(checks)
}

fn finding(check: &str, fix: &'static str, (verdict, observed): Seen) -> Finding {
    let fix = (verdict == Verdict::Fail).then_some(fix);
    Finding { check: check.to_owned(), verdict, observed, fix }
}

struct Run<'a> {
    poster: &'a Poster,
    rules: &'a Rules,
    log: Vec<(Answer, Duration)>,
}

impl Run<'_> {
    async fn judge(&mut self, test: Test) -> Seen {
        match test {
            Test::Accept(event) => accepted(&self.send(event).await, self.rules),
            Test::Refuse(events) => {
                let mut seen = (Verdict::Pass, String::new());
                for event in events {
                    if seen.0 == Verdict::Pass {
                        seen = refused(&self.send(event).await, self.rules);
                    }
                }
                seen
            }
            Test::Second(first, second, expected) => match self.send(first).await {
                answer if answer.is_success() => shown_to_be(expected, &self.send(second).await),
                answer => accepted(&answer, self.rules),
            },
            Test::AtOnce(event) => {
                let copies = std::iter::repeat_n((self.poster.clone(), event), COPIES);
                let copies: JoinSet<_> = copies
                    .map(|(poster, event)| async move { poster.deliver(event).await })
                    .collect();
                handled_once(&copies.join_all().await)
            }
        }
    }

    fn overall(&self) -> [Finding; 2] {
        let limit = self.rules.time_limit;
        let slowest = self.log.iter().map(|&(_, took)| took).max().unwrap_or_default();
        let timed_out = self.log.iter().any(|(answer, _)| answer.is_timeout());
        let in_time =
            if timed_out || slowest.as_secs() >= limit { Verdict::Fail } else { Verdict::Pass };
        let redirect = self.log.iter().find(|(answer, _)| matches!(answer.status, Some(300..400)));
        [
            finding(
                &format!("{limit} s limit"),
                "Store the event, answer, and do the work afterwards.",
                (in_time, format!("the slowest answer took {} ms", slowest.as_millis())),
            ),
            finding(
                "redirects",
                "Register the final URL. A missing slash or a login wall is the usual cause.",
                redirect
                    .map_or((Verdict::Pass, "none".into()), |it| (Verdict::Fail, describe(&it.0))),
            ),
        ]
    }

    async fn send(&mut self, event: Delivery) -> Answer {
        let started = Instant::now();
        let answer = self.poster.deliver(event).await;
        self.log.push((answer.clone(), started.elapsed()));
        answer
    }
}
