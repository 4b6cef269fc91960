//! The platform's side: signing deliveries and retrying them.
//!
//! With the feature `delivery` or `delivery-postgres`, `Sender` does the rest: endpoints,
//! publishing, delivery and history.

#[cfg(feature = "_sender")]
pub(crate) mod client;
#[cfg(feature = "_sender")]
mod platform;
pub(crate) mod retry;
mod sign;
#[cfg(feature = "_sender")]
mod socket;

#[cfg(feature = "_sender")]
pub use platform::{
    Delivery, DeliveryStatus, Endpoint, EndpointSettings, Page, Published, Sender, SenderBuilder,
    SenderError,
};
pub use retry::RetrySchedule;
pub use sign::{sign, sign_at};
