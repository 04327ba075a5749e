//! Turns the state of a recording into a [`Profile`].

use std::{
    collections::{BTreeMap, HashSet},
    sync::atomic::Ordering::Relaxed,
    time::UNIX_EPOCH,
};

use super::{
    Moment, Recorder, SpanId,
    roster::Roster,
    rows::{RowId, RowInfo},
    tally::Counters,
    timeline::Timeline,
};
use crate::{
    allocator::Uncounted,
    os,
    profile::{
        Figures, Histogram, Nanos, Process, Profile, RowKind, Run, Thread, ThreadName, TreeBuilder,
    },
};

/// A row's samples that are still in the spans' slots or on the threads' stacks.
#[derive(Clone, Default)]
struct Pending {
    closed_latencies: Vec<u64>,
    open_latencies: Vec<u64>,
    finished_entries: Vec<u64>,
    running_entries: Vec<u64>,
}

/// A snapshot in the making. Rows are known by their indices in the row tree.
struct Draft {
    rows: Vec<RowInfo>,
    figures: Vec<Figures>,
    pending: Vec<Pending>,
    run: Run,
    epoch: u64,
    now: u64,
}

impl Recorder {
    pub(crate) fn snapshot(&self) -> Profile {
        self.moment()
            .map_or_else(Profile::empty, |moment| self.snapshot_at(moment))
    }

    pub(crate) fn snapshot_at(&self, moment: Moment) -> Profile {
        let _ours = Uncounted::begin();
        let draft = self.with_roster(moment, |roster| {
            // One thread at a time, so that little is left for when all must stand still.
            for (_, _, timeline) in roster.threads() {
                timeline.visit().tallies.hand_over_samples(self);
            }
            let mut draft = self.read_threads(roster, moment);
            for (index, figures) in draft.figures.iter_mut().enumerate() {
                (figures.latency.finished, figures.entry_time.finished) =
                    self.samples.histograms(RowId::from_index(index));
            }
            self.samples.set_frozen(false);
            draft
        });
        draft.map_or_else(Profile::empty, |draft| draft.finish(self.process()))
    }

    /// Reads all but the sample store, which it leaves frozen as it was at that instant.
    fn read_threads(&self, roster: &Roster, moment: Moment) -> Draft {
        let mut threads = self.hold_threads(roster, moment);
        self.samples.set_frozen(true);
        let mut draft = self.new_draft(roster, self.clock.at(self.clock.refresh(moment.wall_time)));
        let frames = threads.iter().flat_map(|thread| &thread.timeline.frames);
        let running = frames
            .filter(|frame| frame.row.is_some())
            .map(|frame| frame.span);
        self.read_slots(&mut draft, &running.collect());

        threads.retain(|thread| thread.timeline.tallies.iter().next().is_some());
        let mut counts: BTreeMap<&ThreadName, u64> = (roster.ended.iter())
            .map(|(name, ended)| (name, ended.count))
            .collect();
        counts.extend(threads.iter().map(|thread| (thread.name, 1)));
        draft.run.threads = (counts.into_iter())
            .map(|(name, count)| Thread {
                name: name.clone(),
                count: count.max(1),
                busy: 0,
            })
            .collect();

        // Each thread goes on as soon as it has been read.
        threads.sort_by_key(|thread| thread.name);
        for mut thread in threads {
            thread.timeline.tallies.hand_over_samples(self);
            draft.add_timeline(draft.thread_index(thread.name), &thread.timeline);
        }
        for (name, ended) in &roster.ended {
            let thread = draft.thread_index(name);
            for (&row, counters) in &ended.rows {
                draft.add_counters(thread, row, counters);
            }
        }
        draft
    }

    fn new_draft(&self, roster: &Roster, now: u64) -> Draft {
        let tree = self.rows.lock();
        let rows = tree.all().to_vec();
        Draft {
            figures: vec![Figures::default(); rows.len()],
            pending: vec![Pending::default(); rows.len()],
            rows,
            run: Run {
                total: now.saturating_sub(roster.epoch).into(),
                measured: self.measured,
                limits_hit: tree.limits_hit.clone(),
                stray_entries: self.stray_entries.load(Relaxed),
                overhead: self.overhead.get().copied(),
                resets: roster.resets,
                ..Run::default()
            },
            epoch: roster.epoch,
            now,
        }
    }

    fn read_slots(&self, draft: &mut Draft, running: &HashSet<SpanId>) {
        for span in self.spans.all() {
            let (Some(row), Some(mut call)) = (span.row(), span.timing().call()) else {
                continue;
            };
            let pending = &mut draft.pending[row.index()];
            if span.timing().is_entered() && running.contains(&span.id()) {
                call.last_exit = call.last_exit.max(draft.now);
                draft.figures[row.index()].running += 1;
            } else if !call.repeated {
                pending.finished_entries.push(call.latency());
            }
            if span.is_open() {
                pending.open_latencies.push(call.latency());
            } else {
                pending.closed_latencies.push(call.latency());
            }
        }
    }

    fn process(&self) -> Process {
        let program = std::env::args_os().next().map(std::path::PathBuf::from);
        let started = self.started.duration_since(UNIX_EPOCH).ok();
        Process {
            program: program
                .and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned())),
            pid: Some(std::process::id()),
            started: started.and_then(|since| since.as_nanos().try_into().ok()),
            cpu: self.measured.cpu.then(os::process_cpu).flatten(),
            peak_rss_bytes: self.measured.cpu.then(os::peak_rss_bytes).flatten(),
        }
    }
}

impl Draft {
    fn thread_index(&self, name: &ThreadName) -> usize {
        self.run
            .threads
            .partition_point(|thread| thread.name < *name)
    }

    fn add_counters(&mut self, thread: usize, row: RowId, counters: &Counters) {
        counters.add_to(&mut self.figures[row.index()], thread, self.epoch);
        if self.rows[row.index()].key.kind != RowKind::Blocked {
            self.run.threads[thread].busy += counters.self_time - counters.recorded;
        }
    }

    /// Adds a thread's counters, and its running entries as if they ended now.
    fn add_timeline(&mut self, thread: usize, timeline: &Timeline) {
        let now = self.now.max(timeline.last);
        for tally in timeline.tallies.iter() {
            self.add_counters(thread, tally.row, &tally.counters);
        }

        let mut meter = timeline.meter.clone();
        let mut open_time = now - timeline.last;
        let mut nested: BTreeMap<usize, _> = (timeline.tallies.iter())
            .filter_map(|tally| {
                Some((
                    tally.row.index(),
                    tally.nesting.filter(|n| n.open_entries > 0)?,
                ))
            })
            .collect();
        for (position, frame) in timeline.frames.iter().enumerate().rev() {
            let charge = meter.as_mut().map(|meter| meter.end_entry(position));
            let self_time = Nanos::from(frame.self_time + std::mem::take(&mut open_time));
            let Some(row) = frame.row else { continue };
            let start = match nested.get_mut(&row.index()) {
                Some(nesting) => nesting.leave(),
                None => Some(frame.start),
            };
            let counters = Counters {
                time: start.map_or(0, |start| now.saturating_sub(start)).into(),
                self_time,
                charge: charge.map(|charge| {
                    Box::new(if start.is_some() {
                        charge
                    } else {
                        charge.nested()
                    })
                }),
                ..Counters::default()
            };
            self.add_counters(thread, row, &counters);
            self.figures[row.index()].running_self_time += self_time;
            (self.pending[row.index()].running_entries).push(now.saturating_sub(frame.start));
        }
    }

    fn finish(self, process: Process) -> Profile {
        let mut tree = TreeBuilder::with_capacity(self.rows.len());
        for ((row, mut figures), pending) in
            self.rows.into_iter().zip(self.figures).zip(self.pending)
        {
            figures.location = row.location;
            figures
                .latency
                .finished
                .add(&Histogram::of(&pending.closed_latencies));
            figures.latency.provisional = Histogram::of(&pending.open_latencies);
            figures
                .entry_time
                .finished
                .add(&Histogram::of(&pending.finished_entries));
            figures.entry_time.provisional = Histogram::of(&pending.running_entries);
            // The paths are distinct and come in order, so both trees number them alike.
            let index = tree.row(row.parent.map(RowId::index), &row.key);
            *tree.figures(index) = figures;
        }
        tree.total_overflow_rows();
        tree.drop_idle_rows();
        tree.untie_first_entries();
        tree.finish(Run {
            process,
            ..self.run
        })
    }
}
