//! Random schedules in which spans come and go, so that slots are reused.

use std::{sync::mpsc, thread};

use proptest::{collection::vec, prelude::*};
use tracing::{Span, info_span};
use tracing_timetree::Profile;

use crate::{
    common::*,
    enter, exit,
    model::{Model, THREADS, check, check_by_name},
    stress::check_seeded,
};

/// A span is chosen by its age among those that the test still holds.
#[derive(Clone, Copy, Debug)]
enum Step {
    /// Opens a span and enters it.
    Call(bool, Parent),
    /// Leaves the innermost span and drops it.
    Return,
    /// A call with no children, many times over.
    Loop(bool, usize),
    Open(bool, Parent),
    Enter(usize),
    Exit(usize),
    Drop(usize),
    Switch(usize),
    Pass(u64),
    Pause,
    Resume,
    Reset,
    Check,
}

#[derive(Clone, Copy, Debug)]
enum Parent {
    Contextual,
    Root,
    Explicit(usize),
}

fn step() -> impl Strategy<Value = Step> {
    let age = || 0..6usize;
    let parent = || {
        prop_oneof![
            8 => Just(Parent::Contextual),
            1 => Just(Parent::Root),
            1 => age().prop_map(Parent::Explicit),
        ]
    };
    prop_oneof![
        20 => (any::<bool>(), parent()).prop_map(|(is_a, parent)| Step::Call(is_a, parent)),
        26 => Just(Step::Return),
        2 => (any::<bool>(), 2..40usize).prop_map(|(is_a, times)| Step::Loop(is_a, times)),
        2 => (any::<bool>(), parent()).prop_map(|(is_a, parent)| Step::Open(is_a, parent)),
        4 => age().prop_map(Step::Enter),
        3 => age().prop_map(Step::Exit),
        2 => age().prop_map(Step::Drop),
        3 => (0..THREADS).prop_map(Step::Switch),
        20 => (1..9u64).prop_map(Step::Pass),
        1 => Just(Step::Pause),
        3 => Just(Step::Resume),
        1 => Just(Step::Reset),
        2 => Just(Step::Check),
    ]
}

type Job = Box<dyn FnOnce() -> Option<Span> + Send>;
type Check = fn(&Profile, &Model);

struct Play<'a> {
    stage: &'a Stage,
    check: Check,
    workers: [(mpsc::Sender<Job>, mpsc::Receiver<Option<Span>>); THREADS],
    thread: usize,
    model: Model,
    /// The spans that the test holds, oldest first.
    held: Vec<(usize, Span)>,
    /// For each span, the test's hold and its open children.
    references: Vec<u32>,
    /// The `Registry`'s stacks: each enter without an exit there, and whether it was the first.
    entered: [Vec<(usize, bool)>; THREADS],
}

impl Play<'_> {
    fn run(&self, job: impl FnOnce() -> Option<Span> + Send + 'static) -> Option<Span> {
        let (jobs, results) = &self.workers[self.thread];
        jobs.send(Box::new(job)).unwrap();
        results.recv().unwrap()
    }

    fn run_on(&self, span: usize, action: fn(&Span)) {
        let span = self.held[self.place_of(span).unwrap()].1.clone();
        self.run(move || {
            action(&span);
            None
        });
    }

    fn place_of(&self, span: usize) -> Option<usize> {
        self.held.iter().position(|&(held, _)| held == span)
    }

    fn by_age(&self, age: usize) -> Option<usize> {
        Some(self.held.iter().nth_back(age)?.0)
    }

    fn open(&mut self, is_a: bool, parent: Parent) -> usize {
        let (parent, explicit) = match parent {
            Parent::Contextual => {
                let current = self.entered[self.thread].iter().rfind(|entry| entry.1);
                let current = current.map(|&(span, _)| span);
                (current.filter(|&span| self.references[span] > 0), None)
            }
            Parent::Root => (None, Some(None)),
            Parent::Explicit(age) => {
                let id = self.held.iter().nth_back(age).and_then(|held| held.1.id());
                (self.by_age(age), Some(id))
            }
        };
        let span = self.run(move || {
            Some(match (is_a, explicit) {
                (true, None) => info_span!("a"),
                (false, None) => info_span!("b"),
                (true, Some(id)) => info_span!(parent: id, "a"),
                (false, Some(id)) => info_span!(parent: id, "b"),
            })
        });
        if let Some(parent) = parent {
            self.references[parent] += 1;
        }
        let index = self.references.len();
        self.model.open(if is_a { "a" } else { "b" }, parent);
        self.references.push(1);
        self.held.push((index, span.unwrap()));
        index
    }

    fn enter(&mut self, span: usize) {
        let entered = &mut self.entered[self.thread];
        let is_first = entered.iter().all(|entry| entry.0 != span);
        // The `Registry` takes this for a re-entry, though the first was left on another thread.
        if !is_first && self.model.position(self.thread, span).is_none() {
            return;
        }
        entered.push((span, is_first));
        self.model.enter(self.thread, span);
        self.run_on(span, enter);
    }

    fn exit(&mut self, span: usize) {
        if self.model.exit(self.thread, span).is_some() {
            let entered = &mut self.entered[self.thread];
            if let Some(position) = entered.iter().rposition(|entry| entry.0 == span) {
                entered.remove(position);
            }
            self.run_on(span, exit);
        }
    }

    fn drop(&mut self, span: usize) {
        let (_, held) = self.held.remove(self.place_of(span).unwrap());
        self.run(move || {
            drop(held);
            None
        });
        let mut released = Some(span);
        while let Some(span) = released.take() {
            self.references[span] -= 1;
            if self.references[span] == 0 {
                (0..THREADS).for_each(|thread| self.model.end_entry(thread, span));
                released = self.model.spans[span].1;
            }
        }
    }

    fn take(&mut self, step: Step) -> Option<()> {
        let handle = &self.stage.handle;
        match step {
            Step::Call(is_a, parent) => {
                let span = self.open(is_a, parent);
                self.enter(span);
            }
            Step::Return => {
                let stack = self.model.stacks[self.thread].iter();
                let span =
                    (stack.map(|entry| entry.span)).rfind(|&span| self.place_of(span).is_some())?;
                self.exit(span);
                self.drop(span);
            }
            Step::Loop(is_a, times) => {
                let call = Step::Call(is_a, Parent::Contextual);
                for step in [call, Step::Pass(1), Step::Return].repeat(times) {
                    self.take(step);
                }
            }
            Step::Open(is_a, parent) => _ = self.open(is_a, parent),
            Step::Enter(age) => self.enter(self.by_age(age)?),
            Step::Exit(age) => self.exit(self.by_age(age)?),
            Step::Drop(age) => self.drop(self.by_age(age)?),
            Step::Switch(thread) => self.thread = thread,
            Step::Pass(time) => {
                self.model.pass(time);
                self.stage.pass(time);
            }
            Step::Pause => {
                self.model.set_paused(true);
                handle.pause();
            }
            Step::Resume => {
                self.model.set_paused(false);
                handle.resume();
            }
            Step::Reset => {
                self.model.reset();
                handle.reset();
            }
            Step::Check => (self.check)(&handle.snapshot(), &self.model),
        }
        Some(())
    }
}

fn play(stage: &Stage, check: Check, steps: &[Step]) {
    thread::scope(|scope| {
        let workers = [(); THREADS].map(|()| {
            let ((jobs, inbox), (outbox, results)) = (mpsc::channel::<Job>(), mpsc::channel());
            scope.spawn(move || stage.run(|| inbox.iter().try_for_each(|job| outbox.send(job()))));
            (jobs, results)
        });
        let mut play = Play {
            stage,
            check,
            workers,
            thread: 0,
            model: Model::default(),
            held: Vec::new(),
            references: Vec::new(),
            entered: Default::default(),
        };
        for &step in steps {
            play.take(step);
        }
        play.take(Step::Check);
        while play.take(Step::Drop(0)).is_some() {}
        play.take(Step::Check);
    });
}

#[test]
fn short_lived_spans_match_the_definitions() {
    let settings = prop::sample::select(vec!["quiet", "quiet,explain=off", "quiet,slow=60m"]);
    check_seeded(40, (settings, vec(step(), 0..250)), |(settings, steps)| {
        on_both(settings, |stage| play(stage, check, &steps));
    });
}

/// The second span gets its row from a child, after the span that it was opened in has closed.
#[test]
fn a_span_whose_parent_has_closed_is_not_detached() {
    let steps = [
        Step::Call(false, Parent::Contextual),
        Step::Drop(0),
        Step::Open(true, Parent::Contextual),
        Step::Call(false, Parent::Explicit(0)),
        Step::Enter(1),
    ];
    on_both("quiet", |stage| play(stage, check, &steps));
}

#[test]
fn a_small_row_limit_loses_nothing() {
    check_seeded(40, (1..12u32, vec(step(), 0..250)), |(max_rows, steps)| {
        on_both(&format!("quiet,max_rows={max_rows}"), |stage| {
            play(stage, check_by_name, &steps)
        });
    });
}
