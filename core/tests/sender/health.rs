//! What `serve` asks for its `/health`.

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use fiscalhook::internal::check_dispatchers;
use fiscalhook::{Provider, Timestamp};

use crate::fixture::*;
use crate::sink::Sink;

on_stores!([sqlite, postgres], [a_dispatcher_is_unwell_only_while_none_of_its_work_can_be_done]);

fn a_dispatcher_is_unwell_only_while_none_of_its_work_can_be_done(store: &Store) {
    let (sender, sink) = (store.sender(), Sink::answering(200));
    let first = create(&sender, at(&sink.url));
    store.refuse_updates(&format!("NEW.endpoint = '{first}'"));
    while_dispatching(&[&sender], || {
        assert_eq!(check_dispatchers(&sender), Ok(()));
        publish(&sender);
        wait_until(|| check_dispatchers(&sender).is_err());
        assert_eq!(sender.ping(), Ok(()));

        create(&sender, at(&sink.url));
        publish(&sender);
        wait_until(|| check_dispatchers(&sender).is_ok());
        assert_eq!(delivered(&sender, &first), 0);
    });
}

#[test]
fn a_dispatcher_that_lacks_the_master_key_is_unwell() {
    let store = Store::sqlite();
    let sender = store.sender();
    create(&sender, at(UNUSED_URL));
    store.builder(Provider::EmissorNfe).master_key(&"a".repeat(64)).open().unwrap();
    publish(&sender);
    while_dispatching(&[&sender], || {
        let is_about_the_key = |error: fiscalhook::Error| error.to_string().contains("master key");
        wait_until(|| check_dispatchers(&sender).is_err_and(is_about_the_key));
    });
}

#[test]
fn a_dispatcher_that_is_stuck_is_unwell() {
    let (store, sink) = (Store::sqlite(), Sink::answering(200));
    let (seconds, trap) = (Arc::new(AtomicI64::new(START)), Arc::new(Mutex::new(())));
    let (now, trapped, tester) = (Arc::clone(&seconds), Arc::clone(&trap), thread::current().id());
    // The dispatcher gets stuck in reading the clock.
    let clock = move || {
        let _waited = (thread::current().id() != tester).then(|| trapped.lock());
        Timestamp::from_second(now.load(SeqCst)).unwrap()
    };
    let sender = store.builder(Provider::EmissorNfe).allow_loopback().clock(clock).open().unwrap();
    create(&sender, at(&sink.url));
    publish(&sender);
    while_dispatching(&[&sender], || {
        wait_until(|| sink.count() == 1);
        let stuck = trap.lock().unwrap();
        for (passed, is_well) in [(30, true), (31, false)] {
            seconds.store(START + passed, SeqCst);
            assert_eq!(check_dispatchers(&sender).is_ok(), is_well);
        }
        drop(stuck);
        wait_until(|| check_dispatchers(&sender).is_ok());
    });
}

#[test]
fn a_ping_fails_on_a_read_only_database() {
    let store = Store::postgres();
    assert_eq!(store.sender().ping(), Ok(()));
    let name = store.location.rsplit_once('/').unwrap().1;
    store.execute(&format!("ALTER DATABASE {name} SET default_transaction_read_only = on"));
    assert!(store.sender().ping().unwrap_err().to_string().contains("read-only"));
}
