//! What observers, the log and `tracing` are told.

use std::fmt::Debug;
use std::io;
use std::sync::mpsc;

use fiscalhook::{Error, ErrorCode, Observation, Outcome, Provider, Receiver};
use tracing::field::Field;
use tracing::{Metadata, Subscriber, span};

use crate::fixture::{SECRET, Store, authorized, delivery};
use crate::logs::logged;

fn observed(hooks: &mut Receiver) -> mpsc::Receiver<Observation> {
    let (record, seen) = mpsc::channel();
    hooks.observe(move |it| record.send(it.clone()).unwrap());
    seen
}

fn deliver(hooks: &Receiver, account: Option<&str>) -> Outcome {
    let sent = delivery("nfe.autorizada", "a", "a");
    hooks.handle_with(sent.body, sent.headers, account, None).outcome()
}

#[test]
fn an_observer_sees_each_delivery_and_attempt_with_the_handlers_own_error() {
    let store = Store::at(":memory:".into()).with(|options| options.max_attempts(1));
    let mut hooks = store.worker("*", |_| Err(io::Error::from(io::ErrorKind::TimedOut).into()));
    let seen = observed(&mut hooks);
    assert_eq!(
        [deliver(&hooks, None), deliver(&hooks, None)],
        [Outcome::Queued, Outcome::Duplicate]
    );
    hooks.work_until_idle().unwrap();

    let seen: Vec<_> = seen.try_iter().collect();
    let expected = [
        (Outcome::Queued, None, false),
        (Outcome::Duplicate, None, false),
        (Outcome::HandlerFailed, Some(1), true),
    ];
    assert_eq!(Vec::from_iter(seen.iter().map(|it| (it.outcome, it.attempt, it.dead))), expected);
    assert!(seen.iter().all(|it| it.event.as_ref().unwrap().id() == "a"));
    let error = seen[2].error.as_ref().unwrap().downcast_ref::<io::Error>().unwrap();
    assert_eq!(error.kind(), io::ErrorKind::TimedOut);
}

#[test]
fn a_refusal_names_the_provider_and_the_account() {
    let builder = Store::at(":memory:".into()).receiver();
    let mut hooks = builder.secrets_by_account(|_| Ok(vec!["whsec_other".into()])).unwrap();
    hooks.on("*", |_| Ok(())).unwrap();
    let seen = observed(&mut hooks);
    let (level, line) = logged(|| deliver(&hooks, Some("shop\n17"))).remove(0);
    assert_eq!(level, log::Level::Warn);
    assert!(line.ends_with(r#" [emissornfe account="shop\n17"]"#), "{line}");

    let seen = seen.try_recv().unwrap();
    assert_eq!((seen.provider, seen.account.as_deref()), (Provider::EmissorNfe, Some("shop\n17")));
    assert!(seen.event.is_none());
    let error = seen.error.as_ref().unwrap().downcast_ref::<Error>().unwrap();
    assert_eq!(error.code(), ErrorCode::SignatureMismatch);
}

#[test]
fn an_observer_that_panics_is_logged_and_changes_nothing() {
    let mut hooks = Store::at(":memory:".into()).receiver().secrets([SECRET]).unwrap();
    hooks.on("*", |_| Ok(())).unwrap().observe(|_| panic!("on purpose"));
    let seen = observed(&mut hooks);
    let lines = logged(|| assert_eq!(deliver(&hooks, None), Outcome::Handled));
    assert!(lines[0].1.starts_with("an observer failed"), "{lines:?}");
    assert_eq!(seen.try_iter().count(), 1);
}

/// Sends each field of fiscalhook's events as `name=value`.
struct Fields(mpsc::Sender<String>);

impl Subscriber for Fields {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "fiscalhook"
    }

    fn event(&self, event: &tracing::Event<'_>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ = self.0.send(format!("{field}={value:?}"));
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// The subscriber is global, because a thread's own can miss a call site that another thread reaches first.
#[test]
fn each_observation_is_a_tracing_event() {
    let (store, (record, fields)) = (Store::sqlite(), mpsc::channel());
    tracing::subscriber::set_global_default(Fields(record)).unwrap();
    store.inbox().put_for("traced", &authorized("traced")).unwrap();
    store.worker("*", |_| Err("no\nstock".into())).work_until_idle().unwrap();
    let fields: Vec<_> = fields.try_iter().collect();
    for field in [r#"account="traced""#, r#"id="traced""#, "attempt=1", r#"error="no\nstock""#] {
        assert!(fields.iter().any(|it| it == field), "{field} is not in {fields:?}");
    }
}
