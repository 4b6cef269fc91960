//! Writes JSON again as other libraries would, keeping the order of keys and the text of numbers.

use std::fmt::Write;

/// Indenting can multiply a body's size, and no receiver would have taken more than this.
const MAX_BYTES: usize = 2 * fiscalhook::Verifier::DEFAULT_MAX_BODY;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Compact,
    /// Python's default: a space after each comma and colon.
    Spaced,
    Indented(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub layout: Layout,
    pub escapes_slashes: bool,
    pub escapes_accents: bool,
}

impl Style {
    pub fn all() -> impl Iterator<Item = Self> {
        let layouts = [Layout::Compact, Layout::Spaced, Layout::Indented(2), Layout::Indented(4)];
        layouts.into_iter().flat_map(|layout| {
            [(false, false), (true, true), (false, true), (true, false)].map(
                |(escapes_slashes, escapes_accents)| Self {
                    layout,
                    escapes_slashes,
                    escapes_accents,
                },
            )
        })
    }

    /// `None` if the text is not JSON, or would grow too large.
    pub fn write(self, json: &str) -> Option<String> {
        serde_json::from_str::<serde::de::IgnoredAny>(json).ok()?;
        let (mut out, mut rest, mut depth) = (String::new(), json.trim_start(), 0);
        while let Some(c) = rest.chars().next() {
            if out.len() > MAX_BYTES {
                return None;
            }
            let mut length = c.len_utf8();
            match c {
                '"' => {
                    let mut strings =
                        serde_json::Deserializer::from_str(rest).into_iter::<String>();
                    self.string(&mut out, &strings.next()?.ok()?);
                    length = strings.byte_offset();
                }
                '{' | '[' => {
                    out.push(c);
                    depth += 1;
                    if !rest[1..].trim_start().starts_with(['}', ']']) {
                        self.new_line(&mut out, depth);
                    }
                }
                '}' | ']' => {
                    depth -= 1;
                    if !out.ends_with(['{', '[']) {
                        self.new_line(&mut out, depth);
                    }
                    out.push(c);
                }
                ',' => {
                    out.push_str(if self.layout == Layout::Spaced { ", " } else { "," });
                    self.new_line(&mut out, depth);
                }
                ':' if self.layout != Layout::Compact => out.push_str(": "),
                _ => out.push(c),
            }
            rest = rest[length..].trim_start();
        }
        Some(out)
    }

    fn new_line(self, out: &mut String, depth: usize) {
        if let Layout::Indented(width) = self.layout {
            out.push('\n');
            out.extend(std::iter::repeat_n(' ', width * depth));
        }
    }

    fn string(self, out: &mut String, text: &str) {
        for c in serde_json::Value::from(text).to_string().chars() {
            match c {
                '/' if self.escapes_slashes => out.push_str("\\/"),
                _ if self.escapes_accents && !c.is_ascii() => {
                    for unit in c.encode_utf16(&mut [0; 2]) {
                        let _ = write!(out, "\\u{unit:04x}");
                    }
                }
                _ => out.push(c),
            }
        }
    }
}
