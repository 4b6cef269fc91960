//! A worker's one call to the inbox: it ends some claims and makes others.

use std::collections::HashMap;
use std::time::Instant;
use std::{panic, process, thread};

use parking_lot::Mutex;

use super::claim::End;
use super::drivers::{self, Driver};
use super::ledger::Ledger;
use super::policy::{Decision, Operation, Request, Verdict};
use super::{Claim, EntryState};
use crate::{Error, ErrorCode, Event, Provider, Result, db, random};

/// More claims than this would hold their locks for long, and save little.
const MAX_CLAIMS: usize = 128;

/// An exchange with this many endings, and as many free slots, is worth a second commit.
const MIN_PARALLEL: usize = 8;

/// What came of a stored event that was next in line.
pub(crate) enum Found {
    Claimed(Box<Claim>),
    /// It is damaged, or its last attempt was never reported. It is now dead.
    Buried(Event, Error),
    /// Another event had already brought its note to this state. It is now done.
    Skipped(Event),
}

pub(crate) struct Exchanged {
    /// For each ending, the state that its event is now in, or that its lease was lost.
    pub ended: Vec<Result<EntryState>>,
    pub found: Vec<Found>,
    /// Whether another exchange could find more at once.
    pub may_have_more: bool,
}

/// What one exchange leaves for the next, for each provider.
#[derive(Debug, Default)]
pub(super) struct Exchanges(Mutex<HashMap<Provider, Memory>>);

#[derive(Debug, Default)]
struct Memory {
    /// The process and tokens of the calls that failed. Such a call may have committed its claims,
    /// so later ones use its tokens again, and find them instead of leaving them to their leases.
    unanswered: Vec<(u32, i64)>,
    next_account: Option<Vec<u8>>,
}

impl Exchanges {
    /// After an error every claim is still open, and the same call can safely be made again.
    pub fn run(
        &self,
        ledger: &Ledger,
        provider: Provider,
        endings: &[(&Claim, End)],
        slots: usize,
        busy: &[Vec<u8>],
    ) -> Result<Exchanged> {
        let requests = endings.iter().map(|(claim, end)| claim.request(end.operation()));
        let requests = requests.collect::<Result<Vec<_>>>()?;
        let slots = slots.min(MAX_CLAIMS);
        let (mut tokens, first_account) = self.remember(provider, |memory| {
            let ours = memory.unanswered.extract_if(.., |call| call.0 == process::id());
            (Vec::from_iter(ours.take(slots).map(|call| call.1)), memory.next_account.clone())
        });
        let is_repeat = !tokens.is_empty();
        while tokens.len() < slots {
            tokens.push(random::token()?);
        }
        let exchange = drivers::Exchange {
            endings: &requests,
            ledger,
            provider,
            tokens: &tokens,
            is_repeat,
            first_account: first_account.as_deref(),
            busy,
        };
        let mut was_parallel = false;
        let answer = ledger.store.write(db::deadline(), |driver, deadline| {
            was_parallel = driver.has_parallel_writes() && endings.len().min(slots) >= MIN_PARALLEL;
            if was_parallel {
                in_parallel(driver, exchange, deadline)
            } else {
                driver.exchange(&exchange, deadline)
            }
        });
        self.remember(provider, |memory| match &answer {
            Err(_) => memory.unanswered.extend(tokens.iter().map(|&token| (process::id(), token))),
            Ok(_) if slots == 0 => {}
            Ok(answer) if answer.taken.is_empty() => memory.next_account = None,
            Ok(answer) => memory.next_account.clone_from(&answer.next_account),
        });
        let drivers::Exchanged { endings: decisions, taken, .. } = answer?;

        let is_granted = |(_, decision): &(Request, Decision)| decision.verdict == Verdict::Granted;
        Ok(Exchanged {
            may_have_more: was_parallel || taken.len() == slots || !taken.iter().all(is_granted),
            ended: endings.iter().zip(decisions).map(|((claim, _), it)| claim.ended(&it)).collect(),
            found: taken.into_iter().filter_map(|(take, it)| found(ledger, take, &it)).collect(),
        })
    }

    fn remember<T>(&self, provider: Provider, work: impl FnOnce(&mut Memory) -> T) -> T {
        work(self.0.lock().entry(provider).or_default())
    }
}

/// A server works on a transaction with one core. So this records the endings in one transaction
/// while another makes the claims, which leaves the ended notes' next events for the next exchange.
fn in_parallel(
    driver: &dyn Driver,
    whole: drivers::Exchange<'_>,
    deadline: Instant,
) -> Result<drivers::Exchanged> {
    let ended_notes = whole.endings.iter().map(|ending| ending.queue_key().to_vec());
    let busy = Vec::from_iter(ended_notes.chain(whole.busy.iter().cloned()));
    let end = || driver.apply_all(whole.endings, deadline);
    let claim = drivers::Exchange { endings: &[], busy: &busy, ..whole };
    thread::scope(|scope| {
        let ending = thread::Builder::new().spawn_scoped(scope, end).map_err(db::unavailable)?;
        let claimed = driver.exchange(&claim, deadline);
        let endings = ending.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        Ok(drivers::Exchanged { endings, ..claimed? })
    })
}

fn found(ledger: &Ledger, take: Request, decision: &Decision) -> Option<Found> {
    let attempts = decision.after.record.map_or(0, |record| record.attempts as u32);
    Some(match decision.verdict {
        Verdict::Granted => Found::Claimed(Box::new(Claim::new(ledger, take, decision))),
        Verdict::Skipped => Found::Skipped(decision.placed(&take.event).with_attempt(attempts + 1)),
        Verdict::Buried => {
            let is_damaged = matches!(take.operation, Operation::Bury(_));
            let code = if is_damaged { ErrorCode::InternalError } else { ErrorCode::LeaseLost };
            let why = decision.error.as_deref().unwrap_or("it is out of attempts").to_owned();
            Found::Buried(take.event.with_attempt(attempts), Error::new(code, why))
        }
        // Someone else got to its note first.
        Verdict::Busy | Verdict::Refused => return None,
    })
}
