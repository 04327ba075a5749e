use insta::assert_snapshot;
use serde_json::{Value, json};
use tracing::info_span;

use crate::{
    runs::{Noise, after, before, compiler, record, recursion, steps},
    workspace::{Ending, Workspace, assert_has},
};

/// The values of `keys` in each row.
fn columns(diff: &Value, keys: &[&str]) -> Value {
    let rows = diff["rows"].as_array().unwrap().iter();
    rows.map(|row| Value::from_iter(keys.iter().map(|&key| row[key].clone())))
        .collect()
}

#[test]
fn two_files() {
    let workspace = Workspace::with_pair(&before(), &after());
    assert_snapshot!(workspace.run("diff old.json new.json").printed(0));
}

#[test]
fn markdown() {
    let workspace = Workspace::with_pair(&before(), &after());
    let diff = workspace.run("diff old.json new.json --format markdown --fail-over 10%");
    assert_snapshot!(diff.printed(1));
}

#[test]
fn json() {
    let workspace = Workspace::with_pair(&steps([("job", 100.0)]), &steps([("job", 125.0)]));
    let diff = workspace.run("diff old.json new.json --format json --fail-over 10%");
    assert_snapshot!(diff.printed(1));
}

#[test]
fn several_runs() {
    let (workspace, mut noise) = (Workspace::new(), Noise::new(1));
    for (side, check) in [("old", 500.0), ("new", 620.0)] {
        let run = |_| {
            compiler(|run| {
                run.spend(info_span!("check"), check * noise.factor());
                run.spend(info_span!("emit"), 150.0 * noise.factor());
            })
        };
        workspace.save_runs(side, (0..10).map(run));
    }
    assert_snapshot!(workspace.run("diff old new --fail-over 10%").printed(1));
}

#[test]
fn the_metric_picks_the_figure() {
    let new = compiler(|run| run.spend(info_span!(target: "cli::runs", "parse"), 400.0));
    let workspace = Workspace::with_pair(&compiler(|_| ()), &new);
    let ms = 1_000_000;
    let cases = [
        ("time", [[310 * ms, 710 * ms], [300 * ms, 700 * ms]]),
        ("self", [[10 * ms, 10 * ms], [300 * ms, 700 * ms]]),
        ("calls", [[1, 1], [3, 4]]),
        ("p99", [[310 * ms, 710 * ms], [150 * ms, 400 * ms]]),
    ];
    for (metric, expected) in cases {
        let words = format!("diff old.json new.json --format json --metric {metric}");
        let diff = workspace.run(&words).json(0);
        assert_eq!(diff["metric"], metric);
        assert_eq!(columns(&diff, &["old", "new"]), json!(expected), "{metric}");
    }
}

#[test]
fn rows_match_by_key_though_their_display_names_differ() {
    let old = record(|run| run.spend(info_span!(target: "disk", "load"), 1.0));
    let new = record(|run| {
        run.spend(info_span!(target: "net", "load"), 5.0);
        run.spend(info_span!(target: "disk", "load"), 2.0);
    });
    let diff = Workspace::with_pair(&old, &new).run("diff old.json new.json --format json");
    assert_eq!(
        columns(&diff.json(0), &["path", "status", "old", "new"]),
        json!([
            [["load@disk"], "both", 1_000_000, 2_000_000],
            [["load@net"], "added", 0, 5_000_000],
        ])
    );
}

#[test]
fn deeper_recursion_is_one_slower_row() {
    let workspace = Workspace::with_pair(&recursion(2), &recursion(5));
    let diff = workspace.run("diff old.json new.json --format json");
    assert_eq!(
        columns(&diff.json(0), &["path", "change_percent"]),
        json!([[["walk"], 150.0]])
    );
    assert_has(
        &workspace.run("diff old.json new.json").printed(0),
        "walk R",
    );
}

#[test]
fn a_run_that_lacks_a_row_counts_as_zero() {
    let workspace = Workspace::new();
    let run = |gc: &[f64]| {
        steps(
            [("job", 1.0)]
                .into_iter()
                .chain(gc.iter().map(|&ms| ("gc", ms))),
        )
    };
    workspace.save_runs("old", [run(&[]), run(&[]), run(&[9.0])]);
    workspace.save_runs("new", [run(&[]), run(&[4.0]), run(&[9.0])]);
    let diff = workspace.run("diff old new --format json").json(0);
    assert_eq!(
        columns(&diff, &["path", "status", "old", "new"])[1],
        json!([["gc"], "both", 0, 4_000_000])
    );
    let text = workspace.run("diff old new").printed(0);
    assert_has(&text, "1 row is missing from some runs");
}

#[test]
fn a_long_tree_keeps_its_largest_rows_and_every_regression() {
    let run = |small: f64| {
        let large = (0..4).map(|n| (format!("large{n}"), 100.0 + f64::from(n)));
        steps(large.chain([("small".to_owned(), small)]))
    };
    let workspace = Workspace::with_pair(&run(10.0), &run(20.0));
    let names = |flags: &str, code| {
        let diff = workspace.run(&format!("diff old.json new.json {flags}"));
        let text = diff.printed(code);
        let lines = text.lines().skip(7).take_while(|l| !l.starts_with('-'));
        Vec::from_iter(lines.map(|line| line.split(' ').next().unwrap().to_owned()))
    };
    assert_eq!(names("--rows 2", 0), ["large2", "large3"]);
    assert_eq!(names("--rows 2 --fail-over 5%", 1), ["large3", "small"]);
    assert_eq!(names("--rows all", 0).len(), 5);
    let cut = workspace.run("diff old.json new.json --rows 2").printed(0);
    assert_has(&cut, "3 rows left out: --rows all");
}

#[test]
fn fits_a_narrow_ascii_terminal() {
    let workspace = Workspace::with_pair(&steps([("job", 0.002)]), &steps([("job", 0.003)]));
    let diff = workspace.run("diff old.json new.json --width 40 --ascii");
    let text = diff.printed(0);
    assert!(text.is_ascii() && text.lines().all(|line| line.len() <= 40));
    assert_has(&text, "3.000 us | +50.0% |");
}

#[test]
fn a_narrow_terminal_keeps_the_end_of_a_path_and_wraps_the_verdict() {
    let run = |millis| compiler(|run| run.spend(info_span!("reduce_quotient"), millis));
    let workspace = Workspace::with_pair(&run(100.0), &run(101.0));
    let diff = workspace.run("diff old.json new.json --fail-over 50% --width 30");
    let text = diff.printed(0);
    assert_has(&text, "\nco…/reduce_quotient |");
    assert!(
        text.lines().all(|line| line.chars().count() <= 30),
        "{text}"
    );
}

#[test]
fn colour_marks_the_direction_of_all_but_slight_changes() {
    let old = steps([("up", 100.0), ("down", 100.0), ("slight", 100.0)]);
    let new = steps([("up", 105.0), ("down", 90.0), ("slight", 104.0)]);
    let diff = Workspace::with_pair(&old, &new).run("diff old.json new.json --color always");
    let text = diff.printed(0);
    for line in ["\n\x1b[31mup ", "\n\x1b[32mdown ", "\nslight "] {
        assert_has(&text, line);
    }
}

#[test]
fn long_names_are_cut_where_they_agree() {
    let padding = "a_part_that_both_share".repeat(3);
    let run = |millis| {
        steps(["users", "teams"].map(|word| (format!("{padding}::{word}::{padding}"), millis)))
    };
    let workspace = Workspace::with_pair(&run(1.0), &run(2.0));
    let text = workspace
        .run("diff old.json new.json --width 80")
        .printed(0);
    // Once in the tree, and once among the changes in Self.
    let (_lead, text) = text.split_once("\n=").unwrap();
    for word in ["users", "teams"] {
        assert_eq!(text.matches(word).count(), 2, "{text}");
    }
}

#[test]
fn one_odd_run_among_tied_ones_is_noise() {
    let workspace = Workspace::new();
    let run = |millis| steps([("job", millis)]);
    workspace.save_runs("old", [5.0; 116].map(run));
    workspace.save_runs("new", [5.0; 9].into_iter().chain([9.0]).map(run));
    let diff = workspace.run("diff old new --format json").json(0);
    let p_value = diff["rows"][0]["p_value"].as_f64().unwrap();
    assert_eq!(format!("{p_value:.3}"), "0.159");
}

#[test]
fn a_comparison_of_time_points_to_latency_where_calls_await() {
    let service = record(|run| {
        for request in (0..10).map(|_| info_span!("request")) {
            run.spend(request.clone(), 1.0);
            run.pass(50.0);
            run.spend(request, 1.0);
        }
    });
    let has_hint = |profile, flags| {
        let diff =
            Workspace::with_pair(profile, profile).run(&format!("diff old.json new.json{flags}"));
        diff.printed(0).contains("compares latency")
    };
    assert!(has_hint(&service, " --metric time"));
    assert!(!has_hint(&service, "") && !has_hint(&before(), " --metric time"));
}
