//! The limits on what a dispatcher has in flight.
//!
//! An attempt that hangs keeps its connection and its body for 10 s. The limits are therefore split
//! into lanes, so that endpoints that hang can fill only some of them.

use crate::sender::platform::transport::MAX_IN_FLIGHT;

/// A body up to this size counts against no limit of bytes, so large events never hold up usual
/// ones. The limit of attempts keeps these to 24 MiB in all.
pub(super) const SMALL_BODY: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lane {
    /// One attempt each, for endpoints that have no other in flight.
    Single,
    /// For endpoints whose last attempt ended promptly.
    Prompt,
    /// For endpoints whose last attempt was slow, or whose first has not ended.
    Slow,
}

impl Lane {
    const fn limit(self) -> Load {
        match self {
            Self::Single => Load { attempts: 448, bytes: 24 << 20 },
            Self::Prompt => Load { attempts: 256, bytes: 24 << 20 },
            Self::Slow => Load { attempts: 64, bytes: 8 << 20 },
        }
    }
}

const _: () = assert!(
    Lane::Single.limit().attempts + Lane::Prompt.limit().attempts + Lane::Slow.limit().attempts
        == MAX_IN_FLIGHT
);

#[derive(Clone, Copy, Default)]
struct Load {
    attempts: usize,
    bytes: usize,
}

/// What is in flight in each lane.
#[derive(Clone, Copy, Default)]
pub(super) struct Lanes([Load; 3]);

impl Lanes {
    pub fn attempts(&self) -> usize {
        self.0.iter().map(|load| load.attempts).sum()
    }

    /// How many more bodies of this size the lane takes. The last may overshoot the limit of bytes:
    /// if it had to fit, a stream of smaller ones could keep it waiting for ever.
    pub fn room(&self, lane: Lane, body: usize) -> usize {
        let (limit, load) = (lane.limit(), self.0[lane as usize]);
        let attempts = limit.attempts - load.attempts;
        match counted(body) {
            0 => attempts,
            bytes => attempts.min(limit.bytes.saturating_sub(load.bytes).div_ceil(bytes)),
        }
    }

    pub fn is_under_half(&self, lane: Lane) -> bool {
        let (limit, load) = (lane.limit(), self.0[lane as usize]);
        load.attempts < limit.attempts / 2 && load.bytes < limit.bytes / 2
    }

    pub fn add(&mut self, lane: Lane, count: usize, body: usize) {
        let load = &mut self.0[lane as usize];
        load.attempts += count;
        load.bytes += count * counted(body);
    }

    pub fn remove(&mut self, lane: Lane, body: usize) {
        let load = &mut self.0[lane as usize];
        load.attempts -= 1;
        load.bytes -= counted(body);
    }
}

fn counted(body: usize) -> usize {
    if body > SMALL_BODY { body } else { 0 }
}
