//! What a receiver saw happen, for `lib/src/Internal/Reports.php` to log and to give to observers.

use bridge::{Log, Report, Thrown};
use ext_php_rs::types::Zval;
use fiscalhook::Observation;

use crate::zend::{new_object, value};
use crate::{exception, plain};

/// The log line, and the arguments of an `Observation`. Either may be null.
pub fn fields(report: &Report) -> Zval {
    let line = report.log().map_or_else(Zval::null, line);
    value(vec![line, report.observation().map_or_else(Zval::null, observation)])
}

/// The level and the message.
pub fn line(log: Log) -> Zval {
    value(vec![log.level.as_str().to_owned(), log.message])
}

/// In place of what the user's code threw, it has the number that the library gave that.
fn observation(seen: Observation) -> Zval {
    let error = seen.error.as_deref().and_then(|error| match error.downcast_ref() {
        Some(&Thrown(number)) => Some(value(number)),
        None => error.downcast_ref().map(exception::object),
    });
    plain::map([
        ("outcome", value(seen.outcome.as_str())),
        ("provider", value(seen.provider.as_str())),
        ("account", value(seen.account)),
        ("event", seen.event.map_or_else(Zval::null, new_object)),
        ("attempt", value(seen.attempt)),
        ("seconds", value(seen.duration.as_secs_f64())),
        ("error", error.unwrap_or_else(Zval::null)),
        ("dead", value(seen.dead)),
    ])
}
