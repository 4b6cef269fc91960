//! `RetryLater`, the count of attempts, and the clock that a test can move.

use std::sync::mpsc;
use std::time::Duration;

use fiscalhook::{
    EntryState, ErrorCode, HandlerError, Outcome, Receiver, RetryLater, WorkOptions, work,
};

use crate::fixture::{SECRET, Store, authorized, code, delivery};
use crate::logs::logged;

on_stores!([sqlite, postgres, mysql], [an_event_that_is_put_off_waits_and_spends_no_attempt]);

const HOUR: Duration = Duration::from_secs(3600);

fn an_event_that_is_put_off_waits_and_spends_no_attempt(store: &Store) {
    store.put([authorized("P-1")]);
    let hooks = store.with(|it| it.max_attempts(1)).worker("*", |_| Err(RetryLater(HOUR).into()));
    let lines = logged(|| assert_eq!(run(&hooks), (0, 0, 0)));
    assert!(lines.iter().all(|(level, _)| *level == log::Level::Info), "{lines:?}");
    let entry = store.entries().remove(0);
    assert_eq!((entry.state, entry.attempts, entry.last_error), (EntryState::Waiting, 0, None));
    assert!(store.next().is_none());
}

/// Handled, failed and dead.
fn run(hooks: &Receiver) -> (u64, u64, u64) {
    let summary = work(&[hooks], WorkOptions::default().until_idle(true)).unwrap();
    (summary.handled, summary.failed, summary.dead)
}

/// A receiver that has queued one event, and the attempts that its handler sees.
fn in_memory(ending: fn() -> HandlerError) -> (Receiver, mpsc::Receiver<u32>) {
    let (record, attempts) = mpsc::channel();
    let hooks = Store::at(":memory:".into()).worker("*", move |event| {
        record.send(event.attempt())?;
        Err(ending())
    });
    let sent = delivery("nfe.autorizada", "a", "a");
    assert_eq!(hooks.handle(sent.body, sent.headers).outcome(), Outcome::Queued);
    (hooks, attempts)
}

#[test]
fn an_event_that_is_put_off_for_a_day_is_dead() {
    let (hooks, attempts) = in_memory(|| RetryLater(HOUR).into());
    for _ in 0..24 {
        assert_eq!([run(&hooks), run(&hooks)], [(0, 0, 0); 2]);
        hooks.advance_clock(HOUR).unwrap();
    }
    assert_eq!(run(&hooks), (0, 0, 1));
    assert!(attempts.try_iter().eq([1; 25]));
}

#[test]
fn each_failure_is_one_attempt_until_the_event_is_dead() {
    let (hooks, attempts) = in_memory(|| "on purpose".into());
    for attempt in 1..=10 {
        assert_eq!([run(&hooks), run(&hooks)], [(0, 1, u64::from(attempt == 10)), (0, 0, 0)]);
        hooks.advance_clock(12 * HOUR).unwrap();
    }
    assert!(attempts.try_iter().eq(1..=10));
}

#[test]
fn inside_a_request_it_is_503_and_the_event_is_free_again() {
    let store = Store::sqlite();
    let mut hooks = store.receiver().secrets([SECRET]).unwrap();
    hooks.on("*", |_| Err(RetryLater(HOUR).into())).unwrap();
    let sent = delivery("nfe.autorizada", "a", "a");
    let reply = hooks.handle(sent.body, sent.headers);
    assert_eq!((reply.outcome(), reply.status()), (Outcome::RetryLater, 503));
    drop(store.acquire(&authorized("a")));
}

#[test]
fn only_a_store_in_memory_has_a_clock_to_move() {
    let hooks = Store::sqlite().worker("*", |_| Ok(()));
    assert_eq!(code(hooks.advance_clock(HOUR)), ErrorCode::InvalidConfig);
}
