//! Whether an event costs more when many others are in the queue with it.

use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use fiscalhook::{Claim, Inbox, StoreOptions};

use crate::events::{
    Events, SLOTS, drain, put, put_together, receiver, receiver_with, work_until_idle,
};
use crate::race::{contender, race, shrunk, time_each};
use crate::stores::engine;

const SHORT_BACKLOG: usize = 5000;
/// How many short backlogs make the long one.
const PARTS: usize = 10;

const OBSTACLES: usize = 10_000;
const LAP: usize = 50;
const ROUNDS: usize = 9;
const FIRST_BACK_OFF: Duration = Duration::from_secs(10);

/// Filling a long backlog for every round would take too long. So one worker drains it once, a
/// tenth in each round, and takes turns with the whole drains of ten short ones.
pub fn long_against_short(body: &str, small: &str, large: &str) {
    let (events, lap) = (Events::like(body), shrunk(SHORT_BACKLOG));
    // The extra part is for the round of warm-up.
    let total = (PARTS + 1) * lap;
    put_together(&Inbox::new(large).unwrap(), &events.take(total));
    let gate = Arc::new(Gate::default());
    let handlers_gate = Arc::clone(&gate);
    let gated = receiver(large, move |_| {
        handlers_gate.pass();
        Ok(())
    });
    let long_drain = thread::spawn(move || work_until_idle(&gated, SLOTS));

    let (inbox, worker) = (Inbox::new(small).unwrap(), receiver(small, |_| Ok(())));
    let contenders = vec![
        contender("small", || {
            put_together(&inbox, &events.take(lap));
            drain(&worker, SLOTS, lap)
        }),
        contender("large", || gate.admit(lap)),
    ];
    race(&format!("{} backlog", engine(small)), PARTS, contenders);
    assert_eq!(long_drain.join().unwrap(), total);
}

/// Pauses a worker between its laps, by holding up its handlers.
#[derive(Default)]
struct Gate {
    allowed: Mutex<usize>,
    changed: Condvar,
}

impl Gate {
    fn pass(&self) {
        let allowed = self.allowed.lock().unwrap();
        let mut allowed = self.changed.wait_while(allowed, |allowed| *allowed == 0).unwrap();
        *allowed -= 1;
        if *allowed == 0 {
            self.changed.notify_all();
        }
    }

    /// Lets `count` handlers through, and returns the seconds for each.
    fn admit(&self, count: usize) -> f64 {
        let (start, limit) = (Instant::now(), Duration::from_secs(120));
        let mut allowed = self.allowed.lock().unwrap();
        *allowed = count;
        self.changed.notify_all();
        let (allowed, _) = self.changed.wait_timeout_while(allowed, limit, |it| *it > 0).unwrap();
        assert_eq!(*allowed, 0, "the worker is stuck");
        start.elapsed().as_secs_f64() / count as f64
    }
}

/// `Inbox::next` and `complete` in each kind of crowded store, against an ordinary one.
pub fn behind_obstacles(body: &str, [ordinary, one_note, dead, backing_off, held]: [&str; 5]) {
    let (events, count) = (&Events::like(body), shrunk(OBSTACLES));
    let small_queue = Inbox::new(ordinary).unwrap();
    let compare = |obstacle: &str, lap: &mut dyn FnMut() -> f64| {
        let contenders = vec![
            contender("ordinary", || take_new_events(events, &small_queue)),
            contender("crowded", lap),
        ];
        race(&format!("{} {obstacle}", engine(ordinary)), ROUNDS, contenders);
    };

    // A first back-off would end during the race, so these fail now and again further down.
    let delayed = Inbox::new(backing_off).unwrap();
    put_together(&delayed, &events.take(count));
    fail_all(backing_off, StoreOptions::default());
    let all_due_at = Instant::now() + FIRST_BACK_OFF;

    let inbox = Inbox::new(one_note).unwrap();
    for seconds in (0..count + (ROUNDS + 1) * LAP).rev() {
        put(&inbox, &events.about("one", seconds));
    }
    let mut last_version = None;
    compare("one note", &mut || {
        take_lap(&inbox, |claim| {
            assert!(claim.event().version() > last_version, "an event is out of order");
            last_version = claim.event().version();
        })
    });

    let inbox = Inbox::new(dead).unwrap();
    put_together(&inbox, &events.take(count));
    fail_all(dead, StoreOptions::default().max_attempts(1));
    compare("dead", &mut || take_new_events(events, &inbox));
    assert_eq!(inbox.counts().unwrap().dead, count as u64);

    let inbox = hold_notes_with_siblings(events, held, count);
    compare("held", &mut || take_new_events(events, &inbox));
    let counts = inbox.counts().unwrap();
    assert_eq!([counts.held, counts.waiting], [count as u64; 2]);

    thread::sleep(all_due_at.saturating_duration_since(Instant::now()));
    fail_all(backing_off, StoreOptions::default());
    compare("backing off", &mut || take_new_events(events, &delayed));
    assert_eq!(delayed.counts().unwrap().waiting, count as u64);
}

fn fail_all(store: &str, options: StoreOptions) {
    let failing = receiver_with(store, options, |_| Err("on purpose".into()));
    assert_eq!(work_until_idle(&failing, SLOTS), 0);
}

/// Stores two events for each of `count` notes, and claims the first of each for an hour.
fn hold_notes_with_siblings(events: &Events, store: &str, count: usize) -> Inbox {
    let options = StoreOptions::default().lease(Duration::from_secs(3600));
    let inbox = Inbox::with_options(store, options).unwrap();
    for seconds in [0, 1] {
        let batch: Vec<_> = (0..count).map(|it| events.about(&it.to_string(), seconds)).collect();
        put_together(&inbox, &batch);
    }
    thread::scope(|scope| {
        for _ in 0..SLOTS {
            scope.spawn(|| while inbox.next().unwrap().is_some() {});
        }
    });
    inbox
}

/// Stores a lap of events behind whatever the inbox holds, and times taking them.
fn take_new_events(events: &Events, inbox: &Inbox) -> f64 {
    put_together(inbox, &events.take(LAP));
    take_lap(inbox, |claim| assert_eq!(claim.attempts(), 1, "a back-off ended during the race"))
}

fn take_lap(inbox: &Inbox, mut check: impl FnMut(&Claim)) -> f64 {
    time_each(0..LAP, |_| {
        let claim = inbox.next().unwrap().unwrap();
        check(&claim);
        claim.complete().unwrap();
    })
}
