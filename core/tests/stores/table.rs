//! Every cell of the table of records and operations in `docs/receiving.md`.

use fiscalhook::ClaimStatus::{self, Acquired, Done, InProgress};
use fiscalhook::Event;
use fiscalhook::Outcome::{self, Duplicate, Queued};

use crate::fixture::{Store, authorized};

/// A way to bring a record about, and what `claim`, `put` and `next` then give.
struct Row(&'static str, fn(&Store, &Event), ClaimStatus, Outcome, bool);

const WITHOUT_BODY: &[Row] = &[
    Row("none", |_, _| {}, Acquired, Queued, false),
    Row(
        "released",
        |store, event| store.acquire(event).release().unwrap(),
        Acquired,
        Queued,
        false,
    ),
    Row("failed", |store, event| store.acquire(event).fail("no").unwrap(), Acquired, Queued, false),
    Row("held", |store, event| drop(store.acquire(event)), InProgress, Queued, false),
    Row("lease run out", |store, event| drop(store.overdue(event)), Acquired, Queued, false),
    Row("done", |store, event| store.acquire(event).complete().unwrap(), Done, Duplicate, false),
];

/// Each starts from an event that was put.
const WITH_BODY: &[Row] = &[
    Row("waiting", |_, _| {}, Acquired, Duplicate, true),
    Row(
        "backing off",
        |store, _| store.next().unwrap().fail("no").unwrap(),
        Acquired,
        Duplicate,
        false,
    ),
    Row(
        "released",
        |store, event| store.acquire(event).release().unwrap(),
        Acquired,
        Duplicate,
        true,
    ),
    Row("held inline", |store, event| drop(store.acquire(event)), InProgress, Duplicate, false),
    Row("held by a worker", |store, _| drop(store.next().unwrap()), InProgress, Duplicate, false),
    Row("lease run out", |store, event| drop(store.overdue(event)), Acquired, Duplicate, true),
    Row("dead", kill, Acquired, Queued, false),
    Row("done", |store, _| store.next().unwrap().complete().unwrap(), Done, Duplicate, false),
];

fn kill(store: &Store, _: &Event) {
    store.with(|options| options.max_attempts(1)).next().unwrap().fail("no").unwrap();
}

/// Checks each row in a namespace of its own.
fn each_row(store: &Store, with_body: bool, check: impl Fn(&Store, &Event, &Row)) {
    for row in if with_body { WITH_BODY } else { WITHOUT_BODY } {
        let (store, event) = (Store::at(store.location.clone()), authorized("P-1"));
        if with_body {
            store.inbox().put(&event).unwrap();
        }
        row.1(&store, &event);
        check(&store, &event, row);
    }
}

fn check_claim(store: &Store, event: &Event, row: &Row) {
    assert_eq!(store.status(event), row.2, "{}", row.0);
}

mod any_store {
    use super::*;

    on_stores!([sqlite, postgres, mysql, redis], [claim_on_a_record_without_a_body]);

    fn claim_on_a_record_without_a_body(store: &Store) {
        each_row(store, false, check_claim);
    }
}

on_stores!(
    [sqlite, postgres, mysql],
    [claim_on_a_record_with_a_body, put_on_each_record, next_on_each_record]
);

fn claim_on_a_record_with_a_body(store: &Store) {
    each_row(store, true, check_claim);
}

fn put_on_each_record(store: &Store) {
    for with_body in [false, true] {
        each_row(store, with_body, |store, event, row| {
            assert_eq!(store.inbox().put(event), Ok(row.3), "{}", row.0);
            if row.3 == Queued {
                assert_eq!(store.entries()[0].event.body(), event.body(), "{}", row.0);
                let attempts = store.next().map(|claim| claim.attempts());
                assert_eq!(attempts, (row.2 == Acquired).then_some(1), "{}", row.0);
            }
        });
    }
}

fn next_on_each_record(store: &Store) {
    for with_body in [false, true] {
        each_row(store, with_body, |store, _, row| {
            assert_eq!(store.next().is_some(), row.4, "{}", row.0)
        });
    }
}
