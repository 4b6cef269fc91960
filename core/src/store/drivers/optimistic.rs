//! How a request is made atomic on a store across a network: decide here, then have the store
//! write the result only if it still holds what the decision assumed.
//!
//! A new event's snapshot is empty and a holder knows its own, so most requests take one round
//! trip. No lock is held while this process thinks, or is frozen.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Instant;

use crate::Result;
use crate::db::{time_left, timed_out, unavailable};
use crate::store::policy::{Decision, Request, decide};
use crate::store::record::{NoteRecord, Record, Snapshot};

/// How far behind our estimate the store's clock may be, for rounding and jitter.
const CLOCK_SLACK_MS: i64 = 20;

/// A write that is conditional on `seen`.
pub(super) struct Swap<'a> {
    pub request: &'a Request,
    pub seen: Snapshot,
    pub decision: Decision,
}

impl<'a> Swap<'a> {
    pub fn new(request: &'a Request, seen: Snapshot, now: i64) -> Self {
        Self { request, seen, decision: decide(request, seen, now) }
    }
}

/// A store's answer to a [`Swap`].
pub(super) struct Swapped {
    pub applied: bool,
    pub now: i64,
    /// What the store held before.
    pub found: Snapshot,
}

/// The store's time, estimated from this host's and corrected by every answer.
#[derive(Default)]
pub(super) struct StoreClock {
    offset: AtomicI64,
}

impl StoreClock {
    pub fn now(&self) -> i64 {
        super::now() + self.offset.load(Relaxed)
    }

    /// Runs requests to their decisions. `swap` must apply its writes only while the store's clock
    /// is in the given range, and answer in order.
    pub fn settle(
        &self,
        requests: &[Request],
        deadline: Instant,
        swap: impl Fn(&[Swap<'_>], RangeInclusive<i64>) -> Result<Vec<Swapped>>,
    ) -> Vec<Result<Decision>> {
        let mut results = vec![Err(timed_out()); requests.len()];
        let mut open: Vec<_> = requests.iter().map(|request| request.guess).enumerate().collect();
        let mut guessing = true;
        while !open.is_empty() && Instant::now() < deadline {
            let now = self.now();
            let (mut places, mut swaps) = (Vec::new(), Vec::new());
            for (place, seen) in open.drain(..) {
                let swap = Swap::new(&requests[place], seen, now);
                if !guessing && swap.decision.after == seen {
                    results[place] = Ok(swap.decision);
                } else {
                    places.push(place);
                    swaps.push(swap);
                }
            }
            if swaps.is_empty() {
                break;
            }
            match swap(&swaps, valid(now, deadline)) {
                Err(error) => {
                    places.into_iter().for_each(|place| results[place] = Err(error.clone()))
                }
                Ok(answers) => {
                    for ((place, swap), answer) in places.into_iter().zip(swaps).zip(answers) {
                        self.offset.store(answer.now - super::now(), Relaxed);
                        if answer.applied {
                            results[place] = Ok(swap.decision);
                        } else {
                            open.push((place, answer.found));
                        }
                    }
                }
            }
            guessing = false;
        }
        results
    }
}

/// The store's times at which a decision made at `now` may be written. Not earlier, or a lease
/// could be taken over before its end. Not past the deadline, or a server that thaws would grant a
/// claim to a caller who has gone, and block the event for a whole lease.
pub(super) fn valid(now: i64, deadline: Instant) -> RangeInclusive<i64> {
    now - CLOCK_SLACK_MS..=now + time_left(deadline).as_millis() as i64
}

/// Reads a record, a note and a reached state, in that order.
pub(super) fn snapshot([record, note, reached]: [Option<Vec<i64>>; 3]) -> Result<Snapshot> {
    Ok(Snapshot {
        record: record.map(sized).transpose()?.map(Record::from_numbers),
        note: note.map(sized).transpose()?.map(NoteRecord::from_numbers),
        reached: reached.map(sized).transpose()?.map(NoteRecord::from_numbers),
    })
}

fn sized<const N: usize>(numbers: Vec<i64>) -> Result<[i64; N]> {
    numbers.try_into().map_err(|_| unavailable("it gave a record of the wrong length"))
}
