//! The public address: it gives each request to its route's receiver.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{ALLOW, CONTENT_TYPE};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use fiscalhook::{Receiver, Reply, Verifier};

use super::receivers::Receivers;
use super::settings::Route;
use crate::server;

/// Each path's receiver and account. The key `None` stands for any path.
type Paths = HashMap<Option<String>, (Arc<Receiver>, Option<String>)>;

pub fn router(routes: &[Route], receivers: &Receivers) -> Router {
    let target = |route: &Route| (Arc::clone(&receivers[&route.provider]), route.account.clone());
    let paths = Paths::from_iter(routes.iter().map(|route| (route.path.clone(), target(route))));
    Router::new().fallback(receive).with_state(Arc::new(paths))
}

async fn receive(State(paths): State<Arc<Paths>>, mut request: Request) -> Response {
    let path = Some(request.uri().path().trim_end_matches('/').to_owned());
    let Some((receiver, account)) = paths.get(&path).or(paths.get(&None)).cloned() else {
        return StatusCode::NOT_FOUND.into_response();
    };
    if request.method() != Method::POST {
        return (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST")]).into_response();
    }
    let headers = std::mem::take(request.headers_mut());
    let body = match server::body(request, Verifier::DEFAULT_MAX_BODY).await {
        Ok(body) => body,
        Err(StatusCode::PAYLOAD_TOO_LARGE) => return respond(bridge::refuse_oversized(&receiver)),
        // Some providers do not retry a 4xx, and the next try may be quicker.
        Err(_) => return StatusCode::SERVICE_UNAVAILABLE.into_response(),
    };
    let handle = move || receiver.handle_with(body, headers, account.as_deref(), None);
    match tokio::task::spawn_blocking(handle).await {
        Ok(reply) => respond(reply),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

fn respond(reply: Reply) -> Response {
    let status = StatusCode::from_u16(reply.status()).expect("a standard status");
    (status, [(CONTENT_TYPE, "application/json")], reply.body()).into_response()
}
