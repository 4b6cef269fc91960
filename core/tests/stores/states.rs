//! `once_per_state` and events with no id, on each store.

use fiscalhook::{ClaimStatus, Event, Outcome, Provider, Verifier, testing};
use serde_json::{Value, json};

use crate::fixture::{SECRET, Store};

fn event(provider: Provider, event_type: &str, data: Value) -> Event {
    let sent = testing::delivery(provider, event_type, SECRET).data(data).build().unwrap();
    Verifier::new(provider, [SECRET]).unwrap().verify(sent.body, sent.headers).unwrap()
}

/// Each call gives a new id to the same note.
fn bling(state: u8) -> Event {
    event(Provider::Bling, "invoice.updated", json!({"situacao": state}))
}

on_stores!(
    [sqlite, postgres, mysql, redis],
    [a_state_counts_once_it_is_handled, a_rejection_with_no_id_runs_again_until_it_is_stale]
);

fn a_state_counts_once_it_is_handled(store: &Store) {
    let status = |event: &Event| store.dedup().claim(event).unwrap().status();
    let failing = store.acquire(&bling(5));
    assert_eq!(status(&bling(6)), ClaimStatus::InProgress);
    failing.release().unwrap();

    let handled = store.acquire(&bling(6));
    // A copy that arrives meanwhile is later, which must not make this one count for nothing.
    assert_eq!(status(&bling(6)), ClaimStatus::InProgress);
    handled.complete().unwrap();
    assert_eq!(status(&bling(5)), ClaimStatus::Done);

    store.acquire(&bling(2)).complete().unwrap();
    assert_eq!([status(&bling(2)), status(&bling(5))], [ClaimStatus::Done; 2]);
    assert_eq!(
        store.dedup().claim_for("other", &bling(5)).unwrap().status(),
        ClaimStatus::Acquired
    );
}

fn a_rejection_with_no_id_runs_again_until_it_is_stale(store: &Store) {
    let rejection = event(Provider::ENotas, "Negada", json!({}));
    store.acquire(&rejection).complete().unwrap();
    store.acquire(&rejection).complete().unwrap();
    store.acquire(&event(Provider::ENotas, "Autorizada", json!({}))).complete().unwrap();
    assert_eq!(store.dedup().claim(&rejection).unwrap().status(), ClaimStatus::Done);
}

#[test]
fn a_worker_passes_over_copies_of_a_state_but_not_over_a_replay() {
    [Store::sqlite(), Store::postgres(), Store::mysql()].iter().for_each(work_on_copies);
}

fn work_on_copies(store: &Store) {
    let (inbox, first) = (store.inbox(), bling(5));
    for event in [&first, &bling(6), &bling(6), &bling(2)] {
        assert_eq!(inbox.put(event), Ok(Outcome::Queued));
    }
    let drain = || {
        let claims = std::iter::from_fn(|| inbox.next().unwrap());
        let kinds = claims.map(|claim| claim.complete().map(|()| claim.event().kind().as_str()));
        kinds.collect::<Result<Vec<_>, _>>().unwrap()
    };
    assert_eq!(drain(), ["authorized", "cancelled"]);
    assert_eq!(inbox.counts().unwrap().done, 4);
    assert_eq!(inbox.put(&bling(5)), Ok(Outcome::Duplicate));

    assert_eq!(inbox.replay(&first), Ok(true));
    assert_eq!(drain(), ["authorized"]);
}
