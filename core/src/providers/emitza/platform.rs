//! How emitza writes its events.

use jiff::Timestamp;

use crate::providers::platform::{ApiLanguage, EnvelopeField, Platform};
use crate::{Result, clock, random};

pub(super) static PLATFORM: Platform = Platform {
    envelope: &[
        ("id", EnvelopeField::Id),
        ("event", EnvelopeField::Type),
        ("createdAt", EnvelopeField::CreatedAt),
        ("data", EnvelopeField::Data),
    ],
    max_endpoints: 5,
    can_subscribe_to_test: true,
    api: ApiLanguage::English,
    new_id: object_id,
    time: clock::format,
    body: |draft| PLATFORM.write_envelope(draft),
};

/// A MongoDB ObjectId: the time in seconds, then random bytes.
fn object_id(now: Timestamp) -> Result<String> {
    Ok(format!("{:08x}{}", now.as_second() as u32, hex::encode(random::bytes::<8>()?)))
}
