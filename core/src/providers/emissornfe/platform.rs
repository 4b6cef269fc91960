//! How EmissorNFe writes its events.

use super::SPEC;
use crate::providers::platform::{ApiLanguage, Draft, EnvelopeField, Platform};
use crate::{Kind, random};

pub(super) static PLATFORM: Platform = Platform {
    envelope: &[
        ("id", EnvelopeField::Id),
        ("evento", EnvelopeField::Type),
        ("criado_em", EnvelopeField::CreatedAt),
        ("cnpj_emitente", EnvelopeField::IssuerCnpj),
        ("ref", EnvelopeField::Ref),
        ("evento_id", EnvelopeField::RelatedEventId),
        ("dados", EnvelopeField::Data),
    ],
    max_endpoints: 10,
    can_subscribe_to_test: false,
    api: ApiLanguage::Portuguese,
    new_id: |_| Ok(uuid::Builder::from_random_bytes(random::bytes()?).into_uuid().to_string()),
    time: |time| time.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string(),
    body,
};

/// The envelope repeats the issuer and the `ref` of its data, unless the draft has its own. The
/// event of a range of numbers is about no note, so it never has a `ref`.
fn body(mut draft: Draft<'_>) -> String {
    draft.issuer_cnpj = draft.issuer_cnpj.or(draft.data.get("cnpj_emitente"));
    draft.r#ref = match SPEC.kind_of(draft.event_type) {
        Kind::RangeVoided | Kind::RangeVoidRefused => None,
        _ => draft.r#ref.or(draft.data.get("ref")),
    };
    escape_like_php(&PLATFORM.write_envelope(draft))
}

/// PHP's `json_encode` escapes slashes and all but ASCII. Both occur only inside strings.
fn escape_like_php(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    let mut chars = json.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => escaped.extend([Some(c), chars.next()].into_iter().flatten()),
            '/' => escaped.push_str("\\/"),
            _ if c.is_ascii() => escaped.push(c),
            _ => {
                let mut units = [0; 2];
                escaped
                    .extend(c.encode_utf16(&mut units).iter().map(|unit| format!("\\u{unit:04x}")));
            }
        }
    }
    escaped
}
