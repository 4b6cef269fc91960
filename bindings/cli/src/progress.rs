//! Shows on standard error that a long operation is moving.

use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

pub struct Progress<'a> {
    verb: &'a str,
    /// On a terminal one line is rewritten. A log gets a new one, less often.
    on_terminal: bool,
    shown_at: Instant,
}

impl<'a> Progress<'a> {
    pub fn new(verb: &'a str) -> Self {
        Self { verb, on_terminal: stderr().is_terminal(), shown_at: Instant::now() }
    }

    pub fn show(&mut self, count: u64) {
        let (pause, end) = if self.on_terminal { (100, '\r') } else { (2000, '\n') };
        if self.shown_at.elapsed() >= Duration::from_millis(pause) {
            self.shown_at = Instant::now();
            let _ = write!(stderr(), "{} {count} so far{end}", self.verb);
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        if self.on_terminal {
            let _ = write!(stderr(), "\x1b[K");
        }
    }
}
