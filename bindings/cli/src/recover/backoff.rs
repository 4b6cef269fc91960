//! How long to wait before a request is made again, and when to give up.

use std::time::Duration;

use bridge::Answer;

use crate::output;
use crate::poster::retry_after;

/// With no `Retry-After`, the waits add up to about two minutes.
const MAX_WAITS: u32 = 8;
const FIRST_WAIT: Duration = Duration::from_millis(500);

/// Keeps `Retry-After: 0` from using up every try at once. It doubles too.
const SHORTEST_WAIT: Duration = Duration::from_millis(10);

/// Beyond this the operator had better come back than watch.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// The waits of one request.
#[derive(Default)]
pub struct Backoff {
    waits: u32,
}

impl Backoff {
    /// Waits after a bad answer, of which `why` is the description. The error says why it did not.
    pub async fn wait(&mut self, answer: &Answer, why: &str) -> Result<(), String> {
        if self.waits == MAX_WAITS {
            return Err(format!("gave up after {} tries: {why}", MAX_WAITS + 1));
        }
        let growth = 1 << self.waits;
        let asked = retry_after(answer);
        let wait = asked.unwrap_or(FIRST_WAIT * growth).max(SHORTEST_WAIT * growth);
        if wait > LONGEST_WAIT {
            let seconds = wait.as_secs();
            return Err(format!("{why}, and asks to wait {seconds} s: run this again after that"));
        }
        self.waits += 1;
        output::note(&format!("{why}: waiting {:.1} s", wait.as_secs_f64()));
        tokio::time::sleep(wait).await;
        Ok(())
    }
}
