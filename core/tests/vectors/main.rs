//! Runs the shared conformance vectors.

mod scenario;

use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use base64::prelude::*;
use fiscalhook::{AccessKey, Cnpj, Event, Result, RetrySchedule, Verifier, sign_at};
use serde_json::{Value, json};

#[test]
fn every_vector_gives_its_expected_result() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../vectors");
    let files = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let total: usize = files
        .filter(|path| path.extension() == Some("json".as_ref()))
        .map(|path| run_file(&path))
        .sum();
    assert!(total > 0);
    if let Some(directory) = env::var_os("FISCALHOOK_VECTOR_REPORT") {
        fs::write(Path::new(&directory).join("rust"), total.to_string()).unwrap();
    }
}

fn run_file(path: &Path) -> usize {
    let file: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let run = match text(&file["suite"]) {
        "signatures" | "envelopes" => delivery,
        "identifiers" => identifier,
        "signing" => signing,
        "retries" => retry,
        "scenarios" => scenario::run,
        suite => panic!("no runner for {suite}"),
    };
    let mut ran = 0;
    for case in file["cases"].as_array().unwrap() {
        let name = &case["name"];
        match run(case) {
            Ok(()) => assert_eq!(case["error"], Value::Null, "{name} was accepted"),
            Err(error) => {
                assert_eq!(case["error"], error.code().as_str(), "{name}: {error}");
                let mentions = case["mentions"].as_str().unwrap_or_default();
                assert!(error.to_string().contains(mentions), "{name}: {error}");
            }
        }
        ran += 1;
    }
    assert_eq!(file["count"], ran);
    ran
}

fn delivery(case: &Value) -> Result<()> {
    let secrets = case["secrets"].as_array().unwrap().iter().filter_map(Value::as_str);
    let provider = text(&case["provider"]).parse()?;
    let mut verifier = match case["header"].as_str() {
        Some(header) => Verifier::with_header(provider, secrets, header),
        None => Verifier::new(provider, secrets),
    }?;
    if let Some(seconds) = case["tolerance"].as_u64() {
        verifier = verifier.with_tolerance(Duration::from_secs(seconds));
    }
    if let Some(bytes) = case["max_body"].as_u64() {
        verifier = verifier.with_max_body(bytes as usize);
    }
    let headers = headers(&case["headers"]);
    let now = case["now"].as_i64().unwrap();

    let verified = verifier.verify_at(body(case), &headers, now);
    let unread = verifier.verify_signature_at(body(case), &headers, now);
    let expected = verified.as_ref().err().filter(|_| case["error"] != "invalid_payload");
    assert_eq!(unread.as_ref().err(), expected, "{}", case["name"]);

    let event = verified?;
    let values = json!(event);
    assert_has(&values, &case["event"], case);
    assert_eq!(Event::from_trusted(&values)?, event);
    Ok(())
}

fn identifier(case: &Value) -> Result<()> {
    let parsed = if case["type"] == "cnpj" {
        let cnpj = Cnpj::parse(text(&case["text"]))?;
        json!({
            "value": cnpj.as_str(), "formatted": cnpj.formatted(), "root": cnpj.root(),
            "branch": cnpj.branch(), "check_digits": cnpj.check_digits(),
        })
    } else {
        let key = AccessKey::parse(text(&case["text"]))?;
        json!({
            "value": key.as_str(), "document": key.document().as_str(), "uf": key.uf(),
            "municipality": key.municipality(), "year": key.year(), "month": key.month(),
            "issuer": key.issuer(), "model": key.model(), "series": key.series(),
            "number": key.number(), "emission_type": key.emission_type(), "code": key.code(),
            "check_digit": key.check_digit(),
        })
    };
    assert_has(&parsed, &case["parsed"], case);
    Ok(())
}

fn signing(case: &Value) -> Result<()> {
    let header = sign_at(text(&case["secret"]), body(case), case["now"].as_i64().unwrap())?;
    assert_eq!(case["header"], header, "{}", case["name"]);
    Ok(())
}

fn retry(case: &Value) -> Result<()> {
    let schedule = RetrySchedule::new(text(&case["provider"]).parse()?);
    let delay = schedule.delay_after(case["attempt"].as_u64().unwrap() as u32)?;
    assert_eq!(case["delay"], json!(delay.map(|delay| delay.as_secs())), "{}", case["name"]);
    assert_eq!(case["max_attempts"], schedule.max_attempts());
    Ok(())
}

fn assert_has(actual: &Value, expected: &Value, case: &Value) {
    let expected = expected.as_object().unwrap_or_else(|| panic!("{} was accepted", case["name"]));
    for (key, value) in expected {
        if key == "note" && value.is_object() {
            assert_has(&actual[key], value, case);
        } else {
            assert_eq!(actual.get(key), Some(value), "{}: {key}", case["name"]);
        }
    }
}

fn headers(given: &Value) -> Vec<(&String, &str)> {
    let mut headers = Vec::new();
    for (name, values) in given.as_object().unwrap() {
        let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
        headers.extend(values.iter().map(|value| (name, text(value))));
    }
    headers
}

fn body(case: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(text(&case["body_base64"])).unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
