//! Endpoints that hang, and large events, hold up nobody else.

use fiscalhook::sender::Sender;
use serde_json::json;

use crate::fixture::*;
use crate::sink::Sink;

on_stores!([sqlite, postgres], [large_bodies_in_flight_are_bounded_and_all_arrive]);

const EVENT: &str = r#"{"evento": "nfe.autorizada", "dados": {}}"#;

/// Has a new account send 20 events, one after the other.
fn serve_a_healthy_account(sender: &Sender) {
    let healthy = Sink::answering(200);
    sender.create_endpoint("healthy", at(&healthy.url)).unwrap();
    for count in 1..=20 {
        sender.publish("healthy", EVENT).unwrap();
        wait_until(|| healthy.count() == count);
    }
}

fn assert_no_attempt_has_ended(sender: &Sender, account: &str) {
    for endpoint in sender.endpoints(account).unwrap() {
        let page = sender.deliveries(account, &endpoint.id, None, 1).unwrap();
        assert!(page.deliveries.iter().all(|delivery| delivery.attempts == 0));
    }
}

/// The scheduler's own tests go further. This one has as many sockets as fit in 1,024 open files.
#[test]
fn a_healthy_account_is_served_while_200_endpoints_hang() {
    let (store, (hanging, gate)) = (Store::sqlite(), Sink::gated());
    let sender = store.sender();
    let accounts = Vec::from_iter((0..20).map(|number| format!("hanging-{number}")));
    for account in &accounts {
        (0..10).for_each(|_| drop(sender.create_endpoint(account, at(&hanging.url)).unwrap()));
        (0..5).for_each(|_| drop(sender.publish(account, EVENT).unwrap()));
    }
    while_dispatching(&[&sender], || {
        wait_until(|| hanging.count() >= 200);
        serve_a_healthy_account(&sender);
        accounts.iter().for_each(|account| assert_no_attempt_has_ended(&sender, account));
        drop(gate);
    });
}

fn large_bodies_in_flight_are_bounded_and_all_arrive(store: &Store) {
    let (sender, (slow, gate)) = (store.sender(), Sink::gated());
    let endpoints = [(); 10].map(|()| create(&sender, at(&slow.url)));
    let large = json!({"evento": "nfe.autorizada", "dados": {"xml": "x".repeat(1_000_000)}});
    (0..4).for_each(|_| drop(sender.publish(ACCOUNT, &large.to_string()).unwrap()));
    publish(&sender);

    while_dispatching(&[&sender], || {
        // One for each endpoint, and 8 MiB more.
        wait_until(|| slow.count() >= 19);
        serve_a_healthy_account(&sender);
        assert_eq!(slow.count(), 19);
        assert_no_attempt_has_ended(&sender, ACCOUNT);
        drop(gate);
        wait_until(|| endpoints.iter().all(|id| delivered(&sender, id) == 5));
    });
    assert_eq!(slow.count(), 50);
}
