//! emitza.

use super::{EnvelopeField, Facts, NoteField};
use crate::{Document, Kind};

pub(super) static FACTS: Facts = Facts {
    name: "emitza",
    signature_header: "X-Fiscal-Signature",
    id_header: "X-Fiscal-Delivery",
    type_header: "X-Fiscal-Event",
    timestamp_header: None,
    user_agent: None,
    events: &[
        ("nfe.authorized", Kind::Authorized),
        ("nfse.authorized", Kind::Authorized),
        ("nfe.rejected", Kind::Rejected),
        ("nfse.rejected", Kind::Rejected),
        ("nfe.denied", Kind::Denied),
        ("nfe.failed", Kind::Failed),
        ("nfse.failed", Kind::Failed),
        ("nfe.cancelled", Kind::Cancelled),
        ("nfse.cancelled", Kind::Cancelled),
        ("nfe.correction_registered", Kind::CorrectionRegistered),
        ("nfe.event_rejected", Kind::EventRefused),
        ("nfse.event_rejected", Kind::EventRefused),
        ("nfe.disabled", Kind::RangeVoided),
        ("certificate.expiring", Kind::CertificateExpiring),
        ("certificate.expired", Kind::CertificateExpired),
        ("webhook.test", Kind::Test),
    ],
    documents: &[("nfe", Document::Nfe), ("nfse", Document::Nfse)],
    envelope: &[
        ("id", EnvelopeField::Id),
        ("event", EnvelopeField::Type),
        ("createdAt", EnvelopeField::CreatedAt),
        ("data", EnvelopeField::Data),
    ],
    note: &[
        ("id", NoteField::Id),
        ("externalId", NoteField::Ref),
        ("companyId", NoteField::CompanyId),
        ("environment", NoteField::Environment),
        ("series", NoteField::Series),
        ("number", NoteField::Number),
        ("accessKey", NoteField::AccessKey),
        ("protocol", NoteField::Protocol),
        ("authorizedAt", NoteField::AuthorizedAt),
    ],
    retry_delays: &[60, 300, 900, 3_600, 10_800, 21_600, 43_200],
    max_endpoints: 5,
};
