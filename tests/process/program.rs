//! What the programs are made of. All of this runs in the child process.

use std::{
    io,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::Duration,
};

use tracing::{Dispatch, dispatcher, info_span};
use tracing_subscriber::prelude::*;
use tracing_timetree::{Builder, Handle};

use self::Setup::*;

#[derive(Clone, Copy, Debug)]
pub enum Setup {
    GlobalLayer,
    GlobalSubscriber,
    ScopedLayer,
    ScopedSubscriber,
}

pub const ALL: &[Setup] = &[GlobalLayer, GlobalSubscriber, ScopedLayer, ScopedSubscriber];
pub const GLOBAL: &[Setup] = &[GlobalLayer, GlobalSubscriber];
pub const SCOPED: &[Setup] = &[ScopedLayer, ScopedSubscriber];
/// A report at exit and one at a drop, where the front end plays no part.
pub const EXIT_AND_DROP: &[Setup] = &[GlobalLayer, ScopedSubscriber];
pub const ONCE: &[Setup] = &[GlobalSubscriber];

static NOW: AtomicU64 = AtomicU64::new(0);

/// A scoped subscriber lasts as long as this does.
pub struct Installed {
    pub handle: Handle,
    _scope: Option<dispatcher::DefaultGuard>,
}

impl Setup {
    pub fn install(self) -> Installed {
        self.install_from(builder())
    }

    pub fn install_from(self, builder: Builder) -> Installed {
        let (handle, dispatch) = self.build(builder);
        let _scope = match self {
            ScopedLayer | ScopedSubscriber => Some(dispatcher::set_default(&dispatch)),
            GlobalLayer | GlobalSubscriber => {
                dispatcher::set_global_default(dispatch).unwrap();
                None
            }
        };
        Installed { handle, _scope }
    }

    pub fn build(self, builder: Builder) -> (Handle, Dispatch) {
        match self {
            GlobalLayer | ScopedLayer => {
                let layer = builder.layer();
                let handle = layer.handle();
                (handle, tracing_subscriber::registry().with(layer).into())
            }
            GlobalSubscriber | ScopedSubscriber => {
                let subscriber = builder.subscriber();
                (subscriber.handle(), subscriber.into())
            }
        }
    }
}

/// On the scripted clock, with just the columns Time and Calls.
pub fn builder() -> Builder {
    let scripted = tracing_timetree::builder().with_clock(|| NOW.load(Relaxed));
    let columns = scripted.with_settings("columns=time+calls");
    columns.unwrap().with_env()
}

pub fn pass_millis(millis: u64) {
    NOW.fetch_add(millis * 1_000_000, Relaxed);
}

/// One call of 10 ms.
pub fn work() {
    info_span!("work").in_scope(|| pass_millis(10));
}

/// The plainest program.
pub fn work_and_return(setup: Setup) {
    let _installed = setup.install();
    work();
}

/// Starts a thread with this thread's subscriber, scoped or not.
pub fn spawn(body: impl FnOnce() + Send + 'static) -> thread::JoinHandle<()> {
    let dispatch = dispatcher::get_default(Dispatch::clone);
    thread::spawn(move || dispatcher::with_default(&dispatch, body))
}

/// Tells the check that the program has come this far, and waits for its `Child::resume`.
pub fn stop_at(point: &str) {
    println!("{point}");
    io::stdin().read_line(&mut String::new()).unwrap();
}

/// For a check that something does not happen once start-up is over.
pub fn outlast_start_up() {
    thread::sleep(Duration::from_millis(400));
}

pub fn block_for_ever() -> ! {
    loop {
        thread::park();
    }
}
