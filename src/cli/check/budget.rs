//! A budget, such as `request/query:p99<50ms`.

use std::{cmp::Ordering, fmt, str::FromStr};

use super::pattern::Pattern;
use crate::{
    cli::metric::{Metric, Unit},
    text::units::{decimal_times, parse_duration},
};

const SHAPE: &str = "expected PATH:METRIC<LIMIT, such as 'request/query:p99<50ms' \
                     (in single quotes, or the shell takes the `<`)";

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Budget {
    pub(super) path: Pattern,
    pub(super) metric: Metric,
    pub(super) relation: Relation,
    /// In the metric's unit.
    pub(super) limit: u128,
}

impl Budget {
    pub(super) fn allows(&self, value: u128) -> bool {
        self.relation.allowed.contains(&value.cmp(&self.limit))
    }
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A condition has no colon, so names such as `Vec<T>::push` need no quotes.
        let (path, condition) = text.rsplit_once(':').ok_or(SHAPE)?;
        let (relation, (metric, limit)) = (Relation::ALL.into_iter())
            .find_map(|relation| Some((relation, condition.split_once(relation.sign)?)))
            .ok_or(SHAPE)?;
        let metric: Metric = metric.parse()?;
        let expected = |what| move || format!("expected {what}");
        let limit = match metric.unit() {
            Unit::Nanoseconds => parse_duration(limit),
            Unit::Count => parse_count(limit).ok_or_else(expected("a whole number, such as 100")),
            Unit::Bytes => parse_size(limit).ok_or_else(expected("a size, such as 512 or 64KiB")),
        };
        Ok(Self {
            path: path.parse()?,
            metric,
            relation,
            limit: (limit.map_err(|cause| format!("bad limit for {metric}: {cause}"))?).into(),
        })
    }
}

/// Takes `1,200` as the report prints it, but not a decimal comma.
fn parse_count(text: &str) -> Option<u64> {
    let mut thousands = text.trim().split([',', '_']).skip(1);
    let digits = text.trim().replace([',', '_'], "");
    (digits.parse().ok()).filter(|_| thousands.all(|group| group.len() == 3))
}

/// Takes `512`, `4.000 KiB` as the report prints it, or `1.5MB`.
fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim().to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let mut letters = unit.chars();
    let power = match letters.next() {
        None => return parse_count(number),
        Some('b') if unit == "b" => return parse_count(number),
        Some(prefix) => "kmgt".find(prefix)? as u32 + 1,
    };
    let base: u128 = match letters.as_str() {
        "b" => 1_000,
        "ib" => 1_024,
        _ => return None,
    };
    decimal_times(number.trim_end(), base.pow(power))?
        .try_into()
        .ok()
}

/// How a figure must stand to its limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Relation {
    sign: &'static str,
    allowed: &'static [Ordering],
}

impl Relation {
    /// A sign comes before those that are part of it.
    const ALL: [Self; 6] = [
        Self::new("<=", &[Ordering::Less, Ordering::Equal]),
        Self::new(">=", &[Ordering::Greater, Ordering::Equal]),
        Self::new("==", &[Ordering::Equal]),
        Self::new("<", &[Ordering::Less]),
        Self::new(">", &[Ordering::Greater]),
        Self::new("=", &[Ordering::Equal]),
    ];

    const fn new(sign: &'static str, allowed: &'static [Ordering]) -> Self {
        Self { sign, allowed }
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.sign)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn budget(text: &str) -> Budget {
        text.parse().unwrap()
    }

    #[test]
    fn reads_as_people_type_it() {
        let typed = budget(" request / query : P99.9 <= 1.5 ms ");
        assert_eq!(typed.path.names(), ["request", "query"]);
        assert_eq!(typed.metric, Metric(crate::Column::percentile(99.9)));
        assert_eq!(typed.limit, 1_500_000);
        assert_eq!(
            budget("Vec<T>::push:calls<1,200").path.names(),
            ["Vec<T>::push"]
        );
        assert_eq!(budget("a:calls<1,200").limit, 1_200);
        assert_eq!(
            budget(r#""GET /a:b<c":max<1s"#).path.names(),
            ["GET /a:b<c"]
        );
    }

    #[test]
    fn sizes_take_both_kinds_of_unit() {
        let limits = ["1,200", "12 B", "1.5kB", "4.000 KiB", "2mib", "1GB"];
        let bytes = limits.map(|limit| budget(&format!("a:bytes<{limit}")).limit);
        assert_eq!(bytes, [1_200, 12, 1_500, 4_096, 2 << 20, 1_000_000_000]);
    }

    #[test]
    fn each_sign_draws_its_own_line() {
        let cases = [
            ("<", [true, false, false]),
            ("<=", [true, true, false]),
            ("=", [false, true, false]),
            ("==", [false, true, false]),
            (">=", [false, true, true]),
            (">", [false, false, true]),
        ];
        for (sign, allowed) in cases {
            let budget = budget(&format!("a:calls{sign}5"));
            assert_eq!([4, 5, 6].map(|calls| budget.allows(calls)), allowed);
        }
    }

    #[test]
    fn a_refusal_names_the_fault() {
        let cases = [
            ("", "PATH:METRIC<LIMIT"),
            ("a:p99", "single quotes"),
            ("a<5ms", "PATH:METRIC<LIMIT"),
            ("a:p101<5ms", "not a metric"),
            ("a:pnan<5ms", "not a metric"),
            ("a:p-1<5ms", "not a metric"),
            ("a:time<5", "a unit"),
            ("a:calls<5ms", "whole number"),
            ("a:calls<1,5", "whole number"),
            ("a:bytes<5ms", "a size"),
            ("a:bytes<5k", "a size"),
            ("a//b:time<5ms", "empty"),
            (":time<5ms", "empty"),
            ("\"a:time<5ms", "not closed"),
        ];
        for (text, fault) in cases {
            let message = text.parse::<Budget>().unwrap_err();
            assert!(message.contains(fault), "{text}: {message}");
        }
    }
}
