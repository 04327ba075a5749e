//! Real tokio on its paused clock, which is the recording's clock too.

use std::cell::RefCell;

use futures_util::FutureExt;
use tokio::{
    runtime::{self, Runtime},
    time::{Instant, sleep},
};
use tracing::{Instrument, dispatcher, info_span};
use tracing_timetree::{Handle, Profile, Wait, builder};

use crate::{common::*, millis};

pub struct Tokio {
    runtime: RefCell<Option<Runtime>>,
    handle: Handle,
    pub output: Buffer,
}

/// Runs `test` once on each front end.
pub fn on_paused_tokio(settings: &str, test: impl Fn(&Tokio)) {
    for front in [Front::Layer, Front::Subscriber] {
        println!("on the {front:?}");
        let mut runtime = runtime::Builder::new_current_thread();
        let runtime = runtime.enable_time().start_paused(true).build().unwrap();
        let clock = runtime.handle().clone();
        let origin = runtime.block_on(async { Instant::now() });
        let builder = builder().with_clock(move || {
            let _inside = clock.enter();
            origin.elapsed().as_nanos() as u64
        });
        let builder = builder.with_settings(&format!("quiet,{settings}")).unwrap();
        let output = Buffer::default();
        let (dispatch, handle) = front.build(output.capture(builder));
        let runtime = RefCell::new(Some(runtime));
        dispatcher::with_default(&dispatch, || {
            test(&Tokio {
                runtime,
                handle,
                output,
            })
        });
    }
}

impl Tokio {
    pub fn run<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.borrow().as_ref().unwrap().block_on(future)
    }

    /// Lets the tasks run for some milliseconds.
    pub fn pass(&self, milliseconds: u64) {
        self.run(wait(milliseconds));
    }

    pub fn shut_down(&self) {
        drop(self.runtime.take());
    }

    pub fn snapshot(&self) -> Profile {
        self.handle.snapshot()
    }
}

pub async fn wait(milliseconds: u64) {
    sleep(ms(milliseconds)).await;
}

/// Moves the clock on within one poll.
pub fn block(milliseconds: u64) {
    tokio::time::advance(ms(milliseconds)).now_or_never();
}

/// Each of the row's waits in words, with its milliseconds.
#[track_caller]
pub fn waits(profile: &Profile, path: &[&str]) -> Vec<String> {
    let in_words = |wait: Wait| {
        let by = wait.by().map(|row| format!(" by {}", path_of(row)));
        format!(
            "{:?}{} {}",
            wait.cause(),
            by.unwrap_or_default(),
            millis(wait.time())
        )
    };
    row(profile, path).waits().map(in_words).collect()
}

pub const NO_WAITS: [&str; 0] = [];

/// Its row is `step{name=…}` under `field=name`.
pub fn step(name: &'static str, length: u64) -> impl Future<Output = ()> + use<> {
    wait(length).instrument(info_span!("step", name))
}

/// What a row says of how its calls ended. Times are sums, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ends {
    pub latency: u64,
    pub share: u64,
    pub cancelled: u64,
}

impl Ends {
    #[track_caller]
    pub fn of(profile: &Profile, path: &[&str]) -> Self {
        let row = row(profile, path);
        Self {
            latency: millis(row.latency().sum()),
            share: millis(row.critical().unwrap_or_default()),
            cancelled: row.cancelled(),
        }
    }
}

pub fn finished(latency: u64, share: u64) -> Ends {
    Ends {
        latency,
        share,
        cancelled: 0,
    }
}

pub fn cancelled(latency: u64, share: u64) -> Ends {
    Ends {
        latency,
        share,
        cancelled: 1,
    }
}
