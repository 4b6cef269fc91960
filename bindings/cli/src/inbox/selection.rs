//! Which of an inbox's events a command is about.

use fiscalhook::{Entry, EntryState, Filter, Inbox, Provider};

use crate::failure::{Failure, Result};
use crate::input;

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Selection {
    /// waiting, held, dead, done or unmatched
    #[arg(long)]
    pub state: Option<EntryState>,
    /// The provider's type, such as nfe.autorizada
    #[arg(long)]
    r#type: Option<String>,
    /// Your own reference for the note
    #[arg(long)]
    r#ref: Option<String>,
    /// The account, for a receiver that serves many
    #[arg(long)]
    account: Option<String>,
    /// The platform
    #[arg(long, value_name = "P", ignore_case = true, value_parser = input::provider())]
    provider: Option<Provider>,
}

impl Selection {
    /// Gives each matching entry to `each`, a page at a time, until it returns `false`.
    pub fn visit(
        &self,
        inbox: &Inbox,
        id: Option<&str>,
        mut each: impl FnMut(Entry) -> Result<bool>,
    ) -> Result<()> {
        let mut filter = Filter::default();
        filter.state = self.state;
        filter.r#type = self.r#type.as_deref().map(|typed| self.known_spelling(typed));
        filter.r#ref = self.r#ref.clone();
        filter.id = id.map(Into::into);
        filter.account = self.account.clone();
        filter.provider = self.provider;
        loop {
            let page = inbox.list(&filter)?;
            let Some(last) = page.last() else { return Ok(()) };
            filter.after = last.position;
            for entry in page {
                if !each(entry)? {
                    return Ok(());
                }
            }
        }
    }

    pub fn only(&self, inbox: &Inbox, id: &str) -> Result<Entry> {
        let mut found = Vec::new();
        self.visit(inbox, Some(id), |entry| {
            found.push(entry);
            Ok(found.len() < 2)
        })?;
        match (found.pop(), found.is_empty()) {
            (Some(entry), true) => Ok(entry),
            (Some(_), false) => {
                Err(Failure::usage("several events have this id: add --account or --provider"))
            }
            (None, _) => {
                Err(Failure::new(format!("no stored event has the id {id:?}, compared exactly")))
            }
        }
    }

    /// A documented type may be typed in any letter case, unless two providers spell it differently.
    /// Another is stored as it came.
    fn known_spelling(&self, typed: &str) -> String {
        let providers =
            bridge::PROVIDERS.iter().filter(|&&it| self.provider.is_none_or(|own| own == it));
        let spellings = Vec::from_iter(providers.filter_map(|&it| bridge::event_type(it, typed)));
        let only = spellings.first().filter(|first| spellings.iter().all(|it| it == *first));
        only.map_or(typed, |spelling| spelling).to_owned()
    }
}
