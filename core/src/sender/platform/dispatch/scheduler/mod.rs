//! Shares a dispatcher's attempts among the endpoints, so that slow ones starve no other.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use super::lanes::{Lane, Lanes, SMALL_BODY};
use crate::sender::platform::outbox::Wanted;

/// How many attempts an endpoint may have in flight. The limit starts small, grows with each
/// success and starts again on a failure. So a hanging endpoint holds few, and a healthy one many.
const FIRST_LIMIT: usize = 4;
const MAX_LIMIT: usize = 32;

/// Half of an attempt's time limit.
const SLOW_ATTEMPT: Duration = Duration::from_secs(5);

/// A dispatcher is not told when an endpoint is deleted, so past this many it forgets them all.
const MAX_REMEMBERED: usize = 50_000;

#[derive(Default)]
pub(super) struct Scheduler {
    /// The endpoints that have attempts in flight, or are in the queue.
    endpoints: HashMap<String, EndpointState>,
    /// The endpoints that may have deliveries due, in the order in which they will be served.
    queue: VecDeque<String>,
    /// How each endpoint's last attempt went. This outlasts the wait for a retry.
    paces: HashMap<String, Pace>,
    lanes: Lanes,
}

struct EndpointState {
    in_flight: usize,
    limit: usize,
    is_queued: bool,
    /// The size of body that its next deliveries need room for.
    body: usize,
}

#[derive(Clone, Copy)]
enum Pace {
    Prompt,
    Slow,
}

/// What an attempt in flight takes up.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub lane: Lane,
    pub body: usize,
}

/// What a claim left of an endpoint's due deliveries.
pub(super) enum Left {
    Nothing,
    PerhapsMore,
    /// Some with larger bodies than it asked for. This is the size of the largest.
    TooLarge(usize),
}

impl Scheduler {
    pub fn in_flight(&self) -> usize {
        self.lanes.attempts()
    }

    pub fn is_sending_to(&self, endpoint: &str) -> bool {
        self.endpoints.get(endpoint).is_some_and(|state| state.in_flight > 0)
    }

    /// Notes that an endpoint may have deliveries due.
    pub fn enqueue(&mut self, endpoint: String) {
        let new =
            EndpointState { in_flight: 0, limit: FIRST_LIMIT, is_queued: false, body: SMALL_BODY };
        let state = self.endpoints.entry(endpoint.clone()).or_insert(new);
        if !state.is_queued {
            state.is_queued = true;
            self.queue.push_back(endpoint);
        }
    }

    /// What to claim next for the endpoints that `is_included`, and the lane in which to send it.
    pub fn next(&self, is_included: impl Fn(&str) -> bool) -> impl Iterator<Item = (Wanted, Lane)> {
        let mut lanes = self.lanes;
        self.queue.iter().filter_map(move |endpoint| {
            let state = &self.endpoints[endpoint];
            let (lane, count) = state.place(self.paces.get(endpoint).copied(), &lanes)?;
            if !is_included(endpoint) {
                return None;
            }
            lanes.add(lane, count, state.body);
            Some((Wanted { endpoint: endpoint.clone(), count, max_body: state.body }, lane))
        })
    }

    /// Notes the attempts that were started for an endpoint. If it may have more deliveries due,
    /// it goes to the back of the queue.
    pub fn served(&mut self, endpoint: String, started: &[Slot], left: Left) {
        if let Some(place) = self.queue.iter().position(|queued| *queued == endpoint) {
            self.queue.remove(place);
        }
        for slot in started {
            self.lanes.add(slot.lane, 1, slot.body);
        }
        let is_queued = !matches!(left, Left::Nothing);
        self.update(&endpoint, |state| {
            state.in_flight += started.len();
            state.is_queued = is_queued;
            state.body = if let Left::TooLarge(size) = left { size } else { SMALL_BODY };
        });
        if is_queued {
            self.queue.push_back(endpoint);
        }
    }

    pub fn ended(&mut self, endpoint: &str, slot: Slot, is_success: bool, took: Duration) {
        self.lanes.remove(slot.lane, slot.body);
        self.update(endpoint, |state| {
            state.in_flight -= 1;
            state.limit = if is_success { MAX_LIMIT.min(state.limit + 1) } else { FIRST_LIMIT };
        });
        if self.paces.len() >= MAX_REMEMBERED {
            self.paces.clear();
        }
        let pace = if took < SLOW_ATTEMPT { Pace::Prompt } else { Pace::Slow };
        self.paces.insert(endpoint.to_owned(), pace);
    }

    fn update(&mut self, endpoint: &str, change: impl FnOnce(&mut EndpointState)) {
        let state = self.endpoints.get_mut(endpoint).expect("an endpoint stays while it is in use");
        change(state);
        if state.in_flight == 0 && !state.is_queued {
            self.endpoints.remove(endpoint);
        }
    }
}

impl EndpointState {
    /// The lane for its next attempts, and how many may start. Outside the prompt lane that is one
    /// at a time, so that the endpoints that are waiting take turns.
    fn place(&self, pace: Option<Pace>, lanes: &Lanes) -> Option<(Lane, usize)> {
        let own_room = self.limit.saturating_sub(self.in_flight);
        let take = |lane, most: usize| {
            let count = most.min(own_room).min(lanes.room(lane, self.body));
            (count > 0).then_some((lane, count))
        };
        let single = || take(Lane::Single, 1).filter(|_| self.in_flight == 0);
        match pace {
            Some(Pace::Prompt) => take(Lane::Prompt, own_room).or_else(single),
            // The other half is kept for endpoints that may yet turn out to be healthy.
            Some(Pace::Slow) if !lanes.is_under_half(Lane::Single) => take(Lane::Slow, 1),
            Some(Pace::Slow) | None => single().or_else(|| take(Lane::Slow, 1)),
        }
    }
}
