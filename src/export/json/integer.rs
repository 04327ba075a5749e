//! Integers that survive tools which hold every JSON number as a double.

use std::{any::type_name, fmt, marker::PhantomData, str::FromStr};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{Error, Unexpected, Visitor},
};

const LARGEST_EXACT: u64 = 1 << 53;

/// A JSON number up to 2^53, and a decimal string beyond. Either form is read at any size.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Int<T>(pub(super) T);

impl<T: Copy + fmt::Display + TryInto<i64>> Serialize for Int<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.try_into() {
            Ok(value) if value.unsigned_abs() <= LARGEST_EXACT => serializer.serialize_i64(value),
            _ => serializer.collect_str(&self.0),
        }
    }
}

impl<'de, T: TryFrom<u64> + TryFrom<i64> + FromStr> Deserialize<'de> for Int<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        (deserializer.deserialize_any(IntVisitor(PhantomData))).map(Int)
    }
}

struct IntVisitor<T>(PhantomData<T>);

impl<T: TryFrom<u64> + TryFrom<i64> + FromStr> Visitor<'_> for IntVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = type_name::<T>();
        write!(f, "an integer that fits {range} (as a string past 2^53)")
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<T, E> {
        T::try_from(value).map_err(|_| E::invalid_value(Unexpected::Unsigned(value), &self))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<T, E> {
        T::try_from(value).map_err(|_| E::invalid_value(Unexpected::Signed(value), &self))
    }

    /// Some tools write 1000000000 back as `1e9`.
    fn visit_f64<E: Error>(self, value: f64) -> Result<T, E> {
        if value.fract() == 0.0 && value.abs() <= LARGEST_EXACT as f64 {
            self.visit_i64(value as i64)
        } else {
            Err(E::invalid_value(Unexpected::Float(value), &self))
        }
    }

    fn visit_str<E: Error>(self, digits: &str) -> Result<T, E> {
        (digits.parse()).map_err(|_| E::invalid_value(Unexpected::Str(digits), &self))
    }
}

pub(super) fn optional<T>(value: Option<Int<T>>) -> Option<T> {
    value.map(|Int(value)| value)
}
