//! Says why a delivery failed, by undoing the usual mistakes until its signature matches.
//!
//! It only explains: nothing here makes an `Event`, and no text holds the secret.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use bridge::{PROVIDERS, TrialKey, is_body_of, trim_secret};
use fiscalhook::{Error, ErrorCode, Provider};

use super::capture::{BOM, Capture};
use super::respell::{Layout, Style};

const PREFIX: &str = "whsec_";

/// One thing that went wrong.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Cause {
    /// A stable name, for programs.
    pub code: &'static str,
    /// What happened, and what to do.
    pub explanation: String,
}

fn cause(code: &'static str, explanation: impl Into<String>) -> Cause {
    Cause { code, explanation: explanation.into() }
}

/// The causes behind a verification error. There are none where its own message says it all.
pub fn diagnose(
    provider: Provider,
    secret: &str,
    capture: &Capture,
    now: i64,
    error: &Error,
) -> Vec<Cause> {
    let (secret, Capture { headers, body }) = (trim_secret(secret), capture);
    match error.code() {
        ErrorCode::SignatureMismatch => mismatch(provider, secret, capture),
        ErrorCode::TimestampTooOld | ErrorCode::TimestampTooNew => {
            let signed = TrialKey::new(provider, secret.as_bytes()).verify(body, headers);
            Vec::from_iter(signed.ok().flatten().map(|signed| skew(signed, now)))
        }
        ErrorCode::MissingSignature | ErrorCode::InvalidPayload if !is_body_of(provider, body) => {
            let blame = |other| {
                cause(
                    "other_provider",
                    format!("This is an {other} event: use --provider {other}."),
                )
            };
            PROVIDERS.iter().filter(|&&other| is_body_of(other, body)).map(blame).collect()
        }
        _ => Vec::new(),
    }
}

/// A warning for a secret that was probably saved with something around it.
pub fn secret_doubt(secret: &str) -> Option<&'static str> {
    let trimmed = trim_secret(secret);
    (bare(trimmed) != trimmed)
        .then_some("the secret has quotes or other text around it, and is used as it is")
}

/// The secret less any quotes, variable name or other lines.
fn bare(secret: &str) -> &str {
    let is_edge = |c: char| c.is_whitespace() || "\"'`“”‘’;,".contains(c);
    match secret.find(PREFIX) {
        Some(start) => secret[start..].split(is_edge).next().unwrap_or_default(),
        None => secret.trim_matches(is_edge),
    }
}

fn skew(signed: i64, now: i64) -> Cause {
    let apart = signed.abs_diff(now);
    let advice = if (signed / 1000).abs_diff(now) < 365 * 86_400 {
        "Its t is in milliseconds, and must be in seconds.".into()
    } else if apart <= 14 * 3600 && (apart + 60) % 3600 <= 120 {
        format!(
            "That is whole hours, as from a clock set to local time. To check an old capture, pass --now {signed}."
        )
    } else {
        format!("Set the clock right, or to check an old capture, pass --now {signed}.")
    };
    cause(
        "clock",
        format!("The signature is right, but was made {apart} s away from now. {advice}"),
    )
}

fn mismatch(provider: Provider, secret: &str, Capture { headers, body }: &Capture) -> Vec<Cause> {
    let keys = keys(provider, secret);
    for (recoded, recoding) in encodings(body) {
        for (candidate, change) in framings(&recoded).into_iter().chain(respellings(&recoded)) {
            if let Some((_, mistake)) =
                keys.iter().find(|(key, _)| key.verify(&candidate, headers).is_ok())
            {
                return [mistake, &recoding, &change].into_iter().flatten().cloned().collect();
            }
        }
    }
    let explanation = "None of the usual mistakes explains it, so the secret or the body differs from \
        the one that was signed. Check that the secret is this endpoint's current one.";
    vec![cause("secret_or_body", explanation)]
}

/// A guess at what was signed, and the mistake that it would prove. The first is always no mistake.
type Guess<T> = (T, Option<Cause>);

fn keys(provider: Provider, secret: &str) -> Vec<Guess<TrialKey>> {
    let bare = bare(secret);
    let tail = bare.strip_prefix(PREFIX).unwrap_or(bare);
    let decoded = BASE64_STANDARD_NO_PAD.decode(tail.trim_end_matches('=')).unwrap_or_default();
    let (prefixed, quoted) =
        (format!("{PREFIX}{tail}"), ['"', '\''].map(|quote| format!("{quote}{bare}{quote}")));
    let signer_quoted = "The sender's copy of the secret has quotes around it.";
    let mistakes: [(&[u8], _, _); 7] = [
        (
            bare.as_bytes(),
            "secret_quotes",
            "The secret has quotes or other text around it: remove them.",
        ),
        (quoted[0].as_bytes(), "secret_quotes", signer_quoted),
        (quoted[1].as_bytes(), "secret_quotes", signer_quoted),
        (
            prefixed.as_bytes(),
            "secret_prefix",
            "The secret has lost its whsec_ prefix, which is part of the key.",
        ),
        (
            tail.as_bytes(),
            "secret_prefix",
            "It was signed without the whsec_ prefix, which is part of the key.",
        ),
        (
            b"",
            "secret_empty",
            "It was signed with an empty key: the sender has no secret, or it is a forgery.",
        ),
        (
            &decoded,
            "secret_base64",
            "It was signed with the secret base64-decoded. The key is the secret's own text.",
        ),
    ];
    let wrong = mistakes.map(|(key, code, explanation)| {
        (TrialKey::new(provider, key), Some(cause(code, explanation)))
    });
    [(TrialKey::new(provider, secret.as_bytes()), None)].into_iter().chain(wrong).collect()
}

fn encodings(body: &[u8]) -> Vec<Guess<Vec<u8>>> {
    let mut guesses = vec![(body.to_vec(), None)];
    let mut guess = |bytes: Option<Vec<u8>>, code, what: &str| {
        let mistake =
            cause(code, format!("The body was {what} after it was signed: keep it as bytes."));
        guesses.extend(bytes.filter(|bytes| bytes != body).map(|bytes| (bytes, Some(mistake))));
    };
    let as_latin1 = |text: &str| text.chars().map(|c| u8::try_from(c).ok()).collect();
    guess(std::str::from_utf8(body).ok().and_then(as_latin1), "latin1", "read as Latin-1");
    let from_latin1: String = body.iter().copied().map(char::from).collect();
    guess(Some(from_latin1.into()), "latin1", "saved as Latin-1");
    let utf16 = body.strip_prefix(&[0xff, 0xfe]).and_then(|rest| {
        let units: Vec<_> = rest.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        String::from_utf16(&units).ok()
    });
    guess(utf16.map(Into::into), "utf16", "saved as UTF-16");
    guesses
}

fn framings(body: &[u8]) -> Vec<Guess<Vec<u8>>> {
    let unmarked = body.strip_prefix(BOM).unwrap_or(body);
    let lines =
        || body.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let [lf, crlf] = [&b"\n"[..], b"\r\n"].map(|end| lines().collect::<Vec<_>>().join(end));
    let mistakes = [
        (body.trim_ascii().to_vec(), "newline", "A newline or space was added around the body"),
        ([body, b"\n"].concat(), "newline", "The body's final newline was lost"),
        ([body, b"\r\n"].concat(), "newline", "The body's final newline was lost"),
        (unmarked.to_vec(), "bom", "A byte order mark (BOM) was added to the body"),
        (unmarked.trim_ascii().to_vec(), "bom", "A byte order mark (BOM) and a newline were added"),
        ([BOM, body].concat(), "bom", "The body's byte order mark (BOM) was lost"),
        (lf.clone(), "crlf", "The body's line ends were changed from LF to CRLF"),
        (lf.trim_ascii().to_vec(), "crlf", "Line ends were changed to CRLF, and one was added"),
        (crlf, "crlf", "The body's line ends were changed from CRLF to LF"),
    ];
    let wrong = mistakes.map(|(bytes, code, what)| {
        (
            bytes,
            Some(cause(
                code,
                format!("{what} after it was signed. Verify the bytes as they arrived."),
            )),
        )
    });
    [(body.to_vec(), None)].into_iter().chain(wrong).collect()
}

fn respellings(body: &[u8]) -> impl Iterator<Item = Guess<Vec<u8>>> {
    let text = std::str::from_utf8(body.strip_prefix(BOM).unwrap_or(body)).unwrap_or_default();
    Style::all().filter_map(move |style| {
        let json = style.write(text)?;
        let layout = match style.layout {
            Layout::Compact => "compact",
            Layout::Spaced => "spaced",
            Layout::Indented(_) => "indented",
        };
        let escapes =
            [("\\/", " with its slashes escaped,"), ("\\u", " with its accents escaped,")];
        let escapes: String =
            escapes.iter().filter(|(mark, _)| json.contains(mark)).map(|it| it.1).collect();
        let explanation = format!(
            "The JSON was indented or serialised again. What was signed was {layout},{escapes} and \
             otherwise the same. Verify the raw body, before any parser."
        );
        Some((json.into_bytes(), Some(cause("reserialised", explanation))))
    })
}
