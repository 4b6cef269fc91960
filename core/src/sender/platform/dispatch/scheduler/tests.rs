//! More hanging endpoints than a test has the sockets, or the time, for.

use super::*;
use crate::sender::platform::transport::MAX_IN_FLIGHT;

const HUNG: Duration = Duration::from_secs(10);

fn with_backlogs(endpoints: usize) -> Scheduler {
    let mut scheduler = Scheduler::default();
    (0..endpoints).for_each(|number| scheduler.enqueue(number.to_string()));
    scheduler
}

/// Starts all that there is room for, as if every endpoint had endless bodies of this size due.
fn fill(scheduler: &mut Scheduler, body: usize) -> Vec<(String, Slot)> {
    let mut in_flight = Vec::new();
    loop {
        let claim: Vec<_> = scheduler.next(|_| true).collect();
        if claim.is_empty() {
            return in_flight;
        }
        for (Wanted { endpoint, count, max_body }, lane) in claim {
            if body > max_body {
                scheduler.served(endpoint, &[], Left::TooLarge(body));
                continue;
            }
            let slots = vec![Slot { lane, body }; count];
            in_flight.extend(slots.iter().map(|&slot| (endpoint.clone(), slot)));
            scheduler.served(endpoint, &slots, Left::PerhapsMore);
        }
    }
}

fn end(scheduler: &mut Scheduler, in_flight: &[(String, Slot)], took: Duration) {
    for (endpoint, slot) in in_flight {
        scheduler.ended(endpoint, *slot, took < HUNG, took);
    }
}

/// Sends an endpoint one small delivery, which it answers at once. Gives how many it had room for.
fn send_one(scheduler: &mut Scheduler, endpoint: &str) -> usize {
    scheduler.enqueue(endpoint.into());
    let Some((wanted, lane)) = scheduler.next(|_| true).find(|(it, _)| it.endpoint == endpoint)
    else {
        return 0;
    };
    let slot = Slot { lane, body: 100 };
    scheduler.served(endpoint.into(), &[slot], Left::Nothing);
    scheduler.ended(endpoint, slot, true, Duration::ZERO);
    wanted.count
}

#[test]
fn an_endpoint_that_has_answered_never_waits_for_new_ones_that_hang() {
    let mut scheduler = Scheduler::default();
    send_one(&mut scheduler, "healthy");
    (0..5000).for_each(|number| scheduler.enqueue(number.to_string()));
    assert!(fill(&mut scheduler, 100).len() <= MAX_IN_FLIGHT);
    assert_eq!(send_one(&mut scheduler, "healthy"), FIRST_LIMIT);
}

#[test]
fn a_new_endpoint_never_waits_for_those_that_are_known_to_hang() {
    let mut scheduler = with_backlogs(2000);
    let mut tried = HashMap::new();
    for _round in 0..5 {
        let in_flight = fill(&mut scheduler, 100);
        end(&mut scheduler, &in_flight, HUNG);
        tried.extend(in_flight);
    }
    assert_eq!(tried.len(), 2000);
    fill(&mut scheduler, 100);
    assert_eq!(send_one(&mut scheduler, "new"), 1);
}

#[test]
fn healthy_endpoints_that_all_begin_to_hang_leave_room() {
    let mut scheduler = with_backlogs(400);
    for _round in 0..50 {
        let in_flight = fill(&mut scheduler, 100);
        end(&mut scheduler, &in_flight, Duration::ZERO);
    }
    fill(&mut scheduler, 100);
    assert_eq!(send_one(&mut scheduler, "new"), 1);
}

#[test]
fn large_bodies_are_bounded_in_every_lane_and_hold_up_no_small_one() {
    let mut scheduler = with_backlogs(100);
    for took in [Duration::ZERO, Duration::ZERO, HUNG, HUNG, Duration::ZERO] {
        let in_flight = fill(&mut scheduler, 1 << 20);
        assert!((16..=56).contains(&in_flight.len()), "{}", in_flight.len());
        assert!(send_one(&mut scheduler, "small") > 0);
        end(&mut scheduler, &in_flight, took);
    }
}
