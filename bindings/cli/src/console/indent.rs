//! Lays out a body for reading. A parser would reorder its keys and round its numbers.

/// JSON with one value a line, and whether it had to be cut near `limit` bytes.
pub fn indented(json: &str, limit: usize) -> (String, bool) {
    let (mut text, mut depth) = (String::new(), 0_usize);
    let (mut in_string, mut is_escaped, mut last) = (false, false, ' ');
    for c in json.chars() {
        if text.len() >= limit {
            return (text, true);
        }
        if in_string {
            (in_string, is_escaped) = (is_escaped || c != '"', !is_escaped && c == '\\');
        } else if c.is_ascii_whitespace() {
            continue;
        } else {
            let (has_opened, closes) = (matches!(last, '{' | '['), matches!(c, '}' | ']'));
            depth = (depth + usize::from(has_opened)).saturating_sub(closes.into());
            if has_opened != closes || last == ',' {
                text.extend(["\n", &"  ".repeat(depth)]);
            } else if last == ':' {
                text.push(' ');
            }
            (in_string, last) = (c == '"', c);
        }
        text.push(c);
    }
    (text, false)
}
