//! `Fiscalhook\Claim`.

use std::rc::Rc;

use ext_php_rs::types::Zval;
use fiscalhook::{Event, Result};

use crate::arguments::message;
use crate::open;
use crate::zend::{Call, Class, Entry, Function, Property, Type, handler, new_object, value};

#[derive(Clone)]
pub struct Claim(Rc<fiscalhook::Claim>);

impl Claim {
    pub fn object(claim: fiscalhook::Claim) -> Zval {
        let claim = Rc::new(claim);
        if bridge::is_open(&claim) {
            open::keep(&claim);
        }
        new_object(Self(claim))
    }
}

impl Class for Claim {
    const NAME: &str = "Fiscalhook\\Claim";
    const PROPERTIES: &[Property<Self>] = &[
        Property("status", Type::STRING, |claim| value(claim.0.status().as_str())),
        Property("event", Type::object(Event::NAME), |claim| new_object(claim.0.event().clone())),
        Property("attempts", Type::INT, |claim| value(claim.0.attempts())),
    ];
    const METHODS: &[Function] = &[
        Function::NO_CONSTRUCTOR,
        Function::new("complete", handler!(|call| change(call, fiscalhook::Claim::complete)))
            .returns(Type::VOID),
        Function::new("release", handler!(|call| change(call, fiscalhook::Claim::release)))
            .returns(Type::VOID),
        Function::new("renew", handler!(|call| change(call, fiscalhook::Claim::renew)))
            .returns(Type::VOID),
        Function::new("fail", handler!(fail)).required(&["error"]).returns(Type::VOID),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn fail(call: &Call) -> Result<Zval> {
    let [error] = call.arguments();
    let error = message(error)?;
    change(call, |claim| claim.fail(error))
}

fn change(call: &Call, operation: impl FnOnce(&fiscalhook::Claim) -> Result<()>) -> Result<Zval> {
    let Claim(claim) = call.this()?;
    let changed = operation(claim);
    if !bridge::is_open(claim) {
        open::forget(claim);
    }
    changed.map(|()| Zval::null())
}
