//! `Fiscalhook\Cnpj` and `Fiscalhook\AccessKey`.

use std::fmt::Display;
use std::str::FromStr;

use ext_php_rs::types::Zval;
use fiscalhook::{AccessKey, Cnpj, Error, Result};

use crate::plain;
use crate::zend::{Call, Class, Entry, Function, Property, Type, handler, new_object, value};

/// A macro, since a handler cannot be generic.
macro_rules! identifier_methods {
    ($class:ty) => {
        &[
            Function::NO_CONSTRUCTOR,
            Function::new_static("parse", handler!(parse::<$class>))
                .required(&["text"])
                .returns(Type::object(<$class>::NAME)),
            Function::new("__toString", handler!(to_string::<$class>)).returns(Type::STRING),
            Function::new("__serialize", handler!(serialize::<$class>)).returns(Type::ARRAY),
            Function::new("__unserialize", handler!(unserialize::<$class>))
                .required(&["data"])
                .returns(Type::VOID),
        ]
    };
}

impl Class for Cnpj {
    const NAME: &str = "Fiscalhook\\Cnpj";
    const PROPERTIES: &[Property<Self>] = &[
        Property("value", Type::STRING, |cnpj| value(cnpj.as_str())),
        Property("root", Type::STRING, |cnpj| value(cnpj.root())),
        Property("branch", Type::STRING, |cnpj| value(cnpj.branch())),
        Property("checkDigits", Type::STRING, |cnpj| value(cnpj.check_digits())),
        Property("formatted", Type::STRING, |cnpj| value(cnpj.formatted())),
    ];
    const METHODS: &[Function] = identifier_methods!(Cnpj);

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

impl Class for AccessKey {
    const NAME: &str = "Fiscalhook\\AccessKey";
    const PROPERTIES: &[Property<Self>] = &[
        Property("value", Type::STRING, |key| value(key.as_str())),
        Property("document", Type::STRING, |key| value(key.document().as_str())),
        Property("uf", Type::STRING, |key| value(key.uf())),
        Property("municipality", Type::STRING.or_null(), |key| value(key.municipality())),
        Property("year", Type::INT, |key| value(key.year())),
        Property("month", Type::INT, |key| value(key.month())),
        Property("issuer", Type::STRING, |key| value(key.issuer())),
        Property("model", Type::STRING.or_null(), |key| value(key.model())),
        Property("series", Type::INT.or_null(), |key| value(key.series())),
        Property("number", Type::INT, |key| value(key.number())),
        Property("emissionType", Type::STRING.or_null(), |key| value(key.emission_type())),
        Property("code", Type::STRING, |key| value(key.code())),
        Property("checkDigit", Type::STRING, |key| value(key.check_digit())),
    ];
    const METHODS: &[Function] = identifier_methods!(AccessKey);

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn parse<T: Class + FromStr<Err = Error>>(call: &Call) -> Result<Zval> {
    let [text] = call.arguments();
    read::<T>(Some(text)).map(new_object)
}

fn to_string<T: Class + Display>(call: &Call) -> Result<Zval> {
    Ok(value(call.this::<T>()?.to_string()))
}

fn serialize<T: Class + Display>(call: &Call) -> Result<Zval> {
    Ok(plain::map([("value", to_string::<T>(call)?)]))
}

fn unserialize<T: Class + FromStr<Err = Error>>(call: &Call) -> Result<Zval> {
    let [data] = call.arguments();
    call.initialize(read::<T>(data.array().and_then(|data| data.get("value")))?)
}

fn read<T: FromStr<Err = Error>>(text: Option<&Zval>) -> Result<T> {
    let text = text.and_then(Zval::zend_str).ok_or_else(bridge::identifier_not_text)?;
    String::from_utf8_lossy(text.as_bytes()).parse()
}
