//! Every provider's sample deliveries.

use fiscalhook::internal::{self, PROVIDERS};
use fiscalhook::testing::{self, DeliveryBuilder};
use fiscalhook::{AccessKey, ErrorCode, Event, Kind, Provider, Timestamp, Verifier};
use serde_json::json;

/// It is also Base64, which Standard Webhooks needs.
const SECRET: &str = "whsec_b25seSBmb3Igc2FtcGxlcw==";

fn verifier(provider: Provider) -> Verifier {
    Verifier::new(provider, [SECRET])
        .or_else(|_| Verifier::with_header(provider, [SECRET], "X-Webhook-Token"))
        .unwrap()
}

fn verified(provider: Provider, sample: DeliveryBuilder) -> Event {
    let sent = sample.build().unwrap();
    assert!(!format!("{sent:?} {:?}", verifier(provider)).contains(SECRET));
    verifier(provider).verify(sent.body, sent.headers).unwrap()
}

#[test]
fn each_type_gives_its_kind_and_is_recognised_as_its_providers_alone() {
    for &provider in PROVIDERS {
        for name in provider.event_types() {
            let event =
                verified(provider, testing::delivery(provider, &name.to_uppercase(), SECRET));
            assert_eq!((event.r#type(), event.kind()), (name, internal::kind_of(provider, name)));
            let readers = PROVIDERS.iter().filter(|&&it| internal::is_body_of(it, event.body()));
            let expected = Some(&provider).filter(|_| event.kind() != Kind::Unknown);
            assert_eq!(Vec::from_iter(readers), Vec::from_iter(expected), "{provider} {name}");

            let Some(note) = event.note() else { continue };
            assert!(matches!(note.environment(), None | Some("homologation")), "{provider} {name}");
            assert!(note.access_key().is_none_or(|key| AccessKey::parse(key).is_ok()));
        }
    }
}

#[test]
fn a_cancellation_outranks_an_authorization_and_a_rejection_has_its_reason() {
    for &provider in PROVIDERS {
        let at = Timestamp::from_second(1_800_000_000).unwrap();
        let [rejected, authorized, cancelled] = [Kind::Rejected, Kind::Authorized, Kind::Cancelled]
            .map(|kind| {
                verified(
                    provider,
                    testing::delivery(provider, kind.as_str(), SECRET).created_at(at),
                )
            });
        assert!(rejected.version() < authorized.version(), "{provider}");
        assert!(authorized.version() < cancelled.version(), "{provider}");
        assert!(authorized.created_at().is_none_or(|time| time == at), "{provider}");
        assert_eq!(rejected.note().unwrap().reason().is_none(), provider == Provider::Bling);
    }
}

#[test]
fn a_kind_and_a_ref_mean_the_same_at_every_provider() {
    let kinds = "pending failed rejected authorized denied voided cancelled cancellation_refused \
                 correction_registered correction_refused event_refused";
    for &provider in PROVIDERS {
        let mut made = Vec::new();
        for kind in kinds.split(' ') {
            let sample = testing::delivery(provider, &kind.to_uppercase(), SECRET);
            match sample.data(json!({"ref": "PED-7"})).build() {
                Ok(sent) => {
                    let event = verifier(provider).verify(sent.body, sent.headers).unwrap();
                    let reference = Some("PED-7").filter(|_| provider != Provider::Bling);
                    assert_eq!(
                        (event.kind().as_str(), event.r#ref()),
                        (kind, reference),
                        "{provider}"
                    );
                    made.push(kind);
                }
                Err(error) => assert!(error.to_string().contains("nor the kind of one")),
            }
        }
        assert!(["rejected", "authorized", "cancelled"].iter().all(|kind| made.contains(kind)));
    }
}

#[test]
fn the_providers_own_field_wins_over_ref() {
    let sample = testing::delivery(Provider::Emitza, "authorized", SECRET);
    let event = verified(Provider::Emitza, sample.data(json!({"ref": "a", "externalId": "b"})));
    assert_eq!((event.r#ref(), &event.data()["ref"]), (Some("b"), &json!("a")));
}

#[test]
fn the_last_possible_version_fits_a_float() {
    let sample = testing::delivery(Provider::Bling, "invoice.updated", SECRET);
    let event =
        verified(Provider::Bling, sample.data(json!({"situacao": 2})).created_at(Timestamp::MAX));
    assert!(event.version().is_some_and(|version| version < 1 << 53));
}

#[test]
fn an_id_cannot_be_set_where_the_provider_has_none() {
    let refusal = testing::delivery(Provider::FocusNfe, "autorizado", SECRET).id("1").build();
    assert_eq!(refusal.unwrap_err().code(), ErrorCode::InvalidConfig);
}

#[test]
fn a_verifiers_error_has_a_status_that_its_provider_retries() {
    for &provider in PROVIDERS {
        let status = verifier(provider).verify("{}", "wrong").unwrap_err().http_status();
        assert_eq!(status, if provider == Provider::NfeIo { 503 } else { 401 }, "{provider}");
    }
}
