//! What is particular to MySQL and MariaDB, where the driver keeps the queue and the counts itself.

use std::time::Duration;

use fiscalhook::{Claim, ErrorCode, Event, Inbox, Outcome, Provider, Verifier, testing};
use serde_json::json;

use crate::fixture::{SECRET, Store, at_once, authorized, event, lifecycle};
use crate::support::{MysqlSession, mysql_database, unique_name};

fn empty() -> Store {
    Store::at(mysql_database())
}

fn drain(inbox: &Inbox) -> Vec<String> {
    let complete = |claim: Claim| claim.complete().map(|()| claim.event().id().to_owned());
    std::iter::from_fn(|| inbox.next().unwrap()).map(|claim| complete(claim).unwrap()).collect()
}

#[test]
fn a_connection_that_was_killed_while_idle_is_replaced_unnoticed() {
    let store = empty();
    let inbox = store.inbox();
    inbox.put(&authorized("before")).unwrap();
    let mut session = MysqlSession::open(&store.location);
    let others = "information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()";
    let id = session.run(&format!("SELECT id FROM {others}"));
    session.run(&format!("KILL {id}"));
    assert_eq!(inbox.put(&authorized("after")), Ok(Outcome::Queued));
}

#[test]
fn a_migration_that_was_cut_short_is_finished() {
    let store = empty();
    store.entries();
    store.sql("DELETE FROM fiscalhook_schema; DROP TABLE fiscalhook_queue, fiscalhook_counts");
    store.inbox().put(&authorized("P-1")).unwrap();
    assert_eq!(drain(&store.inbox()), ["P-1"]);
}

#[test]
fn a_user_who_may_not_create_is_told_so_and_can_use_a_ready_store() {
    let (owner, name) = (empty(), unique_name());
    let name = &name[name.len().saturating_sub(32)..];
    let (user, database) = (format!("'{name}'@'127.0.0.1'"), owner.sql("SELECT DATABASE()"));
    owner.sql(&format!("CREATE USER {user} IDENTIFIED BY 'test-only-password'"));
    let store = Store::at(owner.location.replace("//test:", &format!("//{name}:")));
    let assert_lacks = |right: &str| {
        let error = store.inbox().put(&authorized("P-1")).unwrap_err();
        assert_eq!(error.code(), ErrorCode::InvalidConfig);
        assert!(error.to_string().contains(&format!("lacks a right: {right}")), "{error}");
    };
    assert_lacks("Access denied");
    owner.sql(&format!("GRANT SELECT ON {database}.* TO {user}"));
    assert_lacks("CREATE");
    owner.entries();
    assert_lacks("INSERT");
    owner.sql(&format!("GRANT INSERT, UPDATE, DELETE ON {database}.* TO {user}"));
    store.inbox().put(&authorized("P-1")).unwrap();
    assert_eq!(drain(&store.inbox()), ["P-1"]);
}

#[test]
fn the_largest_bodies_arrive_together() {
    let large = |number: usize| -> Event {
        let data = json!({"ref": number.to_string(), "xml": "x".repeat((4 << 20) - 4096)});
        let builder = testing::delivery(Provider::EmissorNfe, "nfe.autorizada", SECRET);
        let sent = builder.data(data).build().unwrap();
        let verifier = Verifier::new(Provider::EmissorNfe, [SECRET]).unwrap();
        verifier.verify(sent.body, sent.headers).unwrap()
    };
    let (inbox, events) = (Store::mysql().inbox(), [0, 1, 2].map(large));
    assert_eq!(at_once(3, |number| inbox.put(&events[number]).unwrap()), [Outcome::Queued; 3]);
    let claim = inbox.next().unwrap().unwrap();
    assert!(events.iter().any(|event| event.body() == claim.event().body()));
}

#[test]
fn a_queue_row_whose_event_is_gone_heals() {
    let store = empty();
    let ([rejected, _, cancelled], inbox) = (lifecycle("P-1"), store.inbox());
    for event in [&rejected, &cancelled, &authorized("gone"), &authorized("last")] {
        inbox.put(event).unwrap();
    }
    store.sql("DELETE FROM fiscalhook_events WHERE id IN ('nfe.rejeitada P-1', 'gone')");
    assert_eq!(drain(&inbox), [cancelled.id(), "last"]);
    assert_eq!(store.number("SELECT COUNT(*) FROM fiscalhook_queue"), 0);
}

#[test]
fn the_search_for_accounts_waits_for_no_row() {
    let store = empty();
    let inbox = store.inbox();
    for account in ["free", "locked"] {
        inbox.put_for(account, &authorized("P-1")).unwrap();
    }
    let mut session = MysqlSession::open(&store.location);
    let note = session.run("SELECT HEX(note) FROM fiscalhook_events WHERE account = 'locked'");
    session.run("BEGIN");
    session.run(&format!("UPDATE fiscalhook_queue SET ready_at = 0 WHERE `key` = x'{note}'"));
    assert_eq!(inbox.next().unwrap().unwrap().event().account(), Some("free"));
}

#[test]
fn the_queue_and_the_counts_agree_with_the_events_after_any_mix_of_calls() {
    let store = empty().with(|options| options.max_attempts(2));
    at_once(6, |thread| {
        let (inbox, dedup) = (store.inbox(), store.dedup());
        for step in 0..120 {
            let dice = (thread * 7919 + step) * 104_729 % 1009;
            // Some copies of an id name another note than the stored one does.
            let (id, note) = (dice % 23, dice % 23 % 7 + usize::from(dice % 11 == 0));
            let event = event("nfe.rejeitada", &id.to_string(), &note.to_string());
            let claim = match dice % 6 {
                0 | 1 => inbox.put(&event).map(|_| None),
                2 => inbox.replay(&event).map(|_| None),
                3 if step % 2 == 0 => inbox.remove(&event).map(|_| None),
                3 => dedup.claim(&event).map(Some),
                _ => inbox.next(),
            };
            // A claim that was not acquired refuses its ending.
            let _ = claim.unwrap().map(|claim| match dice % 5 {
                0 => claim.fail("no"),
                1 => claim.release(),
                _ => claim.complete(),
            });
        }
    });
    let kept = "SELECT HEX(`key`), ready_at FROM fiscalhook_queue ORDER BY 1";
    let actual = "SELECT HEX(queue_key), GREATEST(MIN(due_at), COALESCE(MAX(held_until), 0))
        FROM fiscalhook_events LEFT JOIN fiscalhook_notes ON fiscalhook_notes.key = queue_key
        WHERE queue_key IS NOT NULL GROUP BY queue_key ORDER BY 1";
    assert_eq!(store.sql(kept), store.sql(actual));
    let kept = "SELECT state, SUM(total) FROM fiscalhook_counts
        GROUP BY state HAVING SUM(total) <> 0 ORDER BY 1";
    let actual = "SELECT state, COUNT(*) FROM fiscalhook_events WHERE body IS NOT NULL
        GROUP BY state ORDER BY 1";
    assert_eq!(store.sql(kept), store.sql(actual));
    assert_ne!(store.sql(kept), "");
}

/// How many rows the server reads from the store's tables during `work`.
fn rows_read(store: &Store, work: impl FnOnce()) -> i64 {
    let total = if store.sql("SELECT VERSION()").contains("MariaDB") {
        store.sql("SET GLOBAL userstat = 1");
        "SELECT COALESCE(SUM(rows_read), 0) FROM information_schema.table_statistics
         WHERE table_schema = DATABASE()"
    } else {
        "SELECT SUM(count_fetch) FROM performance_schema.table_io_waits_summary_by_table
         WHERE object_schema = DATABASE()"
    };
    let before = store.number(total);
    work();
    store.number(total) - before
}

#[test]
fn no_call_reads_the_backlog() {
    const BACKLOG: usize = 640;
    let store = empty().with(|options| options.lease(Duration::from_secs(3600)));
    let inbox = store.inbox();
    // One note has half of the events, and its lowest version is the last to arrive.
    at_once(32, |thread| {
        for id in (0..BACKLOG / 32).map(|number| format!("{thread}-{number}")) {
            inbox.put(&event("nfe.cancelada", &format!("long {id}"), "long")).unwrap();
            inbox.put_for(["a", "b"][thread % 2], &authorized(&id)).unwrap();
        }
    });
    inbox.put(&authorized("long")).unwrap();

    for statistics in ["DO 0", "ANALYZE TABLE fiscalhook_events, fiscalhook_queue"] {
        store.sql(statistics);
        let read = rows_read(&store, || {
            let inbox = store.inbox();
            inbox.put(&event("nfe.cancelada", &unique_name(), "long")).unwrap();
            (0..3).for_each(|_| inbox.next().unwrap().unwrap().complete().unwrap());
            inbox.counts().unwrap();
        });
        assert!((1..BACKLOG as i64 / 3).contains(&read), "{read} rows were read");
    }
}
