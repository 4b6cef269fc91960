//! The right to handle one event, for a time.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::EntryState;
use super::ledger::Ledger;
use super::options::at_most_a_century;
use super::policy::{Decision, Operation, Request, Verdict};
use super::record::Ending;
use crate::{Error, ErrorCode, Event, Result};

/// Enough for a message and its causes. A whole trace belongs in the log.
const MAX_ERROR_CHARS: usize = 2000;

/// The answer to a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClaimStatus {
    /// The event is yours to handle.
    Acquired,
    /// Someone else holds the event or its note, and may yet fail. Do not answer 2xx.
    InProgress,
    /// The event was handled before.
    Done,
}

impl ClaimStatus {
    /// `acquired`, `in_progress` or `done`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Acquired => "acquired",
            Self::InProgress => "in_progress",
            Self::Done => "done",
        }
    }
}

/// How a worker's claim ends.
pub(crate) enum End {
    Done,
    /// No handler wants the event.
    Unmatched,
    Failed(String),
    PutOff(Duration),
}

impl End {
    pub(super) fn operation(&self) -> Operation {
        match self {
            Self::Done => Operation::Finish(EntryState::Done),
            Self::Unmatched => Operation::Finish(EntryState::Unmatched),
            Self::Failed(error) => Operation::Fail(storable(error)),
            Self::PutOff(delay) => Operation::PutOff(at_most_a_century(*delay).as_millis() as i64),
        }
    }
}

/// PostgreSQL's text cannot hold NUL.
fn storable(error: &str) -> Arc<str> {
    String::from_iter(error.chars().take(MAX_ERROR_CHARS)).replace('\0', "\u{fffd}").into()
}

/// A lease on an event and its note.
///
/// It outlives its lease for as long as nobody takes over. After that, every method changes
/// nothing and fails with [`ErrorCode::LeaseLost`]. Dropping a claim leaves its lease to run out.
#[must_use]
pub struct Claim {
    status: ClaimStatus,
    event: Event,
    attempts: u32,
    ledger: Ledger,
    /// The request that holds the lease, until the claim is over.
    held: Mutex<Option<Request>>,
}

impl Claim {
    /// Whether the event is yours to handle.
    pub fn status(&self) -> ClaimStatus {
        self.status
    }

    /// The event, with its [`stale`](Event::stale) and [`account`](Event::account) filled in.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// How many times the inbox has handed out this event, this time included.
    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    /// Records that the event is done.
    pub fn complete(&self) -> Result<()> {
        self.change(End::Done.operation())
    }

    /// Gives the event up, so that it can be claimed again at once.
    pub fn release(&self) -> Result<()> {
        self.change(Operation::Release(Ending::NONE, None))
    }

    /// Starts the lease again from now.
    pub fn renew(&self) -> Result<()> {
        self.change(Operation::Renew)
    }

    /// Records a failure. The inbox tries again after a back-off, or leaves the event dead if its
    /// attempts are spent. An event that is not in the inbox is released.
    pub fn fail(&self, error: impl fmt::Display) -> Result<()> {
        self.change(End::Failed(error.to_string()).operation())
    }

    /// [`release`](Self::release) by a handler that failed, or with no error, that put it off.
    pub(crate) fn release_after(&self, error: Option<&str>) -> Result<()> {
        let ending = if error.is_some() { Ending::HANDLER_FAILED } else { Ending::RETRY_LATER };
        self.change(Operation::Release(ending, error.map(storable)))
    }

    pub(crate) fn is_open(&self) -> bool {
        self.held.lock().is_some()
    }

    /// What the event waits under in the queue, while the claim is open.
    pub(crate) fn queue_key(&self) -> Vec<u8> {
        self.held.lock().as_ref().map(|held| held.queue_key().to_vec()).unwrap_or_default()
    }

    pub(super) fn new(ledger: &Ledger, request: Request, decision: &Decision) -> Self {
        let status = match decision.verdict {
            Verdict::Granted => ClaimStatus::Acquired,
            Verdict::Refused | Verdict::Skipped => ClaimStatus::Done,
            Verdict::Busy | Verdict::Buried => ClaimStatus::InProgress,
        };
        let attempts =
            decision.after.record.filter(|it| it.has_body).map_or(0, |it| it.attempts as u32);
        let mut event = decision.placed(&request.event);
        if matches!(request.operation, Operation::Take) {
            event = event.with_attempt(attempts);
        }
        let held = (status == ClaimStatus::Acquired).then(|| Request {
            guess: decision.after,
            event: event.clone(),
            ..request
        });
        Self { status, event, attempts, ledger: ledger.clone(), held: Mutex::new(held) }
    }

    /// A request by this claim's holder.
    pub(super) fn request(&self, operation: Operation) -> Result<Request> {
        let held = self.held.lock().clone().ok_or_else(|| {
            Error::new(ErrorCode::LeaseLost, "this claim was never acquired, or is already over")
        })?;
        Ok(Request { operation, ..held })
    }

    /// Takes the answer to a request that ends the claim, and gives the event's new state.
    pub(super) fn ended(&self, decision: &Decision) -> Result<EntryState> {
        *self.held.lock() = None;
        match decision.after.record {
            Some(record) if decision.verdict == Verdict::Granted => Ok(record.state),
            _ => Err(Error::new(
                ErrorCode::LeaseLost,
                "the lease ran out and someone else took over the event or its note: \
                 give a slow handler a longer lease",
            )),
        }
    }

    /// If the store is unavailable the claim stays open, so the call can be made again.
    fn change(&self, operation: Operation) -> Result<()> {
        let request = self.request(operation)?;
        let decision = self.ledger.apply(request.clone())?;
        if matches!(request.operation, Operation::Renew) && decision.verdict == Verdict::Granted {
            *self.held.lock() = Some(Request { guess: decision.after, ..request });
            return Ok(());
        }
        self.ended(&decision).map(drop)
    }
}

impl fmt::Debug for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Claim")
            .field("status", &self.status)
            .field("event", &self.event)
            .finish_non_exhaustive()
    }
}
