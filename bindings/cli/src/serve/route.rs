//! What the table of routes says about each one.

use axum::http::Method;

use super::App;
use super::problem::Problem;
use super::request::Call;

/// JSON text, so that a note keeps its bytes. It is empty where the answer has no body.
pub type Reply = Result<String, Problem>;

pub struct Route {
    pub method: Method,
    /// A provider with no path for it does not have it.
    pub paths: [&'static str; 2],
    pub summary: &'static str,
    /// The schemas of the request and the response, by name.
    pub schemas: (&'static str, &'static str),
    pub status: u16,
    pub is_public: bool,
    /// Whether an account can make it slow, so that its calls go through a gate.
    pub is_slow: bool,
    pub handle: fn(&App, &Call) -> Reply,
}

pub const fn route(
    method: Method,
    paths: [&'static str; 2],
    summary: &'static str,
    schemas: (&'static str, &'static str),
    status: u16,
    handle: fn(&App, &Call) -> Reply,
) -> Route {
    Route { method, paths, summary, schemas, status, is_public: false, is_slow: false, handle }
}

pub const fn slow(mut route: Route) -> Route {
    route.is_slow = true;
    route
}

pub const fn public(
    path: &'static str,
    summary: &'static str,
    handle: fn(&App, &Call) -> Reply,
) -> Route {
    let mut route = route(Method::GET, [path; 2], summary, ("", "Object"), 200, handle);
    route.is_public = true;
    route
}
