//! The API's errors.

use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use fiscalhook::ErrorClass;
use fiscalhook::sender::SenderError;
use serde_json::Value;

use super::dialect::{Dialect, PROBLEM};

pub struct Problem {
    status: StatusCode,
    codes: [&'static str; 2],
    /// As the core names it.
    field: Option<&'static str>,
    message: String,
}

impl Problem {
    pub fn invalid(field: &'static str, reason: impl Into<String>) -> Self {
        let (status, codes) = match field {
            "body" => (StatusCode::BAD_REQUEST, ["corpo_invalido", "invalid_body"]),
            _ => (StatusCode::UNPROCESSABLE_ENTITY, ["campo_invalido", "invalid_field"]),
        };
        Self { status, codes, field: Some(field), message: reason.into() }
    }

    pub fn no_such_note() -> Self {
        let message = "this account has published no state of such a note".into();
        Self { message, ..StatusCode::NOT_FOUND.into() }
    }

    pub fn not_dispatching() -> Self {
        let message = "the dispatcher is stuck, or cannot use the store".into();
        Self { message, ..StatusCode::SERVICE_UNAVAILABLE.into() }
    }

    pub fn respond(self, dialect: Dialect) -> Response {
        let field = self.field.map(|field| format!("{}: ", dialect.field_name(field)));
        let values =
            [dialect.pick(self.codes).into(), (field.unwrap_or_default() + &self.message).into()];
        let mut response =
            json(self.status, Value::from(dialect.object(&PROBLEM, values)).to_string());
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl From<StatusCode> for Problem {
    fn from(status: StatusCode) -> Self {
        let (codes, message) = match status.as_u16() {
            401 => (
                ["nao_autenticado", "unauthenticated"],
                "send the header Authorization: Bearer <token>",
            ),
            404 => (["nao_encontrado", "not_found"], "there is no such route, webhook or delivery"),
            405 => (
                ["metodo_nao_permitido", "method_not_allowed"],
                "this route does not take that method",
            ),
            408 => (["tempo_esgotado", "request_timeout"], "body: it did not arrive within 15 s"),
            413 => {
                (["corpo_muito_grande", "body_too_large"], "body: it is over the limit of 1 MiB")
            }
            429 => (
                ["muitas_chamadas", "too_many_requests"],
                "too many calls of this route are in progress: try again",
            ),
            503 => (["indisponivel", "store_unavailable"], "the store is unavailable: try again"),
            _ => (["erro_interno", "internal_error"], "the server's log has the cause"),
        };
        Self { status, codes, field: None, message: message.into() }
    }
}

impl From<SenderError> for Problem {
    fn from(error: SenderError) -> Self {
        match error {
            SenderError::Invalid { field, reason, .. } => Self::invalid(field, reason),
            SenderError::NotFound => StatusCode::NOT_FOUND.into(),
            SenderError::EndpointLimit(_) => Self {
                status: StatusCode::UNPROCESSABLE_ENTITY,
                codes: ["limite_de_webhooks", "webhook_limit"],
                field: None,
                message: error.to_string(),
            },
            error => {
                log::error!("could not answer a request: {error}");
                let is_outage =
                    matches!(&error, SenderError::Other(it) if it.class() == ErrorClass::Store);
                if is_outage {
                    StatusCode::SERVICE_UNAVAILABLE
                } else {
                    StatusCode::INTERNAL_SERVER_ERROR
                }
                .into()
            }
        }
    }
}

pub fn json(status: StatusCode, body: String) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], body).into_response()
}
