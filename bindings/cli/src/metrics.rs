//! Prometheus's text format.

use std::fmt::{Display, Write};
use std::time::Duration;

use fiscalhook::Counts;

/// A metric's heading and its samples, each with its labels' names and values.
pub fn family<'a, const N: usize>(
    (name, r#type, help): (&str, &str, &str),
    samples: impl IntoIterator<Item = ([(&'a str, &'a str); N], impl Display)>,
) -> String {
    let mut text = format!("# HELP {name} {help}\n# TYPE {name} {type}\n");
    for (labels, value) in samples {
        let labels = labels.map(|(label, value)| {
            let value = value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            format!("{label}=\"{value}\"")
        });
        let _ = writeln!(text, "{name}{{{}}} {value}", labels.join(","));
    }
    text
}

/// An age is 0 when there is no such event, so that its series never vanishes.
pub fn of_inbox(counts: &Counts, namespace: &str) -> String {
    let namespace = ("namespace", namespace);
    let gauge = |name, help, value: f64| family((name, "gauge", help), [([namespace], value)]);
    let seconds = |age: Option<Duration>| age.unwrap_or_default().as_secs_f64();
    [
        family(
            ("fiscalhook_events", "gauge", "Stored events in each state."),
            states(counts).map(|(state, count)| ([namespace, ("state", state)], count)),
        ),
        gauge(
            "fiscalhook_due_events",
            "Waiting events that are not backing off.",
            counts.due as f64,
        ),
        gauge(
            "fiscalhook_oldest_due_age_seconds",
            "How long the oldest due event has been ready for a worker.",
            seconds(counts.oldest_due_age),
        ),
        gauge(
            "fiscalhook_oldest_waiting_age_seconds",
            "How long ago the oldest waiting event arrived.",
            seconds(counts.oldest_waiting_age),
        ),
    ]
    .concat()
}

pub fn states(counts: &Counts) -> [(&'static str, u64); 5] {
    [
        ("waiting", counts.waiting),
        ("held", counts.held),
        ("dead", counts.dead),
        ("done", counts.done),
        ("unmatched", counts.unmatched),
    ]
}
