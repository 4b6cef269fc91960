//! A row that cannot be read, or text that cannot be stored, affects nothing but itself.

use std::io::Write;

use fiscalhook::Provider;
use fiscalhook::sender::DeliveryStatus::{Delivered, Failed, Pending};
use serde_json::json;

use crate::fixture::*;
use crate::sink::Sink;

on_stores!(
    [sqlite, postgres],
    [
        a_damaged_delivery_or_event_fails_alone,
        a_damaged_endpoint_fails_alone_and_can_be_repaired,
        a_body_larger_than_any_that_is_published_fails_alone,
        a_claim_that_the_store_refuses_holds_up_no_other_endpoint,
        a_result_that_the_store_refuses_is_kept_and_holds_up_no_other_endpoint,
        a_damaged_secret_does_not_look_like_a_wrong_master_key,
        a_sender_without_the_master_key_spends_no_attempt,
    ]
);

const KEY: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

/// SQLite also takes text that is not UTF-8, and a delivery whose event is gone.
fn a_damaged_delivery_or_event_fails_alone(store: &Store) {
    let mut cases = vec![
        ("UPDATE fiscalhook_deliveries SET attempts = -1 WHERE id", "number of attempts"),
        ("UPDATE fiscalhook_outbox SET body = substr(body, 2) WHERE position", "event body"),
    ];
    if !store.is_postgres() {
        cases.extend([
            (
                "UPDATE fiscalhook_outbox SET type = CAST(x'ff' AS TEXT) WHERE position",
                "event type",
            ),
            ("DELETE FROM fiscalhook_outbox WHERE position", "event id"),
        ]);
    }
    let (sender, sink) = (store.sender(), Sink::answering(200));
    let endpoint = create(&sender, at(&sink.url));
    (0..20).for_each(|_| drop(publish(&sender)));
    for (index, (damage, _)) in cases.iter().enumerate() {
        store.execute(&format!("{damage} = {}", index + 1));
    }
    store
        .execute("UPDATE fiscalhook_deliveries SET created_at = 9000000000000000000 WHERE id = 20");

    sender.dispatch_until_idle().unwrap();
    assert_eq!(sink.count(), 20 - cases.len());
    let listed = history(&sender, &endpoint);
    assert_eq!(listed[0].last_error.as_deref(), Some("the stored creation time cannot be read"));
    for (delivery, (_, value)) in listed.iter().rev().zip(cases) {
        let error = format!("the stored {value} cannot be read");
        assert_eq!((delivery.status, &delivery.last_error), (Failed, &Some(error)));
    }

    store.set_clock(MONTH);
    sender.dispatch_until_idle().unwrap();
    assert_eq!([store.count("deliveries"), store.count("outbox")], [0, 0]);
}

fn a_damaged_endpoint_fails_alone_and_can_be_repaired(store: &Store) {
    let (sender, sink) = (store.sender(), Sink::answering(200));
    let [healthy, no_secret, unreadable] = [(); 3].map(|()| create(&sender, at(&sink.url)));
    let damage = |id: &str, change: &str| {
        store.execute(&format!("UPDATE fiscalhook_endpoints SET {change} WHERE id = '{id}'"));
    };
    damage(&no_secret, "secret = substr(secret, 2)");
    damage(&unreadable, "created_at = 9000000000000000000");
    if !store.is_postgres() {
        damage(&unreadable, "url = CAST(x'ff' AS TEXT)");
    }
    publish(&sender);
    sender.dispatch_until_idle().unwrap();

    assert_eq!(sender.endpoints(ACCOUNT).unwrap().len(), 3);
    assert_eq!(history(&sender, &healthy)[0].status, Delivered);
    let failed = history(&sender, &no_secret).remove(0);
    assert_eq!((failed.status, failed.attempts), (Failed, 0));
    assert_eq!(failed.last_error.as_deref(), Some("the stored secret cannot be read"));
    assert_eq!(sender.send_test(ACCOUNT, &no_secret).unwrap().last_error, failed.last_error);

    sender.rotate_secret(ACCOUNT, &no_secret).unwrap();
    sender.resend(ACCOUNT, &no_secret, failed.id).unwrap();
    sender.delete_endpoint(ACCOUNT, &unreadable).unwrap();
    sender.dispatch_until_idle().unwrap();
    assert_eq!(history(&sender, &no_secret)[0].status, Delivered);
    assert_eq!(store.count("endpoints"), 2);
}

fn a_body_larger_than_any_that_is_published_fails_alone(store: &Store) {
    let (sender, sink) = (store.sender(), Sink::answering(200));
    let endpoint = create(&sender, at(&sink.url));
    publish(&sender);
    let digits = if store.is_postgres() {
        "repeat('1', 9000000)::bytea"
    } else {
        "CAST(replace(hex(zeroblob(4500000)), '0', '1') AS BLOB)"
    };
    store.execute(&format!("UPDATE fiscalhook_outbox SET body = {digits}"));
    // The largest that publishing can make: escaping triples the ref, and the envelope repeats it.
    let largest = json!({"evento": "nfe.autorizada", "dados": {"ref": "ç".repeat(524_000)}});
    sender.publish(ACCOUNT, &largest.to_string()).unwrap();
    sender.dispatch_until_idle().unwrap();

    let errors = Vec::from_iter(history(&sender, &endpoint).into_iter().map(|it| it.last_error));
    assert_eq!(errors, [None, Some("the stored event body cannot be read".into())]);
    assert_eq!(sink.count(), 1);
}

fn a_claim_that_the_store_refuses_holds_up_no_other_endpoint(store: &Store) {
    let (sender, sink) = (store.sender(), Sink::answering(200));
    let endpoints = [(); 3].map(|()| create(&sender, at(&sink.url)));
    (0..10).for_each(|_| drop(publish(&sender)));
    store.refuse_updates(&format!("NEW.endpoint = '{}'", endpoints[1]));

    assert!(sender.dispatch_until_idle().unwrap_err().to_string().contains("refused"));
    assert_eq!(endpoints.each_ref().map(|id| delivered(&sender, id)), [10, 0, 10]);
    store.allow_updates();
    sender.dispatch_until_idle().unwrap();
    assert_eq!((delivered(&sender, &endpoints[1]), sink.count()), (10, 30));
}

fn a_result_that_the_store_refuses_is_kept_and_holds_up_no_other_endpoint(store: &Store) {
    let (sender, sink) = (store.sender(), Sink::answering(200));
    let [refused, healthy] = [(); 2].map(|()| create(&sender, at(&sink.url)));
    store.refuse_updates(&format!("NEW.endpoint = '{refused}' AND NEW.status = 1"));
    while_dispatching(&[&sender], || {
        for count in 1..=10 {
            publish(&sender);
            wait_until(|| delivered(&sender, &healthy) == count);
        }
        assert_eq!(delivered(&sender, &refused), 0);
        store.allow_updates();
        wait_until(|| delivered(&sender, &refused) == 10);
    });
    assert_eq!(sink.count(), 20);
}

fn a_damaged_secret_does_not_look_like_a_wrong_master_key(store: &Store) {
    let open = || store.builder(Provider::EmissorNfe).allow_loopback().master_key(KEY).open();
    let (sender, sink) = (open().unwrap(), Sink::answering(200));
    let endpoints = [(); 3].map(|()| create(&sender, at(&sink.url)));
    // A secret decrypts only in its own row.
    store.execute(
        "UPDATE fiscalhook_endpoints
         SET secret = (SELECT secret FROM fiscalhook_endpoints WHERE position = 2) WHERE position <> 2",
    );
    let sender = open().unwrap();
    let statuses = endpoints.map(|id| sender.send_test(ACCOUNT, &id).unwrap().status);
    assert_eq!(statuses, [Failed, Delivered, Failed]);
}

/// As during the deploy that brings in a master key.
fn a_sender_without_the_master_key_spends_no_attempt(store: &Store) {
    let (old, sink) = (store.sender(), Sink::answering(200));
    let endpoint = create(&old, at(&sink.url));
    let new = store.builder(Provider::EmissorNfe).allow_loopback().master_key(KEY).open().unwrap();
    publish(&old);
    old.dispatch_until_idle().unwrap();
    let waiting = history(&old, &endpoint).remove(0);
    assert_eq!((waiting.status, waiting.attempts), (Pending, 0));

    store.set_clock(20);
    new.dispatch_until_idle().unwrap();
    assert_eq!(history(&old, &endpoint)[0].status, Delivered);
}

/// PostgreSQL stores any bytes in this encoding, and then fails every query that would return them.
#[test]
fn a_row_that_postgres_cannot_return_holds_up_no_other_endpoint() {
    let (store, sink) = (Store::postgres_in("SQL_ASCII"), Sink::answering(200));
    let sender = store.sender();
    let [_, healthy] = [(); 2].map(|()| create(&sender, at(&sink.url)));
    (0..10).for_each(|_| drop(publish(&sender)));
    store.execute(r"UPDATE fiscalhook_endpoints SET url = url || E'\xff' WHERE position = 1");

    assert!(sender.dispatch_until_idle().unwrap_err().to_string().contains("invalid byte"));
    assert_eq!(delivered(&sender, &healthy), 10);
}

#[test]
fn text_that_a_latin1_database_lacks_affects_nothing_else() {
    let store = Store::postgres_in("LATIN1");
    let sender = store.sender();
    let endpoints = ["ok ✓", "ação"].map(|answer| {
        let reply = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{answer}", answer.len());
        create(&sender, at(&Sink::new(move |stream| stream.write_all(reply.as_bytes())).url))
    });
    (0..10).for_each(|_| drop(publish(&sender)));
    sender.dispatch_until_idle().unwrap();

    for (endpoint, stored) in endpoints.iter().zip([r"ok \u{2713}", "ação"]) {
        sender.send_test(ACCOUNT, endpoint).unwrap();
        let results =
            history(&sender, endpoint).into_iter().map(|it| (it.status, it.last_response));
        assert_eq!(results.collect::<Vec<_>>(), vec![(Delivered, Some(stored.into())); 11]);
    }

    let event = r#"{"evento": "nfe.autorizada", "dados": {"ref": "✓"}}"#;
    assert!(sender.publish("São João", event).is_ok());
    assert_refused(sender.publish("✓", event), "account", "encoding");
    let create = |settings| sender.create_endpoint(ACCOUNT, settings);
    assert_refused(create(at(UNUSED_URL).description(Some("✓"))), "description", "encoding");
    assert_refused(create(at(&format!("{UNUSED_URL}/✓"))), "url", "encoding");
}
