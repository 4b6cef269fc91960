//! The internal `Fiscalhook\Task`: a delivery or an attempt, as `lib/src/Internal/Host.php` drives it.
//! The core's `Task` says what each method is for.

use std::cell::RefCell;
use std::rc::Rc;

use bridge::{Failure, Step, Thrown};
use ext_php_rs::types::Zval;
use fiscalhook::{Reply, Result};

use crate::held::{GiveUp, Held};
use crate::zend::{Call, Class, Entry, Function, Type, handler, new_object, value};
use crate::{arguments, plain, report};

/// No PHP code runs while it is borrowed.
#[derive(Clone)]
pub struct Task(Rc<Held<RefCell<bridge::Task>>>);

impl Task {
    pub fn object(task: bridge::Task) -> Zval {
        new_object(Self(Rc::new(Held::new(RefCell::new(task)))))
    }
}

pub fn script_ended() -> Failure {
    String::from("the script ended in it, by exit or a fatal error").into()
}

impl GiveUp for RefCell<bridge::Task> {
    fn give_up(&self) -> Vec<String> {
        let (mut task, mut lines) = (self.borrow_mut(), Vec::new());
        task.abandon(script_ended());
        loop {
            match task.next_step() {
                Step::CallStore => task.call_store(),
                Step::Report(report) => lines.extend(report.log().map(|log| log.message)),
                _ => return lines,
            }
        }
    }
}

impl Class for Task {
    const NAME: &str = "Fiscalhook\\Task";
    const METHODS: &[Function] = &[
        Function::NO_CONSTRUCTOR,
        Function::new("next", handler!(next)).returns(Type::ARRAY),
        Function::new("callStore", handler!(|call| change(call, bridge::Task::call_store)))
            .returns(Type::VOID),
        Function::new("foundAccount", handler!(found_account))
            .required(&["account"])
            .returns(Type::VOID),
        Function::new("foundSecrets", handler!(found_secrets))
            .required(&["secrets"])
            .returns(Type::VOID),
        Function::new("foundEnvironment", handler!(found_environment))
            .required(&["name"])
            .returns(Type::VOID),
        Function::new("handled", handler!(|call| change(call, bridge::Task::handled)))
            .returns(Type::VOID),
        Function::new("failed", handler!(failed))
            .required(&["error", "trace", "number"])
            .returns(Type::VOID),
        Function::new("putOff", handler!(put_off)).required(&["seconds"]).returns(Type::VOID),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn next(call: &Call) -> Result<Zval> {
    let Task(task) = call.this()?;
    let step = task.borrow_mut().next_step();
    let (name, argument) = match step {
        Step::FindAccount => ("account", Zval::null()),
        Step::FindSecrets(account) => ("secrets", value(account)),
        Step::FindEnvironment(account) => ("environment", value(account)),
        Step::RunHandlers(event, routes) => {
            ("handlers", value(vec![new_object(event), value(routes)]))
        }
        Step::CallStore => ("store", Zval::null()),
        Step::Sleep(pause) => ("sleep", value(pause.as_micros() as i64)),
        Step::Report(report) => ("report", report::fields(&report)),
        Step::Done(reply) => ("done", reply.map_or_else(Zval::null, reply_fields)),
    };
    Ok(value(vec![value(name), argument]))
}

fn reply_fields(reply: Reply) -> Zval {
    plain::map([
        ("status", value(reply.status())),
        ("outcome", value(reply.outcome().as_str())),
        ("headers", plain::map(reply.headers().iter().map(|&(name, text)| (name, value(text))))),
        ("body", value(reply.body())),
    ])
}

/// An account comes from the request, so one that is not UTF-8 is merely unknown.
fn found_account(call: &Call) -> Result<Zval> {
    let [account] = call.arguments();
    change(call, |task| task.found_account(Ok(account.str())))
}

fn found_secrets(call: &Call) -> Result<Zval> {
    let [secrets] = call.arguments();
    let secrets = arguments::secrets(secrets);
    change(call, |task| task.found_secrets(secrets))
}

fn found_environment(call: &Call) -> Result<Zval> {
    let [name] = call.arguments();
    change(call, |task| task.found_environment(name.str().unwrap_or_default().parse()))
}

/// The library keeps the exception under `number`, until a report names it.
fn failed(call: &Call) -> Result<Zval> {
    let [error, trace, number] = call.arguments();
    let thrown = Thrown(arguments::number(number) as u32);
    let failure =
        thrown.failure(arguments::message(error)?.into(), arguments::message(trace)?.into());
    change(call, |task| task.failed(failure))
}

fn put_off(call: &Call) -> Result<Zval> {
    let [seconds] = call.arguments();
    let delay = bridge::retry_delay(arguments::number(seconds))?;
    change(call, |task| task.put_off(delay))
}

fn change(call: &Call, operation: impl FnOnce(&mut bridge::Task)) -> Result<Zval> {
    let Task(task) = call.this()?;
    operation(&mut task.borrow_mut());
    Ok(Zval::null())
}
