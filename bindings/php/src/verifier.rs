//! `Fiscalhook\Verifier`.

use bridge::HeaderScan;
use ext_php_rs::types::Zval;
use fiscalhook::{Event, Result, Verifier};

use crate::arguments::{self, optional_number};
use crate::zend::{Call, Class, Entry, Function, Type, handler, new_object};

impl Class for Verifier {
    const NAME: &str = "Fiscalhook\\Verifier";
    const METHODS: &[Function] = &[
        Function::new("__construct", handler!(construct))
            .required(&["provider", "secrets"])
            .optional(&["tolerance", "maxBody", "header"]),
        Function::new("verify", handler!(verify))
            .required(&["body", "headers"])
            .optional(&["now"])
            .returns(Type::object(Event::NAME)),
        Function::new("verifySignature", handler!(verify_signature))
            .required(&["body", "headers"])
            .optional(&["now"])
            .returns(Type::VOID),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn construct(call: &Call) -> Result<Zval> {
    let [provider, secrets, tolerance, max_body, header] = call.arguments();
    call.initialize(bridge::verifier(
        arguments::text("provider", provider)?,
        arguments::secrets(secrets)?,
        optional_number(tolerance),
        optional_number(max_body),
        arguments::optional_text("header", header)?,
    )?)
}

fn verify(call: &Call) -> Result<Zval> {
    let (verifier, body, headers, now) = request(call)?;
    verifier.verify_at(body, headers, now).map(new_object)
}

fn verify_signature(call: &Call) -> Result<Zval> {
    let (verifier, body, headers, now) = request(call)?;
    verifier.verify_signature_at(body, headers, now).map(|()| Zval::null())
}

fn request<'a>(call: &'a Call) -> Result<(&'a Verifier, &'a [u8], HeaderScan<'a>, i64)> {
    let [body, headers, now] = call.arguments();
    let verifier: &Verifier = call.this()?;
    let body = arguments::body(body)?;
    let headers = arguments::headers(bridge::header_names(verifier), headers)?;
    Ok((verifier, body, headers, bridge::now(optional_number(now))?))
}
