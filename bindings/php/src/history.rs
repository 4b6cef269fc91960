//! `Fiscalhook\HistoryEntry`, and the inbox's methods that read and erase a history.

use ext_php_rs::types::Zval;
use fiscalhook::{HistoryEntry, Inbox, Result};

use crate::arguments::{optional_text, text};
use crate::event::{TEXT, TIME};
use crate::zend::{Call, Class, Entry, Function, Property, Type, date_time, new_object, value};

impl Class for HistoryEntry {
    const NAME: &str = "Fiscalhook\\HistoryEntry";
    const PROPERTIES: &[Property<Self>] = &[
        Property("id", Type::STRING, |entry| value(entry.id.as_str())),
        Property("type", Type::STRING, |entry| value(entry.r#type.as_str())),
        Property("kind", Type::STRING, |entry| value(entry.kind.as_str())),
        Property("outcome", Type::STRING, |entry| value(entry.outcome.as_str())),
        Property("at", TIME, |entry| date_time(entry.at)),
        Property("account", TEXT, |entry| value(entry.account.as_deref())),
        Property("attempts", Type::INT, |entry| value(entry.attempts)),
        Property("error", TEXT, |entry| value(entry.error.as_deref())),
    ];
    const METHODS: &[Function] = &[Function::NO_CONSTRUCTOR];

    fn entry() -> &'static Entry {
        static ENTRY: Entry = Entry::new();
        &ENTRY
    }
}

pub fn read(call: &Call) -> Result<Zval> {
    let [reference, account] = call.arguments();
    let (reference, account) = (text("ref", reference)?, optional_text("account", account)?);
    let entries = call.this::<Inbox>()?.history(reference, account)?;
    Ok(value(Vec::from_iter(entries.into_iter().map(new_object))))
}

pub fn erase(call: &Call) -> Result<Zval> {
    let [reference, account] = call.arguments();
    let (reference, account) = (text("ref", reference)?, optional_text("account", account)?);
    call.this::<Inbox>()?.erase(reference, account).map(value)
}

pub fn erase_account(call: &Call) -> Result<Zval> {
    let [account] = call.arguments();
    call.this::<Inbox>()?.erase_account(text("account", account)?).map(value)
}
