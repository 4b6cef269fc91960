//! How each provider's API spells things. Tables give EmissorNFe's word first, and emitza's second.

use fiscalhook::sender::{Delivery, DeliveryStatus, Endpoint, EndpointSettings};
use fiscalhook::{Provider, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::problem::Problem;

/// A field's two names, and its JSON Schema type. A provider with no name for it does not have it.
pub type Field = ([&'static str; 2], &'static str);

pub const SECRET: Field = (["segredo", "secret"], "string");

/// The settings, in the order of [`SETTING_NAMES`].
pub const SETTINGS: [Field; 5] = [
    (["url", "url"], "string"),
    (["eventos", "events"], "array?"),
    (["cnpj_emitente", ""], "string?"),
    (["descricao", ""], "string?"),
    (["ativo", ""], "boolean"),
];
const SETTING_NAMES: [&str; 5] = ["url", "events", "issuer_cnpj", "description", "active"];

pub const IDENTITY: [Field; 2] = [(["id", "id"], "string"), (["criado_em", "createdAt"], "string")];

pub const DELIVERY: [Field; 11] = [
    (["id", "id"], "integer"),
    (["evento", "event"], "string"),
    (["evento_id", "eventId"], "string"),
    (["status", "status"], "string"),
    (["tentativas", "attempts"], "integer"),
    (["proxima_tentativa_em", "nextAttemptAt"], "string?"),
    (["ultimo_status_http", "lastHttpStatus"], "integer?"),
    (["ultimo_erro", "lastError"], "string?"),
    (["ultima_resposta", "lastResponse"], "string?"),
    (["entregue_em", "deliveredAt"], "string?"),
    (["criado_em", "createdAt"], "string"),
];

pub const PUBLISHED: [Field; 3] = [
    (["id", "id"], "string"),
    (["entregas", "deliveries"], "integer"),
    (["duplicado", "duplicate"], "boolean"),
];

pub const PROBLEM: [Field; 2] =
    [(["codigo", "code"], "string"), (["mensagem", "message"], "string")];

pub const STATUSES: [(DeliveryStatus, [&str; 2]); 3] = [
    (DeliveryStatus::Pending, ["pendente", "pending"]),
    (DeliveryStatus::Delivered, ["entregue", "delivered"]),
    (DeliveryStatus::Failed, ["falhou", "failed"]),
];

#[derive(Clone, Copy)]
pub struct Dialect {
    pub provider: Provider,
}

impl Dialect {
    pub fn of(provider: Provider) -> Self {
        Self { provider }
    }

    pub fn pick<T>(self, [emissornfe, emitza]: [T; 2]) -> T {
        if self.provider == Provider::EmissorNfe { emissornfe } else { emitza }
    }

    pub fn object(
        self,
        fields: &[Field],
        values: impl IntoIterator<Item = Value>,
    ) -> Map<String, Value> {
        let named = fields.iter().map(|&(names, _)| self.pick(names).to_owned()).zip(values);
        named.filter(|(name, _)| !name.is_empty()).collect()
    }

    pub fn endpoint(self, endpoint: &Endpoint, secret: Option<String>) -> Value {
        let Endpoint { id, url, events, issuer_cnpj, description, active, created_at, .. } =
            endpoint;
        let mut object = self.object(&[SECRET], secret.map(Value::from));
        object.extend(self.object(&IDENTITY, [json!(id), self.time(Some(*created_at))]));
        let settings =
            [json!(url), json!(events), json!(issuer_cnpj), json!(description), json!(active)];
        object.extend(self.object(&SETTINGS, settings));
        object.into()
    }

    pub fn delivery(self, delivery: &Delivery) -> Value {
        let status = STATUSES.iter().find(|(status, _)| *status == delivery.status);
        let values = [
            json!(delivery.id),
            json!(delivery.event_type),
            json!(delivery.event_id),
            json!(status.map(|&(_, names)| self.pick(names))),
            json!(delivery.attempts),
            self.time(delivery.next_attempt_at),
            json!(delivery.last_http_status),
            json!(delivery.last_error),
            json!(delivery.last_response),
            self.time(delivery.delivered_at),
            self.time(Some(delivery.created_at)),
        ];
        self.object(&DELIVERY, values).into()
    }

    pub fn status(self, name: &str) -> Result<DeliveryStatus, Problem> {
        let found =
            STATUSES.iter().find(|&&(_, names)| self.pick(names).eq_ignore_ascii_case(name.trim()));
        let known = STATUSES.map(|(_, names)| self.pick(names)).join(", ");
        found
            .map(|&(status, _)| status)
            .ok_or_else(|| Problem::invalid("status", format!("it must be one of {known}")))
    }

    /// This API's name for a field that the core has refused.
    pub fn field_name(self, field: &'static str) -> &'static str {
        match SETTING_NAMES.iter().position(|&name| name == field) {
            Some(index) => self.pick(SETTINGS[index].0),
            None if field == "account" => "X-Account",
            None => field,
        }
    }

    pub fn settings(self, body: &str) -> Result<EndpointSettings, Problem> {
        let object: Map<String, Value> = serde_json::from_str(body.trim_start_matches('\u{feff}'))
            .map_err(|error| {
                Problem::invalid("body", format!("it is not a JSON object: {error}"))
            })?;
        let names = SETTINGS.map(|(names, _)| self.pick(names));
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

    fn time(self, time: Option<Timestamp>) -> Value {
        json!(time.and_then(|time| bridge::platform_time(self.provider, time).ok()))
    }
}

fn typed<T: DeserializeOwned>(
    field: &'static str,
    value: Value,
    expected: &str,
) -> Result<T, Problem> {
    serde_json::from_value(value)
        .map_err(|_| Problem::invalid(field, format!("it must be {expected}")))
}
