//! A task under `in_current_span()`, which runs on after its function has returned.

use tokio::sync::Mutex;
use tracing::{Instrument, info_span, instrument};
use tracing_timetree::Profile;

use crate::{profile_of_async, requests::requests, sentences, wait, wait_in};

/// Returns at 10. The task ends at 100.
#[instrument(skip_all)]
async fn upload(spawns: bool) {
    wait_in(info_span!("store"), 10).await;
    if spawns {
        tokio::spawn(wait(90).in_current_span());
    }
}

fn uploads(spawns: fn(u64) -> bool) -> Profile {
    profile_of_async("", async |_| {
        for id in 0..20 {
            upload(spawns(id)).await;
            wait(100).await;
        }
    })
}

#[test]
fn at_the_top_it_is_not_taken_for_a_lock() {
    let causes = "an await without a span, or a task that runs on in this span.";
    assert_eq!(
        sentences(&uploads(|_| true)),
        [format!(
            "upload waits 90% of its latency in no child span (90.00 ms a call): {causes}"
        )]
    );
    assert_eq!(
        sentences(&uploads(|id| id % 3 == 0)),
        [format!(
            "upload waits 76% of its latency in no child span (31.50 ms a call): {causes}"
        )]
    );
}

#[test]
fn a_lock_at_the_top_is_still_offered_as_a_cause() {
    let profile = profile_of_async("", async |_| {
        let table = Mutex::new(());
        for _ in 0..20 {
            let holder = async {
                let _held = table.lock().await;
                wait(100).await;
            };
            let upload = async {
                wait_in(info_span!("store"), 10).await;
                drop(table.lock().await);
            };
            tokio::join!(holder, upload.instrument(info_span!("upload")));
        }
    });
    assert_eq!(
        sentences(&profile),
        [
            "upload waits 90% of its latency in no child span (90.00 ms a call): \
          a lock, a pool, the scheduler or an await without a span."
        ]
    );
}

#[test]
fn beneath_a_parent_it_is_no_finding() {
    let profile = requests("", async |_| {
        upload(true).await;
        wait_in(info_span!("respond"), 40).await;
    });
    assert_eq!(
        sentences(&profile),
        ["respond takes 80% of request's latency (p50 40.00 ms)."]
    );
}
