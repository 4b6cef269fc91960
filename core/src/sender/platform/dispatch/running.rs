//! The dispatchers that are running on a sender, as other threads reach them: to wake them, and to
//! ask whether they can work.

use std::sync::{Arc, Weak, mpsc};
use std::time::Duration;

use parking_lot::Mutex;

use super::scheduler::Slot;
use crate::sender::client::Answer;
use crate::sender::platform::attempt::Attempt;
use crate::{Error, ErrorCode, Result, Timestamp};

/// Longer than a turn in which every call to the store runs out of time.
const STUCK_AFTER_SECONDS: i64 = 30;

pub(super) enum Message {
    /// This endpoint has a new delivery.
    Due(String),
    Ended {
        attempt: Attempt,
        slot: Slot,
        answer: Answer,
        took: Duration,
    },
}

pub(super) struct Link {
    pub channel: mpsc::Sender<Message>,
    /// When the dispatcher's last turn ended, and what keeps it from working.
    last_turn: Mutex<(Timestamp, Option<Error>)>,
}

impl Link {
    pub fn report(&self, now: Timestamp, obstacle: Option<Error>) {
        *self.last_turn.lock() = (now, obstacle);
    }

    fn check(&self, now: Timestamp) -> Result<()> {
        let (ended_at, obstacle) = self.last_turn.lock().clone();
        if now.as_second() - ended_at.as_second() > STUCK_AFTER_SECONDS {
            let message = format!("the dispatcher has been stuck since {ended_at}");
            return Err(Error::new(ErrorCode::InternalError, message));
        }
        obstacle.map_or(Ok(()), Err)
    }
}

#[derive(Default)]
pub(in crate::sender::platform) struct Dispatchers(Mutex<Vec<Weak<Link>>>);

impl Dispatchers {
    /// The dispatcher counts as running until the link is dropped.
    pub(super) fn join(&self, now: Timestamp) -> (Arc<Link>, mpsc::Receiver<Message>) {
        let (channel, messages) = mpsc::channel();
        let link = Arc::new(Link { channel, last_turn: Mutex::new((now, None)) });
        self.0.lock().push(Arc::downgrade(&link));
        (link, messages)
    }

    pub fn wake(&self, endpoints: &[String]) {
        self.0.lock().retain(|dispatcher| {
            let Some(link) = dispatcher.upgrade() else { return false };
            endpoints.iter().all(|it| link.channel.send(Message::Due(it.clone())).is_ok())
        });
    }

    pub(super) fn check(&self, now: Timestamp) -> Result<()> {
        self.0.lock().iter().filter_map(Weak::upgrade).try_for_each(|link| link.check(now))
    }
}
