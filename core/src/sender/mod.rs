//! The platform's side: signing deliveries and retrying them.

pub(crate) mod retry;
mod sign;
pub(crate) mod wire;

pub use retry::RetrySchedule;
pub use sign::{sign, sign_at};
