//! Checks each request, and finds its page.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, SET_COOKIE,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::request::Parts;
use axum::http::{HeaderName, Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use fiscalhook::{Result, Timestamp};

use super::language::Language;
use super::pages::{self, Problem, Visit};
use super::{App, links, origin};
use crate::{output, server};

/// The largest field is the address to return to after signing in.
const MAX_FORM: usize = 64 << 10;

const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(HeaderName, &str); 4] = [
    (CONTENT_SECURITY_POLICY, POLICY),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // With `no-referrer`, a browser would hide the origin of our own forms too.
    (REFERRER_POLICY, "same-origin"),
    // Pages hold personal data.
    (CACHE_CONTROL, "no-store"),
];

pub fn router(app: App) -> Router {
    Router::new().fallback(answer).with_state(Arc::new(app))
}

async fn answer(State(app): State<Arc<App>>, request: Request) -> impl IntoResponse {
    let (head, body) = request.into_parts();
    let fields = match head.method {
        Method::POST => server::body(Request::from_parts(head.clone(), body), MAX_FORM).await,
        _ => Ok(head.uri.query().unwrap_or_default().to_owned().into()),
    };
    let response = match fields {
        Ok(fields) => {
            let responding = tokio::task::spawn_blocking(move || respond(&app, &head, &fields));
            responding.await.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
        }
        Err(status) => Err(status),
    };
    (HEADERS, response)
}

fn respond(app: &App, request: &Parts, fields: &[u8]) -> Response {
    let language = Language::of(&request.headers);
    if !origin::is_our_host(&request.headers, app.public_url.as_ref()) {
        return pages::wrong_host(language);
    }
    let visit = Visit {
        app,
        language,
        session: app.sessions.find(&request.headers),
        fields: HashMap::from_iter(url::form_urlencoded::parse(fields)),
        now: Timestamp::now(),
    };
    let response = match request.method {
        Method::GET | Method::HEAD => get(&visit, request),
        Method::POST => post(&visit, request),
        _ => Ok(pages::problem(&visit, Problem::NotFound)),
    };
    response.unwrap_or_else(|error| {
        output::note(&error.to_string());
        pages::problem(&visit, Problem::StoreDown)
    })
}

fn get(visit: &Visit<'_>, request: &Parts) -> Result<Response> {
    let file = |r#type, text| Ok(([(CONTENT_TYPE, r#type)], text).into_response());
    match (request.uri.path(), &visit.session) {
        ("/style.css", _) => file("text/css; charset=utf-8", include_str!("style.css")),
        ("/icon.svg", _) => file("image/svg+xml", include_str!("icon.svg")),
        ("/sign-in", None) => Ok(pages::sign_in(visit, false)),
        ("/sign-in", Some(_)) => Ok(redirect(links::local(visit.field("next")))),
        (_, None) => Ok(redirect(&links::sign_in(&request.uri))),
        ("/", _) => pages::overview(visit),
        ("/account", _) => pages::account(visit),
        ("/note", _) => pages::note(visit),
        ("/event", _) => pages::event(visit),
        _ => Ok(pages::problem(visit, Problem::NotFound)),
    }
}

fn post(visit: &Visit<'_>, request: &Parts) -> Result<Response> {
    let App { sessions, public_url, .. } = visit.app;
    if !origin::is_our_form(&request.headers, public_url.as_ref()) {
        return Ok(pages::problem(visit, Problem::ForeignForm));
    }
    let is_https = origin::is_https(&request.headers);
    let with_cookie = |cookie, to| ([(SET_COOKIE, cookie)], redirect(to)).into_response();
    let session = visit.session.as_ref().filter(|it| it.made_form(visit.field("csrf")));
    Ok(match (request.uri.path(), session) {
        ("/sign-in", _) if sessions.is_token(visit.field("token")) => {
            with_cookie(sessions.begin(is_https)?, links::local(visit.field("next")))
        }
        ("/sign-in", _) => pages::sign_in(visit, true),
        (_, None) => pages::problem(visit, Problem::ExpiredForm),
        ("/sign-out", Some(session)) => with_cookie(sessions.end(session, is_https), "/sign-in"),
        ("/replay", _) => pages::replay(visit)?,
        _ => pages::problem(visit, Problem::NotFound),
    })
}

fn redirect(to: &str) -> Response {
    Redirect::to(to).into_response()
}
