//! Runs spans on a scripted clock, on either front end.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::{
    io,
    sync::{
        Arc, Mutex, Once,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use tracing::{Dispatch, dispatcher};
use tracing_subscriber::prelude::*;
use tracing_timetree::{Builder, Handle, Profile, Row};

pub fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

#[track_caller]
pub fn row<'a>(profile: &'a Profile, path: &[&str]) -> Row<'a> {
    match profile.get(path) {
        Some(row) => row,
        None => panic!("no row {path:?} in {:?}", paths(profile)),
    }
}

/// The display names from the top, joined by `/`.
pub fn path_of(row: Row) -> String {
    let upwards = std::iter::successors(Some(row), Row::parent);
    let mut names: Vec<_> = upwards.map(|row| row.display_name()).collect();
    names.reverse();
    names.join("/")
}

pub fn paths(profile: &Profile) -> Vec<String> {
    profile.rows().map(path_of).collect()
}

/// The profile of `script`, run under the subscriber with these settings.
pub fn profile_of(settings: &str, script: impl FnOnce(&Stage)) -> Profile {
    let stage = Stage::new(Front::Subscriber, settings);
    stage.run(|| script(&stage));
    stage.handle.snapshot()
}

/// Runs `test` once on each front end, with that as this thread's subscriber.
pub fn on_both(settings: &str, test: impl Fn(&Stage)) {
    for front in [Front::Layer, Front::Subscriber] {
        println!("on the {front:?}");
        let stage = Stage::new(front, settings);
        stage.run(|| test(&stage));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Front {
    Layer,
    Subscriber,
}

impl Front {
    pub fn build(self, builder: Builder) -> (Dispatch, Handle) {
        keep_callsites_enabled();
        match self {
            Self::Layer => {
                let layer = builder.layer();
                let handle = layer.handle();
                (tracing_subscriber::registry().with(layer).into(), handle)
            }
            Self::Subscriber => {
                let subscriber = builder.subscriber();
                let handle = subscriber.handle();
                (subscriber.into(), handle)
            }
        }
    }
}

/// While a process has only one subscriber, `tracing` asks just the current thread's about a new
/// callsite, and a thread that has none disables it for every test. Two that stay prevent that.
pub fn keep_callsites_enabled() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let idle = || Dispatch::new(tracing::subscriber::NoSubscriber::new());
        std::mem::forget([idle(), idle()]);
    });
}

/// A recording with a clock that moves only when it is told to.
pub struct Stage {
    pub front: Front,
    pub handle: Handle,
    pub output: Buffer,
    pub dispatch: Dispatch,
    pub clock: Clock,
}

impl Stage {
    pub fn new(front: Front, settings: &str) -> Self {
        Self::with(
            front,
            tracing_timetree::builder().with_settings(settings).unwrap(),
        )
    }

    pub fn with(front: Front, builder: Builder) -> Self {
        let (clock, output) = (Clock::default(), Buffer::default());
        let (dispatch, handle) = front.build(clock.drive(output.capture(builder)));
        Self {
            front,
            handle,
            output,
            dispatch,
            clock,
        }
    }

    pub fn run<T>(&self, script: impl FnOnce() -> T) -> T {
        dispatcher::with_default(&self.dispatch, script)
    }

    /// Runs `script` on a new thread, until that thread has ended.
    pub fn on_thread<T: Send>(&self, name: &str, script: impl FnOnce() -> T + Send) -> T {
        thread::scope(|scope| {
            let thread = thread::Builder::new().name(name.to_owned());
            thread
                .spawn_scoped(scope, || self.run(script))
                .unwrap()
                .join()
                .unwrap()
        })
    }

    /// Sets the clock, in milliseconds.
    pub fn at(&self, milliseconds: u64) {
        self.clock.set(ms(milliseconds));
    }

    /// Moves the clock on, in milliseconds.
    pub fn pass(&self, milliseconds: u64) {
        self.clock.advance(ms(milliseconds));
    }

    /// Enters the span for some milliseconds.
    pub fn spend(&self, span: &tracing::Span, milliseconds: u64) {
        span.in_scope(|| self.pass(milliseconds));
    }

    pub fn snapshot(&self) -> Profile {
        self.handle.snapshot()
    }
}

#[derive(Clone, Default)]
pub struct Clock(Arc<AtomicU64>);

impl Clock {
    pub fn drive(&self, builder: Builder) -> Builder {
        let now = Arc::clone(&self.0);
        builder.with_clock(move || now.load(SeqCst))
    }

    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.0.load(SeqCst))
    }

    pub fn set(&self, time: Duration) {
        self.0.store(time.as_nanos() as u64, SeqCst);
    }

    pub fn advance(&self, time: Duration) {
        self.0.fetch_add(time.as_nanos() as u64, SeqCst);
    }
}

/// Keeps each write apart.
#[derive(Clone, Default)]
pub struct Buffer(Arc<Mutex<Vec<String>>>);

impl Buffer {
    pub fn capture(&self, builder: Builder) -> Builder {
        let buffer = self.clone();
        builder.with_writer(move || buffer.clone())
    }

    pub fn writes(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    pub fn text(&self) -> String {
        self.writes().concat()
    }
}

impl io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8(bytes.to_vec()).unwrap();
        self.0.lock().unwrap().push(text);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
