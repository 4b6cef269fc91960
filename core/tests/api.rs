//! What the vectors cannot say: Rust's own argument types, printing and the sample deliveries.

use std::collections::HashMap;

use fiscalhook::{
    AccessKey, Cnpj, ErrorClass, ErrorCode, Event, Kind, Provider, Timestamp, Verifier, sign,
    testing,
};
use serde_json::json;

const SECRET: &str = "whsec_api_test";
const PROVIDERS: [Provider; 2] = [Provider::EmissorNfe, Provider::Emitza];

fn verify(provider: Provider, builder: testing::DeliveryBuilder) -> Event {
    let delivery = builder.build().unwrap();
    Verifier::new(provider, [SECRET]).unwrap().verify(delivery.body, delivery.headers).unwrap()
}

fn authorized() -> testing::DeliveryBuilder {
    testing::delivery(Provider::EmissorNfe, "nfe.autorizada", SECRET)
}

#[test]
fn headers_come_as_a_value_a_map_or_pairs() {
    let verifier = Verifier::new(Provider::Emitza, [SECRET]).unwrap();
    let value = sign(SECRET, "{}").unwrap();
    let mut map = http::HeaderMap::new();
    map.insert("x-fiscal-signature", value.parse().unwrap());

    assert_eq!(verifier.verify_signature("{}", Some(&value)), Ok(()));
    assert_eq!(verifier.verify_signature("{}", &map), Ok(()));
    assert_eq!(verifier.verify_signature("{}", [("X-FISCAL-SIGNATURE", &value)]), Ok(()));
    let environ = HashMap::from([("HTTP_X_FISCAL_SIGNATURE", &value)]);
    assert_eq!(verifier.verify_signature("{}", environ), Ok(()));
    let error = verifier.verify_signature("{}", None::<&str>).unwrap_err();
    assert_eq!((error.class(), error.http_status()), (ErrorClass::Verification, 401));
}

#[test]
fn no_output_holds_the_secret_or_the_expected_signature() {
    let verifier = Verifier::new(Provider::Emitza, [SECRET]).unwrap();
    let right = sign(SECRET, "{}").unwrap();
    let mismatch = verifier.verify("{}", right.replace("t=", "t=0")).unwrap_err();
    let swapped_provider = SECRET.parse::<Provider>().unwrap_err();
    let swapped_type = testing::delivery(Provider::Emitza, SECRET, "nfe.authorized").build();
    let output = format!(
        "{verifier:?} {mismatch:?} {swapped_provider:?} {swapped_type:?} {:?}",
        authorized()
    );
    assert!(!output.contains(SECRET) && !output.contains(&right[right.len() - 64..]), "{output}");
}

#[test]
fn an_event_prints_on_one_short_line_whatever_its_text() {
    let event = verify(
        Provider::EmissorNfe,
        authorized().id("a\n\u{1b}[31m").data(json!({"ref": "x".repeat(10_000)})),
    );
    let expected =
        format!(r#"emissornfe "nfe.autorizada" id="a\n\u{{1b}}[31m" ref="{}"..."#, "x".repeat(100));
    assert_eq!(event.to_string(), expected);
}

#[test]
fn every_event_type_has_a_sample_with_valid_identifiers() {
    assert_eq!(PROVIDERS.map(|provider| provider.event_types().count()), [12, 16]);
    for provider in PROVIDERS {
        for event_type in provider.event_types() {
            let event = verify(provider, testing::delivery(provider, event_type, SECRET));
            assert_eq!(event.r#type(), event_type);
            assert!(event.created_at().is_some() && event.data().is_object());
            assert!(event.issuer_cnpj().is_none_or(|cnpj| Cnpj::parse(cnpj).is_ok()));
            let Some(note) = event.note() else { continue };
            assert_eq!(note.environment(), Some("homologation"));
            assert!(event.r#ref().is_some() && note.number().is_some());
            if let Some(key) =
                note.access_key().or((event.kind() == Kind::Authorized).then_some(""))
            {
                let key = AccessKey::parse(key).unwrap();
                assert_eq!(
                    (Some(key.document()), Some(key.number())),
                    (event.document(), note.number())
                );
            }
        }
    }
}

#[test]
fn a_sample_is_written_as_its_provider_writes() {
    let at: Timestamp = "2026-10-04T12:50:12.204-03:00".parse().unwrap();
    let build = |provider, event_type| {
        let builder = testing::delivery(provider, event_type, SECRET).id("e-1").created_at(at);
        builder.data(json!({"message": "ç/😀"})).now(1_800_000_000).build().unwrap()
    };
    let ours = build(Provider::EmissorNfe, "webhook.teste");
    let body = r#"{"id":"e-1","evento":"webhook.teste","criado_em":"2026-10-04T15:50:12+00:00","dados":{"mensagem":"Evento de teste do emissor de NF-e.","message":"\u00e7\/\ud83d\ude00"}}"#;
    assert_eq!(ours.body, body.as_bytes());
    let headers = HashMap::<_, _>::from_iter(ours.headers);
    assert_eq!(headers["X-Webhook-Id"], "e-1");
    assert_eq!(headers["X-Webhook-Event"], "webhook.teste");
    assert_eq!(headers["X-Webhook-Timestamp"], "1800000000");
    assert_eq!(headers["User-Agent"], "EmissorNFe-Webhooks/1.0");

    let theirs = build(Provider::Emitza, "webhook.test");
    let body = r#"{"id":"e-1","event":"webhook.test","createdAt":"2026-10-04T15:50:12.204Z","data":{"message":"ç/😀"}}"#;
    assert_eq!(theirs.body, body.as_bytes());
    assert!(theirs.headers.contains(&("X-Fiscal-Delivery", "e-1".into())));
}

#[test]
fn samples_of_one_external_id_are_one_note_with_fresh_event_ids() {
    let sample = |event_type, reference| {
        let builder = testing::delivery(Provider::Emitza, event_type, SECRET);
        verify(Provider::Emitza, builder.data(json!({"externalId": reference})))
    };
    let events = [
        sample("nfe.authorized", "a"),
        sample("nfe.cancelled", "a"),
        sample("nfe.authorized", "b"),
    ];
    let notes = events.each_ref().map(|event| event.note().unwrap().id());
    assert!(notes[0] == notes[1] && notes[0] != notes[2]);
    assert_ne!(events[0].id(), events[1].id());
}

#[test]
fn a_sample_takes_a_new_type_but_not_a_slip() {
    let event = verify(Provider::Emitza, testing::delivery(Provider::Emitza, "nfe.new", SECRET));
    assert_eq!(event.kind(), Kind::Unknown);
    for slip in ["autorizada", "voided", "nfe.autorizada", ""] {
        let error = testing::delivery(Provider::Emitza, slip, SECRET).build().unwrap_err();
        assert!(error.to_string().contains("nfe.authorized"), "{error}");
    }
    assert_eq!(authorized().data([1]).build().unwrap_err().code(), ErrorCode::InvalidConfig);
}

#[test]
fn an_id_cannot_break_out_of_its_header() {
    let delivery = authorized().id("a\r\nX-Evil: 1").build().unwrap();
    assert!(delivery.headers.contains(&("X-Webhook-Id", r"a\r\nX-Evil: 1".into())));
}

#[test]
fn data_survives_the_deepest_nesting_and_a_number_beyond_a_float() {
    let data_of = |data: &str| {
        let body = format!(r#"{{"id":"e","event":"x","data":{data}}}"#);
        let verifier = Verifier::new(Provider::Emitza, [SECRET]).unwrap();
        verifier.verify(&body, sign(SECRET, &body).unwrap()).unwrap().data().clone()
    };
    let deep = "[".repeat(127) + &"]".repeat(127);
    assert_eq!(data_of(&deep).to_string(), deep);
    assert_eq!(data_of(r#"{"a":[1,1e999],"b":2}"#), json!({"a": [1, null], "b": 2}));
    assert_eq!(data_of(r#"["1e999\"",-1E+999,-1.5]"#), json!(["1e999\"", null, -1.5]));
    let around = |inner: &str| "[".repeat(120) + inner + &"]".repeat(120);
    assert_eq!(data_of(&around(&"9".repeat(1 << 20))).to_string(), around("null"));
}

#[test]
fn trusted_values_keep_what_the_body_does_not_say() {
    let mut values = json!(verify(Provider::EmissorNfe, authorized()));
    values["stale"] = json!(true);
    values["account"] = json!("shop");
    assert_eq!(json!(Event::from_trusted(&values).unwrap()), values);
    assert_eq!(Event::from_trusted(&json!([])).unwrap_err().code(), ErrorCode::InvalidConfig);
}

#[test]
fn the_envelope_of_a_voided_range_repeats_no_ref() {
    let range = testing::delivery(Provider::EmissorNfe, "inutilizacao.registrada", SECRET);
    let event = verify(Provider::EmissorNfe, range.data(json!({"ref": "P-1"})));
    assert_eq!((event.r#ref(), &event.data()["ref"]), (None, &json!("P-1")));
}

#[test]
fn a_panic_reaches_a_binding_as_an_error() {
    let error = fiscalhook::internal::guard::<(), fiscalhook::Error>(|| panic!("on purpose"));
    assert_eq!(error.unwrap_err().code(), ErrorCode::InternalError);
}

#[test]
fn a_body_that_changed_on_its_way_is_blamed_and_the_secret_is_not() {
    for (provider, event_type, code) in [
        (Provider::EmissorNfe, "nfe.autorizada", ErrorCode::SignatureMismatch),
        (Provider::Bling, "invoice.updated", ErrorCode::SignatureMismatch),
        (Provider::Asaas, "INVOICE_AUTHORIZED", ErrorCode::InvalidPayload),
    ] {
        let sent = testing::delivery(provider, event_type, SECRET).build().unwrap();
        let refusal = |secret, body: &[u8]| {
            Verifier::new(provider, [secret]).unwrap().verify(body, &sent.headers).unwrap_err()
        };
        for (body, cause) in [
            (&b""[..], "missing"),
            (b"\r\n", "missing"),
            (b"\x1f\x8b\x08\x00", "compressed"),
            (b"eyJpZCI6MX0=", "base64"),
            (b"%7B%22id%22%3A1%7D=", "form"),
            (b"[object Object]", "not a JSON object"),
        ] {
            let error = refusal(SECRET, body);
            let message = error.to_string();
            assert_eq!(error.code(), code);
            assert!(message.contains(cause) && !message.contains("secret"), "{message}");
        }
        assert!(!refusal("another", sent.body.as_ref()).to_string().contains("on its way"));
    }
}
