//! The example `service`, in no real time.

#[path = "../../examples/service.rs"]
#[allow(dead_code, reason = "its `main` needs a real clock")]
mod example;

use tracing_timetree::FindingKind::{Outlier, OwnWaiting, TypicalCost};

use crate::{common::ms, profile_of_async, sentences};

#[test]
fn its_report_names_the_typical_cost_the_lock_and_the_slow_request() {
    let profile = profile_of_async("capture=id", async |_| {
        assert_eq!(example::serve().await, 96);
    });
    let expected = [
        "checkout in request waits 77% of its latency in no child span (13.71 ms a call): \
         a lock, a pool, the scheduler or an await without a span.",
        "The slowest request (607.0 ms, id=42) spent 600.0 ms in query, \
         usually 6.000 ms. See view=slowest.",
        "search takes 69% of request's latency (p50 60.00 ms).",
    ];
    assert_eq!(sentences(&profile), expected);
    let block = format!("\n\nWhere to look\n{}\n", expected.join("\n"));
    assert!(profile.to_string().ends_with(&block), "{profile}");

    let findings = profile.findings();
    let rows = (findings.iter()).map(|finding| (finding.kind(), finding.row().unwrap().name()));
    assert!(rows.eq([
        (OwnWaiting, "checkout"),
        (Outlier, "query"),
        (TypicalCost, "search")
    ]));
    let slow = findings[1].call().unwrap();
    assert_eq!((slow.row().name(), slow.latency()), ("request", ms(607)));
}
