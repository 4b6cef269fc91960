//! Amounts, moved as digits so that none is ever rounded.

use super::json::is_digits;

/// An NF-e amount has at most 15 digits. This stops `1e999999999` from being written out.
const MAX_DIGITS: usize = 64;

/// Writes a decimal number with no exponent, no leading zeros and at least two places.
pub(super) fn exact(number: &str) -> Option<String> {
    let (sign, unsigned) = number.strip_prefix('-').map_or(("", number), |rest| ("-", rest));
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i8>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = match mantissa.split_once('.') {
        Some((whole, fraction)) if is_digits(fraction) => (whole, fraction),
        Some(_) => return None,
        None => (mantissa, ""),
    };
    let shift = usize::from(exponent.unsigned_abs());
    if !is_digits(whole) || whole.len() + fraction.len() + shift > MAX_DIGITS {
        return None;
    }
    if exponent == 0 {
        return Some(write(sign, whole, fraction));
    }
    let zeros = "0".repeat(shift);
    let digits = format!("{zeros}{whole}{fraction}");
    let point = whole.len() + if exponent > 0 { 2 * shift } else { 0 };
    let digits = format!("{digits:0<point$}");
    Some(write(sign, &digits[..point], &digits[point..]))
}

fn write(sign: &str, whole: &str, fraction: &str) -> String {
    let whole = match whole.trim_start_matches('0') {
        "" => "0",
        digits => digits,
    };
    let is_zero = whole == "0" && fraction.bytes().all(|digit| digit == b'0');
    let sign = if is_zero { "" } else { sign };
    let padding = &"00"[fraction.len().min(2)..];
    [sign, whole, ".", fraction, padding].concat()
}
