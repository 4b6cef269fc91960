//! The statements for `fiscalhook_seen`, the table in the user's own database.

use std::time::Duration;

use fiscalhook::{Dialect, ErrorCode, Event, HandlerError, Per, first_time, first_time_statement};
use rusqlite::Connection;

use crate::fixture::{Store, authorized, code, event};

const DAY: Duration = Duration::from_secs(86_400);

fn connection() -> Connection {
    let connection = Connection::open_in_memory().unwrap();
    connection.execute_batch(Dialect::Sqlite.schema()).unwrap();
    connection
}

#[test]
fn first_time_is_true_once_for_each_scope_that_commits() {
    let mut connection = connection();
    let mut ask = |scope, commit: bool| {
        let transaction = connection.transaction().unwrap();
        let first = first_time::<HandlerError>(
            Dialect::Sqlite,
            &authorized("P-1"),
            scope,
            |sql, values| Ok(transaction.execute(sql, values)? as u64),
        );
        if commit {
            transaction.commit().unwrap();
        }
        first.unwrap()
    };
    let answers =
        [ask("invoice", false), ask("invoice", true), ask("invoice", true), ask("Invoice", true)];
    assert_eq!(answers, [true, true, false, true]);
}

#[test]
fn per_state_it_is_true_once_for_each_note_and_kind() {
    let connection = connection();
    let is_first = |event: Event| {
        let (sql, values) =
            first_time_statement(Dialect::Sqlite, &event, "invoice", Per::State).unwrap();
        connection.execute(&sql, values).unwrap() == 1
    };
    for (event_type, id, reference, expected) in [
        ("nfe.autorizada", "a", "P-1", true),
        ("nfe.autorizada", "b", "P-1", false),
        ("nfe.cancelada", "c", "P-1", true),
        ("nfe.autorizada", "d", "P-2", true),
        // These name no note, so they go by their ids.
        ("nfe.autorizada", "e", "", true),
        ("nfe.autorizada", "f", "", true),
        ("nfe.autorizada", "f", "", false),
    ] {
        assert_eq!(is_first(event(event_type, id, reference)), expected, "{id}");
    }
    assert_eq!(" State".parse(), Ok(Per::State));
    assert_eq!(code("note".parse::<Per>()), ErrorCode::InvalidConfig);
}

#[test]
fn pruning_deletes_only_what_is_older() {
    for (store, dialect, hours_ago) in [
        (Store::sqlite(), Dialect::Sqlite, "datetime('now', '-{} hours')"),
        (Store::postgres(), Dialect::Postgres, "now() - interval '{} hours'"),
        (Store::mysql(), Dialect::Mysql, "UTC_TIMESTAMP() - INTERVAL {} HOUR"),
    ] {
        store.sql(dialect.schema());
        for hours in ["47", "49"] {
            let seen_at = hours_ago.replace("{}", hours);
            store.sql(&format!("INSERT INTO fiscalhook_seen VALUES ('k', '{hours}', {seen_at})"));
        }
        store.sql(&dialect.prune_statement(2 * DAY).unwrap());
        let count = |rest| store.number(&format!("SELECT count(*) FROM fiscalhook_seen {rest}"));
        assert_eq!((count(""), count("WHERE scope = '47'")), (1, 1), "{dialect:?}");
        assert_eq!(
            code(dialect.prune_statement(Duration::from_secs(90))),
            ErrorCode::InvalidConfig
        );
    }
}
