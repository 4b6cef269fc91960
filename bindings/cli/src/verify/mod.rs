mod capture;
mod cause;
mod diagnose;
mod keys;
mod respell;

use std::path::PathBuf;

use bridge::{HeaderNames, SchemeKind};
use fiscalhook::{Error, Event, Provider, Verifier};
use serde_json::json;

pub use self::capture::Capture;
use self::diagnose::diagnose;
pub use self::keys::secret_doubt;
use crate::failure::{Failure, Outcome, Result, exit};
use crate::input::{self, Clock, Header, Secret};
use crate::output::{self, BAD, Format, GOOD, painted, safe};

const EXAMPLES: &str = "Examples:
  fiscalhook verify --provider emissornfe --signature 't=1700000000,v1=9025…' --now 1700000000 body.json
  fiscalhook verify request.http";

/// Verify a delivery, and say why if it fails
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Verify {
    /// The body, a whole captured HTTP request, or an AWS Lambda event; - is standard input
    file: PathBuf,
    /// The platform [default: the one that the headers or the body point to]
    #[arg(long, value_name = "P", ignore_case = true, value_parser = input::provider())]
    provider: Option<Provider>,
    #[command(flatten)]
    header: Header,
    /// The signature header's value or its whole line. A captured request needs none
    #[arg(long, value_name = "VALUE")]
    signature: Option<String>,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    secret: Secret,
    #[command(flatten)]
    format: Format,
}

impl Verify {
    pub fn run(self) -> Outcome {
        let secret = self.secret.read()?;
        let mut capture = Capture::read(&input::read(&self.file)?)?;
        if self.signature.is_none() && capture.headers.is_empty() {
            return Err(Failure::usage("pass --signature, or a whole request with its headers"));
        }
        if capture.was_base64 {
            output::note("its body is in base64: your function must decode it before it verifies");
        }
        let names = self.header.names(self.provider(&capture)?)?;
        if let Some(pasted) = &self.signature {
            capture.set_signature(names, pasted);
        }
        let judge = Judge { names, secret, format: self.format };
        let verdict = judge.verify(&capture, self.clock.now())?;
        match &verdict {
            Ok(event) if self.format.json => output::json(event)?,
            Ok(event) => {
                output::line(format!("{} {}", painted(GOOD, "verified"), output::event(event)))?
            }
            Err(_) => {}
        }
        exit(verdict.is_ok())
    }

    fn provider(&self, capture: &Capture) -> Result<Provider> {
        if let Some(provider) = self.provider {
            return Ok(provider);
        }
        let unknown = || Failure::usage("the provider cannot be recognised: pass --provider");
        let provider = capture.provider().ok_or_else(unknown)?;
        output::note(&format!("taking it for a delivery of {provider}"));
        Ok(provider)
    }
}

pub fn verifier(names: HeaderNames, secret: &str) -> fiscalhook::Result<Verifier> {
    match bridge::scheme_kind(names.provider) {
        SchemeKind::Token => Verifier::with_header(names.provider, [secret], names.signature),
        _ => Verifier::new(names.provider, [secret]),
    }
}

/// Verifies deliveries, and prints the reasons for each refusal.
pub struct Judge {
    pub names: HeaderNames,
    pub secret: String,
    pub format: Format,
}

impl Judge {
    pub fn verify(&self, capture: &Capture, now: i64) -> Result<std::result::Result<Event, Error>> {
        let verifier = verifier(self.names, &self.secret)?;
        let verdict = verifier.verify_at(&capture.body, &capture.headers, now);
        let Err(error) = &verdict else { return Ok(verdict) };
        let causes = diagnose(self.names, &self.secret, capture, now, error);
        if self.format.json {
            let (code, message) = (error.code().as_str(), error.to_string());
            output::json(json!({"error": code, "message": message, "causes": causes}))?;
        } else {
            let why: String =
                causes.iter().map(|it| format!("\n  {}", safe(&it.explanation))).collect();
            let why =
                if causes.is_empty() { format!("\n  {}", safe(&error.to_string())) } else { why };
            output::line(format!("{}{why}", painted(BAD, error.code())))?;
        }
        Ok(verdict)
    }
}
