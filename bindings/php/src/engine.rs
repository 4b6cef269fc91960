//! The internal `Fiscalhook\Engine`: what the library in `lib/` needs from the core.

use std::rc::Rc;

use bridge::{ReceiverArguments, Step, Turn};
use ext_php_rs::types::Zval;
use fiscalhook::{Dialect, Event, Result};

use crate::arguments::{self, number, optional, optional_number, setting, text};
use crate::claim::Job;
use crate::plain;
use crate::zend::{Call, Class, Entry, Function, Type, handler, value};

#[derive(Clone)]
pub struct Engine(Rc<bridge::Engine>);

impl Class for Engine {
    const NAME: &str = "Fiscalhook\\Engine";
    const METHODS: &[Function] = &[
        Function::new("__construct", handler!(construct)).required(&[
            "provider",
            "secrets",
            "byAccount",
            "store",
            "environment",
            "deferred",
            "tolerance",
            "maxBody",
            "namespace",
            "lease",
            "retention",
            "maxAttempts",
        ]),
        Function::new("on", handler!(on))
            .required(&["name", "includeStale", "yields"])
            .returns(Type::VOID),
        Function::new("checkAccounts", handler!(check_accounts))
            .required(&["named"])
            .returns(Type::VOID),
        Function::new("refuseSize", handler!(refuse_size))
            .required(&["bytes"])
            .returns(Type::ARRAY.or_null()),
        Function::new("lookupFailed", handler!(lookup_failed))
            .required(&["error"])
            .returns(Type::ARRAY),
        Function::new("begin", handler!(begin))
            .required(&["body", "headers", "account", "secrets", "now"])
            .returns(Type::MIXED),
        Function::new("turn", handler!(turn)).required(&["untilIdle"]).returns(Type::MIXED),
        Function::new("follow", handler!(follow)).required(&["job", "goOn"]).returns(Type::ARRAY),
        Function::new_static("firstTimeSchema", handler!(first_time_schema))
            .required(&["dialect"])
            .returns(Type::STRING),
        Function::new_static("firstTimeInsert", handler!(first_time_insert))
            .required(&["dialect", "event", "scope", "inTransaction"])
            .returns(Type::ARRAY),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn construct(call: &Call) -> Result<Zval> {
    let [
        provider,
        secrets,
        by_account,
        store,
        environment,
        deferred,
        tolerance,
        max_body,
        options @ ..,
    ] = call.arguments::<12>();
    let arguments = ReceiverArguments {
        provider: text("provider", provider)?,
        secrets: by_account.is_false().then(|| arguments::secrets(secrets)).transpose()?,
        store: setting("store", store)?,
        environment: setting("environment", environment)?,
        deferred: deferred.is_true(),
        tolerance: optional_number(tolerance),
        max_body: optional_number(max_body),
        options: arguments::store_options(options)?,
    };
    call.initialize(Engine(Rc::new(arguments.engine()?)))
}

fn on(call: &Call) -> Result<Zval> {
    let [name, include_stale, yields] = call.arguments();
    if yields.is_true() {
        return Err(bridge::not_a_handler());
    }
    engine(call)?.on(text("name", name)?, include_stale.is_true()).map(|()| Zval::null())
}

fn check_accounts(call: &Call) -> Result<Zval> {
    let [named] = call.arguments();
    engine(call)?.check_accounts(named.is_true()).map(|()| Zval::null())
}

fn refuse_size(call: &Call) -> Result<Zval> {
    let [bytes] = call.arguments();
    let refusal = engine(call)?.check_size(number(bytes) as usize).err();
    Ok(refusal.map_or_else(Zval::null, |error| plain::report(error.into())))
}

fn lookup_failed(call: &Call) -> Result<Zval> {
    let [error] = call.arguments();
    Ok(plain::report(engine(call)?.lookup_failed(&arguments::message(error)?)))
}

fn begin(call: &Call) -> Result<Zval> {
    let engine = engine(call)?;
    let step = bridge::guard(|| Ok(engine.begin(&admit(engine, call)?)));
    Ok(match step.unwrap_or_else(|error: fiscalhook::Error| Step::Reply(error.into())) {
        Step::Reply(report) => plain::report(report),
        Step::Run(job) => Job::object(job),
    })
}

fn admit(engine: &bridge::Engine, call: &Call) -> Result<Event> {
    let [body, headers, account, secrets, now] = call.arguments();
    engine.admit(
        arguments::body(body)?,
        &arguments::headers(engine.provider(), headers)?,
        // An account comes from the request, so one that is not UTF-8 is merely unknown.
        optional(account).map(|account| account.str().unwrap_or_default()),
        arguments::secrets(secrets)?,
        Some(bridge::now(optional_number(now))?),
    )
}

fn turn(call: &Call) -> Result<Zval> {
    let [until_idle] = call.arguments();
    Ok(match engine(call)?.turn(until_idle.is_true())? {
        Turn::Run(job) => Job::object(job),
        Turn::Pause(pause, logs) => plain::map([
            ("microseconds", value(pause.as_micros() as i64)),
            ("logs", plain::logs(logs)),
        ]),
        Turn::Stop => Zval::null(),
    })
}

fn follow(call: &Call) -> Result<Zval> {
    let [job, go_on] = call.arguments();
    let engine = engine(call)?;
    let (logs, next) = Job::end(job, |job| engine.follow(job, go_on.is_true()))?;
    let next = next.map_or_else(Zval::null, Job::object);
    Ok(plain::map([("logs", plain::logs(logs)), ("next", next)]))
}

fn first_time_schema(call: &Call) -> Result<Zval> {
    let [dialect] = call.arguments();
    Ok(value(text("dialect", dialect)?.parse::<Dialect>()?.schema()))
}

fn first_time_insert(call: &Call) -> Result<Zval> {
    let [dialect, event, scope, in_transaction] = call.arguments();
    let dialect = text("dialect", dialect)?.parse()?;
    let (sql, parameters) = bridge::first_time_insert(
        dialect,
        ["?", "?"],
        arguments::event(event)?,
        text("scope", scope)?,
    )?;
    if !in_transaction.is_true() {
        return Err(bridge::outside_transaction());
    }
    let duplicate = (dialect == Dialect::Mysql).then_some(bridge::MYSQL_DUPLICATE_KEY);
    Ok(value(vec![value(sql), value(parameters.to_vec()), value(duplicate)]))
}

fn engine<'a>(call: &'a Call) -> Result<&'a bridge::Engine> {
    call.this().map(|Engine(engine)| &**engine)
}
