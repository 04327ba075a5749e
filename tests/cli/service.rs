//! Services on real tokio, whose paused clock is the recording's. Times are milliseconds.

use std::{fs, time::SystemTime};

use serde_json::Value;
use tokio::{
    runtime,
    sync::mpsc,
    time::{Instant, sleep},
};
use tracing::{Instrument, dispatcher, info_span};
use tracing_timetree::{Handle, Profile, builder};

use crate::{
    common::{Clock, Front, ms},
    workspace::Workspace,
};

pub const NEVER: u64 = 1_000_000_000;

#[derive(Clone)]
pub struct Service {
    handle: Handle,
    /// The time spent computing, which tokio's clock knows nothing of.
    computed: Clock,
}

/// The profile at the end of `program`, while its tasks are still there.
pub fn record(program: impl AsyncFnOnce(&Service)) -> Profile {
    let mut runtime = runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    let (tokio, computed) = (runtime.handle().clone(), Clock::default());
    let (origin, offset) = (runtime.block_on(async { Instant::now() }), computed.clone());
    let builder = builder().with_clock(move || {
        let _inside = tokio.enter();
        (origin.elapsed() + offset.now()).as_nanos() as u64
    });
    let (dispatch, handle) = Front::Subscriber.build(builder.with_settings("quiet").unwrap());
    let service = Service { handle, computed };
    dispatcher::with_default(&dispatch, || {
        runtime.block_on(program(&service));
        let profile = service.handle.snapshot();
        drop(runtime);
        profile
    })
}

pub async fn wait(millis: u64) {
    sleep(ms(millis)).await;
}

/// So many of [`Service::request`], one after the other.
pub fn requests(count: usize, query: u64) -> Profile {
    record(async |service| service.requests(count, query).await)
}

impl Service {
    pub fn compute(&self, millis: u64) {
        self.computed.advance(ms(millis));
    }

    // request  |=================|
    //   load   |============|
    //     query|============|        waits
    //   render              |====|   computes for 2
    pub async fn request(&self, query: u64) {
        let steps = async {
            let query = async { wait(query).instrument(info_span!("query")).await };
            query.instrument(info_span!("load")).await;
            info_span!("render").in_scope(|| self.compute(2));
        };
        steps.instrument(info_span!("request")).await;
    }

    pub async fn requests(&self, count: usize, query: u64) {
        for _ in 0..count {
            self.request(query).await;
        }
    }

    pub fn spawn_request(&self, query: u64) {
        let service = self.clone();
        tokio::spawn(async move { service.request(query).await });
    }

    /// It computes a `job` for each message, until the sender is dropped.
    pub fn spawn_worker(&self, job: u64) -> mpsc::UnboundedSender<()> {
        let (sender, mut jobs) = mpsc::unbounded_channel();
        let service = self.clone();
        let work = async move {
            while jobs.recv().await.is_some() {
                info_span!("job").in_scope(|| service.compute(job));
            }
        };
        tokio::spawn(work.instrument(info_span!("worker")));
        sender
    }

    pub fn save(&self, workspace: &Workspace, name: &str) {
        fs::create_dir_all(workspace.path(name).parent().unwrap()).unwrap();
        workspace.save(name, &self.handle.snapshot());
    }

    pub fn reset(&self) {
        self.handle.reset();
    }
}

/// A process with an id and a start of the test's choosing.
pub struct Process {
    pid: u32,
    /// In nanoseconds since 1970.
    started: u64,
}

const MINUTE: u64 = 60_000_000_000;

impl Process {
    /// It starts so many minutes into a day far ahead, so that no save is old.
    pub fn new(pid: u32, minute: u64) -> Self {
        let started = (100 * 365 * 24 * 60 + minute) * MINUTE;
        Self { pid, started }
    }

    pub fn of_yesterday(pid: u32) -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
        let started = now - 24 * 60 * MINUTE;
        Self { pid, started }
    }

    /// Each minute has ten requests with the next of `queries`, and ends with `saves/PID-MINUTE.json`.
    pub fn save_each_minute(&self, workspace: &Workspace, queries: &[u64]) {
        record(async |service| {
            for (minute, &query) in (1..).zip(queries) {
                service.requests(10, query).await;
                wait(60_000 - 10 * (query + 2)).await;
                let name = format!("saves/{}-{minute:02}.json", self.pid);
                service.save(workspace, &name);
                let mut file: Value = serde_json::from_slice(&workspace.read(&name)).unwrap();
                file["process"]["program"] = "app".into();
                file["process"]["pid"] = self.pid.into();
                file["process"]["started_unix_ns"] = self.started.to_string().into();
                file["until_unix_ns"] = (self.started + minute * MINUTE).to_string().into();
                workspace.write(&name, file.to_string());
            }
        });
    }
}
