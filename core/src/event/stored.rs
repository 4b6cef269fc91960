//! An event that was read from a store, which keeps the identity that it was stored with.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Body, Event, Identity};
use crate::{Kind, Provider, Result};

/// Read from the row's own columns, so it holds even if the body is damaged or read differently.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StoredIdentity {
    /// The keys hold only for this namespace and account.
    pub namespace: String,
    pub account: String,
    pub key: Vec<u8>,
    pub note_key: Option<Vec<u8>>,
    pub id: String,
    pub r#type: String,
    pub r#ref: Option<String>,
    pub is_damaged: bool,
}

impl Event {
    /// Stands in for a damaged row, so that it can be listed and removed. Its kind is unknown, and
    /// nothing is read from its body.
    pub(crate) fn unreadable(provider: Provider, body: &str, signed_at: Timestamp) -> Self {
        let identity = Identity {
            id: String::new().into(),
            r#type: String::new(),
            kind: Kind::Unknown,
            document: None,
            r#ref: None,
        };
        Self::new(provider, identity, Body::unread(body), signed_at)
    }

    /// Gives an event that was just read the identity of its row.
    pub(crate) fn with_stored(mut self, stored: StoredIdentity) -> Self {
        let identity = &mut Arc::get_mut(&mut self.decoded).expect("it has no clone yet").identity;
        // An id with a lone surrogate is exact only as it was read from the body.
        if identity.id.as_str() != stored.id {
            identity.id = stored.id.clone().into();
        }
        (identity.r#type, identity.r#ref) = (stored.r#type.clone(), stored.r#ref.clone());
        let event = self.with_account(Some(&stored.account));
        Self { stored: Some(Arc::new(stored)), ..event }
    }

    pub(crate) fn stored(&self) -> Option<&StoredIdentity> {
        self.stored.as_deref()
    }

    /// [`from_trusted`](Self::from_trusted), for values that may also have a `stored` identity.
    pub(crate) fn from_stored_values(values: &Value) -> Result<Self> {
        let Ok(identity) = StoredIdentity::deserialize(&values["stored"]) else {
            return Self::from_trusted(values);
        };
        let text = |key: &str| values[key].as_str().unwrap_or_default();
        let event = if identity.is_damaged {
            Self::unreadable(text("provider").parse()?, text("body"), Timestamp::UNIX_EPOCH)
        } else {
            Self::from_trusted(values)?
        };
        Ok(event.with_stored(identity))
    }
}
