//! Seeded property tests of the header parser, the signature and the envelope reader.

use fiscalhook::{AccessKey, Cnpj, ErrorCode, Provider, Verifier, sign_at};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const SECRET: &str = "whsec_properties";
const NOW: i64 = 1_800_000_000;

fn verifier() -> Verifier {
    Verifier::new(Provider::EmissorNfe, [SECRET]).unwrap()
}

fn check(body: &[u8], header: &[u8]) -> Result<(), ErrorCode> {
    verifier().verify_signature_at(body, header, NOW).map_err(|error| error.code())
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        r#"[\[\]{}",:\\a-cç😀\n ]{0,8}"#.prop_map(Value::from),
    ];
    let key = "ref|serie|valor_total|eventos|autorizada_em|dados|[a-c{}\"]{0,2}";
    leaf.prop_recursive(4, 32, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            prop::collection::btree_map(key, inner, 0..5).prop_map(|members| json!(members)),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_signed_verifies(body: Vec<u8>, secret in "whsec_\\PC{0,90}", skew in -300..=300_i64) {
        let header = sign_at(&secret, &body, NOW + skew).unwrap();
        let verifier = Verifier::new(Provider::Emitza, [&secret]).unwrap();
        prop_assert_eq!(verifier.verify_signature_at(&body, &header, NOW), Ok(()));
    }

    #[test]
    fn any_changed_byte_of_the_body_fails(body in prop::collection::vec(any::<u8>(), 1..80), flip in 1..=255_u8) {
        let header = sign_at(SECRET, &body, NOW).unwrap();
        for at in 0..body.len() {
            let mut changed = body.clone();
            changed[at] ^= flip;
            prop_assert_eq!(check(&changed, header.as_bytes()), Err(ErrorCode::SignatureMismatch));
        }
    }

    #[test]
    fn any_changed_byte_of_the_header_fails_unless_it_is_the_case_of_a_hex_digit(body: Vec<u8>, flip in 1..=255_u8) {
        let header = sign_at(SECRET, &body, NOW).unwrap().into_bytes();
        for at in 0..header.len() {
            let mut changed = header.clone();
            changed[at] ^= flip;
            let same_digit = at >= header.len() - 64 && changed.eq_ignore_ascii_case(&header);
            prop_assert_eq!(check(&body, &changed).is_ok(), same_digit);
        }
    }

    #[test]
    fn order_space_and_unknown_fields_do_not_matter(
        fields in prop::collection::vec("[a-su-z]{1,3}(=[ -+\\--~]{0,9})?|v1=[0-9a-f]{0,64}|", 0..5)
            .prop_map(|mut fields| {
                fields.extend(sign_at(SECRET, "{}", NOW).unwrap().split(',').map(String::from));
                fields
            })
            .prop_shuffle(),
        comma in "[ \t]{0,2},[ \t]{0,2}",
    ) {
        prop_assert_eq!(check(b"{}", fields.join(&comma).as_bytes()), Ok(()));
    }

    #[test]
    fn a_header_made_without_the_secret_is_refused(
        header in prop_oneof![
            any::<Vec<u8>>(),
            "((t|v1|)=?([0-9]{0,20}|[0-9a-f]{64}|\\PC{0,3}),? ?){0,5}".prop_map(String::into_bytes),
        ],
    ) {
        use ErrorCode::*;
        let refused = matches!(check(b"{}", &header), Err(MissingSignature | MalformedSignature | SignatureMismatch));
        prop_assert!(refused);
    }

    #[test]
    fn any_data_comes_back_whole(data in any_json(), other in any_json(), pretty: bool, key in "[az]") {
        let envelope = json!({"id": "e-1", "evento": "nfe.autorizada", "dados": data, key: other});
        let body = if pretty { format!("{envelope:#}") } else { envelope.to_string() };
        let event = verifier().verify_at(&body, sign_at(SECRET, &body, NOW).unwrap(), NOW).unwrap();
        prop_assert_eq!(event.data(), &data);
        if let Some(reference) = data["ref"].as_str() {
            prop_assert_eq!(event.r#ref(), Some(reference));
        }
    }

    #[test]
    fn text_parses_as_an_identifier_or_is_refused(text in "\\PC{0,60}|[0-9A-Zç./-]{14}|[0-9]{44}|[0-9]{50}") {
        for error in [Cnpj::parse(&text).err(), AccessKey::parse(&text).err()].into_iter().flatten() {
            prop_assert_eq!(error.code(), ErrorCode::InvalidIdentifier);
        }
    }
}

#[test]
fn the_limit_on_nesting_is_the_same_wherever_a_value_stands() {
    let places = [(r#""other":@"#, 1), (r#""dados":@"#, 1), (r#""dados":{"eventos":@}"#, 2)];
    for ((member, around), (open, close)) in
        places.into_iter().flat_map(|it| [(it, ("[", "]")), (it, (r#"{"a":"#, "}"))])
    {
        let is_taken = |depth: usize| {
            let value = [open.repeat(depth - around), close.repeat(depth - around)].join("0");
            let body = format!(r#"{{"id":"e","evento":"x",{}}}"#, member.replace('@', &value));
            verifier().verify_at(&body, sign_at(SECRET, &body, NOW).unwrap(), NOW).is_ok()
        };
        assert_eq!([128, 129, 100_000].map(is_taken), [true, false, false], "{member} {open}");
    }
}

#[test]
fn a_damaged_body_is_an_event_exactly_when_it_is_still_an_envelope() {
    let whole = r#"{"id":"e","dados":{"status":"longer than sixteen bytes","ref":"a\/b","x":[1.5, {"y":null,"\n": ["z",[],{}]}],"n":10} , "evento":"nfe.autorizada"}"#;
    let replacements = (0..128).map(|byte| char::from(byte).to_string()).chain([String::new()]);
    for (replacement, at) in
        replacements.flat_map(|it| (0..whole.len()).map(move |at| (it.clone(), at)))
    {
        let body = [&whole[..at], &replacement, &whole[at + 1..]].concat();
        let event = verifier().verify_at(&body, sign_at(SECRET, &body, NOW).unwrap(), NOW);
        let envelope = serde_json::from_str::<Value>(&body).ok().filter(|json| {
            ["id", "evento"].iter().all(|key| json[key].as_str().is_some_and(|it| !it.is_empty()))
        });
        let data = event.ok().map(|event| event.data().clone());
        assert_eq!(data, envelope.map(|json| json["dados"].clone()), "{body:?}");
    }
}
