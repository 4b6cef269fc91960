//! Sweeping and counting, whose work must not grow with the store.

use fiscalhook::{Counts, EntryState, Filter};

use crate::fixture::{BRIEF, Store, at_once, authorized, outlast_brief};
use crate::support::postgres_database;

fn empty_stores() -> [Store; 2] {
    [Store::sqlite(), Store::at(postgres_database())]
}

/// Adds copies of the store's one event, each with a note of its own that has expired.
fn copy_event(store: &Store, copies: u32, state: &str, expires_at: &str) {
    let key = if store.is_postgres() { "int4send(n)" } else { "CAST(CAST(n AS TEXT) AS BLOB)" };
    let numbers = format!(
        "WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {copies})"
    );
    let same = "token, attempts, due_at, received_at, namespace, provider, signed_at, account, id, type, body";
    store.sql(&format!(
        "{numbers} INSERT INTO fiscalhook_events (key, note, state, expires_at, {same})
         SELECT {key}, {key}, {state}, {expires_at}, {same} FROM fiscalhook_events, copies"
    ));
    store.sql(&format!(
        "{numbers} INSERT INTO fiscalhook_notes (key, mark, token, held_until, expires_at)
         SELECT {key}, 1, 0, 0, n FROM copies"
    ));
}

/// A new handle sweeps after its first call.
fn sweep(store: &Store) {
    store.inbox().replay(&authorized("absent")).unwrap();
}

#[test]
fn expired_records_are_deleted_by_themselves() {
    for store in empty_stores() {
        let dedup = store.with(|options| options.retention(BRIEF).lease(BRIEF)).dedup();
        at_once(20, |thread| drop(dedup.claim(&authorized(&thread.to_string())).unwrap()));
        outlast_brief();
        drop(store.acquire(&authorized("kept")));
        let rows =
            "SELECT (SELECT count(*) FROM fiscalhook_events) + count(*) FROM fiscalhook_notes";
        assert_eq!(store.number(rows), 3, "one event, its note and its state");
    }
}

#[test]
fn a_sweep_reads_a_bounded_number_of_notes_and_never_the_same_ones_again() {
    for store in empty_stores() {
        store.inbox().put(&authorized("P-1")).unwrap();
        // The notes of 3,000 dead events stand ahead of 100 that can go.
        copy_event(&store, 3100, "CASE WHEN n <= 3000 THEN 2 ELSE 3 END", "0");
        let unread =
            || store.number("SELECT count(*) FROM fiscalhook_notes WHERE expires_at < 9999");
        sweep(&store);
        assert_eq!(unread(), 3100 - 512);
        (0..6).for_each(|_| sweep(&store));
        assert_eq!((unread(), store.number("SELECT count(*) FROM fiscalhook_notes")), (0, 3000));
        assert_eq!(store.inbox().counts().unwrap().dead, 3000);
    }
}

#[test]
fn counts_agree_with_the_list_whoever_writes_the_rows() {
    for store in empty_stores() {
        store.inbox().put(&authorized("P-1")).unwrap();
        let check = || {
            let mut filter = Filter::default();
            filter.limit = u32::MAX;
            let entries = store.inbox().list(&filter).unwrap();
            let Counts { waiting, held, dead, done, unmatched, .. } =
                store.inbox().counts().unwrap();
            let listed = ["waiting", "held", "dead", "done", "unmatched"]
                .map(|name| name.parse::<EntryState>().unwrap())
                .map(|state| entries.iter().filter(|entry| entry.state == state).count() as u64);
            assert_eq!([waiting, held, dead, done, unmatched], listed);
            entries.len()
        };
        // Every state, with expiries from hours ago to hours ahead, and none close to now.
        copy_event(&store, 100, "n % 5", "received_at + (n - 50) * 300000 + 150000");
        assert_eq!(check(), 1 + 60 + 20);
        for change in [
            "UPDATE fiscalhook_events SET due_at = due_at + 3600000 WHERE position % 2 = 0",
            "UPDATE fiscalhook_events SET state = (state + 1) % 5, expires_at = expires_at + 600000",
            "UPDATE fiscalhook_events SET body = NULL WHERE position % 7 = 0",
            "UPDATE fiscalhook_events SET namespace = 'other' WHERE position % 11 = 0",
            "DELETE FROM fiscalhook_events WHERE position % 3 = 0",
        ] {
            store.sql(change);
            check();
            sweep(&store);
            assert!(check() > 0);
        }
        store.sql(if store.is_postgres() {
            "TRUNCATE fiscalhook_events"
        } else {
            "DELETE FROM fiscalhook_events"
        });
        assert_eq!(check(), 0);
    }
}

#[test]
fn counting_reads_no_backlog() {
    let store = Store::at(postgres_database());
    store.inbox().put(&authorized("P-1")).unwrap();
    copy_event(&store, 5000, "CASE n % 3 WHEN 0 THEN 0 WHEN 1 THEN 2 ELSE 3 END", "expires_at");
    let namespace = store.sql("SELECT namespace FROM fiscalhook_events LIMIT 1");
    for statistics in ["SELECT", "ANALYZE"] {
        store.sql(statistics);
        let read = store.sql(&format!(
            "SELECT FROM fiscalhook_counts_of('{namespace}');
             SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables
             WHERE relname = 'fiscalhook_events'"
        ));
        assert!(read.parse::<u32>().unwrap() < 20, "{read} rows were read");
    }
}
