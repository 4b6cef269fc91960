//! The internal `Fiscalhook\Engine`: what the library in `lib/` needs from the core.

use std::sync::Arc;

use bridge::{Account, Failure, Likeness, Log, ReceiverArguments};
use ext_php_rs::types::Zval;
use fiscalhook::{Dialect, Result};

use crate::arguments::{self, number, optional_number, optional_text, setting, text};
use crate::report;
use crate::task::Task;
use crate::zend::{Call, Class, Entry, Function, Type, handler, value};

#[derive(Clone)]
pub struct Engine(pub Arc<bridge::Engine>);

impl Class for Engine {
    const NAME: &str = "Fiscalhook\\Engine";
    const METHODS: &[Function] = &[
        Function::new("__construct", handler!(construct)).required(&[
            "provider",
            "secrets",
            "byAccount",
            "store",
            "environment",
            "environmentByAccount",
            "header",
            "oncePerState",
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
        Function::new("likeness", handler!(likeness)).required(&["headers"]).returns(Type::STRING),
        Function::new("refuseSize", handler!(refuse_size))
            .required(&["bytes"])
            .returns(Type::object(Task::NAME).or_null()),
        Function::new("delivery", handler!(delivery))
            .required(&["body", "headers", "findAccount", "now"])
            .returns(Type::object(Task::NAME)),
        Function::new("query", handler!(query))
            .required(&["note", "kind", "account"])
            .returns(Type::object(Task::NAME)),
        Function::new("advanceClock", handler!(advance_clock))
            .required(&["seconds"])
            .returns(Type::VOID),
        Function::new_static("checkDelay", handler!(check_delay))
            .required(&["seconds"])
            .returns(Type::VOID),
        Function::new_static("failedObserverLine", handler!(failed_observer_line))
            .required(&["error", "trace"])
            .returns(Type::ARRAY),
        Function::new_static("firstTimeSchema", handler!(first_time_schema))
            .required(&["dialect"])
            .returns(Type::STRING),
        Function::new_static("firstTimeInsert", handler!(first_time_insert))
            .required(&["dialect", "event", "scope", "per", "inTransaction"])
            .returns(Type::ARRAY),
        Function::new_static("firstTimePruneStatement", handler!(first_time_prune_statement))
            .required(&["dialect", "olderThan"])
            .returns(Type::STRING),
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
        environment_by_account,
        header,
        once_per_state,
        deferred,
        tolerance,
        max_body,
        options @ ..,
    ] = call.arguments::<15>();
    let arguments = ReceiverArguments {
        provider: text("provider", provider)?,
        secrets: by_account.is_false().then(|| arguments::secrets(secrets)).transpose()?,
        store: setting("store", store)?,
        environment: environment_by_account
            .is_false()
            .then(|| setting("environment", environment))
            .transpose()?,
        header: optional_text("header", header)?,
        once_per_state: once_per_state.bool(),
        deferred: deferred.is_true(),
        tolerance: optional_number(tolerance),
        max_body: optional_number(max_body),
        options: arguments::store_options(options)?,
    };
    call.initialize(Engine(arguments.engine()?))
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

fn likeness(call: &Call) -> Result<Zval> {
    let [headers] = call.arguments();
    let engine = engine(call)?;
    Ok(value(match engine.likeness(&arguments::headers(engine.names(), headers)?) {
        Likeness::Unlike => "unlike",
        Likeness::Possible => "possible",
        Likeness::Certain => "certain",
    }))
}

fn refuse_size(call: &Call) -> Result<Zval> {
    let [bytes] = call.arguments();
    let engine = engine(call)?;
    Ok(match engine.check_size(number(bytes) as usize) {
        Ok(()) => Zval::null(),
        Err(error) => Task::object(bridge::Task::refusal(engine, error)),
    })
}

fn delivery(call: &Call) -> Result<Zval> {
    let [body, headers, find_account, now] = call.arguments();
    let engine = engine(call)?;
    let request = bridge::guard(|| {
        engine.request(
            arguments::body(body)?,
            &arguments::headers(engine.names(), headers)?,
            Some(bridge::now(optional_number(now))?),
        )
    });
    let account = if find_account.is_true() { Account::FromRequest } else { Account::Given(None) };
    bridge::delivery_task(engine, request.map(|it| (it, account))).map(Task::object)
}

fn query(call: &Call) -> Result<Zval> {
    let [note, kind, account] = call.arguments();
    let (kind, account) = (optional_text("kind", kind)?, optional_text("account", account)?);
    bridge::query_task(engine(call)?, arguments::body(note).ok(), kind, account, None)
        .map(Task::object)
}

fn advance_clock(call: &Call) -> Result<Zval> {
    let [seconds] = call.arguments();
    engine(call)?.advance_clock(bridge::seconds("seconds", number(seconds))?).map(|()| Zval::null())
}

fn check_delay(call: &Call) -> Result<Zval> {
    let [seconds] = call.arguments();
    bridge::retry_delay(number(seconds)).map(|_| Zval::null())
}

fn failed_observer_line(call: &Call) -> Result<Zval> {
    let [message, trace] = call.arguments().map(arguments::message);
    let failure = Failure { message: message?.into(), trace: trace?.into(), thrown: None };
    Ok(report::line(Log::of_failed_observer(&failure)))
}

fn first_time_schema(call: &Call) -> Result<Zval> {
    let [dialect] = call.arguments();
    Ok(value(text("dialect", dialect)?.parse::<Dialect>()?.schema()))
}

fn first_time_insert(call: &Call) -> Result<Zval> {
    let [dialect, event, scope, per, in_transaction] = call.arguments();
    let dialect = text("dialect", dialect)?.parse()?;
    let (sql, parameters) = bridge::first_time_insert(
        dialect,
        ["?", "?"],
        arguments::event(event)?,
        text("scope", scope)?,
        text("per", per)?.parse()?,
    )?;
    if !in_transaction.is_true() {
        return Err(bridge::outside_transaction());
    }
    let duplicate = (dialect == Dialect::Mysql).then_some(bridge::MYSQL_DUPLICATE_KEY);
    Ok(value(vec![value(sql), value(parameters.to_vec()), value(duplicate)]))
}

fn first_time_prune_statement(call: &Call) -> Result<Zval> {
    let [dialect, older_than] = call.arguments();
    let dialect: Dialect = text("dialect", dialect)?.parse()?;
    dialect.prune_statement(bridge::seconds("older_than", number(older_than))?).map(value)
}

fn engine<'a>(call: &'a Call) -> Result<&'a Arc<bridge::Engine>> {
    call.this().map(|Engine(engine)| engine)
}
