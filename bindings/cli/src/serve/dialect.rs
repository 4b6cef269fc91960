//! How each provider's API spells things. Tables give the Portuguese word, then the English one.

use bridge::ApiLanguage;
use fiscalhook::sender::{Delivery, DeliveryStatus, Endpoint};
use fiscalhook::{Provider, Timestamp};
use serde_json::{Map, Value, json};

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
pub const SETTING_NAMES: [&str; 5] = ["url", "events", "issuer_cnpj", "description", "active"];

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
    language: ApiLanguage,
}

impl Dialect {
    pub fn of(provider: Provider) -> fiscalhook::Result<Self> {
        Ok(Self { provider, language: bridge::api_language(provider)? })
    }

    pub fn pick<T>(self, [portuguese, english]: [T; 2]) -> T {
        match self.language {
            ApiLanguage::Portuguese => portuguese,
            ApiLanguage::English => english,
        }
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

    /// This API's name for a field that the core has refused.
    pub fn field_name(self, field: &'static str) -> &'static str {
        match SETTING_NAMES.iter().position(|&name| name == field) {
            Some(index) => self.pick(SETTINGS[index].0),
            None if field == "account" => "X-Account",
            None => field,
        }
    }

    fn time(self, time: Option<Timestamp>) -> Value {
        json!(time.and_then(|time| bridge::platform_time(self.provider, time).ok()))
    }
}
