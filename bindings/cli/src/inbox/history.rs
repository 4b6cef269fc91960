//! Tells a note's history, or erases it.

use clap::Args;
use fiscalhook::HistoryEntry;
use serde_json::{Value, json};

use super::table::table;
use super::{EXAMPLES, Store};
use crate::failure::{Failure, Outcome, exit};
use crate::output;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct History {
    /// Your own reference for the note, or the provider's id of a note that has none
    #[arg(value_name = "REF")]
    reference: String,
    /// The account, for a receiver that serves many
    #[arg(long)]
    account: Option<String>,
    #[command(flatten)]
    store: Store,
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Erase {
    /// Your own reference for the note, or the provider's id of a note that has none
    #[arg(value_name = "REF", required_unless_present = "all", conflicts_with = "all")]
    reference: Option<String>,
    /// Every event of the account
    #[arg(long, requires = "account")]
    all: bool,
    /// The account, for a receiver that serves many
    #[arg(long)]
    account: Option<String>,
    #[command(flatten)]
    store: Store,
}

impl History {
    pub fn run(self) -> Outcome {
        let entries = self.store.open()?.history(&self.reference, self.account.as_deref())?;
        let entries = Vec::from_iter(entries.iter().map(summary));
        if self.store.format.json {
            output::json(&entries)?;
        } else if !entries.is_empty() {
            table(&["at", "outcome", "attempts", "account", "type", "id", "error"], &entries)?;
        }
        if entries.is_empty() { Err(not_found(&self.reference)) } else { exit(true) }
    }
}

impl Erase {
    pub fn run(self) -> Outcome {
        let (inbox, account) = (self.store.open()?, self.account.as_deref());
        let erased = match &self.reference {
            Some(reference) => inbox.erase(reference, account),
            None => inbox.erase_account(account.unwrap_or_default()),
        }?;
        if self.store.format.json {
            output::json(json!({"erased": erased}))?;
        } else {
            output::line(format!("erased {erased}"))?;
        }
        if erased == 0 {
            output::note("no stored event matches: references and accounts are compared exactly");
        }
        exit(true)
    }
}

fn not_found(reference: &str) -> Failure {
    Failure::new(format!(
        "no event has the reference {reference:?}, compared exactly: \
         none arrived, or they have expired or been erased"
    ))
}

fn summary(entry: &HistoryEntry) -> Value {
    json!({
        "id": entry.id,
        "type": entry.r#type,
        "kind": entry.kind.as_str(),
        "outcome": entry.outcome.as_str(),
        "at": bridge::format_time(entry.at),
        "account": entry.account,
        "attempts": entry.attempts,
        "error": entry.error,
    })
}
