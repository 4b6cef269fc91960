//! An authenticated request, read whole.

use std::collections::HashMap;

use axum::RequestExt;
use axum::extract::{Path, Query, Request};
use axum::http::header::{AUTHORIZATION, HOST};
use axum::http::{HeaderMap, StatusCode};
use fiscalhook::sender::Page;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::problem::Problem;
use crate::server;

const MAX_BODY: usize = 1 << 20;

#[derive(Default)]
pub struct Call {
    pub account: String,
    pub body: String,
    path: HashMap<String, String>,
    query: HashMap<String, String>,
    /// The request's URL, less its query.
    url: String,
}

impl Call {
    pub async fn read(mut request: Request, token: &str) -> Result<Self, Problem> {
        if !bearer(request.headers())
            .is_some_and(|given| given.as_bytes().ct_eq(token.as_bytes()).into())
        {
            return Err(StatusCode::UNAUTHORIZED.into());
        }
        let Path(path) = request.extract_parts().await.map_err(|_| StatusCode::NOT_FOUND)?;
        let Query(query) = Query::try_from_uri(request.uri())
            .map_err(|it| Problem::invalid("query", it.body_text()))?;
        let (account, url) = (account(request.headers())?, url(&request));
        let body = String::from_utf8(server::body(request, MAX_BODY).await?.into());
        Ok(Self {
            account,
            body: body.map_err(|_| Problem::invalid("body", "it is not UTF-8"))?,
            path,
            query,
            url,
        })
    }

    pub fn path(&self, name: &str) -> &str {
        &self.path[name]
    }

    pub fn query(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn page(&self) -> Result<u32, Problem> {
        let page = self.query("page").unwrap_or("1").parse().ok().filter(|&page| page > 0);
        page.ok_or_else(|| Problem::invalid("page", "it must be a whole number, 1 or more"))
    }

    /// One page in Laravel's form, which is EmissorNFe's. `filter` goes ahead of `page` in each link.
    pub fn paginated(&self, data: Vec<Value>, total: u64, filter: &str) -> Result<Value, Problem> {
        let (page, last) = (u64::from(self.page()?), total.div_ceil(Page::SIZE.into()).max(1));
        let link = |page| format!("{}?{filter}page={page}", self.url);
        Ok(json!({
            "data": data,
            "links": {
                "first": link(1),
                "last": link(last),
                "prev": (page > 1).then(|| link(page - 1)),
                "next": (page < last).then(|| link(page + 1)),
            },
            "meta": {"current_page": page, "last_page": last, "per_page": Page::SIZE, "total": total},
        }))
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) =
        std::str::from_utf8(headers.get(AUTHORIZATION)?.as_bytes()).ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Two of them would mean that a client's own got past the gateway.
fn account(headers: &HeaderMap) -> Result<String, Problem> {
    match headers.get_all("x-account").iter().collect::<Vec<_>>()[..] {
        [] => Ok("default".into()),
        [name] => String::from_utf8(name.as_bytes().into())
            .map_err(|_| Problem::invalid("account", "it is not UTF-8")),
        _ => Err(Problem::invalid("account", "it must come only once")),
    }
}

fn url(request: &Request) -> String {
    let header = |name: &str| request.headers().get(name).and_then(|value| value.to_str().ok());
    let scheme = if header("x-forwarded-proto") == Some("https") { "https" } else { "http" };
    let origin = header(HOST.as_str()).map(|host| format!("{scheme}://{host}"));
    origin.unwrap_or_default() + request.uri().path()
}
