//! Shares a dispatcher's attempts among the endpoints, so that a slow one starves no other.

use std::collections::{HashMap, VecDeque};

use super::transport::MAX_IN_FLIGHT;

/// How many attempts an endpoint may have in flight. The limit starts small, grows with each
/// success and starts again on a failure. So a hanging endpoint holds few, and a healthy one many.
const FIRST_LIMIT: usize = 4;
const MAX_LIMIT: usize = 32;

/// Keeps a transaction short when very many endpoints are due.
const ENDPOINTS_PER_CLAIM: usize = 32;

#[derive(Default)]
pub(super) struct Scheduler {
    /// The endpoints that have attempts in flight, or are in the queue.
    endpoints: HashMap<String, EndpointState>,
    /// The endpoints that may have deliveries due, in the order in which they will be served.
    queue: VecDeque<String>,
    in_flight: usize,
}

struct EndpointState {
    in_flight: usize,
    limit: usize,
    is_queued: bool,
}

impl Scheduler {
    pub fn in_flight(&self) -> usize {
        self.in_flight
    }

    pub fn is_sending_to(&self, endpoint: &str) -> bool {
        self.endpoints.get(endpoint).is_some_and(|state| state.in_flight > 0)
    }

    /// Notes that an endpoint may have deliveries due.
    pub fn enqueue(&mut self, endpoint: String) {
        let new = EndpointState { in_flight: 0, limit: FIRST_LIMIT, is_queued: false };
        let state = self.endpoints.entry(endpoint.clone()).or_insert(new);
        if !state.is_queued {
            state.is_queued = true;
            self.queue.push_back(endpoint);
        }
    }

    /// The endpoints to serve next, and how many deliveries each has room for.
    pub fn next(&self) -> impl Iterator<Item = (String, usize)> {
        let mut free = MAX_IN_FLIGHT - self.in_flight;
        let with_room = self.queue.iter().filter_map(move |endpoint| {
            let state = &self.endpoints[endpoint];
            let room = state.limit.saturating_sub(state.in_flight).min(free);
            free -= room;
            (room > 0).then(|| (endpoint.clone(), room))
        });
        with_room.take(ENDPOINTS_PER_CLAIM)
    }

    /// Notes the attempts that were started for an endpoint. If it may have more deliveries due,
    /// it goes to the back of the queue.
    pub fn served(&mut self, endpoint: String, started: usize, may_have_more: bool) {
        if let Some(place) = self.queue.iter().position(|queued| *queued == endpoint) {
            self.queue.remove(place);
        }
        self.in_flight += started;
        self.update(&endpoint, |state| {
            state.in_flight += started;
            state.is_queued = may_have_more;
        });
        if may_have_more {
            self.queue.push_back(endpoint);
        }
    }

    pub fn ended(&mut self, endpoint: &str, is_success: bool) {
        self.in_flight -= 1;
        self.update(endpoint, |state| {
            state.in_flight -= 1;
            state.limit = if is_success { MAX_LIMIT.min(state.limit + 1) } else { FIRST_LIMIT };
        });
    }

    fn update(&mut self, endpoint: &str, change: impl FnOnce(&mut EndpointState)) {
        let state = self.endpoints.get_mut(endpoint).expect("an endpoint stays while it is in use");
        change(state);
        if state.in_flight == 0 && !state.is_queued {
            self.endpoints.remove(endpoint);
        }
    }
}
