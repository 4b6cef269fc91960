//! Waits for a database that is down, since a server and its database often start together.

use std::time::Duration;

use fiscalhook::sender::{Sender, SenderBuilder, SenderError};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use crate::failure::{Failure, Result};
use crate::output;

const PAUSE: Duration = Duration::from_millis(500);

/// Opens the sender, however long its store takes to come up. Any other failure ends the wait.
pub async fn open(store: &str, builder: impl Fn() -> SenderBuilder) -> Result<Sender> {
    let mut has_said = false;
    loop {
        let builder = builder();
        match spawn_blocking(|| builder.open()).await.map_err(Failure::new)? {
            Err(SenderError::Other(error)) if bridge::is_outage(store, &error) => {
                if !std::mem::replace(&mut has_said, true) {
                    output::note(&format!("waiting for the database: {error}"));
                }
                sleep(PAUSE).await;
            }
            opened => return Ok(opened?),
        }
    }
}
