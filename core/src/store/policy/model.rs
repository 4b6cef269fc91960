//! A model-based test of the four guarantees.
//!
//! Random histories of arrivals, claims, expiries and repeated calls run against the policy and a
//! store in memory. The model knows only what callers were told, and checks each answer against it.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Decision, Limits, Operation, Request, Verdict, decide};
use crate::store::EntryState::{Dead, Done};
use crate::store::record::{Ending, NoteRecord, Record, Snapshot};
use crate::{Event, Provider, Timestamp};

const LIMITS: Limits =
    Limits { lease: 1_000, retention: 100_000, max_attempts: 2, once_per_state: None };

/// Each event's note, type and second. Two of them have the same version, and one has none.
const EVENTS: [(usize, &str, u8); 6] = [
    (0, "nfe.rejected", 3),
    (0, "nfe.authorized", 1),
    (0, "nfe.authorized", 1),
    (0, "nfe.cancelled", 2),
    (0, "nfe.correction_registered", 4),
    (1, "nfe.authorized", 1),
];

#[derive(Debug, Clone)]
enum Step {
    /// A call about the event of this number.
    Call(Operation, usize),
    /// A call on one of the claims that were granted, however old it is.
    Holder(Operation, prop::sample::Index),
    Wait(i64),
    Sweep,
}

/// A step, and whether its reply is lost, so that the same request is made again.
fn step() -> impl Strategy<Value = (Step, bool)> {
    use Operation::{Claim, Fail, Finish, Observe, Put, PutOff, Release, Renew, Replay, Take};
    let calls = prop::sample::select(vec![Claim, Claim, Put, Take, Take, Observe, Replay]);
    let ends = [Finish(Done), Release(Ending::NONE, None), Fail("no".into()), PutOff(500), Renew];
    let ends = prop::sample::select(ends.to_vec());
    let waits = prop::sample::select(vec![1, 999, 1_000, 10_000, 99_000, 101_000]);
    let step = prop_oneof![
        5 => (calls, 0..EVENTS.len()).prop_map(|(call, event)| Step::Call(call, event)),
        3 => (ends, any::<prop::sample::Index>()).prop_map(|(call, at)| Step::Holder(call, at)),
        2 => waits.prop_map(Step::Wait),
        1 => Just(Step::Sweep),
    ];
    (step, prop::bool::weighted(0.2))
}

/// What a driver keeps.
#[derive(Default)]
struct Store {
    records: HashMap<usize, Record>,
    notes: HashMap<usize, NoteRecord>,
    states: HashMap<Option<Vec<u8>>, NoteRecord>,
}

impl Store {
    fn apply(&mut self, event: usize, request: &Request, now: i64) -> Decision {
        let note = EVENTS[event].0;
        let before = Snapshot {
            record: self.records.remove(&event),
            note: self.notes.remove(&note),
            reached: self.states.remove(&request.state_key),
        };
        let decision = decide(request, before, now);
        self.records.extend(decision.after.record.map(|record| (event, record)));
        self.notes.extend(decision.after.note.map(|record| (note, record)));
        self.states.extend(decision.after.reached.map(|it| (request.state_key.clone(), it)));
        decision
    }

    /// Notes and records are swept apart, so a note may go first.
    fn sweep(&mut self, now: i64, records_too: bool) {
        self.records.retain(|_, record| !(records_too && record.is_expired(now)));
        let is_needed = |note: usize| {
            let mut records = self.records.iter().filter(|(event, _)| EVENTS[**event].0 == note);
            records.any(|(_, record)| record.has_body && record.state != Done)
        };
        self.notes.retain(|&note, record| record.expires_at > now || is_needed(note));
    }
}

/// A claim that was granted.
struct Holder {
    event: usize,
    token: i64,
    /// When its lease ends, or 0 once it has ended the claim itself.
    until: i64,
}

#[derive(Default)]
struct World {
    store: Store,
    now: i64,
    tokens: i64,
    holders: Vec<Holder>,
    arrived_at: [i64; EVENTS.len()],
    /// Whether a completion was acknowledged, and no operator has replayed the event since.
    is_done: [bool; EVENTS.len()],
    was_ever_done: [bool; EVENTS.len()],
    /// Whether it was answered 2xx for being stored, and has not been completed since.
    is_owed: [bool; EVENTS.len()],
    /// Each note's versions so far, with the time at which each was seen.
    versions: [Vec<(i64, i64)>; 2],
}

impl World {
    fn run(&mut self, step: Step, is_repeated: bool) {
        match step {
            Step::Call(operation, event) => {
                self.tokens += 1;
                self.call(operation, event, self.tokens, is_repeated);
            }
            Step::Holder(operation, at) if !self.holders.is_empty() => {
                let Holder { event, token, until } = *at.get(&self.holders);
                // A `Claim` makes no call once it is over.
                if until > 0 {
                    self.call(operation, event, token, is_repeated);
                }
            }
            Step::Holder(..) => {}
            Step::Wait(milliseconds) => self.now += milliseconds,
            Step::Sweep => self.store.sweep(self.now, is_repeated),
        }
        for event in (0..EVENTS.len()).filter(|&event| self.is_owed[event]) {
            let record = self.store.records.get(&event);
            let is_kept = record.is_some_and(|it| it.has_body && !it.is_expired(self.now));
            assert!(is_kept, "1: an acknowledged event is neither finished nor stored");
        }
    }

    fn call(&mut self, operation: Operation, event: usize, token: i64, is_repeated: bool) {
        let request = Request::new(operation, &"default".into(), LIMITS, sample(event), token);
        let mut decision = self.store.apply(event, &request, self.now);
        if is_repeated {
            let repeat = self.store.apply(event, &request, self.now);
            assert_eq!(repeat.after, decision.after, "a repeated call changed the store again");
            // A repeated `Put` is a duplicate, which is acknowledged just the same.
            if !matches!(request.operation, Operation::Put | Operation::Take) {
                assert_eq!(repeat.verdict, decision.verdict);
            }
            decision.after = repeat.after;
        }
        self.check(event, &request, &decision);
    }

    fn check(&mut self, event: usize, request: &Request, decision: &Decision) {
        let is_granted = decision.verdict == Verdict::Granted;
        match request.operation {
            Operation::Claim if decision.verdict == Verdict::Refused => {
                assert!(self.was_ever_done[event], "1: a duplicate of what was never done");
            }
            Operation::Claim | Operation::Take if is_granted => {
                self.acquired(event, request, decision)
            }
            Operation::Put if !is_granted && self.was_ever_done[event] => {}
            Operation::Put => self.is_owed[event] = true,
            Operation::Replay if is_granted => self.is_done[event] = false,
            Operation::Renew
            | Operation::Finish(_)
            | Operation::Release(..)
            | Operation::Fail(_)
            | Operation::PutOff(_) => self.holder_called(event, request, is_granted),
            _ => {}
        }
        if matches!(request.operation, Operation::Claim | Operation::Observe | Operation::Put) {
            self.is_done[event] &= self.now < self.arrived_at[event] + LIMITS.retention;
            self.arrived_at[event] = self.now;
        }
        let is_taken = is_granted && matches!(request.operation, Operation::Take);
        if is_taken || matches!(request.operation, Operation::Claim | Operation::Observe) {
            let seen = request.event.version().map(|version| (version, self.now));
            self.versions[EVENTS[event].0].extend(seen);
        }
    }

    fn acquired(&mut self, event: usize, request: &Request, decision: &Decision) {
        let is_remembered = self.now < self.arrived_at[event] + LIMITS.retention;
        assert!(!(self.is_done[event] && is_remembered), "2: a finished event ran again");
        self.assert_no_other_holder(event, request.token);

        let version = request.event.version().unwrap_or(i64::MAX);
        let mut later = self.versions[EVENTS[event].0].iter().filter(|seen| seen.0 > version);
        if decision.placed(&request.event).stale() {
            assert!(later.next().is_some(), "4: stale, with no later state");
        } else {
            assert!(later.all(|&(_, at)| self.now >= at + LIMITS.retention), "4: late, yet fresh");
        }
        self.holders.push(Holder { event, token: request.token, until: self.now + LIMITS.lease });
    }

    fn holder_called(&mut self, event: usize, request: &Request, is_granted: bool) {
        let is_renewed = is_granted && matches!(request.operation, Operation::Renew);
        // Giving up an event that was buried meanwhile succeeds, and changes nothing.
        if is_renewed || is_granted && matches!(request.operation, Operation::Finish(Done)) {
            self.assert_no_other_holder(event, request.token);
        }
        let holder = self.holders.iter_mut().find(|it| it.token == request.token).unwrap();
        assert!(is_granted || holder.until <= self.now, "2: a lease was lost before its end");
        holder.until = if is_renewed { self.now + LIMITS.lease } else { 0 };
        if is_granted && matches!(request.operation, Operation::Finish(Done)) {
            (self.is_done[event], self.was_ever_done[event]) = (true, true);
            self.is_owed[event] = false;
        }
    }

    fn assert_no_other_holder(&self, event: usize, token: i64) {
        let is_rival = |it: &Holder| it.token != token && EVENTS[it.event].0 == EVENTS[event].0;
        let is_held = self.holders.iter().any(|it| is_rival(it) && it.until > self.now);
        assert!(!is_held, "3: two events of one note are held at once");
    }

    /// Once every lease and back-off is over, a worker gets each stored event, unless it is dead.
    fn drain(&mut self) {
        self.now += 13 * 3_600_000;
        for event in 0..EVENTS.len() {
            let holders = self.holders.len();
            self.run(Step::Call(Operation::Take, event), false);
            if self.holders.len() > holders {
                self.call(Operation::Finish(Done), event, self.tokens, false);
            }
            let is_dead = self.store.records.get(&event).is_some_and(|it| it.state == Dead);
            assert!(!self.is_owed[event] || is_dead, "2: a stored event never ran");
        }
    }
}

fn sample(event: usize) -> Event {
    let (note, r#type, second) = EVENTS[event];
    let body = serde_json::json!({
        "id": event.to_string(),
        "event": r#type,
        "createdAt": format!("2026-01-01T00:00:0{second}Z"),
        "data": {"id": note},
    });
    Event::parse(Provider::Emitza, body.to_string().as_bytes(), Timestamp::UNIX_EPOCH).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_history_keeps_the_four_guarantees(steps in prop::collection::vec(step(), 1..50)) {
        let mut world = World::default();
        for (step, is_repeated) in steps {
            world.run(step, is_repeated);
        }
        world.drain();
    }
}
