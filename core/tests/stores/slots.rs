//! A worker with several slots, or several receivers.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use fiscalhook::{
    Environment, ErrorCode, Event, Provider, Receiver, Summary, WorkOptions, testing, work,
};

use crate::fixture::{BRIEF, SECRET, Store, authorized, code, lifecycle, outlast_brief};
use crate::logs::logged;

on_stores!(
    [sqlite, postgres, mysql],
    [
        a_worker_fills_its_slots_and_claims_no_more,
        slots_never_share_a_note_and_keep_its_order,
        a_batch_is_shared_among_the_accounts,
        a_hung_handler_is_reported_and_holds_up_only_its_slot,
        several_receivers_share_one_loop,
    ]
);

const PATIENCE: Duration = Duration::from_secs(60);

fn until_idle(hooks: &Receiver, slots: usize) -> Summary {
    work(&[hooks], WorkOptions::default().concurrency(slots).until_idle(true)).unwrap()
}

fn a_worker_fills_its_slots_and_claims_no_more(store: &Store) {
    store.put((0..12).map(|number| authorized(&number.to_string())));
    let (inbox, all_running) = (store.inbox(), Barrier::new(4));
    let hooks = store.worker("*", move |_| {
        all_running.wait();
        let held = inbox.counts()?.held;
        all_running.wait();
        if held == 4 { Ok(()) } else { Err(format!("{held} are held").into()) }
    });
    let summary = until_idle(&hooks, 4);
    assert_eq!((summary.handled, summary.failed), (12, 0));
}

fn slots_never_share_a_note_and_keep_its_order(store: &Store) {
    let notes: Vec<_> = (0..20).map(|number| format!("P-{number}")).collect();
    store.put(notes.iter().flat_map(|note| lifecycle(note).into_iter().rev()));
    let (running, (record, recorded)) = (Mutex::new(HashSet::new()), mpsc::channel());
    let hooks = store.worker("*", move |event| {
        let note = event.r#ref().unwrap().to_owned();
        assert!(running.lock().unwrap().insert(note.clone()));
        thread::sleep(Duration::from_millis(3));
        running.lock().unwrap().remove(&note);
        Ok(record.send(event.id().to_owned())?)
    });
    assert_eq!(until_idle(&hooks, 32).handled, 60);
    let handled: Vec<_> = recorded.try_iter().collect();
    for note in notes {
        let own = handled.iter().filter(|id| id.ends_with(&format!(" {note}")));
        assert!(own.eq(lifecycle(&note).iter().map(Event::id)), "{note} in {handled:?}");
    }
}

fn a_batch_is_shared_among_the_accounts(store: &Store) {
    let inbox = store.inbox();
    for (account, count) in [("busy", 10), ("quiet", 2)] {
        for number in 0..count {
            inbox.put_for(account, &authorized(&number.to_string())).unwrap();
        }
    }
    let (all_running, (record, recorded)) = (Barrier::new(4), mpsc::channel());
    let hooks = store.worker("*", move |event| {
        record.send(event.account() == Some("quiet"))?;
        all_running.wait();
        Ok(())
    });
    assert_eq!(until_idle(&hooks, 4).handled, 12);
    assert_eq!(recorded.try_iter().take(4).filter(|is_quiet| *is_quiet).count(), 2);
}

fn a_hung_handler_is_reported_and_holds_up_only_its_slot(store: &Store) {
    let [hung, sibling, _] = lifecycle("P-1");
    store.put([hung.clone(), sibling.clone(), authorized("a"), authorized("b")]);
    let ((record, recorded), (others_ended, others)) = (mpsc::channel(), mpsc::channel());
    let (others, hung_id) = (Mutex::new(others), hung.id().to_owned());
    let hooks = store.with(|options| options.lease(BRIEF)).worker("*", move |event| {
        if event.id() == hung_id {
            others.lock().unwrap().recv_timeout(PATIENCE)?;
            // Longer than the worker's pause between two looks.
            (0..10).for_each(|_| outlast_brief());
        }
        record.send(event.id().to_owned())?;
        if event.id() == "b" {
            others_ended.send(())?;
        }
        Ok(())
    });
    let lines = logged(|| until_idle(&hooks, 2));
    assert!(recorded.try_iter().eq(["a", "b", hung.id(), sibling.id()]));
    let is_report = |line: &str| line.contains(hung.id()) && line.contains("still running");
    assert_eq!(lines.iter().filter(|(_, line)| is_report(line)).count(), 1, "{lines:?}");
}

fn several_receivers_share_one_loop(store: &Store) {
    store.put((0..10).map(|number| authorized(&number.to_string())));
    let (record, recorded) = mpsc::channel();
    let handler = move |event: &Event| Ok(record.send(event.provider())?);
    let busy = store.worker("*", handler.clone());
    let builder = Receiver::builder(Provider::Emitza, &store.location, Environment::Any);
    let mut quiet =
        builder.options(store.options.clone()).deferred(true).secrets([SECRET]).unwrap();
    quiet.on("*", handler).unwrap();
    let sent = testing::delivery(Provider::Emitza, "nfe.authorized", SECRET).build().unwrap();
    assert_eq!(quiet.handle(sent.body, sent.headers).status(), 200);

    let summary = work(&[&busy, &quiet], WorkOptions::default().until_idle(true)).unwrap();
    assert_eq!(summary.handled, 11);
    assert!(recorded.try_iter().take(2).any(|provider| provider == Provider::Emitza));
}

#[test]
fn a_stopped_worker_finishes_every_slot() {
    let store = Store::sqlite();
    store.put((0..10).map(|number| authorized(&number.to_string())));
    let (stop, all_running) = (Arc::new(AtomicBool::new(false)), Barrier::new(3));
    let switch = Arc::clone(&stop);
    let hooks = store.worker("*", move |_| {
        all_running.wait();
        switch.store(true, SeqCst);
        outlast_brief();
        Ok(())
    });
    let summary = work(&[&hooks], WorkOptions::default().concurrency(3).stop(&stop)).unwrap();
    let counts = store.inbox().counts().unwrap();
    assert_eq!((summary.handled, counts.done, counts.held, counts.waiting), (3, 3, 0, 7));
}

#[test]
fn a_worker_whose_time_is_up_claims_nothing_more() {
    let (store, limit) = (Store::sqlite(), Duration::from_millis(500));
    let started = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&started);
    let hooks = store.worker("*", move |_| {
        count.fetch_add(1, SeqCst);
        thread::sleep(limit);
        Ok(())
    });
    let run = |limit| work(&[&hooks], WorkOptions::default().max_time(limit)).unwrap().handled;
    assert_eq!(run(BRIEF), 0);
    store.put(["a", "b"].map(authorized));
    assert_eq!((run(Duration::ZERO), run(limit), started.load(SeqCst)), (0, 1, 1));
}

#[test]
fn a_worker_needs_a_receiver_and_a_sensible_number_of_slots() {
    let hooks = Store::sqlite().worker("*", |_| Ok(()));
    assert_eq!(code(work(&[], WorkOptions::default())), ErrorCode::InvalidConfig);
    for slots in [0, 1001] {
        let options = WorkOptions::default().concurrency(slots);
        assert_eq!(code(work(&[&hooks], options)), ErrorCode::InvalidConfig);
    }
}
