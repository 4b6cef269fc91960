//! What every provider's sample deliveries share.

use jiff::Timestamp;
use jiff::tz::offset;
use sha2::{Digest, Sha256};

use super::Object;
use crate::fiscal::check_digit;
use crate::{Error, Kind, Result, random};

/// The company of the providers' own examples.
pub(super) const ISSUER: &str = "11222333000181";

pub(super) const PROTOCOL: &str = "135260000000007";

/// How a provider writes a realistic body for tests.
pub(crate) struct Samples {
    pub body: fn(SampleRequest<'_>) -> Result<String>,
    /// The key under which a sample's data holds the user's reference.
    pub ref_key: &'static str,
}

/// The sample that is wanted.
pub(crate) struct SampleRequest<'a> {
    pub event_type: &'a str,
    pub kind: Kind,
    /// `None` asks for a fresh one.
    pub id: Option<String>,
    pub created_at: Timestamp,
    pub now: Timestamp,
    /// Fields to lay over the sample's data.
    pub overrides: Object,
}

impl SampleRequest<'_> {
    /// The id that was asked for, or a fresh one.
    pub(super) fn event_id(&self) -> Result<String> {
        let fresh =
            || Ok(uuid::Builder::from_random_bytes(random::bytes()?).into_uuid().to_string());
        self.id.clone().map_or_else(fresh, Ok)
    }

    /// For a provider that gives its events no id.
    pub(super) fn refuse_id(&self) -> Result<()> {
        if self.id.is_some() {
            return Err(Error::config(
                "this provider's events have no id to set: send the same delivery twice for a duplicate",
            ));
        }
        Ok(())
    }

    /// Hex digits that follow the user's reference, so that samples with one reference are one note.
    pub(super) fn note_id(&self, ref_key: &str) -> String {
        hex::encode(Sha256::digest(self.overrides.get(ref_key).unwrap_or_default()))
    }

    /// [`note_id`](Self::note_id) as a UUID.
    pub(super) fn note_uuid(&self, ref_key: &str) -> String {
        let digits = &self.note_id(ref_key)[..32];
        uuid::Uuid::parse_str(digits).unwrap_or_default().to_string()
    }

    /// An NF-e's key, for the kinds in which it has one.
    pub(super) fn access_key(&self) -> Option<String> {
        let has_key =
            !matches!(self.kind, Kind::Pending | Kind::Failed | Kind::Rejected | Kind::Voided);
        has_key.then(|| with_check_digit(format!("352610{ISSUER}55001000000007144550508")))
    }

    /// SEFAZ's code and message for the kind.
    pub(super) fn sefaz_answer(&self) -> Option<(u16, &'static str)> {
        Some(match self.kind {
            Kind::Authorized => (100, "Autorizado o uso da NF-e"),
            Kind::Rejected => (778, "Rejeição: Informado NCM inexistente"),
            Kind::Denied => (302, "Uso Denegado: Irregularidade fiscal do destinatário"),
            Kind::Voided => (102, "Inutilização de número homologado"),
            Kind::Cancelled => (135, "Evento registrado e vinculado a NF-e"),
            Kind::CancellationRefused => (501, "Rejeição: Prazo de cancelamento esgotado"),
            _ => return None,
        })
    }

    /// A body that is the note itself, with the type under `type_key`.
    pub(super) fn flat_body(self, mut note: Object, type_key: &str) -> Result<String> {
        self.refuse_id()?;
        note.merge(self.overrides);
        note.set(type_key, self.event_type);
        Ok(note.to_string())
    }

    /// A body with the note under `note_key`.
    pub(super) fn nested_body(
        self,
        mut envelope: Object,
        note_key: &str,
        mut note: Object,
    ) -> String {
        note.merge(self.overrides);
        envelope.set_json(note_key, note.to_string());
        envelope.to_string()
    }
}

/// A time with no offset, as in `2026-10-04 15:50:12`.
pub(super) fn brasilia_time(time: Timestamp) -> String {
    offset(-3).to_datetime(time).strftime("%F %T").to_string()
}

/// Ends a sample access key with its right check digit.
pub(super) fn with_check_digit(mut key: String) -> String {
    key.push(check_digit(&key));
    key
}
