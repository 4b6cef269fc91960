//! The platform's side: signing deliveries and retrying them.
//!
//! With the feature `delivery`, `Sender` does the rest: endpoints, publishing, delivery and history.

#[cfg(feature = "delivery")]
pub(crate) mod client;
#[cfg(feature = "delivery")]
mod platform;
pub(crate) mod retry;
mod sign;

#[cfg(feature = "delivery")]
pub use platform::{
    Delivery, DeliveryStatus, Endpoint, EndpointSettings, Page, Published, Sender, SenderBuilder,
    SenderError,
};
pub use retry::RetrySchedule;
pub use sign::{sign, sign_at};
