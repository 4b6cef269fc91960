//! The core's values as plain PHP ones under camelCase keys, and an event back from them.

use ext_php_rs::boxed::ZBox;
use ext_php_rs::types::{ZendHashTable, ZendObject, Zval};
use fiscalhook::{Event, Result};
use serde_json::{Value, json};

use crate::arguments::entries;
use crate::event::Note;
use crate::zend::{Class, value};

pub fn event(event: &Event) -> Zval {
    fields::<Event>(&json!(event))
}

pub fn note(note: fiscalhook::Note<'_>) -> Zval {
    fields::<Note>(&json!(note))
}

/// Only what [`read`] needs, so that a queued job holds the payload once.
pub fn essentials(event: &Event) -> Zval {
    map([
        ("provider", value(event.provider().as_str())),
        ("body", value(bridge::body_text(event))),
        ("signedAt", value(bridge::format_time(event.signed_at()))),
        ("stale", value(event.stale())),
        ("account", value(event.account())),
        ("attempt", value(event.attempt())),
        ("origin", value(event.origin().as_str())),
        ("kind", value(event.kind().as_str())),
        ("type", value(event.r#type())),
        ("version", value(event.version())),
    ])
}

/// The core reads only text, booleans, integers and nulls, so anything else stands as a value that it refuses.
pub fn read(values: &Zval) -> Result<Event> {
    let scalar = |item: &Zval| match (item.str(), item.bool()) {
        (Some(text), _) => json!(text),
        (_, Some(flag)) => json!(flag),
        _ if item.is_null() => Value::Null,
        _ => item.long().map_or(json!([]), Value::from),
    };
    let members = values.array().into_iter().flat_map(entries);
    Event::from_trusted(
        &members.filter_map(|(key, item)| Some((key.string()?, scalar(item)))).collect(),
    )
}

/// An associative array.
pub fn map<'a>(members: impl IntoIterator<Item = (&'a str, Zval)>) -> Zval {
    value(members.into_iter().collect::<ZBox<ZendHashTable>>())
}

/// The core's values, under the names of `T`'s properties and in their order.
fn fields<T: Class>(plain: &Value) -> Zval {
    map(T::properties().map(|(name, _)| match &plain[snake_case(name)] {
        note @ Value::Object(_) if name == "note" => (name, fields::<Note>(note)),
        other => (name, from_json(other)),
    }))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        snake.extend(letter.is_ascii_uppercase().then_some('_'));
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

fn from_json(json: &Value) -> Zval {
    match json {
        Value::Null => Zval::null(),
        Value::Bool(flag) => value(*flag),
        Value::Number(number) => number.as_i64().map_or_else(|| value(number.as_f64()), value),
        Value::String(text) => value(text.as_str()),
        Value::Array(items) => value(items.iter().map(from_json).collect::<ZBox<ZendHashTable>>()),
        // As arrays, `{}` and `{"0":…}` would come out of `json_encode` as lists.
        Value::Object(members) if members.keys().all(|key| key.parse::<usize>().is_ok()) => {
            let mut object = ZendObject::new_stdclass();
            for (key, member) in members {
                object.set_property(key, from_json(member)).expect("a stdClass takes any number");
            }
            value(object)
        }
        Value::Object(members) => map(members.iter().map(|(key, item)| (&**key, from_json(item)))),
    }
}
