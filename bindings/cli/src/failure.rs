//! How a command ends badly: with one line on standard error.

use std::fmt::Display;
use std::process::ExitCode;

use fiscalhook::ErrorClass;
use fiscalhook::sender::SenderError;

use crate::output;

pub type Result<T> = std::result::Result<T, Failure>;
pub type Outcome = Result<ExitCode>;

const WRONG_USAGE: u8 = 2;

pub struct Failure {
    message: String,
    status: u8,
}

impl Failure {
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), status: 1 }
    }

    pub fn usage(message: impl ToString) -> Self {
        Self { status: WRONG_USAGE, ..Self::new(message) }
    }

    /// Says where the mistake is.
    pub fn at(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub fn report(self) -> ExitCode {
        output::note(&redacted(&self.message));
        self.status.into()
    }
}

impl From<fiscalhook::Error> for Failure {
    fn from(error: fiscalhook::Error) -> Self {
        if error.class() == ErrorClass::Config { Self::usage(error) } else { Self::new(error) }
    }
}

impl From<SenderError> for Failure {
    fn from(error: SenderError) -> Self {
        match error {
            SenderError::Other(error) => error.into(),
            error => Self::new(error),
        }
    }
}

pub fn exit(succeeded: bool) -> Outcome {
    Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints the help, or the parser's complaint, which may quote a misplaced secret.
pub fn usage(error: &clap::Error) -> Outcome {
    if !error.use_stderr() {
        output::line(error.render().ansi().to_string().trim_end())?;
        return exit(true);
    }
    redacted(&error.to_string()).lines().for_each(output::error_line);
    Ok(WRONG_USAGE.into())
}

/// Hides what looks like a secret or a URL's password.
fn redacted(text: &str) -> String {
    let mut pieces = text.split("whsec_");
    let mut clean = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_alphanumeric() || "_-+/=".contains(c));
        clean.extend(["whsec_", if rest.len() < piece.len() { "***" } else { "" }, rest]);
    }
    match clean.find("://").zip(clean.rfind('@')) {
        Some((scheme, at)) if scheme < at => format!("{}://***{}", &clean[..scheme], &clean[at..]),
        _ => clean,
    }
}
