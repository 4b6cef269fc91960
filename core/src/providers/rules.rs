//! What a provider expects of a receiver's answer, and what it does when it gets no such answer.

/// A provider's rules of delivery.
#[derive(Debug)]
pub struct Rules {
    /// Seconds that it waits after each failed attempt. Empty if it does not publish them.
    pub retry_delays: &'static [u64],
    /// Seconds that it waits for an answer.
    pub time_limit: u64,
    /// Whether it takes any 2xx other than 200 for a failure.
    pub needs_200: bool,
    /// The statuses after which it drops the event, and does not try again.
    pub gives_up_on: &'static [u16],
    /// Whether it tests a new webhook with an empty, unsigned POST, which must get 200.
    pub has_handshake: bool,
}

impl Rules {
    /// What is assumed where a provider says nothing.
    pub(super) const USUAL: Self = Self {
        retry_delays: &[],
        time_limit: 10,
        needs_200: false,
        gives_up_on: &[],
        has_handshake: false,
    };
}
