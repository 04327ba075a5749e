//! "Where to look": each finding on a program that has the trouble, and on some that only seem to.

mod block;
mod causes;
mod classes;
#[path = "../common/mod.rs"]
mod common;
mod computing;
mod executor;
mod generated;
mod joins;
mod lingering;
mod outliers;
mod requests;
mod service;
mod streams;
mod tasks;
mod threads;

use std::time::Duration;

use common::{Clock, Front, ms};
use tokio::time::Instant;
use tracing::{Instrument, Span};
use tracing_timetree::{FindingKind, Profile};

fn sentences(profile: &Profile) -> Vec<String> {
    let folded = profile.folded();
    folded.findings().iter().map(ToString::to_string).collect()
}

fn of_kind(profile: &Profile, kind: FindingKind) -> Vec<String> {
    let folded = profile.folded();
    let findings = folded.findings().into_iter();
    let wanted = findings.filter(|finding| finding.kind() == kind);
    wanted.map(|finding| finding.to_string()).collect()
}

#[track_caller]
fn assert_silent(profile: &Profile) {
    assert_eq!(sentences(profile), [""; 0], "\n{profile}");
}

/// The profile of an async program on tokio's paused clock, which moves only when all tasks wait.
fn profile_of_async(settings: &str, program: impl AsyncFnOnce(Cpu)) -> Profile {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    let _within = runtime.enter();

    let (start, worked) = (Instant::now(), Clock::default());
    let cpu = Cpu(worked.clone());
    let now = move || (start.elapsed() + worked.now()).as_nanos() as u64;
    let builder = tracing_timetree::builder().with_clock(now);
    let builder = builder.with_settings(&format!("quiet,{settings}")).unwrap();
    let (dispatch, handle) = Front::Subscriber.build(builder);
    tracing::dispatcher::with_default(&dispatch, || runtime.block_on(program(cpu)));
    handle.snapshot()
}

/// Lets time pass without an await.
#[derive(Clone)]
struct Cpu(Clock);

impl Cpu {
    fn work(&self, milliseconds: u64) {
        self.0.advance(Duration::from_millis(milliseconds));
    }
}

async fn wait(milliseconds: u64) {
    tokio::time::sleep(ms(milliseconds)).await;
}

async fn wait_in(span: Span, milliseconds: u64) {
    wait(milliseconds).instrument(span).await;
}
