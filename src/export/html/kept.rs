//! The calls that a profile keeps, and how the address names them.

use std::{collections::BTreeSet, iter};

use serde::Serialize;

use super::{
    pool::{Deferred, Id, Pool, Texts},
    waterfall::{self, Waterfall},
};
use crate::{
    profile::{Call, Profile, Row, Run},
    report::capturable,
    text::{Medium, escape},
};

/// A call's waterfall, its key, its latency in nanoseconds, and its [`captured`] values.
type Entry = (Id, String, u64, Id);

/// The kept calls of one view.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Kept {
    /// By row.
    slowest: Vec<Vec<Entry>>,
    /// Each with its row.
    open: Vec<(usize, Entry)>,
    /// By row: what to say below its slowest calls.
    capture_hints: Vec<Id>,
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
}

impl Waterfalls {
    pub(super) fn new(profile: &Profile) -> Self {
        Self {
            waterfalls: Pool::default(),
            step_columns: waterfall::columns(),
            calls_per_row: profile.kept().per_row,
        }
    }

    pub(super) fn add(&mut self, tree: &Profile, texts: &mut Texts) -> Kept {
        let mut entries = |calls: Vec<Call>, has_split| -> Vec<(usize, Entry)> {
            let entry = |(position, &call): (usize, &Call)| {
                let CallName { row, key, .. } = CallName::among(call, &calls[..position]);
                let waterfall = Waterfall::of(call, has_split, tree.run(), texts);
                let waterfall = self.waterfalls.add(Deferred::of(&waterfall));
                let captured = texts.add(captured(call));
                (row, (waterfall, key, call.node().latency, captured))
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
            capture_hints: (tree.rows())
                .map(|row| texts.add(capture_hint(row, tree.run()).unwrap_or_default()))
                .collect(),
        }
    }
}

/// For the search: each `field=value` in the call's waterfall, on a line of its own.
fn captured(call: Call) -> String {
    let mut fields: BTreeSet<(&str, &str)> = call.fields().collect();
    let mut pending: Vec<Call> = call.children().collect();
    while let Some(inner) = pending.pop() {
        let own = inner.node().fields.iter();
        fields.extend(own.map(|(name, value)| (&**name, &**value)));
        pending.extend(inner.children());
    }
    let line = |(name, value): (&str, &str)| format!("{}={}\n", escape(name), escape(value));
    fields.into_iter().map(line).collect()
}

fn capture_hint(row: Row, run: &Run) -> Option<String> {
    if run.capturable.is_empty() || row.slowest().next().is_none() {
        return None;
    }
    let fields = capturable::fields(iter::once(row), run, Medium::default())?;
    Some(format!(
        "To tell these calls apart, record with the setting capture=FIELD. The span {}.",
        escape(&fields)
    ))
}
