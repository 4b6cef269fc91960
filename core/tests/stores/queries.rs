//! What the scenario vectors cannot show of `reconcile`: races, every order, and each store.

use std::sync::{Arc, Mutex};

use fiscalhook::{Event, Kind, Origin, Outcome, Provider, Receiver, Reply, Timestamp, testing};
use serde_json::{Value, json};

use crate::fixture::{SECRET, Store, at_once};

const STATES: [(&str, &str); 3] = [
    ("rejeitado", "nfe.rejeitada"),
    ("autorizado", "nfe.autorizada"),
    ("cancelado", "nfe.cancelada"),
];

type Ran = Arc<Mutex<Vec<Event>>>;

fn receiver(store: &Store, deferred: bool) -> (Receiver, Ran) {
    let (mut hooks, ran) =
        (store.receiver().deferred(deferred).secrets([SECRET]).unwrap(), Ran::default());
    let record = Arc::clone(&ran);
    let handler = move |event: &Event| {
        record.lock().unwrap().push(event.clone());
        Ok(())
    };
    hooks.on("*", handler).unwrap();
    (hooks, ran)
}

/// Tells of a note's state, which it reached long ago, by a webhook or by a query.
fn tell(hooks: &Receiver, reference: &str, state: usize, origin: Origin) -> Reply {
    let (status, event_type) = STATES[state];
    let at = Timestamp::from_second(1_700_000_000 + state as i64);
    let sent = testing::delivery(Provider::EmissorNfe, event_type, SECRET)
        .id(format!("{reference} {state}"))
        .created_at(at.unwrap())
        .data(json!({"ref": reference, "status": status}));
    let sent = sent.build().unwrap();
    if origin == Origin::Webhook {
        return hooks.handle(sent.body, sent.headers);
    }
    let body: Value = serde_json::from_slice(sent.body.as_ref()).unwrap();
    hooks.reconcile(body["dados"].to_string(), None, None).unwrap()
}

fn kinds(ran: &Ran) -> Vec<Kind> {
    ran.lock().unwrap().drain(..).map(|event| event.kind()).collect()
}

on_stores!([sqlite, postgres, mysql, redis], [a_query_racing_its_webhook_runs_the_handlers_once]);

fn a_query_racing_its_webhook_runs_the_handlers_once(store: &Store) {
    let (hooks, ran) = receiver(store, false);
    for round in 0..20 {
        let (reference, state) = (format!("P-{round}"), 1 + round % 2);
        at_once(4, |thread| {
            let origin = [Origin::Webhook, Origin::Query][thread % 2];
            while tell(&hooks, &reference, state, origin).status() != 200 {}
        });
        assert_eq!(kinds(&ran), [[Kind::Authorized, Kind::Cancelled][state - 1]]);
    }
}

/// Each sequence of four, out of three states told in two ways.
#[test]
fn in_any_order_a_settled_state_runs_once_and_none_follows_a_later_one() {
    for deferred in [false, true] {
        let (hooks, ran) = receiver(&Store::at(":memory:".into()), deferred);
        for sequence in 0..6_usize.pow(4) {
            let told = [0, 1, 2, 3].map(|place| sequence / 6_usize.pow(place) % 6);
            for (place, it) in told.into_iter().enumerate() {
                let origin = [Origin::Webhook, Origin::Query][it % 2];
                assert_eq!(tell(&hooks, &format!("P-{sequence}"), it / 2, origin).status(), 200);
                if deferred && (place == 3 || place == sequence % 5) {
                    hooks.work_until_idle().unwrap();
                }
            }
            let order = [Kind::Rejected, Kind::Authorized, Kind::Cancelled];
            let states = kinds(&ran).into_iter().map(|it| order.iter().position(|&own| own == it));
            let states = Vec::from_iter(states.flatten());
            let story = format!("{told:?}, deferred: {deferred}, ran {states:?}");
            assert!(
                states.is_sorted_by(|&one, &next| one < next || next == 0 && one == 0),
                "{story}"
            );
            assert_eq!(states.last().copied(), told.iter().map(|it| it / 2).max(), "{story}");
        }
    }
}

#[test]
fn a_query_keeps_its_fields_in_the_inbox_and_when_serialised() {
    [Store::sqlite(), Store::postgres(), Store::mysql()].iter().for_each(work_on_a_query);
}

fn work_on_a_query(store: &Store) {
    let (hooks, ran) = receiver(store, true);
    assert_eq!(tell(&hooks, "P-1", 0, Origin::Webhook).outcome(), Outcome::Queued);
    assert_eq!(tell(&hooks, "P-1", 1, Origin::Query).outcome(), Outcome::Queued);
    hooks.work_until_idle().unwrap();
    let [webhook, query] = <[Event; 2]>::try_from(ran.lock().unwrap().clone()).unwrap();
    assert_eq!((query.origin(), query.r#type()), (Origin::Query, "nfe.autorizada"));
    assert_eq!((query.r#ref(), query.created_at()), (Some("P-1"), None));
    assert!(query.version() > webhook.version());
    assert_eq!(serde_json::from_slice::<Value>(query.body()).unwrap(), *query.data());
    assert_eq!(json!(Event::from_trusted(&json!(query)).unwrap()), json!(query));
}
