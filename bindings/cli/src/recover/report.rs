//! Prints what became of each event, and the counts.

use serde_json::{Value, json};

use super::api::Api;
use super::plan::{Candidate, State};
use crate::failure::{Outcome, Result, exit};
use crate::output::{self, BAD, Format, GOOD, UNSURE, painted, safe};

pub struct Report {
    pub events: Vec<Candidate>,
    pub dry_run: bool,
    pub paused: bool,
    /// Whether every delivery was surely read.
    pub complete: bool,
}

impl Report {
    pub fn print(&self, api: &Api, format: Format) -> Outcome {
        if format.json { output::json(self.json(api)) } else { self.text(api) }?;
        exit(self.complete && self.count("failed") == 0)
    }

    fn count(&self, name: &str) -> usize {
        self.events.iter().filter(|event| outcome(event).0 == name).count()
    }

    fn json(&self, api: &Api) -> Value {
        let events = self.events.iter().map(|event| {
            let (outcome, reason) = outcome(event);
            json!({
                "id": api.quotable(&event.id),
                "type": api.quotable(&event.event_type),
                "created_at": bridge::format_time(event.created_at),
                "outcome": outcome,
                "reason": reason,
            })
        });
        json!({
            "resent": self.count("resent"),
            "would_resend": self.count("would_resend"),
            "skipped": self.count("skipped"),
            "failed": self.count("failed"),
            "paused": self.paused,
            "complete": self.complete,
            "events": events.collect::<Value>(),
        })
    }

    /// Skipped events get no line: after a recovery they are all of them.
    fn text(&self, api: &Api) -> Result<()> {
        for event in &self.events {
            let (label, reason) = match &event.state {
                State::Skipped(_) => continue,
                State::Lost => (painted(UNSURE, "lost  "), String::new()),
                State::Resent => (painted(GOOD, "resent"), String::new()),
                State::Failed(why) => (painted(BAD, "failed"), format!("  {why}")),
            };
            let (event_type, id) = (api.quotable(&event.event_type), api.quotable(&event.id));
            let line = format!("{:.0}  {event_type}  {id}{reason}", event.created_at);
            output::line(format!("{label}  {}", safe(&line)))?;
        }
        let first = if self.dry_run { "would_resend" } else { "resent" };
        let counts = [first, "skipped", "failed"]
            .map(|name| format!("{} {}", name.replace('_', " "), self.count(name)));
        output::line(counts.join(", "))
    }
}

/// The outcome's name, and its reason.
fn outcome(event: &Candidate) -> (&'static str, Option<&str>) {
    match &event.state {
        State::Lost => ("would_resend", None),
        State::Resent => ("resent", None),
        State::Skipped(why) => ("skipped", Some(why)),
        State::Failed(why) => ("failed", Some(why)),
    }
}
