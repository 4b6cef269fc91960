//! What the scenario vectors cannot show of a receiver: concurrency, panics, logs and misuse.

use std::sync::{Arc, Barrier};
use std::thread;

use fiscalhook::{Environment, ErrorCode, Outcome, Receiver, Reply};

use crate::fixture::{SECRET, Store, authorized, code, delivery};
use crate::logs::logged;

fn deliver(hooks: &Receiver, id: &str) -> Reply {
    let delivery = delivery("nfe.autorizada", id, id);
    hooks.handle(delivery.body, delivery.headers)
}

on_stores!([sqlite, postgres, mysql, redis], [a_duplicate_of_an_unfinished_event_never_gets_2xx]);

fn a_duplicate_of_an_unfinished_event_never_gets_2xx(store: &Store) {
    let meet = Arc::new(Barrier::new(2));
    let (mut hooks, handler_side) =
        (store.receiver().secrets([SECRET]).unwrap(), Arc::clone(&meet));
    let stall_then_panic = move |_: &_| {
        handler_side.wait();
        handler_side.wait();
        panic!("on purpose")
    };
    hooks.on("*", stall_then_panic).unwrap();
    let (duplicate, first) = thread::scope(|scope| {
        let first = scope.spawn(|| deliver(&hooks, "P-1"));
        meet.wait();
        let duplicate = deliver(&hooks, "P-1");
        meet.wait();
        (duplicate, first.join().unwrap())
    });
    assert_eq!((duplicate.outcome(), duplicate.status()), (Outcome::InProgress, 503));
    assert_eq!((first.outcome(), first.status()), (Outcome::HandlerFailed, 500));
    drop(store.acquire(&authorized("P-1")));
}

#[test]
fn misuse_is_a_configuration_error() {
    let store = Store::sqlite();
    let no_inbox = Store::redis().receiver().deferred(true);
    assert_eq!(code(no_inbox.secrets([SECRET])), ErrorCode::InvalidConfig);
    assert_eq!(code(store.receiver().secrets([""])), ErrorCode::InvalidConfig);
    let mut hooks = store.receiver().secrets([SECRET]).unwrap();
    assert_eq!(code(hooks.work_until_idle()), ErrorCode::InvalidConfig);
    for name in ["authorised", "nfe.authorized", ""] {
        assert_eq!(code(hooks.on(name, |_| Ok(()))), ErrorCode::InvalidConfig);
    }
    let sample = delivery("nfe.autorizada", "a", "a");
    let reply = hooks.handle_with(sample.body, sample.headers, Some("shop"), None);
    assert_eq!(reply.outcome(), Outcome::Error(ErrorCode::InvalidConfig));
    assert_eq!(" Produção".parse(), Ok(Environment::Production));
}

#[test]
fn neither_an_event_nor_an_error_forges_a_log_line() {
    let mut hooks = Store::at(":memory:".into()).receiver().secrets([SECRET]).unwrap();
    hooks.on("*", |event| Err(event.id().into())).unwrap();
    let forged = format!("\r\nERROR forged\0\u{1b}[2J\u{2028}{}", "x".repeat(10_000));
    let (_, line) = logged(|| deliver(&hooks, &forged)).remove(0);
    assert!(line.starts_with("a handler failed"), "{line}");
    assert!(line.is_ascii() && !line.contains(char::is_control) && line.len() < 1000, "{line}");
}
