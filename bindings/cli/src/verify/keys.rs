//! The usual mistakes with a secret, as the keys that a sender may really have used.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use bridge::{HeaderNames, SchemeKind, TrialKey, trim_secret};

use super::cause::{Guess, cause};

const PREFIX: &str = "whsec_";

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

pub fn guesses(names: HeaderNames, secret: &str) -> Vec<Guess<TrialKey>> {
    let bare = bare(secret);
    let tail = bare.strip_prefix(PREFIX).unwrap_or(bare);
    let signer_quoted = "The sender's copy of the secret has quotes around it.";
    let mut mistakes: Vec<(Vec<u8>, _, _)> = match bridge::scheme_kind(names.provider) {
        SchemeKind::Timestamped => vec![
            (
                format!("{PREFIX}{tail}").into(),
                "secret_prefix",
                "The secret has lost its whsec_ prefix, which is part of the key.",
            ),
            (
                tail.into(),
                "secret_prefix",
                "It was signed without the whsec_ prefix, which is part of the key.",
            ),
            (
                BASE64_STANDARD_NO_PAD.decode(tail.trim_end_matches('=')).unwrap_or_default(),
                "secret_base64",
                "It was signed with the secret base64-decoded. The key is the secret's own text.",
            ),
        ],
        SchemeKind::BodyHmac => vec![(
            hex::decode(bare).unwrap_or_default(),
            "secret_hex",
            "It was signed with the secret hex-decoded. The key is the secret's own text.",
        )],
        SchemeKind::StandardWebhooks => {
            let why = "It was signed with the secret's text. The key is its Base64, decoded.";
            [bare, tail].map(|text| (text.into(), "secret_base64", why)).into()
        }
        SchemeKind::Token => vec![
            (
                format!("Bearer {bare}").into(),
                "token_prefix",
                "The header has \"Bearer \" ahead of the token. Add that to the secret too.",
            ),
            (
                bare.trim_start_matches("Bearer ").into(),
                "token_prefix",
                "The header has no \"Bearer \" ahead of the token. Remove that from the secret.",
            ),
        ],
    };
    let empty = "It was signed with an empty key: the sender has no secret, or it is a forgery.";
    mistakes.insert(0, (Vec::new(), "secret_empty", empty));
    mistakes.extend(
        ['"', '\''].map(|it| (format!("{it}{bare}{it}").into(), "secret_quotes", signer_quoted)),
    );

    let quotes =
        cause("secret_quotes", "The secret has quotes or other text around it: remove them.");
    let as_given = [(secret, None), (bare, Some(quotes))].into_iter();
    let as_given =
        as_given.filter_map(|(text, cause)| Some((TrialKey::of_secret(names, text).ok()?, cause)));
    let wrong = mistakes.into_iter().map(|(key, code, explanation)| {
        (TrialKey::raw(names, &key), Some(cause(code, explanation)))
    });
    as_given.chain(wrong).collect()
}
