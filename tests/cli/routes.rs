//! A service's routes, as the commands name and judge them.

use tracing::{Instrument, info_span};
use tracing_timetree::Profile;

use crate::{
    service::{record, wait},
    workspace::{Ending, Workspace, assert_has},
};

/// Requests that wait for a card, and then for a query.
fn shop(card: u64, query: u64) -> Profile {
    record(async |_| {
        for _ in 0..20 {
            let steps = async {
                wait(card).instrument(info_span!("card")).await;
                wait(query).instrument(info_span!("query")).await;
            };
            let request = info_span!("request", otel.name = "GET /checkout/{user}");
            steps.instrument(request).await;
        }
    })
}

#[test]
fn a_row_fails_only_if_its_request_feels_the_growth() {
    let gate = "diff old.json new.json --fail-over 10%";
    let slight = Workspace::with_pair(&shop(980, 20), &shop(980, 29));
    assert_has(&slight.run(gate).printed(0), "No row that matters");
    slight.run(&format!("{gate} --metric mean")).printed(1);
    let felt = Workspace::with_pair(&shop(980, 20), &shop(980, 30));
    assert_has(&felt.run(gate).printed(1), "query FAILS");
}

#[test]
fn people_read_the_route_and_scripts_the_whole_name() {
    let workspace = Workspace::with_pair(&shop(10, 20), &shop(10, 50));
    workspace.save_runs(
        "runs",
        [20, 20, 20, 20, 50, 50, 50, 50].map(|it| shop(10, it)),
    );
    for command in ["diff old.json new.json", "trend runs"] {
        let text = workspace.run(command).printed(0);
        assert_has(&text, "\"GET /checkout/{user}\" got slower");
        assert!(!text.contains("otel.name"), "{text}");
        let json = workspace.run(&format!("{command} --format json")).json(0);
        let name = "request{otel.name=GET /checkout/{user}}";
        assert_eq!(json["rows"][0]["path"][0], name);
    }
}

#[test]
fn a_budget_takes_a_route_as_a_level() {
    let workspace = Workspace::with_pair(&shop(10, 20), &shop(10, 50));
    for path in ["\"GET /checkout/{user}\"", "\"GET /checkout/{user}\"/query"] {
        for (file, code) in [("old.json", 0), ("new.json", 1)] {
            let mut check = workspace.command(&format!("check {file} -b"));
            let verdict = check.arg(format!("{path}:p99<40ms")).assert();
            assert_has(&verdict.printed(code), path);
        }
    }
}

#[test]
fn a_narrow_trend_keeps_its_figures() {
    let workspace = Workspace::new();
    for second in 10..30 {
        let run = shop(10, if second < 20 { 20 } else { 50 });
        workspace.save(&format!("app-20261231T1104{second}.330Z.json"), &run);
    }
    let trend = workspace.run("trend . --width 80").printed(0);
    assert_has(&trend, "\nGET /checkout/{user} |");
    assert_has(&trend, "| 30.00 ms | 60.00 ms | +100.0% |");
}

#[test]
fn a_narrow_summary_breaks_after_a_comma() {
    let workspace = Workspace::new();
    workspace.save("run.json", &shop(10, 20));
    let report = workspace.run("show run.json --width 42").printed(0);
    assert_has(&report, "(33/s), 0 failed,\n  0 cancelled\n");
}
