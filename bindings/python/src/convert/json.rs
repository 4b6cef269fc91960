//! JSON to Python's values, and back.

use jiter::{JsonResult, PythonParse, StringCacheMode};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDateTime, PyFloat, PyInt, PyMapping};
use serde::Serialize;
use serde_json::Value;

use super::{argument, native};
use crate::error::Result;

/// As deep as an event may be. It also ends a value that contains itself.
const MAX_DEPTH: usize = 128;

/// The plain values that the core serialises something to.
pub fn plain<'py>(py: Python<'py>, value: &impl Serialize) -> Result<Bound<'py, PyAny>> {
    let json = serde_json::to_string(value).expect("the core's types serialise to JSON");
    Ok(loads(py, &json).map_err(|error| jiter::map_json_error(json.as_bytes(), &error))?)
}

/// Parses part of a body. The parser refuses an integer of thousands of digits, which is no reason to
/// lose the rest, so the core's reading stands in then.
pub fn parse<'py, T: Serialize>(
    py: Python<'py>,
    json: &str,
    core_value: impl FnOnce() -> T,
) -> Result<Bound<'py, PyAny>> {
    loads(py, json).or_else(|_| plain(py, &core_value()))
}

/// Gives what `json.loads` would, with no copy of the text. Values are not cached, since the cache
/// would keep customers' details for the life of the process.
fn loads<'py>(py: Python<'py>, json: &str) -> JsonResult<Bound<'py, PyAny>> {
    let parser = PythonParse { cache_mode: StringCacheMode::Keys, ..Default::default() };
    parser.python_parse(py, json.as_bytes())
}

/// A mapping's text, booleans, integers and `None`s, which is all that `Event::from_trusted` reads.
/// Any other value becomes an empty array, for the core to ignore or refuse.
pub fn scalars(values: &Bound<'_, PyAny>) -> Result<Value> {
    let Ok(values) = values.cast::<PyMapping>() else { return Ok(Value::Null) };
    let scalar = |value: &Bound<'_, PyAny>| match argument::as_text(value) {
        Some(text) => Value::from(text),
        None => match value.extract::<Option<bool>>() {
            Ok(flag) => Value::from(flag),
            Err(_) => value.extract::<i64>().map_or(Value::Array(Vec::new()), Value::from),
        },
    };
    Ok(members(values)?
        .iter()
        .filter_map(|(key, value)| Some((argument::as_text(key)?, scalar(value))))
        .collect())
}

/// Writes a test delivery's `data`. `json.dumps` cannot write a `Decimal` as an exact number.
pub fn write(value: &Bound<'_, PyAny>, depth: usize) -> Result<String> {
    let quoted = |text: &str| Value::from(text).to_string();
    if depth > MAX_DEPTH {
        Err(bridge::data_not_json().into())
    } else if value.is_none() {
        Ok("null".to_owned())
    } else if let Some(text) = argument::as_text(value) {
        Ok(quoted(text))
    } else if let Ok(flag) = value.cast::<PyBool>() {
        Ok(flag.is_true().to_string())
    } else if value.is_instance_of::<PyInt>() {
        Ok(value.extract::<i128>().map_err(|_| bridge::data_not_json())?.to_string())
    } else if value.is_instance_of::<PyFloat>()
        || value.is_instance(native::decimal_type(value.py())?)?
    {
        // NaN and the infinities are not JSON, and the core says so.
        Ok(value.str()?.to_string())
    } else if value.is_instance_of::<PyDateTime>() {
        Ok(quoted(&bridge::format_time(argument::time("a datetime in data", value)?)))
    } else if argument::is_list(value) {
        let items = value.try_iter()?.map(|item| write(&item?, depth + 1));
        Ok(format!("[{}]", items.collect::<Result<Vec<_>>>()?.join(",")))
    } else if let Ok(mapping) = value.cast::<PyMapping>() {
        let members = members(mapping)?.into_iter().map(|(key, value)| {
            let key = argument::as_text(&key).ok_or_else(bridge::data_not_json)?;
            Ok(format!("{}:{}", quoted(key), write(&value, depth + 1)?))
        });
        Ok(format!("{{{}}}", members.collect::<Result<Vec<_>>>()?.join(",")))
    } else {
        Err(bridge::data_not_json().into())
    }
}

fn members<'py>(
    mapping: &Bound<'py, PyMapping>,
) -> PyResult<Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>> {
    mapping.items()?.extract()
}
