//! Decides, from the whole history, which events are lost.

use std::collections::HashMap;

use fiscalhook::{Kind, Provider, Timestamp};

use super::history::{Delivery, History, Status};

pub struct Plan {
    /// The events that have a failed delivery, oldest first.
    pub events: Vec<Candidate>,
    /// How many lost events `--since` left out.
    pub older: usize,
}

/// An event that has a failed delivery.
pub struct Candidate {
    pub id: String,
    pub event_type: String,
    /// When its first delivery was made.
    pub created_at: Timestamp,
    /// Its last failed delivery, which is the last to expire.
    pub delivery: u64,
    pub state: State,
}

pub enum State {
    Lost,
    Resent,
    Skipped(&'static str),
    Failed(String),
}

impl Plan {
    pub fn new(provider: Provider, history: &History, since: Option<Timestamp>) -> Self {
        let mut by_event = HashMap::<&str, Vec<&Delivery>>::new();
        for delivery in history.deliveries() {
            by_event.entry(&delivery.event_id).or_default().push(delivery);
        }
        let mut groups: Vec<_> = by_event.into_values().collect();
        groups.sort_by_key(|deliveries| (deliveries[0].created_at, deliveries[0].id));

        let mut plan = Self { events: Vec::new(), older: 0 };
        for deliveries in groups {
            let Some(failed) = deliveries.iter().rfind(|it| it.status == Status::Failed) else {
                continue;
            };
            let event = Candidate {
                id: failed.event_id.clone(),
                event_type: failed.event_type.clone(),
                created_at: deliveries[0].created_at,
                delivery: failed.id,
                state: state(provider, &deliveries),
            };
            if since.is_none_or(|since| failed.created_at >= since) {
                plan.events.push(event);
            } else if event.is_lost() {
                plan.older += 1;
            }
        }
        plan
    }
}

impl Candidate {
    pub fn is_lost(&self) -> bool {
        matches!(self.state, State::Lost)
    }
}

fn state(provider: Provider, deliveries: &[&Delivery]) -> State {
    let has = |status| deliveries.iter().any(|delivery| delivery.status == status);
    if has(Status::Delivered) {
        State::Skipped("another delivery got through")
    } else if has(Status::Pending) {
        State::Skipped("another delivery is still being tried")
    } else if has(Status::Unknown) {
        State::Skipped("another delivery has an unknown status")
    } else if bridge::kind_of(provider, &deliveries[0].event_type) == Kind::Test {
        State::Skipped("it is a test event")
    } else {
        State::Lost
    }
}
