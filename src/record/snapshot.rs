//! Turns the state of a recording into a [`Profile`], while its threads go on.
//!
//! The open calls are read first, and then each thread in turn hands over what it has counted. A
//! call that closes in between is among its thread's samples, and is dropped from the open ones.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{
    control::Moment,
    observe::{Slowest, bands, short_children},
    oldest,
    open_calls::{self, OpenCall, Reader, RunningEntry},
    recorder::Recorder,
    row::{RowId, RowInfo},
    span::Call,
    thread::{Archive, BandScratch, Counters, Endings, Thread},
};
use crate::{
    allocator::Uncounted,
    os,
    profile::{
        self, CallState, Cohort, Cohorts, Figures, Histogram, KeptCalls, Nanos, Process, Profile,
        RowKind, RowName, Run, ThreadName, TreeBuilder,
    },
};

/// All that is not final: the open calls, and the running entries as if they ended now.
#[derive(Default)]
struct Provisional {
    calls: Reader,
    counters: Vec<(ThreadName, RowId, Counters)>,
    entry_times: Vec<(RowId, u64)>,
    now: u64,
}

impl Provisional {
    fn add_running_entries(&mut self, recorder: &Recorder, thread: &mut Thread, name: &ThreadName) {
        for (row, counters, length) in thread.running() {
            self.counters.push((name.clone(), row, counters));
            self.entry_times.push((row, length));
        }
        for frame in thread.stack.entries().filter(|frame| frame.row.is_some()) {
            let entry = RunningEntry {
                now: thread.stack.last,
                self_time: frame.self_time,
                is_detached: frame.is_detached,
                thread: thread.shown_number,
            };
            if let Some(mut call) = recorder.tables.spans.call(frame.span.id, &mut thread.owner) {
                self.calls.read(frame.span.id, &mut call, Some(entry));
            }
        }
    }
}

impl Recorder {
    pub(crate) fn snapshot(&self) -> Profile {
        match self.moment() {
            Some(moment) => self.snapshot_at(moment),
            None => Profile::empty(),
        }
    }

    pub(crate) fn snapshot_at(&self, moment: Moment) -> Profile {
        let _ours = Uncounted::begin();
        let histograms = &self.tables.histograms;
        let read = self.with_archive(moment, |archive| {
            // First, since each thread is about to forget the thresholds of the last interval.
            let slowest = self.slowest.end_interval();
            histograms.set_frozen(true);
            let provisional = self.collect_from_threads(archive, moment);
            // Before the rows, so that it names none that they lack.
            let cohorts = self.tables.bands.read();
            let (rows, mut run) = self.read_rows(archive, moment, provisional.now);
            let names = names_of(&rows);
            let mut figures = add_up(archive, &provisional, &rows, &names, &mut run);
            for (index, figures) in figures.iter_mut().enumerate() {
                (figures.latency.finished, figures.entry_time.finished) = histograms.read(index);
            }
            histograms.set_frozen(false);
            (
                rows,
                names,
                figures,
                cohorts,
                run,
                provisional,
                slowest,
                archive.epoch,
            )
        });
        let Some((rows, names, mut figures, mut cohorts, run, provisional, slowest, epoch)) = read
        else {
            return Profile::empty();
        };
        let (mut open, unentered) = provisional.calls.finish(&self.tables.spans);
        self.end_open_calls(&mut open, &unentered, moment, provisional.now);
        self.add_ended_calls(&mut figures, &open);
        add_provisional_samples(&mut figures, &open, &provisional.entry_times);
        let mut kept = KeptCalls {
            per_row: slowest.per_row,
            ..KeptCalls::default()
        };
        if self.config.explains {
            kept.open = oldest::trees(&mut open, provisional.now, epoch);
            let ended = self.add_provisional_splits(&mut figures, open, &slowest, &rows, &names);
            cohorts.0.extend(ended);
            let calls = slowest.take_calls();
            kept.slowest = calls
                .map(|call| call.to_tree(&rows, &names, epoch))
                .collect();
        }
        assemble(rows, figures, kept, cohorts.counted_from(epoch), run)
    }

    /// The calls that have ended but not closed count as they will once they close.
    fn add_ended_calls(&self, figures: &mut [Figures], open: &[OpenCall]) {
        let mut by_row = FxHashMap::<RowId, (Vec<u64>, Option<Box<Endings>>)>::default();
        for open in open.iter().filter(|open| open.call.has_begun()) {
            if open.state == CallState::Closed {
                let (latencies, endings) = by_row.entry(open.row).or_default();
                latencies.push(open.call.latency());
                Endings::count(endings, &open.call, open.row, &self.tables.rows);
            }
        }
        for (row, (latencies, endings)) in by_row {
            let figures = &mut figures[row.index()];
            figures.latency.finished.add(&Histogram::of(&latencies));
            if let Some(endings) = endings {
                endings.add_to(figures);
            }
        }
    }

    /// Returns the cohorts of the requests that have ended but not closed.
    fn add_provisional_splits(
        &self,
        figures: &mut [Figures],
        open: Vec<OpenCall>,
        slowest: &Slowest,
        rows: &[RowInfo],
        names: &[RowName],
    ) -> Vec<Cohort> {
        let (mut cohorts, mut scratch) = (Vec::new(), BandScratch::default());
        let has_ended = |call: &Call, row| {
            if self.keeps_bands() && bands::is_request(call) {
                let parent_of = |row: RowId| rows[row.index()].parent;
                cohorts.push(bands::cohort_of(call, row, &mut scratch, parent_of).clone());
            }
        };
        for node in
            open_calls::end_all(open, slowest, self.config.has_captures, has_ended).into_iter()
        {
            let figures = &mut figures[node.row.index()];
            figures.split = figures.split.plus(node.counters.split);
            if let Some(waits) = &node.counters.waits {
                waits.add_to(figures, names);
            }
        }
        cohorts
    }

    /// Moves every thread's counters to the archive.
    fn collect_from_threads(&self, archive: &mut Archive, moment: Moment) -> Provisional {
        short_children::hand_over_all(&self.threads, &self.tables, &self.slowest);
        let now = self.clock.at(self.clock.refresh(moment.wall_time));
        let mut provisional = Provisional {
            now: now.time,
            calls: Reader::with_room_for(self.tables.spans.open_spans().count()),
            ..Provisional::default()
        };
        let open_spans = self.tables.spans.open_spans();
        self.threads.visit_calls(open_spans, |span, call| {
            provisional.calls.read(span.id, call, None);
        });

        let reading = moment.readings(self);
        self.threads.visit_all(|mut thread, number| {
            let Some(name) = thread.name.clone() else {
                return;
            };
            provisional.now = provisional.now.max(thread.stack.advance(now.time));
            thread.stack.advance_usage(reading(number), now.is_paused);
            let counts = thread.take_counts();
            provisional.add_running_entries(self, &mut thread, &name);
            drop(thread);
            provisional.calls.note_changes(&counts.extras);
            archive.add(&name, counts, &self.tables);
        });
        provisional
    }

    fn read_rows(&self, archive: &Archive, moment: Moment, now: u64) -> (Vec<RowInfo>, Run) {
        let program = std::env::args_os().next().map(std::path::PathBuf::from);
        let process = Process {
            program: program
                .and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned())),
            pid: os::pid(),
            started: self.started,
            cpu: self.measured.cpu.then(os::process_cpu).flatten(),
            peak_rss_bytes: self.measured.cpu.then(os::peak_rss_bytes).flatten(),
        };
        let tree = self.tables.rows.lock();
        let could_capture = self.config.slowest > 0 && !self.config.has_captures;
        let owned = |names: &BTreeSet<&str>| names.iter().map(|&name| name.to_owned()).collect();
        let capturable = tree
            .field_names
            .iter()
            .filter(|_| could_capture)
            .map(|(&span, fields)| (span.to_owned(), owned(fields)));
        let keeps_wall_time = !self.clock.is_custom() && !self.has_paused();
        let run = Run {
            total: now.saturating_sub(archive.epoch).into(),
            process,
            from: archive.reset_at,
            until: self.date_of(moment.wall_time),
            epoch: archive
                .reset_at
                .or(self.started)
                .filter(|_| keeps_wall_time),
            measured: self.measured,
            threads: Vec::new(),
            limits_hit: tree.limits_hit.clone(),
            stray_entries: archive.stray_entries,
            overhead: self.overhead.get().copied(),
            resets: archive.resets,
            capturable: capturable.collect(),
        };
        (tree.all().to_vec(), run)
    }
}

fn names_of(rows: &[RowInfo]) -> Vec<RowName> {
    RowName::of_all(
        rows.iter()
            .map(|row| (row.parent.map(RowId::index), &row.key)),
    )
}

/// Each row's sums, and its threads' shares in them. Lists the threads in `run`.
fn add_up(
    archive: &Archive,
    provisional: &Provisional,
    rows: &[RowInfo],
    names: &[RowName],
    run: &mut Run,
) -> Vec<Figures> {
    let mut totals = archive.totals.clone();
    totals.resize_with(rows.len(), Counters::default);
    let mut running = FxHashMap::<_, Vec<_>>::default();
    for (name, row, counters) in &provisional.counters {
        totals[row.index()].add(counters);
        running
            .entry(name)
            .or_default()
            .push((row.index(), counters));
    }
    let mut figures: Vec<_> = totals
        .iter()
        .map(|sums| sums.to_figures(archive.epoch, names))
        .collect();

    for (thread, (name, record)) in archive.threads.iter().enumerate() {
        let mut busy = 0;
        let mut add_share = |row: usize, calls: u64, time: Nanos, self_time: Nanos| {
            if calls > 0 || time > 0 || self_time > 0 {
                let share = figures[row].share_mut(thread);
                share.calls += calls;
                share.time += time;
                share.self_time += self_time;
            }
            busy += if rows[row].key.kind == RowKind::Blocked {
                0
            } else {
                self_time
            };
        };
        for [row, calls, time, self_time] in record.shares() {
            add_share(row as usize, calls as u64, time, self_time);
        }
        for &(row, counters) in running.get(name).into_iter().flatten() {
            add_share(row, 0, counters.time, counters.self_time);
        }
        run.threads.push(profile::Thread {
            name: name.clone(),
            count: record.count.max(1),
            busy: busy - record.recorded,
        });
    }
    for (_, row, counters) in &provisional.counters {
        figures[row.index()].running_self_time += counters.self_time;
    }
    figures
}

fn add_provisional_samples(
    figures: &mut [Figures],
    open: &[OpenCall],
    entry_times: &[(RowId, u64)],
) {
    let mut samples = vec![(Vec::new(), Vec::new()); figures.len()];
    for open in open.iter().filter(|open| open.call.has_begun()) {
        if open.state != CallState::Closed {
            samples[open.row.index()].0.push(open.call.latency());
        }
        figures[open.row.index()].waiting += Nanos::from(open.call.waited);
        figures[open.row.index()].running += u64::from(open.state == CallState::Running);
    }
    for &(row, time) in entry_times {
        samples[row.index()].1.push(time);
    }
    for (figures, (latencies, mut entry_times)) in figures.iter_mut().zip(samples) {
        figures.latency.provisional = Histogram::of(&latencies);
        figures.calls = figures.latency.count();
        if figures.calls == 0 && figures.elapsed() == 0 {
            // These are the first entries of calls that have moved to the rows of their routes.
            figures.entry_time.finished = Histogram::default();
        }
        // A call can close on one thread with its entry on another that was visited before.
        let unseen = figures.calls.saturating_sub(figures.entries()) as usize;
        entry_times.resize(entry_times.len().max(unseen), 0);
        figures.entry_time.provisional = Histogram::of(&entry_times);
    }
}

fn assemble(
    rows: Vec<RowInfo>,
    figures: Vec<Figures>,
    kept: KeptCalls,
    cohorts: Cohorts,
    run: Run,
) -> Profile {
    let mut tree = TreeBuilder::with_capacity(rows.len());
    (tree.kept, tree.cohorts) = (kept, cohorts);
    for (row, figures) in rows.into_iter().zip(figures) {
        // The paths are distinct and come in order, so both trees number them alike.
        let index = tree.row(row.parent.map(RowId::index), &row.key);
        *tree.figures(index) = Figures {
            location: row.location,
            repeats: row.only_looks_recursive.then_some(0),
            ..figures
        };
    }
    tree.total_overflow_rows();
    tree.drop_idle_rows();
    tree.untie_first_entries();
    // The open calls and the captured values take more room than the recorder has counted.
    tree.finish_within_budget(run)
}
