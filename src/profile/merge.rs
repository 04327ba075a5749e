//! Adds up the profiles of several processes or runs.

use super::{Limits, Measured, Process, Profile, Run, TreeBuilder, figures::least};
use crate::error::{Cause, Error};

impl Profile {
    /// Unites two profiles by path, histograms included. Order makes no difference.
    ///
    /// Totals add up, so percentages stay meaningful. The recording limits do not apply, and
    /// per-thread figures are dropped.
    ///
    /// # Errors
    ///
    /// If a sum would overflow, or the result would be too large to read back from a file.
    pub fn merge(&self, other: &Profile) -> Result<Profile, Error> {
        let mut tree = TreeBuilder::default();
        for part in [self, other] {
            // Locations compare only within one build, since lines move.
            let repeats = part.repeats();
            tree.add_rows(part, |row, figures| {
                figures.repeats = figures.repeats.max(Some(repeats[row.index()]));
                figures.add(row.figures());
                figures.shares = Vec::new();
            });
        }
        let merged = tree.finish(merge_runs(self.run(), other.run()));
        merged.check_bounds().map_err(|excess| {
            let excess = excess.to_string();
            Error(Cause::MergeTooLarge { excess })
        })?;
        Ok(merged)
    }
}

fn merge_runs(a: &Run, b: &Run) -> Run {
    Run {
        total: a.total.saturating_add(b.total),
        from: None,
        until: a.until.max(b.until),
        process: merge_processes(&a.process, &b.process),
        // A figure that only some runs measured would understate the whole.
        measured: Measured {
            cpu: a.measured.cpu && b.measured.cpu,
            user_and_system: a.measured.user_and_system && b.measured.user_and_system,
            memory: a.measured.memory && b.measured.memory,
            split: false,
            failures: false,
        },
        threads: Vec::new(),
        limits_hit: merge_limits(&a.limits_hit, &b.limits_hit),
        stray_entries: a.stray_entries.saturating_add(b.stray_entries),
        overhead: a.overhead.max(b.overhead),
        resets: 0,
        capturable: Default::default(),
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
