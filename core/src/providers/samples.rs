//! What every provider's sample deliveries share.

use jiff::Timestamp;

use super::Object;
use crate::Result;
use crate::fiscal::check_digit;

/// The company of the providers' own examples.
pub(super) const ISSUER: &str = "11222333000181";

/// How a provider writes a realistic body for tests.
pub(crate) struct Samples {
    pub body: fn(SampleRequest<'_>) -> Result<String>,
    /// The key under which a sample's data holds the user's reference.
    pub ref_key: &'static str,
}

/// The sample that is wanted.
pub(crate) struct SampleRequest<'a> {
    pub event_type: &'a str,
    /// `None` asks for a fresh one.
    pub id: Option<String>,
    pub created_at: Timestamp,
    pub now: Timestamp,
    /// Fields to lay over the sample's data.
    pub overrides: Object,
}

/// Ends a sample access key with its right check digit.
pub(super) fn with_check_digit(mut key: String) -> String {
    key.push(check_digit(&key));
    key
}
