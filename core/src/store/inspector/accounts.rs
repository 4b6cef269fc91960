//! Finds the accounts that have dead or overdue events. It steps over the rest of an account that
//! has many, so that one large backlog does not hide the other accounts.

use std::collections::BTreeMap;

use super::queries::{ACCOUNT_ROWS, AccountRow, List, Pick};
use super::{Inspected, Inspector};
use crate::store::row::time;
use crate::{Provider, Result, Timestamp};

/// For the dead events, and again for all the providers' queues. Each read is a round trip.
const MAX_READS: usize = 12;
const MAX_ACCOUNTS: usize = 100;

/// The accounts that need attention.
#[derive(Debug, Clone)]
pub struct Troubles {
    /// By name. The empty one stands for no account.
    pub accounts: BTreeMap<String, AccountTrouble>,
    /// False if the search stopped at its bound.
    pub is_complete: bool,
}

/// What is wrong with one account.
#[derive(Debug, Clone, Copy, Default)]
pub struct AccountTrouble {
    /// Its dead events.
    pub dead: Tally,
    /// Its notes that no worker has taken in time.
    pub overdue: Tally,
    /// Since when the first of those has been ready.
    pub overdue_since: Option<Timestamp>,
}

/// A count that may have been cut short.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tally {
    /// How many were seen.
    pub count: u64,
    /// Whether there may be more.
    pub is_partial: bool,
}

impl Inspector {
    /// A note is overdue if a worker could have taken it by `ready_by`.
    pub fn troubles(&self, ready_by: Timestamp) -> Result<Troubles> {
        let mut accounts = BTreeMap::<String, AccountTrouble>::new();
        let (dead, has_all_dead) = self.walk(List::Dead, MAX_READS)?;
        for row in dead {
            accounts.entry(row.name()).or_default().dead.add(&row);
        }

        // Most providers have nothing overdue, and their queues need no walk.
        let oldest = self.overdue_by_provider(ready_by)?;
        let mut has_all_overdue = true;
        for (provider, first) in &oldest {
            let list = List::Queue { provider: *provider, ready_by: ready_by.as_millisecond() };
            let (rows, is_complete) = self.walk(list, MAX_READS / oldest.len())?;
            has_all_overdue &= is_complete;
            for row in rows {
                let account = accounts.entry(row.name()).or_default();
                account.overdue.add(&row);
                account.overdue_from(time(row.oldest));
            }
            // Whatever the walk reached, the account that has waited longest is named.
            if let Some(since) = first.due_at.filter(|_| !is_complete) {
                let name = first.entry.account.clone().unwrap_or_default();
                let account = accounts.entry(name).or_default();
                account.overdue = account.overdue.max(Tally { count: 1, is_partial: true });
                account.overdue_from(since);
            }
        }

        // An account that one walk found may lie past the end of the other.
        for account in accounts.values_mut() {
            account.dead.is_partial |= !has_all_dead && account.dead.count == 0;
            account.overdue.is_partial |=
                !has_all_overdue && (account.overdue.count == 0 || oldest.len() > 1);
        }
        Ok(Troubles { accounts, is_complete: has_all_dead && has_all_overdue })
    }

    fn overdue_by_provider(&self, ready_by: Timestamp) -> Result<Vec<(Provider, Inspected)>> {
        let (ready_by, mut oldest) = (ready_by.as_millisecond(), Vec::new());
        for &provider in Provider::ALL {
            let first = self.events(Pick::Overdue { provider, account: None, ready_by }, 1, 0)?;
            oldest.extend(first.into_iter().map(|event| (provider, event)));
        }
        Ok(oldest)
    }

    /// Gives the accounts that have a match, and whether it reached the list's end.
    fn walk(&self, list: List, reads: usize) -> Result<(Vec<AccountRow>, bool)> {
        let (mut found, mut after) = (Vec::new(), None::<Vec<u8>>);
        for _ in 0..reads {
            let mut rows =
                self.query(|it, namespace, by| it.accounts(namespace, list, after.as_deref(), by))?;
            let is_last = rows.iter().map(|row| row.rows).sum::<i64>() < ACCOUNT_ROWS;
            // The last account may go on, so the next read starts with it.
            if !is_last && rows.len() > 1 {
                rows.pop();
            }
            after = rows.last().map(|row| row.cursor.clone());
            found.extend(rows.into_iter().filter(|row| row.matching > 0));
            if is_last || found.len() >= MAX_ACCOUNTS {
                return Ok((found, is_last));
            }
        }
        Ok((found, false))
    }
}

impl AccountRow {
    fn name(&self) -> String {
        String::from_utf8_lossy(&self.account).into()
    }
}

impl AccountTrouble {
    fn overdue_from(&mut self, time: Timestamp) {
        self.overdue_since = Some(self.overdue_since.map_or(time, |since| since.min(time)));
    }
}

impl Tally {
    fn add(&mut self, row: &AccountRow) {
        self.count += row.matching as u64;
        self.is_partial |= row.matching == ACCOUNT_ROWS;
    }
}
