//! The inbox, on every store that has one.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use fiscalhook::EntryState::{Dead, Done, Held, Waiting};
use fiscalhook::{ClaimStatus, ErrorCode, Filter, Outcome, Timestamp};

use crate::fixture::{BRIEF, Store, at_once, authorized, code, event, lifecycle, outlast_brief};

on_stores!(
    [sqlite, postgres, mysql],
    [
        an_event_comes_out_as_it_went_in,
        one_of_many_simultaneous_puts_is_queued,
        a_notes_backlog_goes_lowest_version_first_and_one_at_a_time,
        many_workers_handle_each_event_once_and_each_note_in_order,
        a_failure_backs_off_and_blocks_nothing,
        an_event_that_kills_its_workers_ends_dead,
        a_worker_that_was_taken_over_changes_nothing,
        a_body_put_while_held_is_finished_by_its_holder,
        replay_and_remove_act_on_stored_events_that_are_not_held,
        lists_filter_and_page,
        counts_give_each_state_and_the_oldest_wait,
        only_finished_bodies_expire,
    ]
);

fn states(store: &Store) -> Vec<fiscalhook::EntryState> {
    store.entries().iter().map(|entry| entry.state).collect()
}

fn an_event_comes_out_as_it_went_in(store: &Store) {
    let text = format!("'\"\0\r\n\\x{}", "ç".repeat(10_000));
    let event = authorized(&text);
    assert_eq!(store.inbox().put_for(&text, &event), Ok(Outcome::Queued));

    let claim = store.next().unwrap();
    let taken = claim.event().clone();
    assert_eq!((taken.body(), taken.signed_at()), (event.body(), event.signed_at()));
    assert_eq!(taken.account(), Some(&*text));
    claim.fail(&text).unwrap();

    let mut filter = Filter::default();
    (filter.r#ref, filter.id) = (Some(text.clone()), Some(text));
    let entry = store.inbox().list(&filter).unwrap().remove(0);
    assert_eq!(entry.event, taken);
    let error = entry.last_error.unwrap();
    assert!(error.starts_with("'\"\u{fffd}\r\n") && error.chars().count() == 2000);
}

fn one_of_many_simultaneous_puts_is_queued(store: &Store) {
    let processes = [(); 4].map(|()| store.inbox());
    let outcomes = at_once(60, |thread| {
        processes[thread % 4].put(&authorized(&(thread % 3).to_string())).unwrap()
    });
    assert_eq!(outcomes.iter().filter(|&&outcome| outcome == Outcome::Queued).count(), 3);
    assert_eq!(states(store), [Waiting; 3]);
}

fn a_notes_backlog_goes_lowest_version_first_and_one_at_a_time(store: &Store) {
    let (events, inbox) = (lifecycle("P-1"), store.inbox());
    for event in events.iter().rev() {
        inbox.put(event).unwrap();
    }
    for event in &events {
        let claim = inbox.next().unwrap().unwrap();
        assert_eq!(claim.event(), event);
        assert!(inbox.next().unwrap().is_none());
        claim.complete().unwrap();
    }
}

fn many_workers_handle_each_event_once_and_each_note_in_order(store: &Store) {
    let inbox = store.inbox();
    at_once(30, |note| lifecycle(&note.to_string()).map(|event| inbox.put(&event).unwrap()));
    let (seen, left) = (Mutex::new(HashMap::<_, Vec<_>>::new()), AtomicUsize::new(90));
    let give_up = Instant::now() + Duration::from_secs(60);
    at_once(6, |_| {
        let inbox = store.inbox();
        while left.load(SeqCst) > 0 && Instant::now() < give_up {
            let Some(claim) = inbox.next().unwrap() else { continue };
            let event = claim.event();
            let note = event.r#ref().unwrap().to_owned();
            seen.lock()
                .unwrap()
                .entry(note)
                .or_default()
                .push((event.kind().as_str(), event.stale()));
            claim.complete().unwrap();
            left.fetch_sub(1, SeqCst);
        }
    });
    let in_order = vec![("rejected", false), ("authorized", false), ("cancelled", false)];
    assert_eq!(Vec::from_iter(seen.into_inner().unwrap().into_values()), vec![in_order; 30]);
}

fn a_failure_backs_off_and_blocks_nothing(store: &Store) {
    let [_, authorized, cancelled] = lifecycle("P-1");
    store.inbox().put(&authorized).unwrap();
    store.inbox().put(&cancelled).unwrap();
    let before = Timestamp::now();
    store.next().unwrap().fail("the ERP is down").unwrap();

    let entry = store.entries().remove(0);
    assert_eq!((entry.state, entry.attempts), (Waiting, 1));
    assert_eq!(entry.last_error.as_deref(), Some("the ERP is down"));
    assert!(entry.due_at.unwrap() > before + Duration::from_secs(9));
    assert_eq!(store.next().unwrap().event(), &cancelled);
}

fn an_event_that_kills_its_workers_ends_dead(store: &Store) {
    let [_, authorized, cancelled] = lifecycle("P-1");
    let fragile = store.with(|options| options.lease(BRIEF).max_attempts(3));
    store.inbox().put(&authorized).unwrap();
    store.inbox().put(&cancelled).unwrap();
    for attempt in 1..=3 {
        let claim = fragile.next().unwrap();
        assert_eq!((claim.event(), claim.attempts()), (&authorized, attempt));
        outlast_brief();
    }
    assert_eq!(fragile.next().unwrap().event(), &cancelled);
    let entry = store.entries().remove(0);
    assert_eq!((entry.state, entry.attempts, entry.due_at), (Dead, 3, None));
    assert!(entry.last_error.unwrap().contains("worker stopped"));
}

fn a_worker_that_was_taken_over_changes_nothing(store: &Store) {
    store.inbox().put(&authorized("P-1")).unwrap();
    let old = store.with(|options| options.lease(BRIEF)).next().unwrap();
    outlast_brief();
    store.next().unwrap().complete().unwrap();
    let before = store.entries();
    assert_eq!(code(old.fail("late")), ErrorCode::LeaseLost);
    assert_eq!((store.entries(), before[0].state), (before.clone(), Done));
}

fn a_body_put_while_held_is_finished_by_its_holder(store: &Store) {
    let events = [authorized("completed"), authorized("released")];
    let claims = events.each_ref().map(|event| store.acquire(event));
    assert_eq!(
        events.each_ref().map(|event| store.inbox().put(event).unwrap()),
        [Outcome::Queued; 2]
    );
    claims[0].complete().unwrap();
    claims[1].release().unwrap();
    assert_eq!(store.next().unwrap().event(), &events[1]);
    assert_eq!(states(store), [Done, Held]);
}

fn replay_and_remove_act_on_stored_events_that_are_not_held(store: &Store) {
    let (inbox, event) = (store.with(|options| options.max_attempts(1)).inbox(), authorized("P-1"));
    let both = || (inbox.replay(&event).unwrap(), inbox.remove(&event).unwrap());
    assert_eq!(both(), (false, false));
    inbox.put(&event).unwrap();
    let claim = inbox.next().unwrap().unwrap();
    assert_eq!(both(), (false, false));
    claim.fail("no").unwrap();
    for state in [Dead, Done] {
        assert_eq!(states(store), [state]);
        assert_eq!(inbox.replay(&event), Ok(true));
        inbox.next().unwrap().unwrap().complete().unwrap();
    }
    assert_eq!(inbox.remove(&event), Ok(true));
    assert_eq!((states(store), store.status(&event)), (vec![], ClaimStatus::Acquired));
}

fn lists_filter_and_page(store: &Store) {
    let inbox = store.inbox();
    for (event_type, id, reference) in
        [("nfe.autorizada", "a", "1"), ("nfe.autorizada", "b", "2"), ("nfe.cancelada", "c", "1")]
    {
        inbox.put(&event(event_type, id, reference)).unwrap();
    }
    inbox.next().unwrap().unwrap().complete().unwrap();
    let ids = |change: &dyn Fn(&mut Filter)| {
        let mut filter = Filter::default();
        change(&mut filter);
        inbox.list(&filter).unwrap().iter().map(|entry| entry.event.id()).collect::<String>()
    };
    assert_eq!(ids(&|filter| filter.state = Some(Waiting)), "bc");
    assert_eq!(ids(&|filter| filter.r#type = Some("nfe.autorizada".into())), "ab");
    assert_eq!(ids(&|filter| filter.r#ref = Some("1".into())), "ac");
    assert_eq!(ids(&|filter| filter.id = Some("b".into())), "b");
    assert_eq!(ids(&|filter| (filter.after, filter.limit) = (store.entries()[0].position, 1)), "b");
}

fn counts_give_each_state_and_the_oldest_wait(store: &Store) {
    let inbox = store.with(|options| options.max_attempts(1)).inbox();
    assert_eq!(inbox.counts().unwrap(), Default::default());
    for reference in ["done", "dead", "held", "overdue", "waiting"] {
        inbox.put(&authorized(reference)).unwrap();
    }
    let next = || inbox.next().unwrap().unwrap();
    next().complete().unwrap();
    next().fail("no").unwrap();
    drop((next(), store.overdue(&authorized("overdue")), store.acquire(&authorized("inline"))));

    let counts = inbox.counts().unwrap();
    assert_eq!(
        [counts.waiting, counts.held, counts.dead, counts.done, counts.unmatched],
        [2, 1, 1, 1, 0]
    );
    assert!(counts.oldest_waiting_age.unwrap() >= Duration::from_millis(29));
}

fn only_finished_bodies_expire(store: &Store) {
    let forgetful = store.with(|options| options.retention(BRIEF).lease(BRIEF).max_attempts(1));
    let [rejected, authorized, cancelled] = lifecycle("P-1");
    let inbox = forgetful.inbox();
    inbox.put(&rejected).unwrap();
    inbox.next().unwrap().unwrap().fail("no").unwrap();
    inbox.put(&cancelled).unwrap();
    inbox.next().unwrap().unwrap().complete().unwrap();
    inbox.put(&authorized).unwrap();
    outlast_brief();

    assert_eq!(states(store), [Dead, Waiting]);
    assert_eq!(store.inbox().replay(&cancelled), Ok(false));
    assert!(store.next().unwrap().event().stale(), "the mark must live while a record does");
}
