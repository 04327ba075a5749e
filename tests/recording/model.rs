//! Random schedules over several threads, against a model that knows only the definitions.

use std::{collections::BTreeMap, sync::mpsc, thread};

use proptest::{collection::vec, prelude::*};
use tracing::{Span, info_span};
use tracing_timetree::{Profile, Row};

use crate::{common::*, enter, exit, millis, stress::check_seeded};

pub const THREADS: usize = 3;
const SPANS: usize = 7;

#[derive(Clone, Copy, Debug)]
enum Step {
    Enter {
        thread: usize,
        span: usize,
    },
    /// Leaves one of the spans that the thread is inside, not always the innermost.
    Exit {
        thread: usize,
        choice: usize,
    },
    /// Leaves a span on a thread that may not be inside it.
    StrayExit {
        thread: usize,
        span: usize,
    },
    Pass(u64),
    Pause,
    Resume,
    Reset,
    Check,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        12 => (0..THREADS, 0..SPANS).prop_map(|(thread, span)| Step::Enter { thread, span }),
        12 => (0..THREADS, 0..9usize).prop_map(|(thread, choice)| Step::Exit { thread, choice }),
        1 => (0..THREADS, 0..SPANS).prop_map(|(thread, span)| Step::StrayExit { thread, span }),
        12 => (1..50u64).prop_map(Step::Pass),
        1 => Just(Step::Pause),
        2 => Just(Step::Resume),
        1 => Just(Step::Reset),
        3 => Just(Step::Check),
    ]
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub span: usize,
    depth: u32,
    /// `None` until the entry counts.
    start: Option<u64>,
}

#[derive(Clone, Default)]
struct Call {
    intervals: Vec<(u64, u64)>,
    self_time: u64,
    detached: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Expected {
    calls: u64,
    entries: u64,
    running: u64,
    time: u64,
    self_time: u64,
    waiting: u64,
    latency_sum: u64,
    latency_max: u64,
    entry_max: u64,
    detached: bool,
}

#[derive(Default)]
pub struct Model {
    /// Each span's name and parent.
    pub spans: Vec<(&'static str, Option<usize>)>,
    calls: Vec<Call>,
    pub stacks: [Vec<Entry>; THREADS],
    now: u64,
    epoch: u64,
    paused: bool,
}

impl Model {
    pub fn open(&mut self, name: &'static str, parent: Option<usize>) {
        self.spans.push((name, parent));
        self.calls.push(Call::default());
    }

    /// As the span's close or the thread's end does.
    pub fn end_entry(&mut self, thread: usize, span: usize) {
        while self.position(thread, span).is_some() {
            self.exit(thread, span);
        }
    }

    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
        self.start_entries();
    }

    pub fn position(&self, thread: usize, span: usize) -> Option<usize> {
        self.stacks[thread]
            .iter()
            .position(|entry| entry.span == span)
    }

    pub fn enter(&mut self, thread: usize, span: usize) {
        match self.position(thread, span) {
            Some(position) => self.stacks[thread][position].depth += 1,
            None => self.stacks[thread].push(Entry {
                span,
                depth: 1,
                start: None,
            }),
        }
        self.start_entries();
    }

    fn start_entries(&mut self) {
        for stack in self.stacks.iter_mut().filter(|_| !self.paused) {
            for position in 0..stack.len() {
                let Entry {
                    span, start: None, ..
                } = stack[position]
                else {
                    continue;
                };
                stack[position].start = Some(self.now);
                let inside = |parent| stack[..position].iter().any(|entry| entry.span == parent);
                self.calls[span].detached |=
                    self.spans[span].1.is_some_and(|parent| !inside(parent));
            }
        }
    }

    /// `None` if two entries are equally old, so that either may end.
    pub fn exit(&mut self, thread: usize, span: usize) -> Option<()> {
        let mut holder = self
            .position(thread, span)
            .map(|position| (thread, position));
        if let Some((_, position)) = holder {
            self.stacks[thread][position].depth -= 1;
            holder = holder.filter(|_| self.stacks[thread][position].depth == 0);
        } else {
            let mut holders: Vec<_> = (0..THREADS)
                .filter_map(|t| Some((t, self.position(t, span)?)))
                .collect();
            let age = |&(thread, position): &(usize, usize)| {
                self.stacks[thread][position].start.unwrap_or(self.now)
            };
            holders.sort_by_key(age);
            if holders.len() > 1 && (self.paused || age(&holders[0]) == age(&holders[1])) {
                return None;
            }
            holder = holders.first().copied();
        }
        if let Some(start) =
            holder.and_then(|(thread, position)| self.stacks[thread].remove(position).start)
        {
            self.calls[span].intervals.push((start, self.now));
        }
        Some(())
    }

    pub fn pass(&mut self, time: u64) {
        if !self.paused {
            self.now += time;
            for innermost in self.stacks.iter().filter_map(|stack| stack.last()) {
                self.calls[innermost.span].self_time += time;
            }
        }
    }

    pub fn reset(&mut self) {
        self.epoch = self.now;
        self.calls.fill(Call::default());
        self.stacks
            .iter_mut()
            .flatten()
            .for_each(|entry| entry.start = None);
        self.start_entries();
    }

    fn path(&self, span: usize) -> String {
        match self.spans[span] {
            (name, None) => name.to_owned(),
            (name, Some(parent)) => format!("{}/{name}", self.path(parent)),
        }
    }

    fn rows(&self) -> BTreeMap<String, Expected> {
        let mut rows = BTreeMap::<_, Expected>::new();
        for (span, call) in self.calls.iter().enumerate() {
            let open = self
                .stacks
                .iter()
                .flatten()
                .filter(|entry| entry.span == span);
            let running: Vec<_> = open
                .filter_map(|entry| Some((entry.start?, self.now)))
                .collect();
            let intervals = [&call.intervals[..], &running].concat();
            let Some(first) = intervals.iter().map(|&(start, _)| start).min() else {
                continue;
            };
            let last = intervals.iter().map(|&(_, end)| end).max().unwrap();
            let lengths = || intervals.iter().map(|(start, end)| end - start);
            let idle = |tick: &u64| {
                !intervals
                    .iter()
                    .any(|&(start, end)| (start..end).contains(tick))
            };

            for ancestor in std::iter::successors(Some(span), |&span| self.spans[span].1) {
                rows.entry(self.path(ancestor)).or_default();
            }
            let row = rows.get_mut(&self.path(span)).unwrap();
            row.calls += 1;
            row.entries += intervals.len() as u64;
            row.running += u64::from(!running.is_empty());
            row.time += lengths().sum::<u64>();
            row.self_time += call.self_time;
            row.waiting += (first..last).filter(idle).count() as u64;
            row.latency_sum += last - first;
            row.latency_max = row.latency_max.max(last - first);
            row.entry_max = row.entry_max.max(lengths().max().unwrap());
            row.detached |= call.detached;
        }
        rows
    }
}

fn observed(row: Row) -> Expected {
    Expected {
        calls: row.calls(),
        entries: row.entries(),
        running: row.running(),
        time: millis(row.time()),
        self_time: millis(row.self_time()),
        waiting: millis(row.waiting()),
        latency_sum: millis(row.latency().sum()),
        latency_max: millis(row.latency().max()),
        entry_max: millis(row.entry_time().max()),
        detached: row.is_detached(),
    }
}

pub fn check(profile: &Profile, model: &Model) {
    let found: BTreeMap<_, _> = paths(profile)
        .into_iter()
        .zip(profile.rows().map(observed))
        .collect();
    assert_eq!(found, model.rows());
    check_invariants(profile, model);
}

/// What holds wherever a limit puts the rows.
pub fn check_by_name(profile: &Profile, model: &Model) {
    let rows = model.rows();
    for name in ["a", "b"] {
        let add = |sums: [u64; 6], row: &Expected| {
            let figures = [
                row.calls,
                row.entries,
                row.running,
                row.self_time,
                row.waiting,
                row.latency_sum,
            ];
            std::array::from_fn(|index| sums[index] + figures[index])
        };
        let found = profile.rows().filter(|row| row.name() == name);
        let expected = rows.iter().filter(|(path, _)| path.ends_with(name));
        assert_eq!(
            found.fold([0; 6], |sums, row| add(sums, &observed(row))),
            expected.fold([0; 6], |sums, (_, row)| add(sums, row)),
        );
    }
    check_invariants(profile, model);
}

fn check_invariants(profile: &Profile, model: &Model) {
    assert_eq!(millis(profile.total()), model.now - model.epoch);
    let inside_spans: u64 = model.calls.iter().map(|call| call.self_time).sum();
    for view in [profile, &profile.folded(), &profile.flat()] {
        assert_eq!(
            view.rows().map(|row| millis(row.self_time())).sum::<u64>(),
            inside_spans
        );
        for row in view.rows() {
            assert!(row.self_time() <= row.time());
            assert_eq!(
                (row.latency().count(), row.entry_time().count()),
                (row.calls(), row.entries())
            );
            assert_eq!(
                row.threads()
                    .map(|share| share.self_time())
                    .sum::<std::time::Duration>(),
                row.self_time()
            );
        }
    }
}

fn play(stage: &Stage, shapes: &[(bool, Option<usize>)], steps: &[Step]) {
    let (mut model, mut spans) = (Model::default(), Vec::<Span>::new());
    for (index, &(is_a, parent)) in shapes.iter().enumerate() {
        let parent = parent.filter(|&parent| parent < index);
        let id = parent.and_then(|parent| spans[parent].id());
        spans.push(if is_a {
            info_span!(parent: id, "a")
        } else {
            info_span!(parent: id, "b")
        });
        model.open(if is_a { "a" } else { "b" }, parent);
    }
    thread::scope(|scope| {
        let workers = [(); THREADS].map(|()| {
            let ((order, orders), (done, acknowledged)) =
                (mpsc::channel::<(fn(&Span), usize)>(), mpsc::channel());
            let spans = &spans;
            let work = move || {
                orders.iter().try_for_each(|(action, span)| {
                    action(&spans[span]);
                    done.send(())
                })
            };
            (order, acknowledged, scope.spawn(work))
        });
        let run = |thread: usize, action: fn(&Span), span: usize| {
            workers[thread].0.send((action, span)).unwrap();
            workers[thread].1.recv().unwrap();
        };
        let leave = |model: &mut Model, thread, span: usize| {
            // These are synchronous spans. A later entry of no length is the drop of a future.
            if !model.calls[span].intervals.is_empty() {
                model.pass(1);
                stage.pass(1);
            }
            model.exit(thread, span).map(|()| run(thread, exit, span))
        };
        for &step in steps {
            match step {
                Step::Enter { thread, span } => {
                    // Middleware enters its span twice at once: to call a service and to poll it.
                    if model.calls[span].intervals == [(model.now, model.now)] {
                        model.pass(1);
                        stage.pass(1);
                    }
                    model.enter(thread, span);
                    run(thread, enter, span);
                }
                Step::Exit { thread, choice } => {
                    let stack = &model.stacks[thread];
                    let span = stack.get(choice).or(stack.last()).map(|entry| entry.span);
                    span.and_then(|span| leave(&mut model, thread, span));
                }
                Step::StrayExit { thread, span } => _ = leave(&mut model, thread, span),
                Step::Pass(time) => {
                    model.pass(time);
                    stage.pass(time);
                }
                Step::Pause => {
                    model.set_paused(true);
                    stage.handle.pause();
                }
                Step::Resume => {
                    model.set_paused(false);
                    stage.handle.resume();
                }
                Step::Reset => {
                    model.reset();
                    stage.handle.reset();
                }
                Step::Check => check(&stage.snapshot(), &model),
            }
        }
        check(&stage.snapshot(), &model);
        for (order, _, worker) in workers {
            drop(order);
            worker.join().unwrap().unwrap();
        }
    });

    // The threads' ends have ended their entries, and closing changes no figure.
    for thread in 0..THREADS {
        while let Some(entry) = model.stacks[thread].last() {
            model.exit(thread, entry.span);
        }
    }
    drop(spans);
    check(&stage.snapshot(), &model);
}

#[test]
fn random_schedules_match_the_definitions() {
    let shapes = vec(
        (any::<bool>(), prop::option::weighted(0.8, 0..SPANS / 2 + 1)),
        SPANS,
    );
    check_seeded(100, (shapes, vec(step(), 0..120)), |(shapes, steps)| {
        on_both("quiet", |stage| play(stage, &shapes, &steps));
    });
}
