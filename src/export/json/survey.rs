//! Holds a file against the bounds before anything is built: a row takes ten times the memory of
//! its text, and here two bytes.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};

use super::integer::Int;
use crate::profile::bounds::{
    Excess, MAX_BUCKETS, MAX_DEPTH, MAX_KEPT_CALLS, MAX_ROWS, MAX_THREADS,
};

/// The number of rows, as far as `json` is sound. Naming any other fault is left to the parser.
pub(super) fn count_rows(json: &[u8]) -> Result<usize, Excess> {
    let mut survey = Survey::default();
    let document = Object {
        is_kept: false,
        survey: &mut survey,
    };
    let _ = document.deserialize(&mut serde_json::Deserializer::from_slice(json));
    survey.excess.map_or(Ok(survey.depths.len()), Err)
}

#[derive(Default)]
struct Survey {
    depths: Vec<u16>,
    buckets: usize,
    threads: usize,
    kept_calls: usize,
    excess: Option<Excess>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Key {
    Rows,
    Threads,
    Kept,
    Slowest,
    Open,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Row {
    parent: Option<Int<usize>>,
    #[serde(default)]
    latency: Distribution,
    entry_time: Option<Distribution>,
    #[serde(default)]
    failed: Distribution,
    #[serde(default)]
    outcomes: Vec<Outcome>,
}

#[derive(Deserialize)]
struct Outcome {
    latency: Distribution,
}

#[derive(Deserialize)]
struct Tree {
    calls: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct Distribution {
    finished: Option<Histogram>,
    provisional: Option<Histogram>,
}

#[derive(Deserialize)]
struct Histogram {
    buckets: Vec<IgnoredAny>,
}

impl Survey {
    fn add(&mut self, row: &Row) {
        let above = row.parent.and_then(|Int(parent)| self.depths.get(parent));
        self.depths.push(above.map_or(0, |depth| depth + 1));
        // A histogram that stands for both distributions counts twice.
        let entry_time = row.entry_time.as_ref().unwrap_or(&row.latency);
        self.buckets += ([&row.latency, entry_time, &row.failed].into_iter())
            .chain(row.outcomes.iter().map(|outcome| &outcome.latency))
            .flat_map(|samples| samples.finished.iter().chain(&samples.provisional))
            .map(|histogram| histogram.buckets.len())
            .sum::<usize>();
    }

    /// The error only ends the survey.
    fn check<E: Error>(&mut self) -> Result<(), E> {
        let levels = self
            .depths
            .last()
            .map_or(0, |&depth| usize::from(depth) + 1);
        self.excess = [
            (self.depths.len() > MAX_ROWS, Excess::Rows),
            (levels > MAX_DEPTH, Excess::Depth),
            (self.buckets > MAX_BUCKETS, Excess::Buckets),
            (self.threads > MAX_THREADS, Excess::Threads),
            (self.kept_calls > MAX_KEPT_CALLS, Excess::KeptCalls),
        ]
        .into_iter()
        .find_map(|(passed, excess)| passed.then_some(excess));
        self.excess.map_or(Ok(()), |excess| Err(E::custom(excess)))
    }
}

/// The document, or its kept calls.
struct Object<'a> {
    is_kept: bool,
    survey: &'a mut Survey,
}

impl<'de> DeserializeSeed<'de> for Object<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, object: D) -> Result<(), D::Error> {
        object.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Object<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some(key) = object.next_key()? {
            let survey = &mut *self.survey;
            match (self.is_kept, key) {
                (false, Key::Kept) => object.next_value_seed(Object {
                    is_kept: true,
                    survey,
                })?,
                (false, Key::Rows | Key::Threads) | (true, Key::Slowest | Key::Open) => {
                    object.next_value_seed(List { key, survey })?;
                }
                _ => object.next_value().map(|IgnoredAny| ())?,
            }
        }
        Ok(())
    }
}

/// The rows, the threads, or kept trees.
struct List<'a> {
    key: Key,
    survey: &'a mut Survey,
}

impl<'de> DeserializeSeed<'de> for List<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, list: D) -> Result<(), D::Error> {
        list.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for List<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        loop {
            let found = match self.key {
                Key::Rows => items.next_element()?.map(|row| self.survey.add(&row)),
                Key::Threads => (items.next_element()?).map(|IgnoredAny| self.survey.threads += 1),
                _ => (items.next_element()?)
                    .map(|Tree { calls }| self.survey.kept_calls += calls.len().max(1)),
            };
            match found {
                Some(()) => self.survey.check()?,
                None => return Ok(()),
            }
        }
    }
}
