//! Reports an inbox's counts, for a person or for a monitor.

use std::time::Duration;

use clap::Args;
use fiscalhook::Counts;
use serde_json::{Value, json};

use super::{EXAMPLES, Store};
use crate::failure::{Outcome, Result, exit};
use crate::output;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Stats {
    #[command(flatten)]
    store: Store,
    /// Print Prometheus's text format
    #[arg(long, conflicts_with = "json")]
    prometheus: bool,
    /// Exit with 1 if more events than this are dead
    #[arg(long, value_name = "N")]
    max_dead: Option<u64>,
    /// Exit with 1 if an event has been due for longer than this
    #[arg(long, value_name = "SECONDS")]
    max_due_age: Option<u64>,
}

impl Stats {
    pub fn run(self) -> Outcome {
        let counts = self.store.open()?.counts()?;
        match (self.prometheus, self.store.format.json) {
            (true, _) => output::line(prometheus(&counts, &self.store.namespace)),
            (_, true) => output::json(as_json(&counts)),
            _ => print(&counts),
        }?;
        let alerts = self.alerts(&counts);
        alerts.iter().for_each(|alert| output::note(alert));
        exit(alerts.is_empty())
    }

    fn alerts(&self, counts: &Counts) -> Vec<String> {
        let (dead, age) = (counts.dead, counts.oldest_due_age.unwrap_or_default());
        let too_many = self.max_dead.filter(|&max| dead > max);
        let too_old = self.max_due_age.filter(|&max| age > Duration::from_secs(max));
        let alerts = [
            too_many.map(|max| format!("dead events: {dead}, over the limit of {max}")),
            too_old.map(|max| {
                format!("an event has been due for {} s, over the limit of {max}", age.as_secs())
            }),
        ];
        alerts.into_iter().flatten().collect()
    }
}

fn states(counts: &Counts) -> [(&'static str, u64); 5] {
    [
        ("waiting", counts.waiting),
        ("held", counts.held),
        ("dead", counts.dead),
        ("done", counts.done),
        ("unmatched", counts.unmatched),
    ]
}

fn print(counts: &Counts) -> Result<()> {
    for (state, count) in states(counts).into_iter().chain([("due", counts.due)]) {
        output::line(format!("{state:<11}{count}"))?;
    }
    if let Some(age) = counts.oldest_waiting_age {
        output::line(format!("The oldest waiting event came {} s ago.", age.as_secs()))?;
    }
    if let Some(age) = counts.oldest_due_age {
        output::line(format!("The oldest due event has been due for {} s.", age.as_secs()))?;
    }
    Ok(())
}

fn as_json(counts: &Counts) -> Value {
    let mut report: Value = states(counts).into_iter().collect();
    report["due"] = json!(counts.due);
    report["oldest_waiting_age"] = json!(counts.oldest_waiting_age.map(|age| age.as_secs_f64()));
    report["oldest_due_age"] = json!(counts.oldest_due_age.map(|age| age.as_secs_f64()));
    report
}

/// An age is 0 when there is no such event, so that its series never vanishes.
fn prometheus(counts: &Counts, namespace: &str) -> String {
    let escaped = namespace.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let namespace = format!("namespace=\"{escaped}\"");
    let heading = |name, help| format!("# HELP {name} {help}\n# TYPE {name} gauge");
    let seconds = |age: Option<Duration>| age.unwrap_or_default().as_secs_f64();

    let mut lines = vec![heading("fiscalhook_events", "Stored events in each state.")];
    lines.extend(states(counts).map(|(state, count)| {
        format!("fiscalhook_events{{{namespace},state=\"{state}\"}} {count}")
    }));
    for (name, help, value) in [
        ("fiscalhook_due_events", "Waiting events that are not backing off.", counts.due as f64),
        (
            "fiscalhook_oldest_due_age_seconds",
            "How long the oldest due event has been ready for a worker.",
            seconds(counts.oldest_due_age),
        ),
        (
            "fiscalhook_oldest_waiting_age_seconds",
            "How long ago the oldest waiting event arrived.",
            seconds(counts.oldest_waiting_age),
        ),
    ] {
        lines.extend([heading(name, help), format!("{name}{{{namespace}}} {value}")]);
    }
    lines.join("\n")
}
