//! Reports an inbox's counts, for a person or for a monitor.

use std::time::Duration;

use clap::Args;
use fiscalhook::Counts;
use serde_json::{Value, json};

use super::{EXAMPLES, Store};
use crate::failure::{Outcome, Result, exit};
use crate::metrics::{self, states};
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
            (true, _) => output::line(metrics::of_inbox(&counts, &self.store.namespace).trim_end()),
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
