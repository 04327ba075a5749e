//! `view=slowest`, and the fields that tell its calls apart.

use super::{
    service::{awaits, poll, service},
    *,
};

/// The cells of the first waterfall under `wanted` headings, each line after its name.
fn waterfall(profile: &Profile, settings: &str, wanted: &[&str]) -> Vec<String> {
    let report = show(profile, &format!("view=slowest,width=off,{settings}"));
    let headings = headings(&report);
    let lines = report
        .lines()
        .skip(6)
        .take_while(|line| !line.starts_with("---"));
    let pick = |line: &str| {
        let cells: Vec<&str> = line.strip_suffix('|')?.split('|').collect();
        let cell = |name| cells[1 + headings.iter().position(|it| it == name).unwrap()].trim();
        let picked = [cells[0].trim_end()]
            .into_iter()
            .chain(wanted.iter().map(cell));
        Some(picked.collect::<Vec<_>>().join("|"))
    };
    lines.filter_map(pick).collect()
}

fn titles(profile: &Profile, settings: &str) -> Vec<String> {
    let report = show(profile, &format!("view=slowest,{settings}"));
    let title = |line: &str| Some(line.split_once("Slowest Calls: ")?.1.to_owned());
    report.lines().filter_map(title).collect()
}

#[test]
fn a_waterfall_marks_the_critical_path_without_color() {
    let profile = service("capture=id,capture=sql,slowest=1");
    insta::assert_snapshot!("waterfall", show(&profile, "view=slowest"));
    insta::assert_snapshot!(
        "waterfall_80_ascii",
        show(&profile, "view=slowest,width=80,ascii")
    );
}

#[test]
fn a_leaf_names_its_request() {
    let report = show(&service("capture=id,capture=sql"), "view=slowest,focus=db");
    assert!(report.contains("Slowest Calls: request > db\n"), "{report}");
    assert!(
        report.contains(". id=2, sql=select 1; at 510.0 ms on main #1\n"),
        "{report}"
    );
}

/// A request that makes one query after another, each of so many milliseconds.
fn querying(times: impl IntoIterator<Item = u64>) -> Profile {
    profile_of("", |stage| {
        let _request = info_span!("request").entered();
        for time in times {
            nest(stage, info_span!("query"), time, || {
                if time == 0 {
                    tracing::error!("refused");
                }
            });
        }
    })
}

#[test]
fn repeated_siblings_are_one_line_but_the_odd_ones_stand_apart() {
    let profile = querying([2; 30].into_iter().chain([900, 0]).chain([2; 10]));
    let lines = waterfall(&profile, "focus=request", &["Start", "Latency"]);
    assert_eq!(
        lines,
        [
            "request||980.0 ms",
            "    query ×40|0 ns|80.00 ms",
            "    query|60.00 ms|900.0 ms",
            "    query (failed)|960.0 ms|0 ns",
        ]
    );
    assert!(show(&profile, "view=slowest,ascii").contains("query x40 "));
    let colored = show(&profile, "view=slowest,focus=request,color=always");
    let red: Vec<&str> = colored
        .lines()
        .filter(|line| line.starts_with("\x1b[31m"))
        .collect();
    assert!(
        matches!(red[..], [line] if line.contains("900.0 ms")),
        "{colored}"
    );

    assert_eq!(
        waterfall(&querying([5; 3]), "focus=request", &["Usual"]),
        ["request|", "    query ×3|5.000 ms each"]
    );
    assert_eq!(waterfall(&querying([5; 2]), "focus=request", &[]).len(), 3);
}

#[test]
fn many_short_calls_do_not_look_like_one_long_one() {
    // The second tree is past its limit, so its calls are merged.
    for polls in [100, 1_000] {
        let profile = profile_of("", |stage| {
            let connection = info_span!("connection");
            for at in 0..polls {
                poll(
                    stage,
                    at * 10,
                    &[&connection, &info_span!(parent: &connection, "read")],
                    1,
                );
            }
        });
        let lines = waterfall(&profile, "ascii", &["Timeline"]);
        let drawn: Vec<usize> = lines.iter().map(|line| line.matches('#').count()).collect();
        // The call, its waiting for nine tenths, and the reads.
        assert_eq!(drawn, [30, 27, 4], "{lines:#?}");
    }
}

#[test]
fn a_blocked_wait_is_on_the_critical_path() {
    let profile = profile_of("", |stage| {
        nest(stage, info_span!("load"), 20, || {
            tracing_timetree::blocked(|| stage.pass(10))
        });
    });
    assert_eq!(
        waterfall(&profile, "ascii", &["Critical", "Timeline"])[1..],
        ["    (blocked)||##########"]
    );
}

#[test]
fn a_tree_past_its_limit_loses_no_time() {
    assert_eq!(
        waterfall(
            &querying([1; 1_000]),
            "focus=request",
            &["Latency", "Critical"]
        ),
        ["request|1.000 s|", "    query ×1,000|1.000 s|1.000 s"]
    );
}

#[test]
fn a_long_waterfall_keeps_its_longest_steps() {
    let profile = profile_of("field=n", |stage| {
        let _build = info_span!("build").entered();
        (1..=40).for_each(|n| {
            nest(stage, info_span!("unit", n), 0, || {
                stage.spend(&info_span!("emit"), n)
            })
        });
    });
    let lines = waterfall(&profile, "depth=2", &["Latency"]);
    assert_eq!(lines.len(), 31);
    assert_eq!(
        [&lines[1], &lines[30]],
        ["    unit{n=12}|12.00 ms", "    (11 more)|66.00 ms"]
    );
    assert_eq!(waterfall(&profile, "rows=all", &[]).len(), 81);
    assert_eq!(
        waterfall(&profile, "min=40ms", &["Latency"])[1..],
        [
            "    unit{n=40}|40.00 ms",
            "        emit|40.00 ms",
            "    (39 more)|780.0 ms"
        ]
    );
}

#[test]
fn the_outermost_rows_are_shown_unless_a_setting_asks_for_others() {
    let profile = profile_of("field=n", |stage| {
        nest(stage, info_span!("main"), 1, || {
            for time in [10, 20] {
                nest(stage, info_span!("request"), 1, || {
                    stage.spend(&info_span!("query"), time)
                });
            }
        });
        (1..=5).for_each(|n| stage.spend(&info_span!("idle", n), 100 * n));
    });
    assert_eq!(
        titles(&profile, ""),
        ["main", "main > request", "idle{n=5}"]
    );
    assert!(show(&profile, "view=slowest").contains("\n5 more rows have kept calls: focus=NAME"));
    assert_eq!(titles(&profile, "rows=1"), ["main"]);
    assert_eq!(titles(&profile, "rows=all").len(), 8);
    assert_eq!(titles(&profile, "focus=query"), ["main > request > query"]);
}

#[test]
fn a_child_on_another_thread_and_an_open_call_say_so() {
    common::on_both("", |stage| {
        let request = info_span!("request");
        awaits(stage, &request, info_span!(parent: &request, "auth"), 0, 10);
        stage.on_thread("pool", || {
            stage.spend(&info_span!(parent: &request, "hash"), 30)
        });
        poll(stage, 40, &[&request], 0);
        assert_eq!(
            waterfall(&stage.snapshot(), "", &["Critical", "Thread"]),
            [
                "request (open)||#1",
                "    auth|10.00 ms|#1",
                "    hash|30.00 ms|#2"
            ]
        );
    });
}

#[test]
fn nothing_kept_is_said_with_its_cause() {
    for recording in ["slowest=0", "explain=off"] {
        assert_eq!(
            show(&service(recording), "view=slowest"),
            "No calls were kept: the profile was recorded with slowest=0 or explain=off, or by an \
             older version\n"
        );
    }
}

#[test]
fn the_fields_that_could_be_captured_are_listed_until_one_is() {
    let hint = "capture=FIELD names the slowest calls: request has id, path; db has sql\n";
    for view in ["view=tree", "view=slowest"] {
        assert!(show(&service(""), view).contains(hint), "{view}");
        assert!(
            !show(&service("capture=id"), view).contains("capture="),
            "{view}"
        );
    }
    assert!(show(&service("field=id"), "").contains("request has path;"));
    let once = profile_of("", |stage| {
        stage.spend(&info_span!("parse", file = "a.ml"), 50)
    });
    assert!(!once.to_string().contains("capture="));
}

#[test]
fn captured_values_stay_text_at_any_width() {
    let profile = profile_of("capture=all", |stage| {
        let (odd, long) = ("\x1b[2J\r\n", "x".repeat(300));
        let request = info_span!("a request with a name that is rather long", odd, long);
        for _ in 0..2 {
            nest(stage, request.clone(), 1, || {
                stage.spend(&info_span!("query", odd, long), 1)
            });
        }
    });
    assert!(show(&profile, "view=slowest").contains(r"odd=\u{1b}[2J\r\n"));
    for cells in 50..130 {
        let report = show(&profile, &format!("view=slowest,ascii,width={cells}"));
        let is_fine =
            |line: &str| line.len() <= cells && line.bytes().all(|it| matches!(it, b' '..=b'~'));
        assert!(report.lines().all(is_fine), "{report}");
    }
}
