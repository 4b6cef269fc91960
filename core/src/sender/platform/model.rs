//! The endpoints and deliveries that a sender shows its caller.

use crate::Timestamp;

/// A URL that receives an account's events. Its secret is shown only when it is made.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Endpoint {
    /// Its id, in the provider's form.
    pub id: String,
    /// Where deliveries go.
    pub url: String,
    /// The types that it gets, in alphabetical order. `None` is all.
    pub events: Option<Vec<String>>,
    /// The company whose events it gets. `None` is all.
    pub issuer_cnpj: Option<String>,
    /// The user's own words.
    pub description: Option<String>,
    /// `false` while it is paused.
    pub active: bool,
    /// When it was created.
    pub created_at: Timestamp,
}

/// Where a delivery stands.
// The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeliveryStatus {
    /// Waiting for an attempt, or in one.
    Pending = 0,
    /// An attempt got 2xx in time.
    Delivered = 1,
    /// Every attempt failed, or what was stored cannot be read. It can be resent.
    Failed = 2,
}

/// One event on its way to one endpoint.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// The delivery's own number.
    pub id: i64,
    /// The event's type.
    pub event_type: String,
    /// The id in the body, which a resend keeps.
    pub event_id: String,
    /// Where it stands.
    pub status: DeliveryStatus,
    /// How many attempts have ended.
    pub attempts: u32,
    /// When a pending delivery is due. During an attempt, when it is due if that attempt is lost.
    pub next_attempt_at: Option<Timestamp>,
    /// The last attempt's HTTP status, if one came.
    pub last_http_status: Option<u16>,
    /// Why the last attempt failed, or which stored value cannot be read.
    pub last_error: Option<String>,
    /// Up to 1 KiB of the last response's body.
    pub last_response: Option<String>,
    /// When it was delivered.
    pub delivered_at: Option<Timestamp>,
    /// When it was added.
    pub created_at: Timestamp,
}

/// A page of an endpoint's history.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// Newest first.
    pub deliveries: Vec<Delivery>,
    /// How many there are on all pages.
    pub total: u64,
}

impl Page {
    /// How many deliveries a full page has.
    pub const SIZE: u32 = 25;
}
