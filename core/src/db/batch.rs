//! Group commit: callers that arrive during one commit share the next.

use std::collections::VecDeque;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use super::process::PerProcess;
use super::{time_left, timed_out};
use crate::Result;

/// Past this, a commit's cost is already spread thin and its locks are only held for longer.
const MAX_BATCH: usize = 128;

/// A batch has its leader's deadline. A caller with less time left than this gives up instead of
/// leading others into its own timeout.
const MIN_TIME_TO_LEAD: Duration = Duration::from_millis(500);

/// Runs requests in batches on the callers' own threads. A lone caller waits for nobody.
pub(crate) struct Batcher<Q, A>(PerProcess<Mutex<Line<Q, A>>>);

struct Line<Q, A> {
    has_leader: bool,
    waiting: VecDeque<Waiter<Q, A>>,
}

struct Waiter<Q, A> {
    thread: ThreadId,
    request: Q,
    wake: SyncSender<Wake<Q, A>>,
}

enum Wake<Q, A> {
    Answered(Result<A>),
    Lead(Q),
}

impl<Q, A> Batcher<Q, A> {
    /// Answers `request`, by calling `commit` or by joining another caller's call of it. `commit`
    /// returns one answer for each request, in order.
    pub fn submit(
        &self,
        request: Q,
        deadline: Instant,
        commit: impl FnOnce(&[Q]) -> Result<Vec<A>>,
    ) -> Result<A> {
        let empty = || Ok(Mutex::new(Line { has_leader: false, waiting: VecDeque::new() }));
        let line = self.0.get(empty)?;
        let request = match wait_in_line(&line, request, deadline) {
            Wake::Answered(answer) => return answer,
            Wake::Lead(request) => request,
        };
        let _leading = Leading(&line);
        let (mut requests, wakes): (Vec<_>, Vec<_>) = {
            let waiting = &mut lock(&line).waiting;
            if !waiting.is_empty() && time_left(deadline) < MIN_TIME_TO_LEAD {
                return Err(timed_out());
            }
            let taken = waiting.drain(..waiting.len().min(MAX_BATCH - 1));
            taken.map(|waiter| (waiter.request, waiter.wake)).unzip()
        };
        requests.push(request);

        let mut answers = commit(&requests).map(Vec::into_iter);
        let mut next = || match &mut answers {
            Ok(answers) => Ok(answers.next().expect("one answer for each request")),
            Err(error) => Err(error.clone()),
        };
        for wake in wakes {
            // A waiter that ran out of time is no longer listening.
            let _ = wake.send(Wake::Answered(next()));
        }
        next()
    }
}

impl<Q, A> Default for Batcher<Q, A> {
    fn default() -> Self {
        Self(PerProcess::default())
    }
}

fn wait_in_line<Q, A>(line: &Mutex<Line<Q, A>>, request: Q, deadline: Instant) -> Wake<Q, A> {
    let mut locked = lock(line);
    if !locked.has_leader {
        locked.has_leader = true;
        return Wake::Lead(request);
    }
    let thread = thread::current().id();
    let (wake, woken) = sync_channel(1);
    locked.waiting.push_back(Waiter { thread, request, wake });
    drop(locked);

    woken.recv_timeout(time_left(deadline)).unwrap_or_else(|_| {
        // The lead is passed under this lock, so after it none can be sent here and lost.
        lock(line).waiting.retain(|waiter| waiter.thread != thread);
        woken.try_recv().unwrap_or_else(|_| Wake::Answered(Err(timed_out())))
    })
}

/// Passes the lead on, also when a commit panics.
struct Leading<'a, Q, A>(&'a Mutex<Line<Q, A>>);

impl<Q, A> Drop for Leading<'_, Q, A> {
    fn drop(&mut self) {
        let mut line = lock(self.0);
        let next = line.waiting.pop_front();
        line.has_leader = next.is_some_and(|next| next.wake.send(Wake::Lead(next.request)).is_ok());
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
