//! Reads what a caller wrote in the API's own words.

use fiscalhook::sender::{DeliveryStatus, EndpointSettings};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::dialect::{Dialect, IDENTITY, SETTING_NAMES, SETTINGS, STATUSES};
use super::problem::Problem;

pub fn status(dialect: Dialect, name: &str) -> Result<DeliveryStatus, Problem> {
    let found =
        STATUSES.iter().find(|&&(_, names)| dialect.pick(names).eq_ignore_ascii_case(name.trim()));
    let known = STATUSES.map(|(_, names)| dialect.pick(names)).join(", ");
    found
        .map(|&(status, _)| status)
        .ok_or_else(|| Problem::invalid("status", format!("it must be one of {known}")))
}

pub fn settings(dialect: Dialect, body: &str) -> Result<EndpointSettings, Problem> {
    settings_in(dialect, object(body)?)
}

/// Callers send back the whole webhook that they read, so its id and its time are ignored.
pub fn changes(dialect: Dialect, body: &str) -> Result<EndpointSettings, Problem> {
    let mut object = object(body)?;
    for (names, _) in IDENTITY {
        object.remove(dialect.pick(names));
    }
    settings_in(dialect, object)
}

fn object(body: &str) -> Result<Map<String, Value>, Problem> {
    serde_json::from_str(body.trim_start_matches('\u{feff}'))
        .map_err(|error| Problem::invalid("body", format!("it is not a JSON object: {error}")))
}

fn settings_in(dialect: Dialect, object: Map<String, Value>) -> Result<EndpointSettings, Problem> {
    let names = SETTINGS.map(|(names, _)| dialect.pick(names));
    object.into_iter().try_fold(EndpointSettings::default(), |settings, (name, value)| {
        let index = names.iter().position(|known| !known.is_empty() && *known == name);
        let field = index.map(|index| SETTING_NAMES[index]).unwrap_or_default();
        let text = |value| typed::<Option<String>>(field, value, "text or null");
        Ok(match field {
            "url" => settings.url(&typed::<String>(field, value, "text")?),
            "events" if value.is_null() => settings.all_events(),
            "events" => {
                settings.events(typed::<Vec<String>>(field, value, "a list of types, or null")?)
            }
            "issuer_cnpj" => settings.issuer_cnpj(text(value)?.as_deref()),
            "description" => settings.description(text(value)?.as_deref()),
            "active" => settings.active(typed(field, value, "true or false")?),
            _ => {
                let known: Vec<_> = names.into_iter().filter(|name| !name.is_empty()).collect();
                let reason =
                    format!("{:?} is not one of {}", format!("{name:.100}"), known.join(", "));
                return Err(Problem::invalid("unknown field", reason));
            }
        })
    })
}

fn typed<T: DeserializeOwned>(
    field: &'static str,
    value: Value,
    expected: &str,
) -> Result<T, Problem> {
    serde_json::from_value(value)
        .map_err(|_| Problem::invalid(field, format!("it must be {expected}")))
}
