//! Adds up the profiles of several processes or runs.

use std::{borrow::Borrow, cmp::Reverse, mem};

use super::{
    CallNode, CallTree, Cohorts, KeptCalls, Limits, Measured, Process, Profile, Run, Split,
    TreeBuilder,
    bounds::{Excess, MAX_BAND_PARTS, MAX_ROWS},
    figures::least,
    limit,
};
use crate::error::{Cause, Error};

/// More than the budget, since a later part can show that a row is slow after all.
const KEPT_BYTES_UNDER_WAY: usize = 8 * limit::KEPT_BYTES;

impl Profile {
    /// Unites two profiles by path, histograms and bands included. Order makes no difference.
    ///
    /// Totals add up, so percentages stay meaningful. Each row keeps the slowest calls of both. The
    /// limits on rows do not apply, and per-thread figures are dropped. So is the split of latency,
    /// unless both have it.
    ///
    /// CPU time and allocations are kept only if both measured them. Peaks are the larger of the two. A
    /// row keeps its 16 most frequent outcomes, and its 32 largest causes of waits that name a span.
    /// These limits apply at each merge, so give many parts to [`Profile::merge_all`].
    ///
    /// # Errors
    ///
    /// If a sum would overflow, or the result would be too large to read back from a file.
    pub fn merge(&self, other: &Profile) -> Result<Profile, Error> {
        Self::merge_all([self, other])
    }

    /// [Merges](Profile::merge) any number of profiles, faster than two at a time. They need not all be
    /// in memory at once. A single profile is returned as it is, and none give an empty one.
    ///
    /// ```
    /// use tracing_timetree::Profile;
    ///
    /// let runs = (0..3).map(|_| {
    ///     let subscriber = tracing_timetree::builder().subscriber();
    ///     let handle = subscriber.handle();
    ///     tracing::subscriber::with_default(subscriber, || {
    ///         tracing::info_span!("run").in_scope(|| { /* work */ });
    ///     });
    ///     handle.snapshot()
    /// });
    /// assert_eq!(Profile::merge_all(runs)?.get(&["run"]).unwrap().calls(), 3);
    /// # Ok::<(), tracing_timetree::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`Profile::merge`].
    pub fn merge_all(
        profiles: impl IntoIterator<Item = impl Borrow<Profile>>,
    ) -> Result<Profile, Error> {
        let mut merger = Merger::default();
        for profile in profiles {
            merger.add(profile.borrow())?;
        }
        merger.finish()
    }
}

/// A merge under way.
#[derive(Default)]
pub(crate) struct Merger {
    tree: TreeBuilder,
    run: Option<Run>,
    /// The first part, for as long as it is the only one.
    alone: Option<Profile>,
}

impl Merger {
    /// It refuses too many rows at once, so that memory stays bounded.
    pub(crate) fn add(&mut self, part: &Profile) -> Result<(), Error> {
        if self.alone.is_none() && self.run.is_none() {
            self.alone = Some(part.clone());
        } else {
            self.expect_more();
            self.take_in(part);
        }
        if self.tree.len() > MAX_ROWS {
            return Err(too_large(Excess::Rows));
        }
        if self.tree.cohorts.size() > MAX_BAND_PARTS {
            return Err(too_large(Excess::BandParts));
        }
        Ok(())
    }

    /// Lets go of the first part, so that it need not be in memory beside the second.
    pub(crate) fn expect_more(&mut self) {
        if let Some(first) = self.alone.take() {
            self.take_in(&first);
        }
    }

    fn take_in(&mut self, part: &Profile) {
        // Locations compare only within one build, since lines move.
        let repeats = part.repeats();
        let placed = self.tree.add_rows(part, |row, figures| {
            figures.repeats = figures.repeats.max(Some(repeats[row.index()]));
            figures.add(row.figures());
            figures.shares = Vec::new();
        });
        let theirs = part.kept().moved(|row| Some(placed[row]));
        add_kept(&mut self.tree, theirs);
        let cohorts = part.cohorts().clone().moved(|row| Some(placed[row]));
        self.tree.cohorts.add(cohorts);
        self.run = Some(match &self.run {
            Some(run) => merge_runs(run, part.run()),
            None => part.run().clone(),
        });
    }

    pub(crate) fn finish(mut self) -> Result<Profile, Error> {
        let Some(run) = self.run else {
            return Ok(self.alone.unwrap_or_else(Profile::empty));
        };
        if !run.measured.split {
            (0..self.tree.len()).for_each(|row| self.tree.figures(row).split = Split::default());
            self.tree.cohorts = Cohorts::default();
        }
        let merged = self.tree.finish_within_budget(run);
        merged.check_bounds().map_err(too_large)?;
        Ok(merged)
    }
}

fn too_large(excess: Excess) -> Error {
    let excess = excess.to_string();
    Error(Cause::MergeTooLarge { excess })
}

/// Keeps the slowest and the oldest of both.
fn add_kept(tree: &mut TreeBuilder, theirs: KeptCalls) {
    let mut kept = mem::take(&mut tree.kept);
    // Of more than any one part kept, nobody knows whether they are the slowest.
    let settings = [kept.per_row, theirs.per_row].into_iter();
    kept.per_row = settings.filter(|&calls| calls > 0).min().unwrap_or(0);
    // Keys settle a tie, since the rows' indices depend on the order of the parts.
    let longest_first = |a: &CallTree, b: &CallTree| {
        let rank = |calls: &CallTree| (Reverse(calls.root().latency), calls.root().start);
        let key = |call: &CallNode| tree.key(call.row);
        (rank(a).cmp(&rank(b)))
            .then_with(|| a.calls.iter().map(key).cmp(b.calls.iter().map(key)))
            .then_with(|| a.cmp(b))
    };
    kept.open.extend(theirs.open);
    kept.open.sort_by(longest_first);
    kept.open.truncate(limit::OLDEST_OPEN_CALLS);

    kept.slowest.extend(theirs.slowest);
    (kept.slowest)
        .sort_by(|a, b| (a.root().row.cmp(&b.root().row)).then_with(|| longest_first(a, b)));
    let (mut row, mut rank) = (None, 0);
    kept.slowest.retain(|calls| {
        let is_same_row = row.replace(calls.root().row) == Some(calls.root().row);
        rank = if is_same_row { rank + 1 } else { 0 };
        rank < kept.per_row
    });
    kept.shrink_to(KEPT_BYTES_UNDER_WAY);
    tree.kept = kept;
}

fn merge_runs(a: &Run, b: &Run) -> Run {
    let mut capturable = a.capturable.clone();
    for (span, fields) in &b.capturable {
        (capturable.entry(span.clone()).or_default()).extend(fields.iter().cloned());
    }
    Run {
        total: a.total.saturating_add(b.total),
        from: None,
        until: a.until.max(b.until),
        epoch: a.epoch.filter(|_| a.epoch == b.epoch),
        process: merge_processes(&a.process, &b.process),
        // A figure that only some runs measured would understate the whole.
        measured: Measured {
            cpu: a.measured.cpu && b.measured.cpu,
            user_and_system: a.measured.user_and_system && b.measured.user_and_system,
            memory: a.measured.memory && b.measured.memory,
            split: a.measured.split && b.measured.split,
            failures: a.measured.failures && b.measured.failures,
        },
        threads: Vec::new(),
        limits_hit: merge_limits(&a.limits_hit, &b.limits_hit),
        stray_entries: a.stray_entries.saturating_add(b.stray_entries),
        overhead: a.overhead.max(b.overhead),
        resets: 0,
        capturable,
    }
    .starting_at(least(a.start(), b.start()))
}

fn merge_processes(a: &Process, b: &Process) -> Process {
    Process {
        program: a.program.clone().filter(|_| a.program == b.program),
        pid: a.pid.filter(|_| a.pid == b.pid),
        started: least(a.started, b.started),
        cpu: a.cpu.zip(b.cpu).map(|(a, b)| a.saturating_add(b)),
        peak_rss_bytes: a.peak_rss_bytes.max(b.peak_rss_bytes),
    }
}

fn merge_limits(a: &Limits, b: &Limits) -> Limits {
    Limits {
        rows: a.rows.max(b.rows),
        recursive_rows: a.recursive_rows.max(b.recursive_rows),
        depth: a.depth || b.depth,
        overflow_names: a.overflow_names || b.overflow_names,
        labels: &a.labels | &b.labels,
    }
}
