//! What a receiver saw happen, for `lib/reports.js` to log and to give to observers.

use bridge::{Log, Report, Thrown};
use fiscalhook::{Error, Observation};
use napi_derive::napi;

use crate::error::Failure;
use crate::record::Encoded;

#[napi(object, object_from_js = false)]
pub struct ReportParts {
    pub line: Option<(&'static str, String)>,
    pub seen: Option<ObservationParts>,
}

#[napi(object, object_from_js = false)]
pub struct ObservationParts {
    pub outcome: &'static str,
    pub provider: &'static str,
    pub account: Option<String>,
    pub record: Option<Encoded>,
    pub attempt: Option<u32>,
    pub seconds: f64,
    /// The number of what the user's code threw.
    pub thrown: Option<u32>,
    /// Or else the core's own error.
    pub failure: Option<Failure>,
    pub dead: bool,
}

impl From<&Report> for ReportParts {
    fn from(report: &Report) -> Self {
        Self { line: report.log().map(line), seen: report.observation().map(Into::into) }
    }
}

impl From<Observation> for ObservationParts {
    fn from(seen: Observation) -> Self {
        let error = seen.error.as_deref();
        Self {
            outcome: seen.outcome.as_str(),
            provider: seen.provider.as_str(),
            account: seen.account,
            record: seen.event.as_ref().map(Encoded::from),
            attempt: seen.attempt,
            seconds: seen.duration.as_secs_f64(),
            thrown: error.and_then(|it| it.downcast_ref()).map(|&Thrown(number)| number),
            failure: error.and_then(|it| it.downcast_ref::<Error>()).cloned().map(Failure::from),
            dead: seen.dead,
        }
    }
}

#[napi]
pub fn signal_line(name: String) -> (&'static str, String) {
    line(Log::of_signal(&name))
}

#[napi]
pub fn failed_observer_line(message: String, trace: String) -> (&'static str, String) {
    line(Log::of_failed_observer(&bridge::Failure { message, trace, thrown: None }))
}

fn line(log: Log) -> (&'static str, String) {
    (log.level.as_str(), log.message)
}
