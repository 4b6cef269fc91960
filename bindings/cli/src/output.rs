//! Everything that is printed goes through here. Colour is dropped unless it goes to a terminal.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use fiscalhook::{Event, Note};
use serde::Serialize;

use crate::failure::{Failure, Result};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const UNSURE: Style = AnsiColor::Yellow.on_default();

/// The option of every reporting command.
#[derive(clap::Args, Clone, Copy)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// Prints text whose outside parts have been through [`safe`].
pub fn line(text: impl Display) -> Result<()> {
    let mut out = anstream::stdout().lock();
    writeln!(out, "{text}")
        .and_then(|()| out.flush())
        .map_err(|error| Failure::new(format!("cannot write the output: {error}")))
}

/// Prints a value on one line. JSON itself escapes only some of what a terminal acts on.
pub fn json(value: impl Serialize) -> Result<()> {
    let escape =
        |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
    line(escaped(&serde_json::to_string(&value).map_err(Failure::new)?, escape))
}

/// Says something beside the output.
pub fn note(text: &str) {
    error_line(&format!("fiscalhook: {text}"));
}

pub fn error_line(text: &str) {
    // There is nowhere left to report that this failed.
    let _ = writeln!(std::io::stderr(), "{}", safe(text));
}

/// Text from outside, with control and direction characters spelt out.
pub fn safe(text: &str) -> String {
    escaped(text, |c| c.escape_debug().collect())
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let is_plain = |c: char| {
        matches!(c, '"' | '\'' | '\\' | '\u{300}'..='\u{36f}') || c.escape_debug().len() == 1
    };
    let mut out = String::with_capacity(text.len());
    text.chars().for_each(|c| if is_plain(c) { out.push(c) } else { out.push_str(&escape(c)) });
    out
}

pub fn painted(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Indented lines of a label and its value, for those that have one.
pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let line =
        |(label, value): (_, Option<String>)| Some(format!("\n  {label:<13}{}", safe(&value?)));
    fields.into_iter().filter_map(line).collect()
}

/// An event's type, then its fields.
pub fn event(event: &Event) -> String {
    let note = event.note();
    let of_note = |read: fn(Note<'_>) -> Option<&str>| note.and_then(read).map(String::from);
    let listed = fields([
        ("id", Some(event.id().into())),
        ("kind", Some(event.kind().as_str().into())),
        ("account", event.account().map(Into::into)),
        ("created", event.created_at().map(|time| time.to_string())),
        ("signed", Some(event.signed_at().to_string())),
        ("ref", event.r#ref().map(Into::into)),
        ("issuer", event.issuer_cnpj().map(Into::into)),
        ("environment", of_note(|note| note.environment())),
        ("series", note.and_then(|note| note.series()).map(|series| series.to_string())),
        ("number", note.and_then(|note| note.number()).map(|number| number.to_string())),
        ("access key", of_note(|note| note.access_key())),
        ("total", of_note(|note| note.total())),
        ("SEFAZ code", of_note(|note| note.sefaz_code())),
        ("SEFAZ says", of_note(|note| note.sefaz_message())),
        ("reason", of_note(|note| note.reason())),
        ("message", of_note(|note| note.message())),
        ("data", note.is_none().then(|| event.data().to_string())),
    ]);
    format!("{}{listed}", safe(event.r#type()))
}

/// Sends the core's warnings and errors to standard error.
pub fn start_log() {
    let _ = env_logger::builder().filter_level(log::LevelFilter::Warn).try_init();
}
