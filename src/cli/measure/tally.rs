//! The sums of each row in each run, from which any measure can be worked out.

use std::collections::HashMap;

use super::{
    conduct::{self, Conduct},
    telling_latency,
};
use crate::{
    Profile, Row, RowKey,
    cli::{paths::PathId, scope::Scope},
    profile::Nanos,
    report::View,
};

/// It is small, since there is one for each row of each file.
#[derive(Clone, Copy, Debug)]
pub(in crate::cli) struct Tally {
    /// The run's position among all.
    pub(super) run: u32,
    pub(super) conduct: Conduct,
    /// Whether its calls are part of its parent's.
    pub(super) is_awaited: bool,
    pub(super) calls: u64,
    pub(super) wakes: u64,
    pub(super) time: u64,
    /// The open calls that are too young to tell of latency.
    pub(super) young: u64,
    /// The sum over the other calls that are no streams.
    pub(super) latency: u64,
    /// The calls that may be streams, and the sum of their latencies.
    pub(super) streams: u64,
    pub(super) in_streams: u64,
}

impl Tally {
    /// One for each row of `part`, which is what `scope` takes of `whole`.
    pub(in crate::cli) fn of_rows(whole: &Profile, part: &Profile, scope: &Scope) -> Vec<Self> {
        let conducts = if scope.takes_the_tree() {
            Conduct::of_rows(part)
        } else {
            conducts_by_key(&whole.folded(), part, scope.view())
        };
        let tally = |(row, conduct)| Self::of(row, conduct, part.run().total);
        part.rows().zip(conducts).map(tally).collect()
    }

    fn of(row: Row, conduct: Conduct, total: Nanos) -> Self {
        let short = |time: Nanos| time.try_into().unwrap_or(u64::MAX);
        let latency = telling_latency(row);
        let (streams, in_streams) = conduct::streams(row, &latency, total);
        Self {
            run: 0,
            conduct,
            is_awaited: conduct::is_awaited(row),
            calls: row.calls(),
            wakes: conduct::wakes(row),
            time: short(row.figures().time),
            young: row.latency().count().saturating_sub(latency.count()),
            latency: short(latency.sum().as_nanos().saturating_sub(in_streams)),
            streams,
            in_streams: short(in_streams),
        }
    }
}

/// A row's conduct shows only in the whole tree. Of several with its key, the most called decides.
fn conducts_by_key(tree: &Profile, part: &Profile, view: View) -> Vec<Conduct> {
    let mut known: HashMap<RowKey, (u64, Conduct)> = HashMap::new();
    for (row, conduct) in tree.rows().zip(Conduct::of_rows(tree)) {
        let key = match view {
            View::Flat => row.key().bare(),
            _ => row.key().clone(),
        };
        let most = known.entry(key).or_insert((row.calls(), conduct));
        if row.calls() > most.0 {
            *most = (row.calls(), conduct);
        }
    }
    let conduct = |row: Row| known.get(row.key()).map_or(Conduct::Computes, |it| it.1);
    part.rows().map(conduct).collect()
}

/// The tallies of all runs.
#[derive(Debug, Default)]
pub(in crate::cli) struct Tallies {
    /// By path, and then by run.
    by_path: Vec<Vec<Tally>>,
    runs: u32,
}

impl Tallies {
    pub(in crate::cli) fn add_run(&mut self, rows: impl IntoIterator<Item = (PathId, Tally)>) {
        let run = self.runs;
        for (path, tally) in rows {
            if self.by_path.len() <= path.0 {
                self.by_path
                    .resize_with(path.0 + 1, || Vec::with_capacity(2));
            }
            self.by_path[path.0].push(Tally { run, ..tally });
        }
        self.runs += 1;
    }

    pub(super) fn runs(&self) -> usize {
        self.runs as usize
    }

    pub(super) fn of(&self, path: PathId) -> &[Tally] {
        self.by_path.get(path.0).map_or(&[], Vec::as_slice)
    }

    pub(super) fn in_run(&self, path: PathId, run: u32) -> Option<&Tally> {
        let all = self.of(path);
        all.get(all.binary_search_by_key(&run, |tally| tally.run).ok()?)
    }
}
