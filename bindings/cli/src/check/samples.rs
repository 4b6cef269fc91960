//! The genuine events of an audit. Each note's reference starts with `fiscalhook-check-`.

use bridge::{HeaderNames, SchemeKind};
use fiscalhook::testing::{self, Delivery, DeliveryBuilder};
use fiscalhook::{Kind, Result, Timestamp};
use serde_json::json;

use crate::verify;

#[derive(Clone, Copy)]
pub struct Samples<'a> {
    pub names: HeaderNames,
    pub secret: &'a str,
}

impl Samples<'_> {
    /// The authorization of a new note.
    pub fn fresh(self) -> Result<DeliveryBuilder> {
        Ok(self.note(Kind::Authorized, &new_ref()?))
    }

    pub fn note(self, kind: Kind, reference: &str) -> DeliveryBuilder {
        let sample = testing::delivery(self.names.provider, kind.as_str(), self.secret);
        self.with_header(sample).data(json!({"ref": reference}))
    }

    /// An authorization whose data has one more member, spelt exactly as given.
    pub fn with_member(self, json: &str) -> Result<Delivery> {
        let data = json!({"ref": new_ref()?, "fiscalhook": "@"});
        let body = self.fresh()?.data(data).build()?.body;
        let body = String::from_utf8_lossy(&body).replace(r#""@""#, json);
        bridge::signed(self.names, self.secret, body.into(), Timestamp::now().as_second())
    }

    /// It carries a test note's data, so that it too names the test environment.
    pub fn unknown_type(self) -> Result<Delivery> {
        let sample = self.fresh()?.build()?;
        let event =
            verify::verifier(self.names, self.secret)?.verify(sample.body, sample.headers)?;
        let unknown = testing::delivery(self.names.provider, "fiscalhook.check", self.secret);
        self.with_header(unknown).data(event.data()).build()
    }

    /// The empty, unsigned request with which a provider tests a new webhook.
    pub fn handshake(self) -> Result<Delivery> {
        let mut request = self.fresh()?.build()?;
        (request.body, request.headers) = Default::default();
        Ok(request)
    }

    fn with_header(self, sample: DeliveryBuilder) -> DeliveryBuilder {
        match bridge::scheme_kind(self.names.provider) {
            SchemeKind::Token => sample.header(self.names.signature),
            _ => sample,
        }
    }
}

pub fn new_ref() -> Result<String> {
    Ok(format!("fiscalhook-check-{}", bridge::random_hex::<6>()?))
}
