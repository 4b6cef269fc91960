//! A damaged row is dead with its error, and stops nothing else.

use fiscalhook::EntryState::{Dead, Done};
use fiscalhook::{ClaimStatus, Entry, ErrorCode, Filter, Kind, Outcome};

use crate::fixture::{Store, authorized, code};
use crate::support::{self, psql};

on_stores!(
    [sqlite, postgres, mysql],
    [
        a_damaged_event_is_dead_and_can_be_listed_and_removed,
        a_resend_mends_a_damaged_event,
        a_row_is_known_by_its_stored_key_and_id,
        a_row_that_no_worker_can_reach_is_listed_and_removed,
    ]
);

/// Puts three events, and changes the row of `b`.
fn three_with(store: &Store, change: &str) -> Store {
    let store = Store::at(store.location.clone());
    for reference in ["a", "b", "c"] {
        store.inbox().put(&authorized(reference)).unwrap();
    }
    let position = store.entries()[1].position;
    store.sql(&format!("UPDATE fiscalhook_events SET {change} WHERE position = {position}"));
    store
}

fn body_with(store: &Store, old: &str, new: &[u8]) -> String {
    let body = String::from_utf8(authorized("b").body().into()).unwrap();
    let (before, after) = body.split_once(old).unwrap();
    format!("body = {}", store.blob(&[before.as_bytes(), new, after.as_bytes()].concat()))
}

fn drain(store: &Store) -> String {
    let handle = |claim: fiscalhook::Claim| {
        claim.complete().unwrap();
        claim.event().id().to_owned()
    };
    std::iter::from_fn(|| store.next()).map(handle).collect()
}

fn only_dead(store: &Store) -> Entry {
    let mut filter = Filter::default();
    filter.state = Some(Dead);
    let [entry] = store.inbox().list(&filter).unwrap().try_into().unwrap();
    entry
}

fn a_damaged_event_is_dead_and_can_be_listed_and_removed(store: &Store) {
    for change in [
        body_with(store, "{", b"["),
        body_with(store, "nfe", b"\xffe"),
        body_with(store, "\"b\"", b"\"x\""),
        body_with(store, "115", b"915"),
        format!("body = {}", store.blob(b"")),
        format!("account = {}", store.blob(b"\xff")),
        format!("account = {}", store.blob(b"another shop")),
        "signed_at = -1".into(),
        // Rows of schema version 1 have no checksum.
        format!("checksum = NULL, {}", body_with(store, "{", b"[")),
        format!("checksum = NULL, {}", body_with(store, "autorizada", b"autorizadx")),
    ] {
        let store = three_with(store, &change);
        assert_eq!(store.entries().len(), 3);
        assert_eq!(drain(&store), "ac", "{change}");

        let Entry { event, last_error, .. } = only_dead(&store);
        assert!(last_error.unwrap().contains("cannot be read"));
        let identity = (event.id(), event.r#type(), event.r#ref(), event.kind());
        assert_eq!(identity, ("b", "nfe.autorizada", Some("b"), Kind::Unknown));
        let inbox = store.inbox();
        assert_eq!(code(inbox.put(&event)), ErrorCode::InvalidConfig);
        assert_eq!((inbox.replay(&event), drain(&store)), (Ok(true), String::new()));
        assert_eq!((inbox.counts().unwrap().dead, inbox.remove(&event)), (1, Ok(true)));
        assert_eq!((inbox.counts().unwrap().dead, store.entries().len()), (0, 2));
    }
}

fn a_resend_mends_a_damaged_event(store: &Store) {
    let store = three_with(store, &body_with(store, "{", b"["));
    drain(&store);
    assert_eq!(store.inbox().put(&authorized("b")), Ok(Outcome::Queued));
    assert_eq!(store.next().unwrap().event().body(), authorized("b").body());
}

fn a_row_is_known_by_its_stored_key_and_id(store: &Store) {
    let [key, id] = [support::unique_name(), "x".into()].map(|it| store.blob(it.as_bytes()));
    let store = three_with(store, &format!("\"key\" = {key}, note = {id}, id = {id}"));
    assert_eq!(drain(&store), "axc");
    let entry = store.entries().remove(1);
    assert_eq!((entry.state, store.inbox().remove(&entry.event)), (Done, Ok(true)));
}

fn a_row_that_no_worker_can_reach_is_listed_and_removed(store: &Store) {
    for change in ["state = 9", "state = -1", "provider = 'other'"] {
        let store = three_with(store, change);
        assert_eq!(drain(&store), "ac", "{change}");
        let counts = store.inbox().counts().unwrap();
        assert_eq!((counts.done, counts.dead + counts.waiting), (2, 1));
        assert_eq!(store.inbox().remove(&store.entries()[1].event), Ok(true), "{change}");
    }
}

#[test]
fn a_damaged_redis_value_is_forgotten() {
    let location = format!("{}/8", support::server("FISCALHOOK_TEST_REDIS"));
    let (mut client, event) = (redis::Client::open(&*location).unwrap(), authorized("P-1"));
    for (command, value) in [
        ("SET", "3,1,0,1"),
        ("SET", "9,1,0,1,1,0"),
        ("SET", "3,01,0,1,1,0"),
        ("SET", "3,9999999999999999999,0,1,1,0"),
        ("SET", "\u{0}"),
        ("LPUSH", "a list"),
    ] {
        let store = Store::at(location.clone());
        store.acquire(&event).complete().unwrap();
        let keys: Vec<String> = redis::cmd("KEYS").arg("fiscalhook:{*").query(&mut client).unwrap();
        for key in keys {
            redis::pipe().del(&key).cmd(command).arg(&key).arg(value).exec(&mut client).unwrap();
        }
        store.acquire(&event).complete().unwrap();
        assert_eq!(store.status(&event), ClaimStatus::Done);
    }
}

#[test]
fn an_error_is_recorded_whatever_the_databases_encoding() {
    for (encoding, recorded) in [("LATIN1", "?não? ??"), ("SQL_ASCII", "“não” ✓😀")] {
        let (url, name) = (support::server("FISCALHOOK_TEST_POSTGRES"), support::unique_name());
        psql(&url, &format!("CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0"));
        let store = Store::at(format!("{}/{name}", url.rsplit_once('/').unwrap().0));
        store.inbox().put_for("“loja”", &authorized("“P-1”")).unwrap();
        store.next().unwrap().fail("“não” ✓😀").unwrap();
        assert_eq!(store.entries()[0].last_error.as_deref(), Some(recorded));
    }
}
