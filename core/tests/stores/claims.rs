//! Leases, fencing, retention and order, on every store.

use std::time::Duration;

use fiscalhook::ClaimStatus::{Acquired, Done, InProgress};
use fiscalhook::{Claim, ErrorCode, Result};

use crate::fixture::{BRIEF, Store, at_once, authorized, code, event, lifecycle, outlast_brief};

on_stores!(
    [sqlite, postgres, mysql, redis],
    [
        one_of_many_simultaneous_claims_is_acquired,
        one_of_a_notes_simultaneous_events_is_acquired,
        a_late_completion_counts_if_nobody_took_over,
        a_holder_that_was_taken_over_changes_nothing,
        a_holder_whose_note_was_taken_over_changes_nothing,
        a_claim_that_is_over_or_not_acquired_changes_nothing,
        a_renewed_claim_holds_its_event_and_its_note,
        every_arrival_order_ends_cancelled,
        a_retry_stays_fresh_until_a_later_state_arrives,
        accounts_and_namespaces_share_nothing,
        any_text_is_an_id_or_a_ref,
        an_event_is_forgotten_after_its_retention,
        each_arrival_restarts_the_retention,
        a_mark_outlives_the_record_that_set_it,
    ]
);

const CHANGES: [fn(&Claim) -> Result<()>; 4] =
    [Claim::complete, Claim::release, Claim::renew, |claim| claim.fail("no")];

fn one_of_many_simultaneous_claims_is_acquired(store: &Store) {
    let (processes, event) = ([(); 5].map(|()| store.dedup()), authorized("P-1"));
    let statuses = at_once(50, |thread| processes[thread % 5].claim(&event).unwrap().status());
    let count = |wanted| statuses.iter().filter(|&&status| status == wanted).count();
    assert_eq!((count(Acquired), count(InProgress)), (1, 49));
}

fn one_of_a_notes_simultaneous_events_is_acquired(store: &Store) {
    let processes = [(); 5].map(|()| store.dedup());
    let claims = at_once(40, |thread| {
        let event = event("nfe.cce_registrada", &thread.to_string(), &format!("P-{}", thread % 4));
        processes[thread % 5].claim(&event).unwrap()
    });
    let acquired = claims.iter().filter(|claim| claim.status() == Acquired);
    let mut notes: Vec<_> = acquired.map(|claim| claim.event().r#ref().unwrap()).collect();
    notes.sort();
    assert_eq!(notes, ["P-0", "P-1", "P-2", "P-3"]);
}

fn a_late_completion_counts_if_nobody_took_over(store: &Store) {
    let event = authorized("P-1");
    store.overdue(&event).complete().unwrap();
    assert_eq!(store.status(&event), Done);
}

fn a_holder_that_was_taken_over_changes_nothing(store: &Store) {
    for (number, change) in CHANGES.into_iter().enumerate() {
        let event = authorized(&format!("held {number}"));
        let (old, new) = (store.overdue(&event), store.acquire(&event));
        assert_eq!(code(change(&old)), ErrorCode::LeaseLost);
        assert_eq!(store.status(&event), InProgress);
        new.complete().unwrap();

        let event = authorized(&format!("done {number}"));
        let old = store.overdue(&event);
        store.acquire(&event).complete().unwrap();
        assert_eq!(code(change(&old)), ErrorCode::LeaseLost);
        assert_eq!(store.status(&event), Done);
    }
}

fn a_holder_whose_note_was_taken_over_changes_nothing(store: &Store) {
    for (number, change) in CHANGES.into_iter().enumerate() {
        let [_, authorized, cancelled] = lifecycle(&number.to_string());
        let (old, new) = (store.overdue(&authorized), store.acquire(&cancelled));
        assert_eq!(code(change(&old)), ErrorCode::LeaseLost);
        assert_eq!(store.status(&authorized), InProgress);
        new.complete().unwrap();
        assert!(store.acquire(&authorized).event().stale());
    }
}

fn a_claim_that_is_over_or_not_acquired_changes_nothing(store: &Store) {
    let event = authorized("P-1");
    let (released, refused) = (store.acquire(&event), store.dedup().claim(&event).unwrap());
    released.release().unwrap();
    for change in CHANGES {
        assert_eq!([code(change(&released)), code(change(&refused))], [ErrorCode::LeaseLost; 2]);
    }
    assert_eq!(store.status(&event), Acquired);
}

fn a_renewed_claim_holds_its_event_and_its_note(store: &Store) {
    let [_, authorized, cancelled] = lifecycle("P-1");
    let (lease, other) = (Duration::from_secs(2), store.dedup());
    let claim = store.with(|options| options.lease(lease)).acquire(&authorized);
    std::thread::sleep(lease);
    claim.renew().unwrap();
    assert_eq!(
        [&authorized, &cancelled].map(|event| other.claim(event).unwrap().status()),
        [InProgress; 2]
    );
    claim.complete().unwrap();
    assert_eq!(store.status(&cancelled), Acquired);
}

fn every_arrival_order_ends_cancelled(store: &Store) {
    let dedup = store.dedup();
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let (events, mut state) = (lifecycle(&format!("{order:?}")), None);
        for index in order {
            let claim = dedup.claim(&events[index]).unwrap();
            assert_eq!(claim.event().stale(), state > Some(index), "{order:?}");
            state = state.max(Some(index));
            claim.complete().unwrap();
        }
    }
}

fn a_retry_stays_fresh_until_a_later_state_arrives(store: &Store) {
    let [_, authorized, cancelled] = lifecycle("P-1");
    store.acquire(&authorized).release().unwrap();
    let retry = store.acquire(&authorized);
    assert!(!retry.event().stale());
    assert_eq!(store.status(&cancelled), InProgress);
    retry.release().unwrap();
    assert!(store.acquire(&authorized).event().stale());
}

fn accounts_and_namespaces_share_nothing(store: &Store) {
    let [_, authorized, cancelled] = lifecycle("P-1");
    let (ours, theirs) = (store.dedup(), Store::at(store.location.clone()).dedup());
    drop(ours.claim_for("a", &cancelled).unwrap());
    for (dedup, account) in [(&ours, "A"), (&ours, "a "), (&ours, ""), (&theirs, "a")] {
        let claim = dedup.claim_for(account, &authorized).unwrap();
        assert_eq!((claim.status(), claim.event().stale()), (Acquired, false), "{account:?}");
        claim.complete().unwrap();
        assert_eq!(dedup.claim_for(account, &cancelled).unwrap().status(), Acquired);
    }
}

fn any_text_is_an_id_or_a_ref(store: &Store) {
    let (dedup, long) = (store.dedup(), "ç".repeat(10_000));
    let texts =
        ["a", "A", "a ", "a\0", "a\0b", "'); --", "\"{}\\", "a\r\nb", &long, &format!("{long}x")];
    for wanted in [Acquired, Done] {
        for text in texts {
            let claim = dedup.claim(&authorized(text)).unwrap();
            assert_eq!(claim.status(), wanted, "{text:.20}");
            assert_eq!(claim.complete().is_ok(), wanted == Acquired);
        }
    }
}

fn forgetful(store: &Store) -> Store {
    store.with(|options| options.retention(BRIEF).lease(Duration::from_secs(1)))
}

fn outlast_forgetful() {
    std::thread::sleep(Duration::from_secs(1));
    outlast_brief();
}

fn an_event_is_forgotten_after_its_retention(store: &Store) {
    let [_, authorized, cancelled] = lifecycle("P-1");
    forgetful(store).acquire(&cancelled).complete().unwrap();
    outlast_forgetful();
    let claim = store.acquire(&authorized);
    assert!(!claim.event().stale());
    claim.complete().unwrap();
    assert_eq!(store.status(&cancelled), Acquired);
}

fn each_arrival_restarts_the_retention(store: &Store) {
    let (event, lasting) = (authorized("P-1"), store.dedup());
    forgetful(store).acquire(&event).complete().unwrap();
    assert_eq!(lasting.claim(&event).unwrap().status(), Done);
    outlast_forgetful();
    assert_eq!(store.status(&event), Done);
}

fn a_mark_outlives_the_record_that_set_it(store: &Store) {
    let [_, authorized, cancelled] = lifecycle("P-1");
    store.acquire(&authorized).release().unwrap();
    forgetful(store).acquire(&cancelled).complete().unwrap();
    outlast_forgetful();
    assert!(store.acquire(&authorized).event().stale());
}
