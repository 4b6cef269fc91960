//! The functions that `lib/native.js` calls. A request starts with the name of one.

use bridge::HeaderScan;
use bridge::javascript::{self, record, trusted};
use fiscalhook::{Headers, Result, Verifier};
use serde_json::json;

use crate::request::Request;

pub fn answer(request: &mut Request<'_>) -> Result<Vec<u8>> {
    Ok(match request.text() {
        "recordLayout" => {
            let (note, event) = javascript::record_layout();
            json!({ "note": note, "event": event }).to_string().into()
        }
        "headerNames" => {
            let names = javascript::header_names(request.text(), request.optional_text())?;
            json!(names).to_string().into()
        }
        "maxBody" => bridge::max_body(&verifier(request)?).to_string().into(),
        "verify" => {
            let (verifier, body, headers, now) = delivery(request)?;
            record(&verifier.verify_at(body, headers, now)?)
        }
        "verifySignature" => {
            let (verifier, body, headers, now) = delivery(request)?;
            verifier.verify_signature_at(body, headers, now)?;
            Vec::new()
        }
        "fromTrusted" => record(&trusted(request.text())?),
        "describe" => trusted(request.text())?.to_string().into(),
        "parseCnpj" => javascript::cnpj_parts(request.text())?.into(),
        "parseAccessKey" => javascript::access_key_parts(request.text())?.into(),

        // JavaScript finds these faults, and calls here so that the words are the core's.
        "refuseBody" => return Err(bridge::body_not_raw()),
        "refuseHeaders" => return Err(bridge::headers_unreadable()),
        "refuseSecret" => return Err(bridge::secret_not_text()),
        "refuseIdentifier" => return Err(bridge::identifier_not_text()),
        "refuseType" => return Err(bridge::wrong_type(request.text(), request.text())),
        "refuseConfig" => return Err(bridge::invalid_config(request.text())),
        "panicked" => return Err(bridge::panicked(request.text())),
        name => unreachable!("there is no function {name}"),
    })
}

fn verifier(request: &mut Request<'_>) -> Result<Verifier> {
    let (provider, secrets) = (request.text(), request.list(Request::text));
    let (tolerance, max_body) = (request.number(), request.number());
    bridge::verifier(provider, secrets, tolerance, max_body, request.optional_text())
}

fn delivery<'a>(request: &mut Request<'a>) -> Result<(Verifier, &'a [u8], HeaderScan<'a>, i64)> {
    let (verifier, body) = (verifier(request)?, request.bytes());
    let names = bridge::header_names(&verifier);
    // The signature header's value, or else null and every header as a pair.
    let headers = match request.optional_text() {
        Some(value) => value.scan(names),
        None => {
            let pairs = request.list(|pair| (pair.text(), pair.optional_text()));
            javascript::scan(names, pairs.into_iter())?
        }
    };
    Ok((verifier, body, headers, bridge::now(request.number())?))
}
