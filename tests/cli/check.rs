use insta::assert_snapshot;
use tracing::info_span;

use crate::{
    common::profile_of,
    runs::{before, compiler, record, recursion},
    workspace::{Ending, Workspace, assert_has},
};

fn check(profile: &tracing_timetree::Profile, budgets: &[&str]) -> assert_cmd::assert::Assert {
    let workspace = Workspace::new();
    workspace.save("run.json", profile);
    let flags = budgets.iter().flat_map(|budget| ["--budget", budget]);
    workspace.command("check run.json").args(flags).assert()
}

#[test]
fn one_broken_budget_fails_and_all_are_listed() {
    let budgets = [
        "compile/parse:p99<200ms",
        "compile/check:time<0.4s",
        "compile/parse:calls<=3",
        "compile:time<999999999ns",
    ];
    assert_snapshot!(check(&before(), &budgets).printed(1));
}

// request:  |-- 2 --|        |-- 4: query 3 --|     and a second call of 20
//           0       2        96              100
#[test]
fn every_metric_reads_its_own_figure() {
    let profile = record(|run| {
        let request = || info_span!("request");
        let first = request();
        run.spend(first.clone(), 2.0);
        run.pass(94.0);
        first.in_scope(|| {
            run.pass(1.0);
            run.spend(info_span!("query"), 3.0);
        });
        run.spend(request(), 20.0);
    });
    let budgets = [
        "request:time=26ms",
        "request:self=23ms",
        "request:waiting=94ms",
        "request:calls=2",
        "request:entries=3",
        "request:mean=60ms",
        "request:min=20ms",
        "request:max=100ms",
        "request:p50=20ms",
        "request:p99.9=100ms",
        "request:running=0",
        "request:entry_max=20ms",
        "request:entry_p99=20ms",
        "request:errors=0",
        "request/query:critical=3ms",
    ];
    let report = check(&profile, &budgets).printed(0);
    assert_has(&report, "Passed: 15 budgets kept");
}

#[test]
fn a_figure_that_was_not_recorded_is_never_zero() {
    let bare = profile_of("explain=off", |stage| stage.spend(&info_span!("job"), 1));
    let workspace = Workspace::with_pair(&bare, &bare);
    let cases = [
        ("cpu", "1s", "the setting cpu"),
        ("allocs", "1", "CountingAllocator"),
        ("bytes", "1KiB", "CountingAllocator"),
        ("critical", "1s", "explain"),
    ];
    for (metric, limit, remedy) in cases {
        for words in [
            format!("check old.json -b job:{metric}<{limit}"),
            format!("diff old.json new.json --metric {metric}"),
        ] {
            let message = workspace.run(&words).refusal();
            assert_has(&message, &format!("error: old.json: no `{metric}` here"));
            assert_has(&message, remedy);
        }
    }
    let at_the_top = check(&before(), &["compile:critical<1ns"]).refusal();
    assert_has(&at_the_top, "`compile` has no parent");
}

#[test]
fn several_files_are_merged_first() {
    let workspace = Workspace::with_pair(&before(), &before());
    let words = "check old.json new.json -b compile:time=2s -b compile:mean=1s";
    assert_has(&workspace.run(words).printed(0), "Passed: 2 budgets");
}

#[test]
fn a_recursive_row_is_the_folded_one() {
    let budgets = ["walk:time=30ms", "walk:calls=3", "walk:min=10ms"];
    check(&recursion(3), &budgets).printed(0);
    let message = check(&recursion(3), &["walk/walk:time<1s"]).refusal();
    assert_has(&message, "did you mean `walk`?");
}

#[test]
fn a_budget_without_a_row_suggests_one_that_works() {
    let profile = compiler(|run| run.spend(info_span!("emit", file = %"src/a.ml"), 5.0));
    let emit = r#"compile/"emit{file=src/a.ml}""#;
    let cases = [
        ("compile/prase", "compile/parse"),
        ("Compile", "compile"),
        ("parse", "compile/parse"),
        ("compile/emit", emit),
        ("compile/emit{file=src/a.ml}", emit),
    ];
    for (typed, meant) in cases {
        let message = check(&profile, &[&format!("{typed}:p99<1s")]).refusal();
        assert_has(&message, &format!("`{typed}`; did you mean `{meant}`"));
        check(&profile, &[&format!("{meant}:p99<1s")]).printed(0);
    }
    let budgets = ["xyz:time<1s", "compile:time<1ns", "compile/xyz:time<1s"];
    assert_snapshot!(check(&profile, &budgets).refusal());
}

#[test]
fn a_row_without_calls_has_no_latency_to_pass_with() {
    let profile = record(|run| {
        let pool = info_span!("pool");
        run.spend(info_span!(parent: &pool, "job"), 25.0);
    });
    let message = check(&profile, &["pool:p99<1ms"]).refusal();
    assert_eq!(message, "error: `pool` has no calls, and so no p99\n");
}

#[test]
fn a_budget_on_a_bare_span_applies_to_each_of_its_routes() {
    let profile = record(|run| {
        for (route, length) in [("/a", 10.0), ("/b", 30.0)] {
            let request = info_span!("request", http.route = route);
            request.in_scope(|| run.spend(info_span!("query"), length));
        }
    });
    let verdict = check(&profile, &["request/query:max<20ms"]).printed(1);
    let starts = verdict
        .lines()
        .map(|line| (&line[..2], line.contains("/b")));
    assert_eq!(
        starts.take(2).collect::<Vec<_>>(),
        [("ok", false), ("BR", true)]
    );
}
