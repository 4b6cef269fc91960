//! Says why a delivery failed, by undoing the usual mistakes until its signature matches.
//!
//! It only explains: nothing here makes an `Event`, and no text holds the secret.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bridge::{HeaderNames, SchemeKind, TrialKey, trim_secret};
use fiscalhook::{Error, ErrorCode};

use super::capture::{BOM, Capture};
use super::cause::{Cause, Guess, cause};
use super::keys;
use super::respell::{Layout, Style};

/// The causes behind a verification error. There are none where its own message says it all.
pub fn diagnose(
    names: HeaderNames,
    secret: &str,
    capture: &Capture,
    now: i64,
    error: &Error,
) -> Vec<Cause> {
    let (secret, Capture { headers, body, .. }) = (trim_secret(secret), capture);
    match error.code() {
        ErrorCode::SignatureMismatch => mismatch(names, secret, capture),
        ErrorCode::TimestampTooOld | ErrorCode::TimestampTooNew => {
            let signed =
                TrialKey::of_secret(names, secret).and_then(|key| key.verify(body, headers));
            Vec::from_iter(signed.ok().flatten().map(|signed| skew(signed, now)))
        }
        _ => Vec::from_iter(
            other_provider(names, capture).or_else(|| other_header(names, secret, capture)),
        ),
    }
}

fn other_provider(names: HeaderNames, capture: &Capture) -> Option<Cause> {
    let other = capture.provider_by_body().or_else(|| capture.provider())?;
    let explanation = format!("This is an event of {other}: use --provider {other}.");
    (other != names.provider).then(|| cause("other_provider", explanation))
}

fn other_header(names: HeaderNames, secret: &str, capture: &Capture) -> Option<Cause> {
    let key = TrialKey::of_secret(names, secret).ok();
    let key = key.filter(|_| bridge::scheme_kind(names.provider) == SchemeKind::Token)?;
    let holds_token = |(name, value): &&(String, String)| {
        !name.eq_ignore_ascii_case(names.signature) && key.verify(b"", value).is_ok()
    };
    let (name, _) = capture.headers.iter().find(holds_token)?;
    Some(cause("token_header", format!("The token is in {name}: pass that name as the header.")))
}

fn skew(signed: i64, now: i64) -> Cause {
    let apart = signed.abs_diff(now);
    let advice = if (signed / 1000).abs_diff(now) < 365 * 86_400 {
        "Its time is in milliseconds, and must be in seconds.".into()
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

fn mismatch(names: HeaderNames, secret: &str, capture: &Capture) -> Vec<Cause> {
    let (keys, Capture { headers, body, .. }) = (keys::guesses(names, secret), capture);
    // A token does not depend on the body.
    if bridge::scheme_kind(names.provider) == SchemeKind::Token {
        let matching = keys.into_iter().find(|(key, _)| key.verify(body, headers).is_ok());
        let known = matching
            .and_then(|(_, mistake)| mistake)
            .or_else(|| other_header(names, secret, capture));
        let explanation = "The header holds another token. Check which one the webhook has.";
        return vec![known.unwrap_or(cause("wrong_token", explanation))];
    }
    for (recoded, recoding) in encodings(body) {
        for (candidate, change) in framings(&recoded).into_iter().chain(respellings(&recoded)) {
            if let Some((_, mistake)) =
                keys.iter().find(|(key, _)| key.verify(&candidate, headers).is_ok())
            {
                return [mistake, &recoding, &change].into_iter().flatten().cloned().collect();
            }
        }
    }
    if let Some(what) = bridge::mangled(body) {
        return vec![cause("not_json", format!("Whatever the key, {what}."))];
    }
    let explanation = "None of the usual mistakes explains it, so the secret or the body differs from \
        the one that was signed. Check that the secret is this endpoint's current one.";
    vec![cause("secret_or_body", explanation)]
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
    let base64 = BASE64_STANDARD.decode(body.trim_ascii()).ok();
    guess(base64, "base64", "put in base64, as AWS Lambda does when it sets isBase64Encoded,");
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
