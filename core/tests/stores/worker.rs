//! A receiver's worker, which records one event and claims the next in a single commit.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use fiscalhook::EntryState::{self, Done, Held, Unmatched, Waiting};
use fiscalhook::{Environment, Event, Provider, Receiver, ReceiverBuilder};

use crate::fixture::{BRIEF, SECRET, Store, at_once, authorized, event, lifecycle, outlast_brief};

on_stores!(
    [sqlite, postgres, mysql],
    [
        a_stopped_worker_finishes_the_event_in_hand_and_claims_no_other,
        a_worker_goes_on_past_a_failure_and_an_event_with_no_handler,
        a_worker_that_lost_its_lease_leaves_the_event_to_its_new_holder,
        workers_side_by_side_handle_each_event_once_and_each_note_in_order,
    ]
);

fn states(store: &Store) -> Vec<(EntryState, u32)> {
    store.entries().iter().map(|entry| (entry.state, entry.attempts)).collect()
}

fn a_stopped_worker_finishes_the_event_in_hand_and_claims_no_other(store: &Store) {
    store.put(["a", "b", "c"].map(authorized));
    let stop = Arc::new(AtomicBool::new(false));
    let switch = Arc::clone(&stop);
    let stop_at_b = move |event: &Event| {
        switch.store(event.id() == "b", Ordering::Relaxed);
        Ok(())
    };
    store.worker("*", stop_at_b).work(&stop).unwrap();
    assert_eq!(states(store), [(Done, 1), (Done, 1), (Waiting, 0)]);
}

fn a_worker_goes_on_past_a_failure_and_an_event_with_no_handler(store: &Store) {
    let cancelled = event("nfe.cancelada", "b", "b");
    store.put([authorized("a"), cancelled, authorized("c"), authorized("bad"), authorized("e")]);
    let fail_once = |event: &Event| if event.id() == "bad" { Err("no".into()) } else { Ok(()) };
    store.worker("authorized", fail_once).work_until_idle().unwrap();
    assert_eq!(states(store), [(Done, 1), (Unmatched, 1), (Done, 1), (Waiting, 1), (Done, 1)]);
}

fn a_worker_that_lost_its_lease_leaves_the_event_to_its_new_holder(store: &Store) {
    store.put([authorized("a")]);
    let (rival, (keep, kept)) = (store.inbox(), mpsc::channel());
    let overrun = move |event: &Event| {
        if event.id() == "a" {
            outlast_brief();
            keep.send(rival.next()?)?;
            rival.put(&authorized("b"))?;
        }
        Ok(())
    };
    store.with(|options| options.lease(BRIEF)).worker("*", overrun).work_until_idle().unwrap();
    assert_eq!(states(store), [(Held, 2), (Done, 1)]);
    assert_eq!(kept.recv().unwrap().unwrap().complete(), Ok(()));
}

fn workers_side_by_side_handle_each_event_once_and_each_note_in_order(store: &Store) {
    let notes: Vec<_> = (0..30).map(|number| format!("P-{number}")).collect();
    store.put(notes.iter().flat_map(|note| lifecycle(note).into_iter().rev()));
    let (record, recorded) = mpsc::channel();
    at_once(4, |_| {
        let record = record.clone();
        let handler = move |event: &Event| Ok(record.send(event.id().to_owned())?);
        store.worker("*", handler).work_until_idle().unwrap();
    });
    let handled: Vec<_> = recorded.try_iter().collect();
    for note in notes {
        let own = handled.iter().filter(|id| id.ends_with(&format!(" {note}")));
        assert!(own.eq(lifecycle(&note).iter().map(Event::id)), "{note} in {handled:?}");
    }
}

#[test]
fn a_damaged_event_does_not_undo_the_one_before_it() {
    let store = Store::sqlite();
    store.put(["a", "b"].map(authorized));
    let file = rusqlite::Connection::open(&store.location).unwrap();
    file.execute("UPDATE fiscalhook_events SET body = x'00' WHERE position = 2", []).unwrap();
    store.worker("*", |_| Ok(())).work_until_idle().unwrap();
    let counts = store.inbox().counts().unwrap();
    assert_eq!((counts.done, counts.dead), (1, 1));
}

#[test]
fn a_worker_sets_aside_what_it_has_no_handler_for_and_leaves_the_other_providers_events() {
    let store = Store::sqlite();
    let event = authorized("P-1");
    store.inbox().put(&event).unwrap();
    let work = |builder: ReceiverBuilder, name| {
        builder.secrets([SECRET]).unwrap().on(name, |_| Ok(())).unwrap().work_until_idle().unwrap();
        store.entries()[0].state
    };
    let emitza = Receiver::builder(Provider::Emitza, &store.location, Environment::Any);
    assert_eq!(work(emitza.options(store.options.clone()), "*"), Waiting);
    assert_eq!(work(store.receiver(), "cancelled"), Unmatched);
    assert_eq!(store.inbox().replay(&event), Ok(true));
    assert_eq!(work(store.receiver(), " Authorized"), Done);
}
