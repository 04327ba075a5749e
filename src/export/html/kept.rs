//! The calls that a profile keeps, and how the address names them.

use serde::Serialize;

use super::{
    pool::{Deferred, Id, Pool, Texts},
    waterfall::{self, Waterfall},
};
use crate::{
    profile::{Call, Profile},
    report::{Note, capturable},
    text::Medium,
};

/// A call's waterfall, its key, and its latency in nanoseconds.
type Entry = (Id, String, u64);

/// The kept calls of one view.
#[derive(Default, Serialize)]
pub(crate) struct Kept {
    /// By row.
    slowest: Vec<Vec<Entry>>,
    /// Each with its row.
    open: Vec<(usize, Entry)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CallName {
    row: usize,
    key: String,
    /// Whether it is meant as one of the open calls. It can be among the slowest too.
    is_open: bool,
}

impl CallName {
    /// For the first of a row's slowest calls.
    pub(super) fn of(call: Call) -> Self {
        Self::among(call, &[])
    }

    /// For one of the open calls, which is listed after `before`.
    pub(super) fn of_open(call: Call, before: &[Call]) -> Self {
        Self {
            is_open: true,
            ..Self::among(call, before)
        }
    }

    /// The key is the call's start, which holds in a later profile. `before` are the calls that are
    /// listed before it, and may have started at the same time.
    fn among(call: Call, before: &[Call]) -> Self {
        let (row, start) = (call.row().index(), call.node().start);
        let is_twin = |other: &&Call| (other.row().index(), other.node().start) == (row, start);
        let key = match before.iter().filter(is_twin).count() {
            0 => start.to_string(),
            twins => format!("{start}-{twins}"),
        };
        Self {
            row,
            key,
            is_open: false,
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Waterfalls {
    waterfalls: Pool<Deferred>,
    step_columns: Vec<(&'static str, u8)>,
    calls_per_row: usize,
    capture_hints: Vec<String>,
}

impl Waterfalls {
    pub(super) fn new(profile: &Profile) -> Self {
        let with_calls = profile.rows().filter(|row| row.slowest().next().is_some());
        Self {
            waterfalls: Pool::default(),
            step_columns: waterfall::columns(),
            calls_per_row: profile.kept().per_row,
            capture_hints: capturable::notes(with_calls, profile.run(), Medium::default())
                .into_iter()
                .map(Note::text)
                .collect(),
        }
    }

    pub(super) fn add(&mut self, tree: &Profile, texts: &mut Texts) -> Kept {
        let mut entries = |calls: Vec<Call>, has_split| -> Vec<(usize, Entry)> {
            let entry = |(position, &call): (usize, &Call)| {
                let CallName { row, key, .. } = CallName::among(call, &calls[..position]);
                let waterfall = Waterfall::of(call, has_split, tree.run(), texts);
                let waterfall = self.waterfalls.add(Deferred::of(&waterfall));
                (row, (waterfall, key, call.node().latency))
            };
            calls.iter().enumerate().map(entry).collect()
        };
        let open = tree
            .kept()
            .open
            .iter()
            .map(|open| Call::root_of(open, tree));
        Kept {
            open: entries(open.collect(), false),
            slowest: (tree
                .rows()
                .map(|row| entries(row.slowest().collect(), true)))
            .map(|entries| entries.into_iter().map(|(_, entry)| entry).collect())
            .collect(),
        }
    }
}
