//! Durations, counts, sizes and shares, as people read and type them.

use std::fmt::Write;

const MICROSECOND: u128 = 1_000;
const MILLISECOND: u128 = 1_000_000;
const SECOND: u128 = 1_000_000_000;
const MINUTE: u128 = 60 * SECOND;
const HOUR: u128 = 60 * MINUTE;
const DAY: u128 = 24 * HOUR;

/// Nanoseconds to four significant digits, such as `1.204 s`.
pub(crate) fn duration(nanos: u128) -> String {
    if nanos < MICROSECOND {
        return format!("{nanos} ns");
    }
    // Each unit serves until its rounded figure reaches the limit.
    let units = [
        (MICROSECOND, "µs", 1_000),
        (MILLISECOND, "ms", 1_000),
        (SECOND, "s", 1_000),
        (MINUTE, "min", 1_000),
        (HOUR, "h", 1_000),
    ];
    units
        .into_iter()
        .chain([(DAY, "d", 10_000)])
        .filter(|&(unit, _, limit)| nanos < unit * limit)
        .find_map(|(unit, name, limit)| Some(scaled(nanos, unit, 4, limit)? + " " + name))
        .unwrap_or_else(|| format!("{} d", count(nanos / DAY)))
}

/// `value / unit` rounded to `digits` significant digits, unless that reaches `limit`.
pub(crate) fn scaled(value: u128, unit: u128, digits: u32, limit: u128) -> Option<String> {
    (0..digits).rev().find_map(|decimals| {
        let scale = 10u128.pow(decimals);
        let rounded = value.checked_mul(scale)?.checked_add(unit / 2)? / unit;
        let fits = rounded < 10u128.pow(digits) && rounded < limit.saturating_mul(scale);
        fits.then(|| fixed_point(rounded, decimals as usize))
    })
}

/// `value` with its last `places` digits behind the point.
fn fixed_point(value: u128, places: usize) -> String {
    // With room for a unit: a large table holds a hundred thousand of these.
    let mut text = String::with_capacity(16);
    let _ = write!(text, "{value}");
    while text.len() <= places {
        text.insert(0, '0');
    }
    if places > 0 {
        text.insert(text.len() - places, '.');
    }
    text
}

/// `value` with its last `places` digits, one or more, behind the point and no trailing zeros.
pub(crate) fn decimal(value: u128, places: u32) -> String {
    let text = fixed_point(value, places as usize);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// A whole number with its thousands set off, such as `9,310`.
pub(crate) fn count(value: impl Into<u128>) -> String {
    let digits = value.into().to_string();
    let mut grouped = String::with_capacity(digits.len() * 4 / 3);
    for (position, digit) in digits.char_indices() {
        if position > 0 && (digits.len() - position) % 3 == 0 {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// A count and its noun, such as `1 row` or `2 rows`.
pub(crate) fn counted(value: u64, one: &str, many: &str) -> String {
    format!("{} {}", count(value), if value == 1 { one } else { many })
}

/// Bytes in binary units, such as `4.000 KiB`.
pub(crate) fn bytes(value: impl Into<i128>) -> String {
    let value = value.into();
    let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
    (1..)
        .zip(["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"])
        .filter(|_| size >= 1024)
        .find_map(|(power, name)| {
            let figure = scaled(size, 1 << (10 * power), 4, 1024)?;
            Some(format!("{sign}{figure} {name}"))
        })
        .unwrap_or_else(|| format!("{sign}{size} B"))
}

/// `part` as a share of `whole`, such as `98.7%`.
pub(crate) fn percent(part: u128, whole: u128) -> String {
    let tenths = part.saturating_mul(1_000).saturating_add(whole / 2);
    match tenths.checked_div(whole) {
        None => "N/A".to_owned(),
        Some(10_000..) => ">999%".to_owned(),
        Some(tenths) => fixed_point(tenths, 1) + "%",
    }
}

/// Reads a duration such as `250us`, `1.5 ms` or `1m30s` as nanoseconds.
pub(crate) fn parse_duration(text: &str) -> Result<u64, String> {
    let expected = || "expected a number and a unit (ns, us, ms, s, m, h or d), such as 1.5ms";
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut rest = text.trim();
    let mut nanos = 0u128;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c)).unwrap_or(rest.len()));
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let part = unit_named(unit.trim()).and_then(|unit| decimal_times(number, unit));
        nanos = nanos.saturating_add(part.ok_or_else(expected)?);
        rest = tail;
        if rest.is_empty() {
            return u64::try_from(nanos).map_err(|_| "expected less than 584 years".to_owned());
        }
    }
}

fn unit_named(name: &str) -> Option<u128> {
    Some(match name.to_lowercase().as_str() {
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => 1,
        // The micro sign and the Greek letter look the same.
        "us" | "\u{b5}s" | "\u{3bc}s" | "usec" | "microsecond" | "microseconds" => MICROSECOND,
        "ms" | "msec" | "millisecond" | "milliseconds" => MILLISECOND,
        "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
        "m" | "min" | "mins" | "minute" | "minutes" => MINUTE,
        "h" | "hr" | "hour" | "hours" => HOUR,
        "d" | "day" | "days" => DAY,
        _ => return None,
    })
}

/// A decimal number times `unit`, rounded down, in integers so that `0.3s` is exact.
pub(crate) fn decimal_times(number: &str, unit: u128) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let digit = |character: char| character.to_digit(10).map(u128::from);
    let whole = whole.chars().try_fold(0u128, |sum, character| {
        Some(sum.saturating_mul(10).saturating_add(digit(character)?))
    })?;
    let fraction = (fraction.chars().rev()).try_fold(0, |sum, character| {
        Some((sum + digit(character)? * unit) / 10)
    })?;
    Some(whole.saturating_mul(unit).saturating_add(fraction))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_round_before_they_choose_a_unit() {
        let cases = [
            (0, "0 ns"),
            (999, "999 ns"),
            (31_200, "31.20 µs"),
            (999_949, "999.9 µs"),
            (999_950, "1.000 ms"),
            (9_999_500, "10.00 ms"),
            (999_950 * MILLISECOND, "16.67 min"),
            (40 * DAY, "960.0 h"),
            (200_000 * DAY, "200,000 d"),
        ];
        for (nanos, text) in cases {
            assert_eq!(duration(nanos), text);
        }
        assert!(duration(u128::MAX).ends_with(" d"));
    }

    #[test]
    fn shares_are_always_numbers_or_say_why_not() {
        assert_eq!(percent(987, 1_000), "98.7%");
        assert_eq!(percent(9_999, 1_000), "999.9%");
        assert_eq!(percent(10, 1), ">999%");
        assert_eq!(percent(1, 0), "N/A");
    }

    #[test]
    fn sizes_and_counts() {
        assert_eq!(bytes(1023), "1023 B");
        assert_eq!(bytes(-4096), "-4.000 KiB");
        assert_eq!(bytes((1 << 20) - 1), "1.000 MiB");
        assert_eq!(count(1_234_567u32), "1,234,567");
    }

    #[test]
    fn durations_read_as_people_type_them() {
        let cases = [
            ("250us", 250_000),
            ("250µs", 250_000),
            (" 1.5 MS ", 1_500_000),
            (".3s", 300_000_000),
            ("1m", 60_000_000_000),
            ("1m 30s", 90_000_000_000),
        ];
        for (text, nanos) in cases {
            assert_eq!(parse_duration(text), Ok(nanos), "{text}");
        }
        for text in [
            "", "5", "ms", "-1s", "1.2.3s", "1e3ms", "1m30", "1,5ms", "999999d",
        ] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
