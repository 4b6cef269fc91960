//! Tests a running receiver from outside, with a short fixed list of requests.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use bridge::{Answer, TrialKey};
use fiscalhook::testing::{self, Delivery, DeliveryBuilder};
use fiscalhook::{Kind, Provider, Result, Timestamp, Verifier};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::poster::Poster;

/// Twice the providers' five minutes.
const OUTSIDE_WINDOW: i64 = 600;
const COPIES: usize = 5;

/// Each check's name and its fix, in the order in which they run.
const CHECKS: [(&str, &str); 15] = [
    (
        "genuine",
        "Use this endpoint's whole secret, whsec_ included, on the raw body. Then answer 2xx.",
    ),
    (
        "accented",
        "Verify the bytes as they arrived, not JSON or text that was decoded and written again.",
    ),
    ("large", "Raise the body limit of the route and of any proxy: 4 MiB is ample."),
    ("unknown type", "Answer 2xx to a type that you do not know, or it is retried for a day."),
    ("duplicate", "Remember each event's id. Answer 2xx to a repeat, and do nothing more."),
    ("simultaneous", "Claim the id atomically before the work, and answer 503 while it is held."),
    ("out of order", "Answer 2xx, and never let an older state overwrite a newer one."),
    ("tampered", "Check the signature before anything else, and answer 401 if it differs."),
    ("unsigned", "Answer 401 when the signature header is missing."),
    ("malformed header", "Answer 401 to a header that cannot be read."),
    (
        "empty-key signature",
        "The receiver's secret is empty or unset: make it refuse to start that way.",
    ),
    ("old timestamp", "Answer 401 when t is more than 5 minutes ago."),
    (
        "future timestamp",
        "Answer 401 when t is more than 5 minutes ahead, too: compare abs(now - t).",
    ),
    ("10 s limit", "Store the event, answer, and do the work afterwards."),
    ("redirects", "Register the final URL. A missing slash or a login wall is the usual cause."),
];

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

/// One row of the audit.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    /// The check's name.
    pub check: &'static str,
    /// How it came out.
    pub verdict: Verdict,
    /// What the receiver did.
    pub observed: String,
    /// What to change, after a failure.
    pub fix: Option<&'static str>,
}

type Seen = (Verdict, String);

/// Runs every check. The inner error is why the receiver could not be reached at all.
pub async fn audit(
    poster: &Poster,
    provider: Provider,
    secret: &str,
) -> Result<Result<Vec<Finding>, String>> {
    let run = Run { poster, provider, secret, log: RefCell::default() };
    let first = run.send(run.note(Kind::Authorized, &new_ref()?).build()?).await;
    if let (None, Some(error), false) = (first.status, &first.error, first.is_timeout()) {
        return Ok(Err(error.clone()));
    }
    let mut seen = vec![accepted(&first)];
    if first.is_success() {
        seen.extend(run.good_requests().await?);
        seen.extend(run.repeats().await?);
        seen.extend(run.bad_requests().await?);
    } else {
        // A receiver that refuses everything would pass half of them.
        seen.resize(
            CHECKS.len() - 2,
            (Verdict::Inconclusive, "a genuine event must pass first".into()),
        );
    }
    seen.extend(run.overall());
    let findings = CHECKS.into_iter().zip(seen).map(|((check, fix), (verdict, observed))| {
        Finding { check, verdict, observed, fix: (verdict == Verdict::Fail).then_some(fix) }
    });
    Ok(Ok(findings.collect()))
}

struct Run<'a> {
    poster: &'a Poster,
    provider: Provider,
    secret: &'a str,
    log: RefCell<Vec<(Answer, Duration)>>,
}

impl Run<'_> {
    async fn good_requests(&self) -> Result<[Seen; 3]> {
        // No one library writes a body like this, so none can write it again.
        let accented = r#"{ "observacao":  "Ação, a\u00e7\u00e3o, 1/2, 1\/2, ☕", "valor": 1.50 }"#;
        let large = json!("x".repeat(256 << 10)).to_string();
        // It carries a test note's data, so that it too names the test environment.
        let sample = self.note(Kind::Authorized, &new_ref()?).build()?;
        let sample =
            Verifier::new(self.provider, [self.secret])?.verify(sample.body, sample.headers)?;
        let unknown =
            testing::delivery(self.provider, "fiscalhook.check", self.secret).data(sample.data());
        Ok([
            accepted(&self.send(self.note_with(accented)?).await),
            accepted(&self.send(self.note_with(&large)?).await),
            accepted(&self.send(unknown.build()?).await),
        ])
    }

    async fn repeats(&self) -> Result<[Seen; 3]> {
        let event = self.note(Kind::Authorized, &new_ref()?).build()?;
        self.send(event.clone()).await;
        let duplicate = shown_to_be("duplicate", &self.send(event).await);

        let event = self.note(Kind::Authorized, &new_ref()?).build()?;
        let copies = std::iter::repeat_n((self.poster.clone(), event), COPIES);
        let copies: JoinSet<_> =
            copies.map(|(poster, event)| async move { poster.deliver(event).await }).collect();
        let simultaneous = handled_once(&copies.join_all().await);

        let (reference, earlier) = (new_ref()?, Timestamp::now() - Duration::from_secs(60));
        let cancellation = self.send(self.note(Kind::Cancelled, &reference).build()?).await;
        let late =
            self.send(self.note(Kind::Authorized, &reference).created_at(earlier).build()?).await;
        let order = if cancellation.is_success() {
            shown_to_be("stale", &late)
        } else {
            accepted(&cancellation)
        };
        Ok([duplicate, simultaneous, order])
    }

    async fn bad_requests(&self) -> Result<[Seen; 6]> {
        let (now, name) = (Timestamp::now().as_second(), self.provider.signature_header());
        // Each is a new event, so that none can pass for a duplicate.
        let fresh = || new_ref().map(|reference| self.note(Kind::Authorized, &reference));
        let with_signature = |sign: &dyn Fn(&[u8]) -> Option<String>| {
            let mut event = fresh()?.build()?;
            event.headers.retain(|&(header, _)| header != name);
            event.headers.extend(sign(&event.body).map(|value| (name, value)));
            Ok::<_, fiscalhook::Error>(event)
        };
        let mut tampered = fresh()?.build()?;
        tampered.body =
            String::from_utf8_lossy(&tampered.body).replace("-check-", "-cheat-").into();
        let mut malformed = Vec::new();
        for value in ["nonsense", "t=,v1=", "t=soon,v1=00", "t=NOW,v1=abc", "t=NOW,v1=é"] {
            malformed.push(with_signature(&|_| Some(value.replace("NOW", &now.to_string())))?);
        }
        let empty_key =
            |body: &[u8]| Some(TrialKey::new(self.provider, b"").signature("", body, now));
        let (unsigned, empty_key) = (with_signature(&|_| None)?, with_signature(&empty_key)?);
        let [old, future] =
            [-OUTSIDE_WINDOW, OUTSIDE_WINDOW].map(|skew| fresh()?.now(now + skew).build());
        Ok([
            self.refused(vec![tampered]).await,
            self.refused(vec![unsigned]).await,
            self.refused(malformed).await,
            self.refused(vec![empty_key]).await,
            self.refused(vec![old?]).await,
            self.refused(vec![future?]).await,
        ])
    }

    fn overall(self) -> [Seen; 2] {
        let log = self.log.into_inner();
        let slowest = log.iter().map(|(_, took)| took.as_millis()).max().unwrap_or_default();
        let any = |is_bad: fn(&Answer) -> bool, otherwise: String| {
            let bad = log.iter().find(|(answer, _)| is_bad(answer));
            bad.map_or((Verdict::Pass, otherwise), |(answer, _)| (Verdict::Fail, describe(answer)))
        };
        [
            any(Answer::is_timeout, format!("the slowest answer took {slowest} ms")),
            any(|answer| matches!(answer.status, Some(300..400)), "none".into()),
        ]
    }

    async fn refused(&self, events: Vec<Delivery>) -> Seen {
        let mut observed = String::new();
        for event in events {
            let answer = self.send(event).await;
            observed = describe(&answer);
            match answer.status {
                Some(400..500) => {}
                Some(200..300) => return (Verdict::Fail, format!("{observed}: it was accepted")),
                _ => return (Verdict::Fail, format!("{observed}: not a clean refusal")),
            }
        }
        (Verdict::Pass, observed)
    }

    async fn send(&self, event: Delivery) -> Answer {
        let started = Instant::now();
        let answer = self.poster.deliver(event).await;
        self.log.borrow_mut().push((answer.clone(), started.elapsed()));
        answer
    }

    /// A homologation note's event.
    fn note(&self, kind: Kind, reference: &str) -> DeliveryBuilder {
        self.sample(kind).data(json!({bridge::sample_ref_key(self.provider): reference}))
    }

    /// An authorized note whose data has one more member, spelt exactly as given.
    fn note_with(&self, json: &str) -> Result<Delivery> {
        let Self { provider, secret, .. } = *self;
        let data = json!({bridge::sample_ref_key(provider): new_ref()?, "fiscalhook": "@"});
        let body = self.sample(Kind::Authorized).data(data).build()?.body;
        let body = String::from_utf8_lossy(&body).replace(r#""@""#, json);
        bridge::signed(provider, secret, body.into(), Timestamp::now().as_second())
    }

    fn sample(&self, kind: Kind) -> DeliveryBuilder {
        let Self { provider, secret, .. } = *self;
        let name = provider.event_types().find(|name| bridge::kind_of(provider, name) == kind);
        testing::delivery(provider, name.unwrap_or_default(), secret)
    }
}

fn new_ref() -> Result<String> {
    Ok(format!("fiscalhook-check-{}", bridge::random_hex::<6>()?))
}

/// What a fiscalhook receiver says that it did. Others say nothing that can be relied on.
fn outcome(answer: &Answer) -> Option<String> {
    let reply: Value = serde_json::from_slice(&answer.body).ok()?;
    Some(reply["outcome"].as_str()?.chars().take(40).collect())
}

fn describe(answer: &Answer) -> String {
    let parts =
        [answer.status.map(|status| status.to_string()), outcome(answer), answer.error.clone()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn accepted(answer: &Answer) -> Seen {
    (if answer.is_success() { Verdict::Pass } else { Verdict::Fail }, describe(answer))
}

fn unseen(answer: &Answer) -> Seen {
    let why = match outcome(answer).as_deref() {
        Some("ignored") => "the receiver ignores these test notes",
        Some("queued") => "a worker decides later",
        _ => "the reply does not show what the receiver did",
    };
    (Verdict::Inconclusive, format!("{}: {why}", describe(answer)))
}

fn shown_to_be(expected: &str, answer: &Answer) -> Seen {
    match outcome(answer).as_deref() {
        _ if !answer.is_success() => accepted(answer),
        Some(outcome) if outcome == expected => accepted(answer),
        Some("handled") => {
            (Verdict::Fail, format!("{}: it should be {expected}", describe(answer)))
        }
        _ => unseen(answer),
    }
}

fn handled_once(answers: &[Answer]) -> Seen {
    let is_put_off = |answer: &Answer| matches!(answer.status, Some(409 | 423 | 425 | 429 | 503));
    if let Some(bad) = answers.iter().find(|answer| !answer.is_success() && !is_put_off(answer)) {
        return accepted(bad);
    }
    let Some(good) = answers.iter().find(|answer| answer.is_success()) else {
        return (Verdict::Fail, "every copy was put off".into());
    };
    match answers.iter().filter_map(outcome).filter(|it| it == "handled" || it == "queued").count()
    {
        0 => unseen(good),
        taken => {
            let verdict = if taken == 1 { Verdict::Pass } else { Verdict::Fail };
            (verdict, format!("{taken} of {COPIES} copies taken as new"))
        }
    }
}
