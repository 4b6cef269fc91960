//! The right to handle one event, for a time.

use std::fmt;

use parking_lot::Mutex;

use super::EntryState;
use super::ledger::Ledger;
use super::policy::{Decision, Operation, Request, Verdict};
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
        self.change(Operation::Finish(EntryState::Done))
    }

    /// Gives the event up, so that it can be claimed again at once.
    pub fn release(&self) -> Result<()> {
        self.change(Operation::Finish(EntryState::Waiting))
    }

    /// Starts the lease again from now.
    pub fn renew(&self) -> Result<()> {
        self.change(Operation::Renew)
    }

    /// Records a failure. The inbox tries again after a back-off, or leaves the event dead if its
    /// attempts are spent. An event that is not in the inbox is released.
    pub fn fail(&self, error: impl fmt::Display) -> Result<()> {
        // PostgreSQL's text cannot hold NUL.
        let error = error.to_string().replace('\0', "\u{fffd}");
        self.change(Operation::Fail(error.chars().take(MAX_ERROR_CHARS).collect::<String>().into()))
    }

    /// Sets aside an inbox event that no handler wants.
    pub(crate) fn leave_unmatched(&self) -> Result<()> {
        self.change(Operation::Finish(EntryState::Unmatched))
    }

    pub(crate) fn is_open(&self) -> bool {
        self.held.lock().is_some()
    }

    pub(crate) fn is_last_attempt(&self) -> bool {
        self.held
            .lock()
            .as_ref()
            .is_some_and(|held| i64::from(self.attempts) >= held.limits.max_attempts)
    }

    pub(super) fn new(ledger: &Ledger, request: Request, decision: &Decision) -> Self {
        let status = match decision.verdict {
            Verdict::Granted => ClaimStatus::Acquired,
            Verdict::Refused | Verdict::Skipped => ClaimStatus::Done,
            Verdict::Busy | Verdict::Buried => ClaimStatus::InProgress,
        };
        let event = request.event.clone().with_stale(decision.is_stale(&request.event));
        let attempts = decision.after.record.map_or(0, |record| record.attempts as u32);
        let held = (status == ClaimStatus::Acquired).then(|| Request {
            guess: decision.after,
            event: event.clone(),
            ..request
        });
        Self { status, event, attempts, ledger: ledger.clone(), held: Mutex::new(held) }
    }

    fn change(&self, operation: Operation) -> Result<()> {
        self.change_by(operation, |request| self.ledger.apply(request))
    }

    /// If the store is unavailable the claim stays open, so the call can be made again.
    pub(super) fn change_by(
        &self,
        operation: Operation,
        apply: impl FnOnce(Request) -> Result<Decision>,
    ) -> Result<()> {
        let Some(held) = self.held.lock().clone() else {
            return Err(Error::new(
                ErrorCode::LeaseLost,
                "this claim was never acquired, or is already over",
            ));
        };
        let renewing = matches!(operation, Operation::Renew);
        let decision = apply(Request { operation, ..held.clone() })?;
        let granted = decision.verdict == Verdict::Granted;
        *self.held.lock() =
            (granted && renewing).then_some(Request { guess: decision.after, ..held });
        if granted {
            return Ok(());
        }
        Err(Error::new(
            ErrorCode::LeaseLost,
            "the lease ran out and someone else took over the event or its note: \
             give a slow handler a longer lease",
        ))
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
