use std::collections::BTreeMap;
use std::path::PathBuf;

use bridge::{HeaderNames, SchemeKind};
use fiscalhook::Provider;
use serde_json::json;

use crate::failure::{Outcome, Result, exit};
use crate::input::{self, Clock, Header, Secret};
use crate::output::{self, Format};

const EXAMPLES: &str = r#"Examples:
  printf '{"id":"1","event":"webhook.test"}' | fiscalhook sign -
  fiscalhook sign --provider bling body.json"#;

/// Print the signature header's value for a body
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Sign {
    /// The body, signed byte for byte; - is standard input
    file: PathBuf,
    /// The platform [default: one that signs as t=…,v1=…]
    #[arg(long, value_name = "P", ignore_case = true, value_parser = input::provider())]
    provider: Option<Provider>,
    #[command(flatten)]
    header: Header,
    #[command(flatten)]
    clock: Clock,
    #[command(flatten)]
    secret: Secret,
    #[command(flatten)]
    format: Format,
}

impl Sign {
    pub fn run(self) -> Outcome {
        let (secret, body) = (self.secret.for_signing()?, input::read(&self.file)?);
        match self.provider {
            Some(provider) => self.print_headers(self.header.names(provider)?, &secret, body),
            None if self.format.json => output::json(
                json!({"signature": fiscalhook::sign_at(&secret, body, self.clock.now())?}),
            ),
            None => output::line(fiscalhook::sign_at(&secret, body, self.clock.now())?),
        }?;
        exit(true)
    }

    /// One header is printed as its value, and several as their lines.
    fn print_headers(&self, names: HeaderNames, secret: &str, body: Vec<u8>) -> Result<()> {
        let mut headers = bridge::signed(names, secret, body, self.clock.now())?.headers;
        headers.retain(|&(name, _)| names.all().any(|own| own == name));
        if bridge::scheme_kind(names.provider) == SchemeKind::Token {
            let HeaderNames { provider, signature: name } = names;
            return match self.format.json {
                true => output::json(json!({"signature": null, "headers": {name: null}})),
                false => output::line(format!(
                    "{provider} signs nothing: send the secret itself in {name}"
                )),
            };
        }
        if self.format.json {
            let signature = headers[0].1.clone();
            return output::json(
                json!({"signature": signature, "headers": BTreeMap::from_iter(headers)}),
            );
        }
        match &headers[..] {
            [(_, signature)] => output::line(signature),
            _ => headers
                .iter()
                .try_for_each(|(name, value)| output::line(format!("{name}: {value}"))),
        }
    }
}
