use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use bridge::Answer;
use fiscalhook::{ClaimStatus, Dedup, Event, Outcome, Timestamp, Verifier};
use serde_json::json;
use tokio::sync::mpsc;

use crate::failure::{self, Failure, Result, exit};
use crate::input::{Header, Platform, Secret};
use crate::output::{self, Format, GOOD, UNSURE, painted};
use crate::poster::Poster;
use crate::server;
use crate::verify::{self, Capture, Judge};

const EXAMPLES: &str = "Examples:
  fiscalhook listen --provider emitza
  fiscalhook listen --provider emissornfe --listen 9000 --forward http://localhost:8000/hooks/nfe";

/// Receive events and print each one. It stores nothing
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Listen {
    #[command(flatten)]
    platform: Platform,
    #[command(flatten)]
    header: Header,
    /// The address, or a port on loopback
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8788")]
    listen: String,
    /// Pass each authentic request on to this URL, and give back its answer
    #[arg(long, value_name = "URL")]
    forward: Option<String>,
    #[command(flatten)]
    secret: Secret,
    #[command(flatten)]
    format: Format,
}

struct Listener {
    judge: Judge,
    seen: Dedup,
    forward: Option<Poster>,
    give_up: mpsc::Sender<Failure>,
}

impl Listen {
    pub async fn run(self) -> failure::Outcome {
        let (give_up, mut failures) = mpsc::channel(1);
        let listener = Listener {
            judge: Judge {
                names: self.header.names(self.platform.provider)?,
                secret: self.secret.read()?,
                format: self.format,
            },
            seen: Dedup::new(":memory:")?,
            forward: self.forward.as_deref().map(Poster::new).transpose()?,
            give_up,
        };
        verify::verifier(listener.judge.names, &listener.judge.secret)?;
        let router = Router::new().fallback(receive).with_state(Arc::new(listener));
        let mut failure = None;
        server::run(server::bind(&self.listen).await?, router, async {
            failure = failures.recv().await
        })
        .await?;
        failure.map_or(exit(true), Err)
    }
}

/// An event that could not be printed has been seen by nobody, so it is not acknowledged.
async fn receive(State(listener): State<Arc<Listener>>, request: Request) -> Response {
    listener.receive(request).await.unwrap_or_else(|failure| {
        let _ = listener.give_up.try_send(failure);
        StatusCode::SERVICE_UNAVAILABLE.into_response()
    })
}

impl Listener {
    async fn receive(&self, request: Request) -> Result<Response> {
        let headers = request.headers().iter();
        let headers = headers.map(|(name, value)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())
        });
        let headers = headers.collect();
        let capture = match server::body(request, Verifier::DEFAULT_MAX_BODY).await {
            Ok(body) => Capture { headers, body: body.into(), was_base64: false },
            Err(status) => {
                output::note(&format!("refused a request: {status}"));
                return Ok(status.into_response());
            }
        };
        if bridge::is_handshake(self.judge.names, &capture.body, &capture.headers) {
            output::note("answered the test of a new webhook");
            return Ok(respond(
                200,
                json!({"outcome": Outcome::Ignored.as_str()}).to_string().into(),
            ));
        }
        let event = match self.judge.verify(&capture, Timestamp::now().as_second())? {
            Ok(event) => event,
            Err(error) => {
                let body = json!({"outcome": error.code().as_str()}).to_string();
                return Ok(respond(error.http_status(), body.into()));
            }
        };
        let outcome = self.remember(&event)?;
        let answer = match &self.forward {
            Some(poster) => Some(self.pass_on(poster, capture).await),
            None => None,
        };
        self.print(&event, outcome, answer.as_ref())?;
        Ok(match answer {
            None => respond(200, json!({"outcome": outcome.as_str()}).to_string().into()),
            Some(Answer { status: Some(status), body, error: None, .. }) => respond(status, body),
            Some(_) => StatusCode::BAD_GATEWAY.into_response(),
        })
    }

    fn remember(&self, event: &Event) -> Result<Outcome> {
        let claim = self.seen.claim(event)?;
        if claim.status() != ClaimStatus::Acquired {
            return Ok(Outcome::Duplicate);
        }
        claim.complete()?;
        Ok(if claim.event().stale() { Outcome::Stale } else { Outcome::Handled })
    }

    async fn pass_on(&self, poster: &Poster, Capture { headers, body, .. }: Capture) -> Answer {
        let named = |name: &'static str| {
            let values = headers.iter().filter(move |(given, _)| given.eq_ignore_ascii_case(name));
            values.map(move |(_, value)| (name, value.clone()))
        };
        let mut names = BTreeSet::from_iter(self.judge.names.request_header_names());
        names.insert("User-Agent");
        let headers: Vec<_> = names.into_iter().flat_map(named).collect();
        poster.post(&headers, body).await
    }

    fn print(&self, event: &Event, outcome: Outcome, answer: Option<&Answer>) -> Result<()> {
        if self.judge.format.json {
            let forwarded =
                answer.map(|answer| json!({"status": answer.status, "error": answer.error}));
            return output::json(
                json!({"event": event, "outcome": outcome.as_str(), "forwarded": forwarded}),
            );
        }
        let label = match outcome {
            Outcome::Handled => painted(GOOD, "received"),
            other => painted(UNSURE, other),
        };
        let forwarded =
            answer.and_then(|it| it.error.clone().or(it.status.map(|status| status.to_string())));
        output::line(format!(
            "{label} {}{}",
            output::event(event),
            output::fields([("forwarded", forwarded)])
        ))
    }
}

fn respond(status: u16, body: Vec<u8>) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    (status, [(CONTENT_TYPE, "application/json")], body).into_response()
}
