//! Asks for each lost event once, although the request is not safe to repeat.

use axum::http::Method;
use bridge::Answer;

use super::api::Api;
use super::backoff::Backoff;
use super::history::History;
use super::plan::{Candidate, State};
use crate::output;
use crate::progress::Progress;

/// One event that always fails must not block the rest, but this many in a row are an outage.
const MAX_FAULTS: u32 = 3;

/// Why an event was not resent.
enum Setback {
    /// The API refused this event.
    Refusal(String),
    /// The API failed on this event.
    Fault(String),
    /// No other event would fare better.
    Fatal(String),
}

/// Leaves each lost event resent or failed.
pub async fn all(api: &Api, history: &mut History, events: &mut [Candidate]) {
    let (mut resent, mut faults, mut progress) = (0, 0, Progress::new("events resent:"));
    let mut lost = events.iter_mut().filter(|event| event.is_lost());
    for event in &mut lost {
        let result = one(api, history, event).await;
        faults = if matches!(result, Err(Setback::Fault(_))) { faults + 1 } else { 0 };
        let must_stop = faults == MAX_FAULTS || matches!(result, Err(Setback::Fatal(_)));
        match result {
            Ok(()) => {
                event.state = State::Resent;
                resent += 1;
                progress.show(resent);
            }
            Err(Setback::Refusal(why) | Setback::Fault(why) | Setback::Fatal(why)) => {
                if must_stop {
                    output::note(&format!("stopping: {why}"));
                }
                event.state = State::Failed(why);
            }
        }
        if must_stop {
            break;
        }
    }
    for event in lost {
        event.state = State::Failed("not tried, since the run had stopped".into());
    }
}

async fn one(api: &Api, history: &mut History, event: &Candidate) -> Result<(), Setback> {
    let (path, mut backoff) =
        (format!("/entregas/{}/reenviar", event.delivery), Backoff::default());
    loop {
        let answer = api.call(Method::POST, &path).await;
        let why = api.describe(&answer);
        match answer.status {
            Some(200..300) => return Ok(()),
            // The request had no effect.
            status if answer.never_connected || matches!(status, Some(408 | 429)) => {
                backoff.wait(&answer, &why).await.map_err(Setback::Fatal)?;
            }
            // It may have had, and only the history can tell.
            None | Some(500..) => {
                let waited = backoff.wait(&answer, &why).await;
                if was_resent(api, history, event).await? {
                    return Ok(());
                }
                if may_be_under_way(&answer) {
                    let unsure =
                        format!("{why}. It may yet resend the event: run this again later");
                    return Err(Setback::Fault(unsure));
                }
                waited.map_err(Setback::Fault)?;
            }
            Some(300..=399 | 401 | 403) => return Err(Setback::Fatal(why)),
            Some(_) => return Err(Setback::Refusal(why)),
        }
    }
}

async fn was_resent(api: &Api, history: &mut History, event: &Candidate) -> Result<bool, Setback> {
    let unknown = |why| Setback::Fatal(format!("cannot tell whether the event was resent: {why}"));
    history.catch_up(api).await.map_err(unknown)?;
    let mut later = history.deliveries().rev().take_while(|delivery| delivery.id > event.delivery);
    Ok(later.any(|delivery| delivery.event_id == event.id))
}

/// With no answer, or a gateway's timeout (524 is Cloudflare's), the server may still be working.
fn may_be_under_way(answer: &Answer) -> bool {
    matches!(answer.status, None | Some(504 | 524))
}
