//! The state machine of one request: from its account, to its secrets, to the store, to a reply.

use std::time::{Duration, Instant};

use super::context::{Context, Subject};
use super::engine::{Engine, Request};
use super::job::{Ended, Job};
use super::reply::Reply;
use super::report::{Ending, Failure, Problem, Retry};
use super::routes::Environment;
use super::task::Step;
use crate::error::guard;
use crate::{ClaimStatus, Error, Event, Outcome, Result};

/// How long a request waits for someone else who holds its event or note. Most handlers are done
/// by then, which saves the platform a retry.
const HOLDER_WAIT: Duration = Duration::from_secs(1);

/// During that wait, the pause between two claims doubles from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// A delivery is slow once it has taken this share of the provider's time limit.
const SLOW: f64 = 0.8;

/// Where a request's account comes from.
#[derive(Debug, Clone, Copy)]
pub enum Account<'a> {
    /// The caller named it, or named none.
    Given(Option<&'a str>),
    /// The user has a function that reads it from the request.
    FromRequest,
}

/// A request, by what it needs next.
pub(super) enum Delivery {
    NeedsAccount(Request),
    NeedsSecrets(Request, String),
    /// It is authentic, and the environment depends on its account.
    NeedsEnvironment(Arrival),
    /// It is of the other environment, and goes only into its note's history.
    Ignored(Event),
    /// Its event must be queued or claimed.
    NeedsStore(Arrival),
    /// Someone else holds the event or its note, so it sleeps before it claims again.
    NeedsPause(Arrival),
    /// It holds the claim. The time is that of its [`Arrival`].
    Holding(Box<Job>, Instant),
    Answered(Reply),
}

/// An authentic event.
#[derive(Clone)]
pub(super) struct Arrival {
    event: Event,
    verified_at: Instant,
    next_pause: Duration,
}

impl Delivery {
    pub fn new(context: &mut Context, request: Request, account: Account) -> Result<Self> {
        if !matches!(account, Account::Given(None)) {
            context.engine.check_accounts(true)?;
        }
        Ok(match account {
            _ if context.engine.is_handshake(&request) => {
                Self::answer(context, Subject::Request(None), Ending::Handshake)
            }
            Account::FromRequest => Self::NeedsAccount(request),
            Account::Given(account) => Self::with_account(context, request, account),
        })
    }

    /// Goes on from an event that is known to be authentic.
    pub fn of(engine: &Engine, event: Event) -> Self {
        if engine.ignores(&event) {
            return Self::Ignored(event);
        }
        let must_ask = engine.needs_environment(&event);
        let arrival = Arrival { event, verified_at: Instant::now(), next_pause: FIRST_PAUSE };
        if must_ask { Self::NeedsEnvironment(arrival) } else { Self::NeedsStore(arrival) }
    }

    pub fn refused(context: &mut Context, error: Error) -> Self {
        Self::answer(context, Subject::Request(None), Ending::NotTaken(error))
    }

    pub fn next(&mut self, context: &Context) -> Step {
        match self {
            Self::NeedsAccount(_) => Step::FindAccount,
            Self::NeedsSecrets(_, account) => Step::FindSecrets(account.clone()),
            Self::NeedsEnvironment(arrival) => Step::find_environment(&arrival.event),
            Self::NeedsStore(_) | Self::Ignored(_) => Step::CallStore,
            Self::NeedsPause(arrival) => {
                let pause = arrival.next_pause;
                let next_pause = (pause * 2).min(LONGEST_PAUSE);
                *self = Self::NeedsStore(Arrival { next_pause, ..arrival.clone() });
                Step::Sleep(pause)
            }
            Self::Holding(job, _) => job.step(context),
            Self::Answered(reply) => Step::Done(Some(*reply)),
        }
    }

    pub fn found_account(&mut self, context: &mut Context, account: Result<Option<&str>>) {
        if let Self::NeedsAccount(request) = self {
            *self = match account {
                Ok(account) => Self::with_account(context, request.clone(), account),
                Err(error) => Self::refused(context, error),
            };
        }
    }

    pub fn found_secrets(&mut self, context: &mut Context, secrets: Result<Vec<&str>>) {
        if let Self::NeedsSecrets(request, account) = self {
            *self = Self::verify(context, request, Some(account), secrets);
        }
    }

    pub fn found_environment(&mut self, environment: Environment) {
        let Self::NeedsEnvironment(arrival) = self else { return };
        *self = if environment.ignores(&arrival.event) {
            Self::Ignored(arrival.event.clone())
        } else {
            Self::NeedsStore(arrival.clone())
        };
    }

    pub fn user_code_ended(&mut self, context: &mut Context, ended: Ended) {
        let account = match self {
            Self::Holding(job, _) => return job.end(ended),
            Self::NeedsAccount(_) => None,
            Self::NeedsSecrets(_, account) => Some(account.as_str()),
            Self::NeedsEnvironment(arrival) => arrival.event.account(),
            _ => return,
        };
        let ending = match ended {
            Ended::Returned => return,
            Ended::Failed(failure) => Ending::LookupFailed(failure),
            Ended::PutOff(_) => Ending::PutOff(Retry::ByPlatform),
        };
        *self = Self::answer(context, Subject::Request(account), ending);
    }

    pub fn abandon(&mut self, failure: Failure) {
        match self {
            Self::Holding(job, _) => job.end(Ended::Failed(failure)),
            _ => *self = Self::Answered(Reply::new(Outcome::HandlerFailed)),
        }
    }

    pub fn call_store(&mut self, context: &mut Context) {
        *self = match self {
            Self::NeedsStore(arrival) => Self::store(context, arrival).unwrap_or_else(|error| {
                Self::answer(context, Subject::Event(&arrival.event), Ending::NotTaken(error))
            }),
            Self::Ignored(event) => Self::ignore(context, event, Ending::OtherEnvironment),
            Self::Holding(job, verified_at) => Self::record(context, job, *verified_at),
            _ => return,
        };
    }

    /// A request that names no account is verified with the fixed secrets, or else refused.
    fn with_account(context: &mut Context, request: Request, account: Option<&str>) -> Self {
        match account {
            None | Some("") => Self::verify(context, &request, None, Ok(Vec::new())),
            Some(account) => Self::NeedsSecrets(request, account.to_owned()),
        }
    }

    fn verify(
        context: &mut Context,
        request: &Request,
        account: Option<&str>,
        secrets: Result<Vec<&str>>,
    ) -> Self {
        match guard(|| context.engine.verify(request, account, &secrets?)) {
            Err(error) => Self::answer(context, Subject::Request(account), Ending::NotTaken(error)),
            Ok(event) => Self::of(&context.engine, event),
        }
    }

    /// The answer is 200 whether or not the store takes it: a resend would only be ignored again.
    fn ignore(context: &mut Context, event: &Event, ending: Ending) -> Self {
        let recorded = context.call_store(|| context.engine.dedup.ignore(event));
        let answered = Self::answer(context, Subject::Event(event), ending);
        if let Err(error) = recorded {
            context.report_problem(Subject::Event(event), Problem::NotInHistory(error));
        }
        answered
    }

    fn store(context: &mut Context, arrival: &Arrival) -> Result<Self> {
        let (engine, event) = (&context.engine, &arrival.event);
        let ending = if engine.deferred {
            Ending::Ordinary(context.call_store(|| engine.inbox()?.put(event))?)
        } else if engine.has_route(event) {
            return Self::claim(context, arrival);
        } else if event.version().is_some() {
            // A cancellation with no handler must still make a late authorization stale.
            context.call_store(|| engine.dedup.observe(event))?;
            Ending::NoHandler
        } else {
            let answered = Self::ignore(context, event, Ending::NoHandler);
            warn_if_unordered(context, event);
            return Ok(answered);
        };
        let answered = Self::answer(context, Subject::Event(event), ending);
        warn_if_unordered(context, event);
        if context.engine.take_memory_warning() {
            context.report_problem(Subject::Store, Problem::QueuedInMemory);
        }
        Ok(answered)
    }

    fn claim(context: &mut Context, arrival: &Arrival) -> Result<Self> {
        let claim = context.call_store(|| context.engine.dedup.claim(&arrival.event))?;
        let may_wait = arrival.verified_at.elapsed() + arrival.next_pause < HOLDER_WAIT;
        let ending = match claim.status() {
            ClaimStatus::Acquired => {
                return Ok(Self::Holding(Box::new(Job::new(claim)), arrival.verified_at));
            }
            ClaimStatus::InProgress if may_wait => return Ok(Self::NeedsPause(arrival.clone())),
            ClaimStatus::InProgress => Ending::InProgress,
            ClaimStatus::Done => Ending::Ordinary(Outcome::of_repeat(claim.event())),
        };
        Ok(Self::answer(context, Subject::Event(&arrival.event), ending))
    }

    fn record(context: &mut Context, job: &Job, verified_at: Instant) -> Self {
        let reply = job.record(context);
        let (event, took) = (job.event(), verified_at.elapsed());
        warn_if_unordered(context, event);
        let is_slow = took.as_secs_f64() >= SLOW * event.provider().spec().rules.time_limit as f64;
        if is_slow && !event.is_query() {
            context.report_problem(Subject::Event(event), Problem::Slow(took));
        }
        Self::Answered(reply)
    }

    fn answer(context: &mut Context, subject: Subject<'_>, ending: Ending) -> Self {
        Self::Answered(context.report_ending(subject, ending))
    }
}

/// An event gets this warning when it arrives, so a worker does not repeat it.
fn warn_if_unordered(context: &mut Context, event: &Event) {
    if let Some(why) = event.why_unordered() {
        context.report_problem(Subject::Event(event), Problem::Unordered(why));
    }
}
