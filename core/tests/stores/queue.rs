//! Which events are next in line.

use fiscalhook::{Claim, Event, Inbox, Provider, Timestamp, Verifier, testing};
use serde_json::json;

use crate::fixture::{SECRET, Store, at_once, authorized, lifecycle};
use crate::support::postgres_database;

on_stores!(
    [sqlite, postgres, mysql],
    [
        one_accounts_backlog_does_not_delay_another,
        every_account_gets_its_turn_however_many_there_are,
        a_long_history_that_came_newest_first_is_handled_oldest_first,
        a_note_that_is_held_inline_is_passed_over_until_it_is_free,
    ]
);

fn drain(inbox: &Inbox) -> impl Iterator<Item = Event> {
    let complete = |claim: Claim| claim.complete().map(|()| claim.event().clone()).unwrap();
    std::iter::from_fn(move || inbox.next().unwrap().map(complete))
}

/// A rejection of the note, this many seconds after its first.
fn rejected_at(second: i64, reference: &str) -> Event {
    let sent = testing::delivery(Provider::EmissorNfe, "nfe.rejeitada", SECRET)
        .created_at(Timestamp::from_second(1_800_000_000 + second).unwrap())
        .data(json!({"ref": reference}))
        .build()
        .unwrap();
    Verifier::new(Provider::EmissorNfe, [SECRET]).unwrap().verify(sent.body, sent.headers).unwrap()
}

fn one_accounts_backlog_does_not_delay_another(store: &Store) {
    let inbox = store.inbox();
    at_once(30, |number| inbox.put_for("busy", &authorized(&number.to_string())).unwrap());
    assert_eq!(drain(&inbox).take(5).count(), 5);
    inbox.put_for("quiet", &authorized("P-1")).unwrap();
    assert!(drain(&inbox).take(2).any(|event| event.account() == Some("quiet")));
    assert_eq!(drain(&inbox).filter(|event| event.account() == Some("quiet")).count(), 0);
}

/// They are more than one exchange looks at.
fn every_account_gets_its_turn_however_many_there_are(store: &Store) {
    let inbox = store.inbox();
    at_once(50, |shop| {
        for order in ["P-1", "P-2"] {
            inbox.put_for(&format!("shop {shop}"), &authorized(order)).unwrap();
        }
    });
    let orders: Vec<_> = drain(&inbox).map(|event| event.id().to_owned()).collect();
    assert_eq!(orders, [["P-1"; 50], ["P-2"; 50]].concat());
}

fn a_long_history_that_came_newest_first_is_handled_oldest_first(store: &Store) {
    let inbox = store.inbox();
    for second in (0..80).rev() {
        inbox.put(&rejected_at(second, "P-1")).unwrap();
    }
    let handled: Vec<_> = drain(&inbox).collect();
    assert_eq!(handled.len(), 80);
    assert!(handled.is_sorted_by_key(Event::version) && !handled.iter().any(Event::stale));
}

fn a_note_that_is_held_inline_is_passed_over_until_it_is_free(store: &Store) {
    let ([rejected, _, cancelled], inbox) = (lifecycle("P-1"), store.inbox());
    let inline = store.acquire(&rejected);
    inbox.put(&cancelled).unwrap();
    inbox.put(&authorized("P-2")).unwrap();
    assert!(drain(&inbox).map(|event| event.id().to_owned()).eq(["P-2"]));
    inline.complete().unwrap();
    assert!(drain(&inbox).map(|event| event.id().to_owned()).eq([cancelled.id()]));
}

/// `mysql.rs` has the same for MySQL. SQLite does not count the rows that it reads, so the benchmark
/// shows it there.
#[test]
fn finding_the_next_event_reads_no_backlog_on_postgres() {
    const OWN_NOTE: &str = "sha256(int4send(n))";
    const LATER: &str = "due_at + 3600000";
    for (obstacle, note, state, due_at, version) in [
        ("dead", OWN_NOTE, 2, "0", "version"),
        ("backing off", OWN_NOTE, 0, LATER, "version"),
        ("held", OWN_NOTE, 1, LATER, "version"),
        ("behind a held note", "'held'", 0, "0", "n"),
        ("dead, of the same note", "note", 2, "0", "n"),
        ("backing off, of the same note", "note", 0, LATER, "n"),
        ("the same note, newest first", "note", 0, "n", "version - n"),
    ] {
        let store = Store::at(postgres_database());
        store.inbox().put(&authorized("P-1")).unwrap();
        let namespace = store.sql("SELECT namespace FROM fiscalhook_events");
        let same = "token, attempts, expires_at, received_at, namespace, provider, signed_at, account, id, type";
        store.sql(&format!(
            "INSERT INTO fiscalhook_notes (key, mark, token, held_until, expires_at)
             VALUES ('held', 1, 1, 2 ^ 60, 2 ^ 60);
             INSERT INTO fiscalhook_events (key, note, state, due_at, version, body, {same})
             SELECT int4send(n), {note}, {state}, {due_at}, {version}, '{{}}', {same}
             FROM fiscalhook_events, generate_series(1, 2000) AS n"
        ));
        for statistics in ["SELECT", "ANALYZE"] {
            store.sql(statistics);
            let answer = store.sql(&format!(
                "SELECT count(*) FROM fiscalhook_next_3('{namespace}', 'emissornfe', '{{7,8}}', false, NULL, '{{}}');
                 SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
            ));
            let (found, read) = answer.split_once('\n').unwrap();
            assert_eq!(found, "1", "{obstacle}");
            assert!(read.parse::<u32>().unwrap() < 100, "{obstacle}: {read} rows were read");
        }
    }
}
