//! Every route, in one table from which both the router and the OpenAPI document are made.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::on;
use fiscalhook::sender::SenderError;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use super::dialect::PUBLISHED;
use super::gate::Gate;
use super::problem::{self, Problem};
use super::request::Call;
use super::route::{Reply, Route, public, route, slow};
use super::{App, openapi, parse};

const ALL: [&str; 2] = ["/webhooks", "/v1/webhooks"];
const ONE: &str = "/webhooks/{id}";

#[rustfmt::skip]
pub static ROUTES: [Route; 13] = [
    slow(route(Method::POST, ALL, "Register a webhook", ("NewWebhook", "WebhookWithSecret"), 201, create)),
    route(Method::GET, ALL, "List the webhooks", ("", "Webhooks"), 200, list),
    route(Method::GET, [ONE, ""], "Read a webhook", ("", "Webhook"), 200, read),
    slow(route(Method::PATCH, [ONE, ""], "Change or pause a webhook", ("Changes", "Webhook"), 200, update)),
    route(Method::DELETE, [ONE, "/v1/webhooks/{id}"], "Remove a webhook and its history", ("", ""), 204, delete),
    route(Method::POST, ["/webhooks/{id}/segredo", ""], "Make a new secret", ("", "WebhookWithSecret"), 200, rotate),
    slow(route(Method::POST, ["/webhooks/{id}/teste", "/v1/webhooks/{id}/test"], "Send the test event now", ("", "Delivery"), 200, test)),
    slow(route(Method::GET, ["/webhooks/{id}/entregas", ""], "List the deliveries, newest first", ("", "Deliveries"), 200, history)),
    route(Method::POST, ["/webhooks/{id}/entregas/{entrega}/reenviar", ""], "Send an event again", ("", "Delivery"), 201, resend),
    slow(route(Method::GET, ["/nfe/{ref}", "/v1/nfe/{id}"], "Read a note in its latest state", ("", "Note"), 200, note)),
    route(Method::POST, ["/events"; 2], "Publish an event", ("Event", "Published"), 202, publish),
    public("/health", "Check the store and the dispatcher", health),
    public("/openapi.json", "Read this document", |app, _| Ok(openapi::document(app.dialect, &ROUTES).to_string())),
];

pub fn router(app: App) -> Router {
    let dialect = app.dialect;
    let refuse = |status: StatusCode| move || async move { Problem::from(status).respond(dialect) };
    let mut router = Router::new();
    for route in ROUTES.iter().filter(|route| !dialect.pick(route.paths).is_empty()) {
        let method = route.method.clone().try_into().expect("a standard method");
        let gate = route.is_slow.then(|| Arc::new(Gate::new()));
        let handler = move |State(app), request| async move {
            let answered = answer(app, route, gate.as_deref(), request).await;
            answered.unwrap_or_else(|problem| problem.respond(dialect))
        };
        router = router.route(dialect.pick(route.paths), on(method, handler));
    }
    router
        .fallback(refuse(StatusCode::NOT_FOUND))
        .method_not_allowed_fallback(refuse(StatusCode::METHOD_NOT_ALLOWED))
        .with_state(Arc::new(app))
}

async fn answer(
    app: Arc<App>,
    route: &'static Route,
    gate: Option<&Gate>,
    request: Request,
) -> Result<Response, Problem> {
    let call =
        if route.is_public { Call::default() } else { Call::read(request, &app.token).await? };
    let account = call.account.clone();
    let handle = move || (route.handle)(&app, &call);
    let body = match gate {
        Some(gate) => gate.run(account, handle).await,
        None => spawn_blocking(handle).await.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR),
    }??;
    let status = StatusCode::from_u16(route.status).expect("a standard status");
    Ok(if body.is_empty() { status.into_response() } else { problem::json(status, body) })
}

fn create(App { sender, dialect, .. }: &App, call: &Call) -> Reply {
    let (endpoint, secret) =
        sender.create_endpoint(&call.account, parse::settings(*dialect, &call.body)?)?;
    Ok(dialect.endpoint(&endpoint, Some(secret)).to_string())
}

/// An account's webhooks always fit the first page.
fn list(App { sender, dialect, .. }: &App, call: &Call) -> Reply {
    let endpoints = sender.endpoints(&call.account)?;
    let shown = if call.page()? == 1 { &endpoints[..] } else { &[] };
    let data = shown.iter().map(|endpoint| dialect.endpoint(endpoint, None));
    Ok(call.paginated(data.collect(), endpoints.len() as u64, "")?.to_string())
}

fn read(App { sender, dialect, .. }: &App, call: &Call) -> Reply {
    Ok(dialect.endpoint(&sender.endpoint(&call.account, call.path("id"))?, None).to_string())
}

fn update(App { sender, dialect, .. }: &App, call: &Call) -> Reply {
    let changes = parse::changes(*dialect, &call.body)?;
    Ok(dialect
        .endpoint(&sender.update_endpoint(&call.account, call.path("id"), changes)?, None)
        .to_string())
}

fn delete(app: &App, call: &Call) -> Reply {
    app.sender.delete_endpoint(&call.account, call.path("id"))?;
    Ok(String::new())
}

/// Reads first, so that no failure can come between making a secret and showing it.
fn rotate(App { sender, dialect, .. }: &App, call: &Call) -> Reply {
    let endpoint = sender.endpoint(&call.account, call.path("id"))?;
    Ok(dialect
        .endpoint(&endpoint, Some(sender.rotate_secret(&call.account, &endpoint.id)?))
        .to_string())
}

fn test(App { sender, dialect, .. }: &App, call: &Call) -> Reply {
    Ok(dialect.delivery(&sender.send_test(&call.account, call.path("id"))?).to_string())
}

fn history(App { sender, dialect, .. }: &App, call: &Call) -> Reply {
    let status = call.query("status").map(|name| parse::status(*dialect, name)).transpose()?;
    let page = sender.deliveries(&call.account, call.path("id"), status, call.page()?)?;
    let data = page.deliveries.iter().map(|delivery| dialect.delivery(delivery));
    let filter = call.query("status").map(|name| format!("status={name}&"));
    Ok(call.paginated(data.collect(), page.total, &filter.unwrap_or_default())?.to_string())
}

fn resend(App { sender, dialect, .. }: &App, call: &Call) -> Reply {
    let delivery = call.path("entrega").parse().map_err(|_| SenderError::NotFound)?;
    Ok(dialect.delivery(&sender.resend(&call.account, call.path("id"), delivery)?).to_string())
}

fn note(App { sender, dialect, .. }: &App, call: &Call) -> Reply {
    let key = call.path(dialect.pick(["ref", "id"]));
    let issuer = dialect.pick([call.query("cnpj_emitente"), None]);
    bridge::query_note(sender, &call.account, key, issuer)?.ok_or_else(Problem::no_such_note)
}

fn publish(App { sender, dialect, .. }: &App, call: &Call) -> Reply {
    let event = sender.publish(&call.account, &call.body)?;
    let values = [json!(event.id), json!(event.deliveries), json!(event.duplicate)];
    Ok(Value::from(dialect.object(&PUBLISHED, values)).to_string())
}

fn health(app: &App, _: &Call) -> Reply {
    // First, because it waits for nothing. The dispatcher has logged the cause, if it can.
    bridge::check_dispatchers(&app.sender).map_err(|_| Problem::not_dispatching())?;
    app.sender.ping()?;
    Ok(json!({"status": "ok"}).to_string())
}
