//! Reads `--since` in the forms that people type.

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};

/// September 2001. A smaller number is more likely days without their unit, or a date.
const FIRST_UNIX_TIME: i64 = 1_000_000_000;

pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    let (text, now) = (text.trim(), Timestamp::now());
    let time = instant(text).or_else(|| before(now, text)).ok_or(
        "it must be like 3d, 36h, 2026-10-04, \"2026-10-04 15:50\", 2026-10-04T15:50:12-03:00, \
         or Unix seconds",
    )?;
    if time > now {
        return Err("it is in the future");
    }
    Ok(time)
}

fn instant(text: &str) -> Option<Timestamp> {
    if let Ok(seconds @ FIRST_UNIX_TIME..) = text.parse() {
        return Timestamp::from_second(seconds).ok();
    }
    // If the user meant a Brazilian time, UTC starts earlier, and so leaves out no event.
    let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse().ok().or_else(in_utc)
}

fn before(now: Timestamp, text: &str) -> Option<Timestamp> {
    let span = text.parse::<Span>().ok()?.abs();
    now.checked_sub(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?).ok()
}
