//! `Fiscalhook\Claim`, and the internal `Fiscalhook\Job`: the two things that hold a lease.

use std::rc::Rc;

use ext_php_rs::types::Zval;
use fiscalhook::{Event, Result};

use crate::arguments::{message, optional};
use crate::zend::{
    Call, Class, Entry, Function, Property, Type, handler, instance, new_object, value,
};
use crate::{open, plain};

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

#[derive(Clone)]
pub struct Job(Rc<bridge::Job>);

impl Job {
    pub fn object(job: Box<bridge::Job>) -> Zval {
        let job = Rc::from(job);
        open::keep::<bridge::Job>(&job);
        new_object(Self(job))
    }

    /// Ends a job that PHP passed as an argument.
    pub fn end<T>(object: &Zval, end: impl FnOnce(&bridge::Job) -> T) -> Result<T> {
        let Self(job) = instance(object).ok_or_else(|| bridge::wrong_type("job", "a Job"))?;
        let ended = end(job);
        open::forget(job);
        Ok(ended)
    }
}

impl Class for Job {
    const NAME: &str = "Fiscalhook\\Job";
    const PROPERTIES: &[Property<Self>] = &[
        Property("event", Type::object(Event::NAME), |job| new_object(job.0.event().clone())),
        Property("handlers", Type::ARRAY, |job| value(job.0.handlers().to_vec())),
    ];
    const METHODS: &[Function] = &[
        Function::NO_CONSTRUCTOR,
        Function::new("finish", handler!(finish)).required(&["error"]).returns(Type::ARRAY),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn finish(call: &Call) -> Result<Zval> {
    let [error] = call.arguments();
    let Job(job) = call.this()?;
    let report = job.finish(optional(error).map(message).transpose()?.as_deref());
    open::forget(job);
    Ok(plain::report(report))
}
