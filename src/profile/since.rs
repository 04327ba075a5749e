//! The profile of the interval between two snapshots.

use std::collections::HashMap;

use super::{
    CallState, CallTree, Distribution, Figures, Profile, Run, Split, Thread, ThreadName,
    TreeBuilder,
};

impl Profile {
    /// What happened between the snapshot `earlier` and this one. Nothing is reset.
    ///
    /// Total, Time, Self, Waiting, the split of latency, CPU time and allocations are those of the
    /// interval, and include the part of a running call that fell within it. Calls, Entries, errors,
    /// cancellations, bands and distributions count what *ended* in the interval, each with its whole
    /// length, so that consecutive intervals add up and no sample counts twice.
    ///
    /// The slowest calls are among those that ended in the interval, as far as they were kept. A
    /// snapshot keeps the slowest since the snapshot before it, and the slowest of all.
    ///
    /// In an export that states a start, the interval starts at `earlier`.
    ///
    /// Some figures can't be exact:
    ///
    /// - A minimum or maximum is within 1%, unless it is a new extreme or the only sample.
    /// - Peak bytes, peak RSS, the detached mark and the limits hit cover the whole recording.
    /// - A thread's Calls are those that began in the interval.
    /// - An open call is split as if it ended at the snapshot. A share that it then takes back from a
    ///   child stays in the earlier interval.
    ///
    /// If the recording was reset after `earlier`, or `earlier` is of another recording or is an
    /// interval with another start, all of this profile came since, and it is returned with its
    /// finished samples. Two snapshots of one recording in the wrong order give an empty profile.
    ///
    /// ```
    /// let subscriber = tracing_timetree::builder().subscriber();
    /// let handle = subscriber.handle();
    /// let _default = tracing::subscriber::set_default(subscriber);
    /// let serve = || tracing::info_span!("request").in_scope(|| { /* work */ });
    ///
    /// serve();
    /// let earlier = handle.snapshot();
    /// serve();
    /// serve();
    /// let interval = handle.snapshot().since(&earlier);
    /// assert_eq!(interval.get(&["request"]).unwrap().calls(), 2);
    /// ```
    #[must_use = "a profile never changes; this makes a new one"]
    pub fn since(&self, earlier: &Profile) -> Profile {
        let recording = |run: &Run| (run.process.pid, run.process.started, run.resets, run.from);
        let empty = Profile::empty();
        let same_recording = recording(self.run()) == recording(earlier.run());
        let earlier = if same_recording { earlier } else { &empty };

        let threads = match_threads(&earlier.run().threads, &self.run().threads);
        let mut tree = TreeBuilder::default();
        let earlier_rows = tree.add_rows(earlier, |row, figures| {
            *figures = renumbered(row.figures(), &threads)
        });
        let mut before: Vec<Figures> = (0..tree.len())
            .map(|row| std::mem::take(tree.figures(row)))
            .collect();
        let rows = tree.add_rows(self, |row, figures| figures.clone_from(row.figures()));
        before.resize_with(tree.len(), Figures::default);
        for (row, before) in before.iter().enumerate() {
            subtract(tree.figures(row), before);
            // Provisional shares can fall, and would seem to have risen.
            if self.run().total <= earlier.run().total {
                tree.figures(row).split = Split::default();
            }
        }
        add_calls_since(&mut tree, (self, &rows), (earlier, &earlier_rows));
        let cohorts_before = earlier
            .cohorts()
            .clone()
            .moved(|row| Some(earlier_rows[row]));
        let cohorts = self.cohorts().clone().moved(|row| Some(rows[row]));
        tree.cohorts = cohorts.since(&cohorts_before);
        tree.drop_idle_rows();
        tree.finish(run_since(self.run(), earlier.run(), &threads))
    }
}

/// A snapshot, and where in the interval's tree its rows went.
type Placed<'a> = (&'a Profile, &'a [usize]);

/// Keeps the calls that `later` has as closed and `earlier` has not. Their ends don't tell, since a
/// call can close long after its last exit.
fn add_calls_since(tree: &mut TreeBuilder, (later, rows): Placed, (earlier, earlier_rows): Placed) {
    fn closed(profile: &Profile) -> impl Iterator<Item = &CallTree> {
        (profile.kept().slowest.iter()).filter(|tree| tree.root().state == CallState::Closed)
    }
    let identity = |call: &CallTree, rows: &[usize]| {
        let root = call.root();
        (rows[root.row], root.start, root.end, root.thread)
    };
    let mut seen: HashMap<_, usize> = HashMap::new();
    for call in closed(earlier) {
        *seen.entry(identity(call, earlier_rows)).or_default() += 1;
    }
    for call in closed(later) {
        match seen.get_mut(&identity(call, rows)) {
            Some(times @ 1..) => *times -= 1,
            _ if tree.figures(rows[call.root().row]).calls == 0 => {}
            _ => tree.kept.slowest.extend(call.moved(|row| Some(rows[row]))),
        }
    }
    tree.kept.per_row = later.kept().per_row;
}

/// For each earlier thread, the later one that continues it: itself, or the group that it joined.
fn match_threads(earlier: &[Thread], later: &[Thread]) -> Vec<Option<usize>> {
    let by_name: HashMap<&ThreadName, usize> = (later.iter().map(|t| &t.name)).zip(0..).collect();
    let continued = |thread: &Thread| {
        let group = match &thread.name {
            ThreadName::One { name, .. } => ThreadName::Ended { name: name.clone() },
            group => group.clone(),
        };
        ([&thread.name, &group, &ThreadName::Others].into_iter())
            .find_map(|name| by_name.get(name).copied())
    };
    earlier.iter().map(continued).collect()
}

fn renumbered(figures: &Figures, threads: &[Option<usize>]) -> Figures {
    let mut renumbered = figures.clone();
    for old in std::mem::take(&mut renumbered.shares) {
        if let Some(&Some(thread)) = threads.get(old.thread) {
            let share = renumbered.share_mut(thread);
            share.calls = share.calls.saturating_add(old.calls);
            share.time = share.time.saturating_add(old.time);
            share.self_time = share.self_time.saturating_add(old.self_time);
        }
    }
    renumbered
}

fn subtract(figures: &mut Figures, before: &Figures) {
    figures.latency = finished_since(&figures.latency, &before.latency);
    figures.entry_time = finished_since(&figures.entry_time, &before.entry_time);
    figures.calls = figures.latency.count();
    subtract_endings(figures, before);
    figures.subtract_waits(before);
    figures.subtract_inclusive(before);
    figures.split = figures.split.minus(before.split.own());
    figures.self_time = figures.self_time.saturating_sub(before.self_time);
    figures.running_self_time = figures.running_self_time.min(figures.self_time);
    figures.self_usage = figures.self_usage.minus(before.self_usage);
    figures.shares.retain_mut(|share| {
        let before = before.share_of(share.thread).copied().unwrap_or_default();
        share.calls = share.calls.saturating_sub(before.calls);
        share.self_time = share.self_time.saturating_sub(before.self_time);
        share.calls > 0 || share.time > 0
    });
    figures.raise_time_to_self();
}

fn finished_since(later: &Distribution, earlier: &Distribution) -> Distribution {
    Distribution {
        finished: later.finished.since(&earlier.finished),
        ..Distribution::default()
    }
}

/// Only profiles of different recordings can leave more failures, cancellations or outcomes than calls.
fn subtract_endings(figures: &mut Figures, before: &Figures) {
    figures.failed = finished_since(&figures.failed, &before.failed);
    figures.cancelled = finished_since(&figures.cancelled, &before.cancelled);
    if figures.bad_ends() > figures.calls {
        figures.failed = Distribution::default();
        figures.cancelled = Distribution::default();
    }
    let none = Distribution::default();
    figures.outcomes.retain(|outcome, latency| {
        *latency = finished_since(latency, before.outcomes.get(outcome).unwrap_or(&none));
        latency.count() > 0
    });
    if figures.most_outcomes_of_a_field() > figures.calls {
        figures.outcomes.clear();
    }
}

fn run_since(later: &Run, earlier: &Run, threads: &[Option<usize>]) -> Run {
    // Snapshots in the wrong order give no time at all, at the end of `later`.
    let start = (earlier.end()).map(|end| end.min(later.end().unwrap_or(end)));
    let mut run = later.clone().starting_at(start.or(later.start()));
    run.total = later.total.saturating_sub(earlier.total);
    run.stray_entries = later.stray_entries.saturating_sub(earlier.stray_entries);
    let cpu_before = earlier.process.cpu.unwrap_or(0);
    run.process.cpu = later.process.cpu.map(|cpu| cpu.saturating_sub(cpu_before));
    for (before, continued) in earlier.threads.iter().zip(threads) {
        if let Some(thread) = continued.map(|index| &mut run.threads[index]) {
            thread.busy = thread.busy.saturating_sub(before.busy);
        }
    }
    run
}
