//! The arguments that several commands share, and the files that they name.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bridge::HeaderNames;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use fiscalhook::{Provider, Timestamp};

use crate::failure::{Failure, Result};
use crate::{output, verify};

/// Twice the largest body that a receiver takes by default.
const MAX_FILE: u64 = 8 << 20;

#[derive(clap::Args, Clone, Copy)]
pub struct Platform {
    /// The platform
    #[arg(long, value_name = "P", ignore_case = true, value_parser = provider())]
    pub provider: Provider,
}

#[derive(clap::Args)]
pub struct Header {
    /// The header that holds the token, for a provider that sends one
    #[arg(long, value_name = "NAME")]
    pub header: Option<String>,
}

impl Header {
    pub fn names(&self, provider: Provider) -> Result<HeaderNames> {
        Ok(HeaderNames::new(provider, self.header.as_deref())?)
    }
}

pub fn provider() -> impl TypedValueParser<Value = Provider> {
    let names = bridge::PROVIDERS.iter().map(|provider| provider.as_str());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Provider>())
}

#[derive(clap::Args)]
pub struct Secret {
    /// A file that holds the endpoint's secret or token [default: the variable FISCALHOOK_SECRET]
    #[arg(long, value_name = "FILE")]
    secret_file: Option<PathBuf>,
}

impl Secret {
    /// Reads the secret to sign with, and warns if it looks wrongly saved.
    pub fn for_signing(&self) -> Result<String> {
        let secret = self.read()?;
        verify::secret_doubt(&secret).into_iter().for_each(output::note);
        Ok(secret)
    }

    pub fn read(&self) -> Result<String> {
        let secret = match &self.secret_file {
            // The path is not repeated, in case it is the secret itself.
            Some(path) => read_text(path, "the secret file")?,
            None => std::env::var("FISCALHOOK_SECRET").unwrap_or_default(),
        };
        let missing = "there is no secret: set FISCALHOOK_SECRET, or pass --secret-file";
        if bridge::trim_secret(&secret).is_empty() {
            return Err(Failure::usage(missing));
        }
        Ok(secret)
    }
}

/// The token that a server asks for. If none is set, one is made up and printed.
pub fn token() -> Result<String> {
    let given = std::env::var("FISCALHOOK_TOKEN").unwrap_or_default();
    if !given.trim().is_empty() {
        return Ok(given.trim().to_owned());
    }
    let token = bridge::random_hex::<24>()?;
    output::line(format!("FISCALHOOK_TOKEN={token}"))?;
    Ok(token)
}

#[derive(clap::Args)]
pub struct Clock {
    /// The time to use as now: Unix seconds, or such as 2026-10-04T15:50:12-03:00
    #[arg(long, value_name = "T", value_parser = time)]
    now: Option<Timestamp>,
}

impl Clock {
    pub fn now(&self) -> i64 {
        self.now.unwrap_or_else(Timestamp::now).as_second()
    }
}

pub fn time(text: &str) -> fiscalhook::Result<Timestamp> {
    match text.trim().parse() {
        Ok(seconds) => bridge::time("it", seconds),
        Err(_) => bridge::time_text("if not Unix seconds, it", text),
    }
}

/// A file's bytes, or with `-` those of standard input.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_as(path, &path.display().to_string())
}

/// A file's text. Messages call it by `name`.
pub fn read_text(path: &Path, name: &str) -> Result<String> {
    String::from_utf8(read_as(path, name)?)
        .map_err(|_| Failure::usage(format!("{name} is not UTF-8 text")))
}

fn read_as(path: &Path, name: &str) -> Result<Vec<u8>> {
    let unreadable = |error| Failure::usage(format!("cannot read {name}: {error}"));
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(unreadable)?)
    };
    let mut bytes = Vec::new();
    if source.take(MAX_FILE + 1).read_to_end(&mut bytes).map_err(unreadable)? as u64 > MAX_FILE {
        return Err(Failure::usage(format!("cannot read {name}: it is over the limit of 8 MiB")));
    }
    Ok(bytes)
}

/// A server that acknowledges events needs a store that outlives it.
pub fn check_durable(store: &str) -> Result<()> {
    if bridge::is_in_memory(store) {
        return Err(Failure::usage("a store in memory would lose accepted events: give a file"));
    }
    Ok(())
}
