//! Every provider sends a JSON object. So a body that starts in any other way was lost or changed on
//! its way, and its refusal must not send anyone to look for a wrong secret.

/// What happened to a body that cannot be a JSON object, and what to do. It only looks at the start.
pub fn mangled(body: &[u8]) -> Option<&'static str> {
    let start = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_start();
    Some(match start {
        [b'{', ..] => return None,
        [] => {
            "the body is missing: something read it first, or a proxy or the web server dropped it"
        }
        // gzip, zlib and Zstandard.
        [0x1f, 0x8b, ..] | [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            "the body was compressed on its way: turn that off at the proxy, or decompress it first"
        }
        // How `{` and gzip's first bytes start in base64.
        [b'e', b'w' | b'y', ..] | [b'H', b'4', b's', b'I', ..] => {
            "the body is in base64, as in an AWS Lambda event with isBase64Encoded: decode it first"
        }
        [b'%', b'7', b'B' | b'b', ..] => {
            "the body was parsed as a form and written again: pass the raw bytes that arrived"
        }
        _ => {
            "the body is not a JSON object, so it was encoded or replaced on its way: pass the raw \
             bytes that arrived"
        }
    })
}
