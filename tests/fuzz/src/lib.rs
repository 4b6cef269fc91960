//! What the fuzz targets share.

use fiscalhook::{Event, Provider};

/// It is also Base64, which Standard Webhooks needs.
pub const SECRET: &str = "whsec_ZnV6emluZyBvbmx5";
pub const NOW: i64 = 1_700_000_000;

/// The provider that an input's first byte chooses, and the rest of the input.
pub fn choose_provider(input: &[u8]) -> Option<(Provider, &[u8])> {
    let (&first, rest) = input.split_first()?;
    Some((bridge::PROVIDERS[usize::from(first) % bridge::PROVIDERS.len()], rest))
}

/// Reads every field, as each binding does, and sends the event through a job queue.
pub fn check_event(event: &Event) {
    assert!(!event.to_string().contains(char::is_control));
    bridge::javascript::record(event);
    let values = serde_json::to_value(event).unwrap();
    let again = Event::from_trusted(&values).unwrap();
    assert_eq!(serde_json::to_value(&again).unwrap(), values);
}
