use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use fiscalhook::Timestamp;
use fiscalhook::testing::Delivery;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use crate::failure::{Failure, Outcome, Result, exit};
use crate::input::{self, Clock, Header, Platform, Secret};
use crate::output::{self, BAD, Format, GOOD, painted, safe};
use crate::poster::Poster;

const EXAMPLES: &str = r#"Examples:
  fiscalhook send http://localhost:8000/hooks --provider focusnfe --event cancelled --set ref=PED-7
  fiscalhook send http://localhost:8000/hooks --provider emitza --event nfe.authorized --data '{"number": 7}'
  fiscalhook send http://localhost:8000/hooks --provider emitza --body event.json"#;

/// Post a realistic signed event to a receiver
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Send {
    /// The receiver
    url: String,
    #[command(flatten)]
    platform: Platform,
    #[command(flatten)]
    header: Header,
    /// A kind, such as authorized or cancelled, or the provider's own type
    #[arg(long, value_name = "TYPE", required_unless_present = "body")]
    event: Option<String>,
    /// Set a field of the event's data to text, under the provider's own name. `ref` works for all
    #[arg(long, value_name = "FIELD=TEXT", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Set fields of the event's data from a JSON object
    #[arg(long, value_name = "JSON")]
    data: Option<String>,
    /// The event's id. Use one twice to make a duplicate
    #[arg(long)]
    id: Option<String>,
    /// When the event was generated. Use an earlier time to make a late event
    #[arg(long, value_name = "T", value_parser = input::time)]
    created_at: Option<Timestamp>,
    /// Sign and send this file as it is; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["set", "data", "id", "created_at"])]
    body: Option<PathBuf>,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    secret: Secret,
    #[command(flatten)]
    format: Format,
}

impl Send {
    pub async fn run(self) -> Outcome {
        let (poster, secret) = (Poster::new(&self.url)?, self.secret.for_signing()?);
        let delivery = self.delivery(&secret)?;
        let started = Instant::now();
        let answer = poster.deliver(delivery).await;
        let milliseconds = started.elapsed().as_millis() as u64;
        let Some(status) = answer.status else {
            return Err(unreachable(&answer.error.unwrap_or_default()));
        };
        // A debug page may repeat the request's headers.
        let reply =
            String::from_utf8_lossy(&answer.body).replace(bridge::trim_secret(&secret), "[secret]");
        if self.format.json {
            let error = &answer.error;
            output::json(
                json!({"status": status, "milliseconds": milliseconds, "reply": reply, "error": error}),
            )?;
        } else {
            let status = painted(if answer.is_success() { GOOD } else { BAD }, status);
            output::line(format!("{status} in {milliseconds} ms\n{}", safe(reply.trim_end())))?;
            answer.error.as_deref().into_iter().for_each(output::note);
        }
        exit(answer.is_success())
    }

    fn delivery(&self, secret: &str) -> Result<Delivery> {
        let (provider, now) = (self.platform.provider, self.clock.now());
        let names = self.header.names(provider)?;
        if let Some(path) = &self.body {
            return Ok(bridge::signed(names, secret, input::read(path)?, now)?);
        }
        // Raw values, so that an amount keeps its digits.
        let mut data: BTreeMap<String, Box<RawValue>> =
            serde_json::from_str(self.data.as_deref().unwrap_or("{}"))
                .map_err(|error| Failure::usage(format!("--data is not a JSON object: {error}")))?;
        for (field, text) in &self.set {
            data.insert(field.clone(), to_raw_value(text).map_err(Failure::new)?);
        }
        let data = serde_json::to_string(&data).map_err(Failure::new)?;
        let event_type = self.event.as_deref().unwrap_or_default();
        let arguments = bridge::DeliveryArguments {
            data: Some(&data),
            id: self.id.as_deref(),
            created_at: self.created_at,
            now: Some(now as f64),
            header: self.header.header.as_deref(),
        };
        let delivery = bridge::delivery(provider.as_str(), event_type, secret, arguments)?;
        // No kind has a dot.
        if event_type.contains('.') && bridge::event_type(provider, event_type).is_none() {
            let known = provider.event_types().collect::<Vec<_>>().join(", ");
            output::note(&format!("sending an unknown type: {provider} has {known}"));
        }
        Ok(delivery)
    }
}

pub fn unreachable(why: &str) -> Failure {
    Failure::new(format!("the receiver did not answer: {why}"))
}

fn assignment(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (field, value) = text.split_once('=').ok_or("it must be like ref=PED-7")?;
    Ok((field.trim().into(), value.trim().into()))
}
