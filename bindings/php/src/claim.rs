//! `Fiscalhook\Claim`.

use std::rc::Rc;

use ext_php_rs::types::Zval;
use fiscalhook::{Event, Result};

use crate::arguments::message;
use crate::held::{GiveUp, Held};
use crate::zend::{Call, Class, Entry, Function, Property, Type, handler, new_object, value};

#[derive(Clone)]
pub struct Claim(Rc<Held<fiscalhook::Claim>>);

impl Claim {
    pub fn object(claim: fiscalhook::Claim) -> Zval {
        new_object(Self(Rc::new(Held::new(claim))))
    }
}

impl GiveUp for fiscalhook::Claim {
    fn give_up(&self) -> Vec<String> {
        if bridge::is_open(self)
            && let Err(error) = self.release()
        {
            return vec![format!("could not release {}: {error}", self.event())];
        }
        Vec::new()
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
    operation(claim).map(|()| Zval::null())
}
