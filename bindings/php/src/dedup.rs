//! `Fiscalhook\Dedup`, `Fiscalhook\Inbox` and `Fiscalhook\Entry`.

use ext_php_rs::types::Zval;
use fiscalhook::{Dedup, Event, Inbox, Result, StoreOptions};

use crate::arguments::{self, optional_number, optional_text};
use crate::claim::Claim;
use crate::event::{TEXT, TIME, time};
use crate::zend::{
    Call, Class, Entry, Function, Property, Type, date_time, handler, new_object, value,
};
use crate::{history, plain};

impl Class for Dedup {
    const NAME: &str = "Fiscalhook\\Dedup";
    const METHODS: &[Function] = &[
        Function::new("__construct", handler!(|call| construct(call, Dedup::with_options)))
            .required(&["store"])
            .optional(&["namespace", "lease", "retention"]),
        Function::new("claim", handler!(claim))
            .required(&["event"])
            .optional(&["account"])
            .returns(Type::object(Claim::NAME)),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

impl Class for Inbox {
    const NAME: &str = "Fiscalhook\\Inbox";
    const METHODS: &[Function] = &[
        Function::new("__construct", handler!(|call| construct(call, Inbox::with_options)))
            .required(&["store"])
            .optional(&["namespace", "lease", "retention", "maxAttempts"]),
        Function::new("put", handler!(put))
            .required(&["event"])
            .optional(&["account"])
            .returns(Type::STRING),
        Function::new("next", handler!(next)).returns(Type::object(Claim::NAME).or_null()),
        Function::new("list", handler!(list))
            .optional(&["state", "type", "ref", "id", "after", "limit", "account"])
            .returns(Type::ARRAY),
        Function::new("history", handler!(history::read))
            .required(&["ref"])
            .optional(&["account"])
            .returns(Type::ARRAY),
        Function::new("erase", handler!(history::erase))
            .required(&["ref"])
            .optional(&["account"])
            .returns(Type::INT),
        Function::new("eraseAccount", handler!(history::erase_account))
            .required(&["account"])
            .returns(Type::INT),
        Function::new("replay", handler!(|call| ask(call, Inbox::replay)))
            .required(&["event"])
            .returns(Type::BOOL),
        Function::new("remove", handler!(|call| ask(call, Inbox::remove)))
            .required(&["event"])
            .returns(Type::BOOL),
        Function::new("counts", handler!(counts)).returns(Type::ARRAY),
    ];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

impl Class for fiscalhook::Entry {
    const NAME: &str = "Fiscalhook\\Entry";
    const PROPERTIES: &[Property<Self>] = &[
        Property("event", Type::object(Event::NAME), |entry| new_object(entry.event.clone())),
        Property("state", Type::STRING, |entry| value(entry.state.as_str())),
        Property("attempts", Type::INT, |entry| value(entry.attempts)),
        Property("lastError", TEXT, |entry| value(entry.last_error.as_deref())),
        Property("receivedAt", TIME, |entry| date_time(entry.received_at)),
        Property("dueAt", TIME.or_null(), |entry| time(entry.due_at)),
        Property("position", Type::INT, |entry| value(entry.position)),
    ];
    const METHODS: &[Function] = &[Function::NO_CONSTRUCTOR];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

fn construct<T: Class>(call: &Call, new: fn(&str, StoreOptions) -> Result<T>) -> Result<Zval> {
    let [store, options @ ..] = call.arguments::<5>();
    let options = arguments::store_options(options)?.options()?;
    call.initialize(new(arguments::setting("store", store)?, options)?)
}

fn claim(call: &Call) -> Result<Zval> {
    call.this::<Dedup>()?.claim(&event(call)?).map(Claim::object)
}

fn put(call: &Call) -> Result<Zval> {
    Ok(value(call.this::<Inbox>()?.put(&event(call)?)?.as_str()))
}

fn next(call: &Call) -> Result<Zval> {
    Ok(call.this::<Inbox>()?.next()?.map_or_else(Zval::null, Claim::object))
}

fn list(call: &Call) -> Result<Zval> {
    let [state, event_type, reference, id, after, limit, account] = call.arguments();
    let owned = |name, given| optional_text(name, given).map(|text| text.map(str::to_owned));
    let filter = bridge::filter(
        optional_text("state", state)?,
        owned("type", event_type)?,
        owned("ref", reference)?,
        owned("id", id)?,
        owned("account", account)?,
        optional_number(after),
        optional_number(limit),
    )?;
    let entries = call.this::<Inbox>()?.list(&filter)?;
    Ok(value(entries.into_iter().map(new_object).collect::<Vec<_>>()))
}

fn ask(call: &Call, operation: fn(&Inbox, &Event) -> Result<bool>) -> Result<Zval> {
    operation(call.this()?, &event(call)?).map(value)
}

fn counts(call: &Call) -> Result<Zval> {
    let counts = call.this::<Inbox>()?.counts()?;
    Ok(plain::map([
        ("waiting", value(counts.waiting)),
        ("held", value(counts.held)),
        ("dead", value(counts.dead)),
        ("done", value(counts.done)),
        ("unmatched", value(counts.unmatched)),
        ("due", value(counts.due)),
        ("oldestWaitingAge", value(counts.oldest_waiting_age.map(|age| age.as_secs_f64()))),
        ("oldestDueAge", value(counts.oldest_due_age.map(|age| age.as_secs_f64()))),
    ]))
}

/// The first argument, under the account in the second if there is one.
fn event(call: &Call) -> Result<Event> {
    let [event, account] = call.arguments();
    Ok(bridge::with_account(arguments::event(event)?, optional_text("account", account)?))
}
