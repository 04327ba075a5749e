//! Programs whose runs take just as long as they are told to.

use std::time::Duration;

use tracing::{Span, info_span};
use tracing_timetree::Profile;

use crate::common::{Stage, profile_of};

/// A stage whose time passes in fractions of a millisecond, as noise needs.
pub struct Run<'a>(&'a Stage);

impl Run<'_> {
    pub fn pass(&self, millis: f64) {
        self.0.clock.advance(duration(millis));
    }

    pub fn spend(&self, span: Span, millis: f64) {
        span.in_scope(|| self.pass(millis));
    }

    pub fn snapshot(&self) -> Profile {
        self.0.snapshot()
    }
}

fn duration(millis: f64) -> Duration {
    Duration::from_nanos((millis * 1e6).round() as u64)
}

/// Rows are split by the field `file`.
pub fn record(program: impl FnOnce(&Run)) -> Profile {
    profile_of("field=file", |stage| program(&Run(stage)))
}

/// Top-level rows of any names, one after the other.
pub fn steps<S: AsRef<str>>(steps: impl IntoIterator<Item = (S, f64)>) -> Profile {
    record(|run| {
        for (name, millis) in steps {
            run.pass(millis);
            run.0.handle.record(name.as_ref(), duration(millis));
        }
    })
}

/// `compile` spends 10 ms itself, 300 ms in three calls of `parse`, and then runs `rest`.
pub fn compiler(rest: impl FnOnce(&Run)) -> Profile {
    record(|run| {
        let _compile = info_span!("compile").entered();
        run.pass(10.0);
        for millis in [50.0, 100.0, 150.0] {
            run.spend(info_span!("parse"), millis);
        }
        rest(run);
    })
}

pub fn before() -> Profile {
    compiler(|run| {
        run.spend(info_span!("check"), 500.0);
        run.spend(info_span!("lint"), 40.0);
        run.spend(info_span!("emit"), 150.0);
    })
}

/// `check` is slower, `emit` is faster, `lint` is gone and `optimize` is new.
pub fn after() -> Profile {
    compiler(|run| {
        run.spend(info_span!("check"), 620.0);
        run.spend(info_span!("optimize"), 25.0);
        run.spend(info_span!("emit"), 120.0);
    })
}

/// `walk` calls itself down to `depth`, and spends 10 ms on each level.
pub fn recursion(depth: usize) -> Profile {
    fn walk(run: &Run, depth: usize) {
        let _walk = info_span!("walk").entered();
        run.pass(10.0);
        if depth > 1 {
            walk(run, depth - 1);
        }
    }
    record(|run| walk(run, depth))
}

/// Seeded, normally distributed noise.
pub struct Noise(fastrand::Rng);

impl Noise {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.0.u64(..limit)
    }

    /// A factor around 1 with a standard deviation of 3%.
    pub fn factor(&mut self) -> f64 {
        let normal = (0..12).map(|_| self.0.f64()).sum::<f64>() - 6.0;
        1.0 + 0.03 * normal
    }
}
