//! Operates a live inbox.

mod history;
mod selection;
mod stats;
mod table;

use clap::{Args, Subcommand};
use fiscalhook::{Entry, EntryState, Event, Inbox, StoreOptions};
use serde_json::{Value, json};

use self::history::{Erase, History};
use self::selection::Selection;
use self::stats::Stats;
use self::table::table;
use crate::failure::{Failure, Outcome, Result, exit};
use crate::output::{self, Format};
use crate::progress::Progress;

const EXAMPLES: &str = "Examples:
  fiscalhook inbox stats --store hooks.db --max-dead 0 --max-due-age 300
  fiscalhook inbox history --store hooks.db PED-1007
  fiscalhook inbox list --store hooks.db --state dead
  fiscalhook inbox show --store hooks.db cb71def7-68e6-463e-82b0-df2b4605120f
  fiscalhook inbox replay --store hooks.db --all --type nfe.autorizada
  fiscalhook inbox remove --store hooks.db --all --state unmatched
  fiscalhook inbox erase --store hooks.db PED-1007";

/// Look into a receiver's inbox, and replay, remove or erase its events
#[derive(Subcommand)]
#[command(after_help = EXAMPLES)]
pub enum Action {
    /// List events in their order of arrival
    #[command(after_help = EXAMPLES)]
    List {
        #[command(flatten)]
        store: Store,
        #[command(flatten)]
        selection: Selection,
        /// The most to list
        #[arg(long, value_name = "N", default_value_t = 100)]
        limit: usize,
    },
    /// Show an event, with its last error and its body
    #[command(after_help = EXAMPLES)]
    Show {
        /// The event's id
        id: String,
        #[command(flatten)]
        store: Store,
        #[command(flatten)]
        selection: Selection,
    },
    /// Tell what became of each event of a note
    History(History),
    /// Make events due now, with all their attempts. With --all, the state is dead unless given
    Replay(Change),
    /// Forget events, so that a resend counts as new. With --all, --state is required
    Remove(Change),
    /// Erase the personal data of a note or of an account. A resend is then a duplicate
    Erase(Erase),
    /// Count the events in each state, and check the counts against limits
    Stats(Stats),
}

#[derive(Args)]
pub struct Store {
    /// A SQLite file that exists, or a postgres:// or mysql:// URL
    #[arg(long, value_name = "S", env = "FISCALHOOK_STORE", hide_env_values = true)]
    store: String,
    /// The receiver's namespace
    #[arg(long, value_name = "NAME", default_value = "default")]
    namespace: String,
    #[command(flatten)]
    format: Format,
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Change {
    /// The event's id
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    id: Option<String>,
    /// Every event that matches the filters
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    store: Store,
    #[command(flatten)]
    selection: Selection,
}

impl Action {
    pub fn run(self) -> Outcome {
        match self {
            Self::List { store, selection, limit } => list(&store, &selection, limit),
            Self::Show { id, store, selection } => {
                show(&selection.only(&store.open()?, &id)?, store.format)
            }
            Self::History(history) => history.run(),
            Self::Erase(erase) => erase.run(),
            Self::Stats(stats) => stats.run(),
            Self::Replay(mut change) => {
                change.selection.state =
                    change.selection.state.or(change.all.then_some(EntryState::Dead));
                change.apply("replayed", Inbox::replay)
            }
            Self::Remove(change) if change.all && change.selection.state.is_none() => Err(
                Failure::usage("remove --all needs --state: a waiting event may be the only copy"),
            ),
            Self::Remove(change) => change.apply("removed", Inbox::remove),
        }
    }
}

impl Store {
    fn open(&self) -> Result<Inbox> {
        Ok(bridge::existing_inbox(&self.store, StoreOptions::default().namespace(&self.namespace))?)
    }
}

impl Change {
    fn apply(&self, verb: &str, change: fn(&Inbox, &Event) -> fiscalhook::Result<bool>) -> Outcome {
        let inbox = self.store.open()?;
        let (mut changed, mut held, mut progress) = (0, 0, Progress::new(verb));
        let mut each = |entry: Entry| {
            *if change(&inbox, &entry.event)? { &mut changed } else { &mut held } += 1;
            progress.show(changed);
            Ok(true)
        };
        match &self.id {
            Some(id) => each(self.selection.only(&inbox, id)?).map(drop),
            None => self.selection.visit(&inbox, None, each),
        }?;
        drop(progress);
        if self.store.format.json {
            output::json(json!({verb: changed, "skipped": held}))?;
        } else {
            let skipped = format!(", and skipped {held} that a worker holds or that had gone");
            output::line(format!("{verb} {changed}{}", if held > 0 { &skipped } else { "" }))?;
        }
        exit(held == 0)
    }
}

fn list(store: &Store, selection: &Selection, limit: usize) -> Outcome {
    let mut entries = Vec::new();
    let mut has_more = false;
    selection.visit(&store.open()?, None, |entry| {
        has_more = entries.len() == limit;
        entries.extend((!has_more).then(|| summary(&entry)));
        Ok(!has_more)
    })?;
    let columns = ["received_at", "state", "attempts", "account", "type", "ref", "id"];
    if store.format.json { output::json(&entries) } else { table(&columns, &entries) }?;
    if has_more {
        output::note(&format!("these are the first {limit}: raise --limit, or add a filter"));
    }
    exit(true)
}

fn summary(entry: &Entry) -> Value {
    let event = &entry.event;
    json!({
        "id": event.id(),
        "provider": event.provider().as_str(),
        "account": event.account(),
        "type": event.r#type(),
        "ref": event.r#ref(),
        "state": entry.state.as_str(),
        "attempts": entry.attempts,
        "last_error": entry.last_error,
        "received_at": bridge::format_time(entry.received_at),
        "due_at": entry.due_at.map(bridge::format_time),
    })
}

fn show(entry: &Entry, format: Format) -> Outcome {
    if format.json {
        let mut shown = summary(entry);
        shown["event"] = json!(entry.event);
        output::json(shown)?;
    } else {
        let stored = output::fields([
            ("state", Some(entry.state.as_str().into())),
            ("attempts", Some(entry.attempts.to_string())),
            ("received", Some(entry.received_at.to_string())),
            ("due", entry.due_at.map(|time| time.to_string())),
            ("last error", entry.last_error.clone()),
            ("body", Some(bridge::body_text(&entry.event).into())),
        ]);
        output::line(output::event(&entry.event) + &stored)?;
    }
    exit(true)
}
