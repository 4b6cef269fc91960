//! The internal `Fiscalhook\Task`: a delivery or a worker, as `lib/src/Internal/Host.php` drives it.
//! The core's `Task` says what each method is for.

use std::cell::RefCell;
use std::rc::Rc;

use bridge::{Failure, Step};
use ext_php_rs::types::Zval;
use fiscalhook::{Reply, Result};

use crate::held::{GiveUp, Held};
use crate::zend::{Call, Class, Entry, Function, Type, handler, new_object, value};
use crate::{arguments, plain};

/// No PHP code runs while it is borrowed.
#[derive(Clone)]
pub struct Task(Rc<Held<RefCell<bridge::Task>>>);

impl Task {
    pub fn object(task: bridge::Task) -> Zval {
        new_object(Self(Rc::new(Held::new(RefCell::new(task)))))
    }
}

impl GiveUp for RefCell<bridge::Task> {
    fn give_up(&self) -> Vec<String> {
        let (mut task, mut lines) = (self.borrow_mut(), Vec::new());
        task.abandon(String::from("the script ended in it, by exit or a fatal error").into());
        loop {
            match task.next(true) {
                Ok(Step::CallStore) => task.call_store(),
                Ok(Step::Observe(seen)) => lines.extend(seen.log().map(|log| log.message)),
                _ => return lines,
            }
        }
    }
}

impl Class for Task {
    const NAME: &str = "Fiscalhook\\Task";
    const METHODS: &[Function] = &[
        Function::NO_CONSTRUCTOR,
        Function::new("next", handler!(next)).required(&["stop"]).returns(Type::ARRAY),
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
        Function::new("failed", handler!(failed)).required(&["error", "trace"]).returns(Type::VOID),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn next(call: &Call) -> Result<Zval> {
    let [stop] = call.arguments();
    let Task(task) = call.this()?;
    let step = task.borrow_mut().next(stop.is_true());
    let (name, argument) = match step? {
        Step::FindAccount => ("account", Zval::null()),
        Step::FindSecrets(account) => ("secrets", value(account)),
        Step::FindEnvironment(account) => ("environment", value(account)),
        Step::RunHandlers(event, routes) => {
            ("handlers", value(vec![new_object(event), value(routes)]))
        }
        Step::CallStore => ("store", Zval::null()),
        Step::Sleep(pause) => ("sleep", value(pause.as_micros() as i64)),
        Step::Observe(observation) => {
            let line =
                observation.log().map(|log| vec![log.level.as_str().to_owned(), log.message]);
            ("observe", value(line))
        }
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

fn failed(call: &Call) -> Result<Zval> {
    let [message, trace] = call.arguments().map(arguments::message);
    let failure = Failure { message: message?.into(), trace: trace?.into() };
    change(call, |task| task.failed(failure))
}

fn change(call: &Call, operation: impl FnOnce(&mut bridge::Task)) -> Result<Zval> {
    let Task(task) = call.this()?;
    operation(&mut task.borrow_mut());
    Ok(Zval::null())
}
