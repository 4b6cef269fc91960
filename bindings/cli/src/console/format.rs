//! Times, numbers and outside text, as a person reads them.

use bridge::Tally;
use fiscalhook::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::offset;

use super::language::Language;
use crate::output;

impl Language {
    pub fn time(self, time: Timestamp) -> String {
        brasilia(time).strftime(self.pick("%d/%m/%Y %H:%M:%S", "%-d %b %Y %H:%M:%S")).to_string()
    }

    /// Takes hours since 1970.
    pub fn hour(self, hour: i64) -> String {
        let time = Timestamp::from_second(hour * 3600).unwrap_or_default();
        brasilia(time).strftime(self.pick("%Hh", "%H:00")).to_string()
    }

    pub fn age(self, since: Timestamp, now: Timestamp) -> String {
        match (now.as_second() - since.as_second()).max(0) / 60 {
            minutes @ ..60 => format!("{minutes} min"),
            minutes @ ..2880 => format!("{} h {} min", minutes / 60, minutes % 60),
            minutes => format!("{} {}", minutes / 1440, self.pick("dias", "days")),
        }
    }

    pub fn number(self, number: u64) -> String {
        self.grouped(&number.to_string())
    }

    pub fn tally(self, tally: Tally) -> String {
        match tally {
            Tally { count: 0, is_partial: true } => "?".into(),
            Tally { count, is_partial } => self.number(count) + if is_partial { "+" } else { "" },
        }
    }

    /// Takes an exact decimal, such as `1115.50`.
    pub fn money(self, amount: &str) -> String {
        let (sign, amount) = amount.strip_prefix('-').map_or(("", amount), |rest| ("-", rest));
        let (whole, cents) = amount.split_once('.').unwrap_or((amount, "00"));
        format!("{sign}R$ {}{}{cents}", self.grouped(whole), self.pick(',', '.'))
    }

    fn grouped(self, digits: &str) -> String {
        let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
        Vec::from_iter(groups).join(self.pick(".", ","))
    }
}

/// Brasília has had no summer time since 2019.
fn brasilia(time: Timestamp) -> DateTime {
    offset(-3).to_datetime(time)
}

/// Outside text, cut to `limit` characters, with control and direction characters spelt out.
pub fn readable(text: &str, limit: usize) -> String {
    let end = text.char_indices().nth(limit).map_or(text.len(), |(end, _)| end);
    let mut shown = String::with_capacity(end);
    for c in text[..end].replace("\r\n", "\n").chars() {
        match c {
            ' '..='~' | '\n' | '\t' | '\u{a0}' => shown.push(c),
            _ => shown.push_str(&output::safe(c.encode_utf8(&mut [0; 4]))),
        }
    }
    shown + if end < text.len() { "…" } else { "" }
}
