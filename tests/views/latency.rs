//! The critical path in the table.

use std::time::Duration;

use super::{
    common::ms,
    service::{awaits, poll, service},
    *,
};

fn names(profile: &Profile, settings: &str) -> Vec<String> {
    let name = |line: String| line.split('|').next().unwrap().trim().to_owned();
    body(profile, settings).into_iter().map(name).collect()
}

#[test]
fn the_shares_and_the_own_latency_add_up() {
    assert_eq!(
        body(
            &service(""),
            "columns=of_latency+critical+own_latency+own_waiting"
        ),
        [
            "request|N/A|N/A|44.00 ms|40.00 ms",
            "    (waiting)|20.0%|40.00 ms||",
            "    auth|8.0%|16.00 ms|16.00 ms|16.00 ms",
            "    db|0.0%|0 ns|50.00 ms|50.00 ms",
            "    search|60.0%|120.0 ms|120.0 ms|120.0 ms",
            "    audit &|0.0%|0 ns|458.0 ms|456.0 ms",
            "    render|10.0%|20.00 ms|20.00 ms|0 ns",
        ]
    );
}

/// A random tree of awaits, in which spans recur.
fn walk(stage: &Stage, above: &[&Span], now: &mut u64, random: &mut fastrand::Rng) {
    let parent = above.last().and_then(|parent| parent.id());
    let span = match random.u8(..3) {
        0 => info_span!(parent: parent, "a"),
        1 => info_span!(parent: parent, "b"),
        _ => info_span!(parent: parent, "c"),
    };
    let path = [above, &[&span]].concat();
    let run = |now: &mut u64, own: u64, wait: u64| {
        poll(stage, *now, &path, own);
        *now += own + wait;
    };
    run(now, random.u64(..3), random.u64(..20));
    for _ in 0..random.usize(..(5 - path.len()).max(1)) {
        walk(stage, &path, now, random);
    }
    run(now, 1, 0);
}

#[test]
fn the_shares_add_up_when_folded_and_over_an_interval() {
    for seed in 0..20 {
        let stage = Stage::new(common::Front::Subscriber, "");
        let (mut now, mut random) = (0, fastrand::Rng::with_seed(seed));
        let earlier = stage.run(|| {
            let root = info_span!("root");
            walk(&stage, &[&root], &mut now, &mut random);
            let earlier = stage.snapshot();
            (0..3).for_each(|_| walk(&stage, &[&root], &mut now, &mut random));
            earlier
        });
        let whole = stage.snapshot();
        for profile in [whole.since(&earlier), whole] {
            let lines = body(&profile, "sort=first,columns=of_latency,rows=all");
            let shares = lines.iter().filter(|line| !line.contains("(waiting)"));
            let share = |line: &String| line.rsplit(['|', '%']).nth(1)?.parse::<f64>().ok();
            let folded = profile.folded();
            for (row, share) in folded.rows().zip(shares.map(share)) {
                let (Some(parent), Some(share)) = (row.parent(), share) else {
                    continue;
                };
                let parts = parent.children().map(|child| child.critical());
                let all: Option<Duration> = parts.chain([parent.own_latency()]).sum();
                let expected = 100.0 * row.critical().unwrap().div_duration_f64(all.unwrap());
                assert!(
                    (share - expected).abs() < 0.051,
                    "{seed}: {row:?} {lines:#?}"
                );
            }
        }
    }
}

// find  |=========|   0..100
// find  |====|        0..40, joined with the next
// find  |=========|   0..100
#[test]
fn inner_calls_that_ran_side_by_side_keep_the_shares_within_the_whole() {
    let profile = profile_of("", |stage| {
        let find = |parent: Option<tracing::Id>| info_span!(parent: parent, "find");
        let outer = find(None);
        let inner = [find(outer.id()), find(outer.id())];
        let reads = inner
            .each_ref()
            .map(|find| info_span!(parent: find, "read"));
        for (at, branch) in [(0, 0), (0, 1), (40, 0), (100, 1)] {
            poll(stage, at, &[&outer, &inner[branch], &reads[branch]], 0);
        }
    });
    assert_eq!(
        body(&profile, "columns=of_latency"),
        ["find R|N/A", "    read|100.0%"]
    );
}

#[test]
fn children_past_the_limit_on_rows_do_not_inflate_the_others() {
    let lines = body(&service("max_rows=2"), "columns=of_latency");
    assert!(lines.contains(&"    auth|8.0%".to_owned()), "{lines:?}");
}

#[test]
fn a_service_needs_no_setting_and_fits() {
    let profile = service("");
    insta::assert_snapshot!("service", show(&profile, ""));
    insta::assert_snapshot!("service_80", show(&profile, "width=80"));
    assert!(
        profile
            .to_string()
            .lines()
            .all(|line| line.chars().count() <= 120)
    );
    assert_eq!(headings(&show(&profile, "width=40")), ["Time", "% latency"]);
    assert_eq!(headings(&show(&profile, "width=off")).len(), 11);
}

#[test]
fn without_the_split_there_is_no_share_of_latency() {
    let profile = service("explain=off");
    let report = profile.to_string();
    assert!(!report.contains("% latency") && !report.contains("(waiting)"));
    assert_eq!(
        body(&profile, "columns=of_latency,focus=auth")[1],
        "    auth|N/A"
    );
    assert!(
        footnotes(&profile, "columns=critical")
            .concat()
            .contains("needs explain=on")
    );
}

#[test]
fn a_synchronous_table_is_the_same_with_and_without_the_split() {
    let script = |stage: &Stage| {
        let expr = || info_span!("expr");
        nest(stage, expr(), 10, || {
            nest(stage, info_span!("term"), 20, || {
                nest(stage, expr(), 30, || {})
            });
            tracing_timetree::blocked(|| stage.pass(400));
            stage.pass(50);
            stage.handle.exclude(ms(40));
            stage.handle.record("gpu", ms(70));
        });
    };
    for settings in [
        "",
        "rows=3",
        "min=45ms",
        "color=always",
        "width=60",
        "view=flat",
    ] {
        let table = |recording| show(&profile_of(recording, script), settings);
        assert_eq!(table(""), table("explain=off"), "{settings}");
    }
}

#[test]
fn a_worker_that_is_simply_waited_for_adds_no_column() {
    let report = build().to_string();
    assert!(!report.contains("% latency") && !report.contains("(waiting)"));
}

#[test]
fn a_blocked_wait_has_no_share_to_show() {
    let lines = body(&build(), "columns=parent+of_latency");
    assert!(
        lines.contains(&"    (blocked)|36.8%|".to_owned()),
        "{lines:?}"
    );
}

#[test]
fn own_waiting_gets_its_line_from_a_twentieth() {
    let waiting_for = |gap| {
        profile_of("", |stage| {
            let request = info_span!("request");
            poll(stage, 0, &[&request], 0);
            awaits(
                stage,
                &request,
                info_span!(parent: &request, "query"),
                gap,
                1_000,
            );
        })
    };
    assert_eq!(
        names(&waiting_for(50), ""),
        ["request", "(waiting)", "query"]
    );
    assert_eq!(names(&waiting_for(49), ""), ["request", "query"]);
}

#[test]
fn rows_min_and_colors_keep_a_row_that_matters_by_either_measure() {
    let profile = service("");
    let kept = ["request", "(waiting)", "search", "render", "(3 more) &"];
    assert_eq!(names(&profile, "rows=4"), kept);
    assert_eq!(names(&profile, "min=20ms"), kept);
    assert_eq!(
        body(&profile, "rows=4,columns=of_latency")[4],
        "    (3 more) &|8.0%"
    );

    let report = show(&profile, "color=always");
    let color = |name| &report.lines().find(|line| line.contains(name)).unwrap()[..5];
    assert_eq!([color("search"), color("render")], ["\x1b[31m"; 2]);
    assert_eq!(color("auth"), "\x1b[33m");
    assert_eq!(color("db"), "    d");
}

#[test]
fn an_order_brings_its_column() {
    let profile = service("");
    for (sort, heading, first) in [
        ("critical", "Critical", "search"),
        ("max", "Max", "audit &"),
        ("entry_max", "Entry max", "render"),
        ("entry_p99", "Entry p99", "render"),
        ("errors", "Errors", "auth"),
    ] {
        let settings = format!("sort={sort},width=50");
        assert!(
            headings(&show(&profile, &settings)).contains(&heading),
            "{sort}"
        );
        assert_eq!(names(&profile, &settings)[2], first, "{sort}");
    }
    assert_eq!(
        body(&profile, "columns=entry_max+entry_p99")[0],
        "request|10.00 ms|10.00 ms"
    );
}

#[test]
fn an_order_keeps_its_first_row_however_small() {
    let settings = "rows=3,columns=max";
    assert_eq!(
        names(&service(""), settings),
        ["request", "render", "(4 more) &"]
    );
    let by_max = names(&service(""), &format!("{settings},sort=max"));
    assert_eq!(by_max, ["request", "audit &", "(4 more)"]);
}

#[test]
fn the_mark_and_the_share_reflect_how_much_was_detached() {
    let detached_for = |time| {
        profile_of("", |stage| {
            let request = info_span!("request");
            let query = info_span!(parent: &request, "query");
            poll(stage, 0, &[&request, &query], 100);
            poll(stage, 200, &[&query], time);
            poll(stage, 1_000, &[&request], 0);
        })
    };
    let settings = "columns=parent";
    assert_eq!(body(&detached_for(0), settings)[1], "    query|100.0%");
    assert_eq!(body(&detached_for(1), settings)[1], "    query|100.1%");
    assert!(
        detached_for(1)
            .get(&["request", "query"])
            .unwrap()
            .is_detached()
    );
    assert_eq!(body(&detached_for(100), settings)[1], "    query &|110.0%");
    assert_eq!(
        footnotes(&detached_for(100), settings)[1],
        "& query was detached for 50.0% of its Time"
    );
    assert!(show(&detached_for(1), "view=cforall").contains("101 |      10% |"));
}

#[test]
fn the_time_outside_every_span_is_exact_for_one_thread_and_else_a_bound() {
    let outside = |profile: &Profile| {
        footnotes(profile, "")
            .into_iter()
            .find(|note| note.starts_with("Outside"))
    };
    let sentence = |time| {
        Some(format!(
            "Outside every span: {time}, when no thread had a span entered"
        ))
    };
    assert_eq!(outside(&service("")), sentence("974.0 ms (97.4% of Total)"));
    let two_threads = |total| {
        profile_of("", |stage| {
            stage.spend(&info_span!("a"), 500);
            stage.on_thread("other", || stage.spend(&info_span!("b"), 460));
            stage.at(total);
        })
    };
    assert_eq!(
        outside(&two_threads(1_200)),
        sentence("at least 240.0 ms (20.0% of Total)")
    );
    assert_eq!(outside(&two_threads(1_000)), None);
}

#[test]
fn a_thread_that_only_waits_is_not_the_busiest() {
    // The workers stand under its span, or beside it.
    for adopted in [true, false] {
        let profile = profile_of("", |stage| {
            let serve = || {
                let serve = info_span!("serve").entered();
                let parent = serve.id().filter(|_| adopted);
                for (name, time) in [("a", 300), ("b", 100)] {
                    let work = || stage.spend(&info_span!(parent: parent.clone(), "work"), time);
                    stage.on_thread(name, work);
                }
            };
            stage.on_thread("main", serve);
            // Now only the split can tell.
            stage.pass(if adopted { 600 } else { 0 });
        });
        let report = show(&profile, "view=threads");
        let footer = "Busiest a #2 (300.0 ms), least busy b #3 (100.0 ms)\n\
                      main #1 is not compared: it may only have waited in serve\n";
        assert!(report.contains(footer), "{report}");
    }
}

fn with_failures() -> Profile {
    profile_of("outcome=status", |stage| {
        for (status, time) in [
            (200, 40),
            (200, 40),
            (200, 40),
            (503, 1),
            (503, 1),
            (404, 5),
        ] {
            let get = info_span!("get", status = tracing::field::Empty);
            nest(stage, get.clone(), time, || {
                if status == 503 {
                    tracing::error!("refused");
                }
            });
            get.record("status", status);
        }
    })
}

#[test]
fn failures_and_outcomes_have_their_own_lines() {
    let profile = with_failures();
    assert_eq!(
        body(&profile, "columns=calls+errors+max"),
        [
            "get|6|2|40.00 ms",
            "    (failed)|2||1.000 ms",
            "    (status=200)|3||40.00 ms",
            "    (status=404)|1||5.000 ms",
            "    (status=503)|2||1.000 ms",
        ]
    );
    assert_eq!(headings(&show(&profile, "width=44")), ["Time", "Calls"]);
    assert_eq!(names(&profile, "view=flat")[1], "(failed)");
    assert!(show(&profile, "view=histograms").contains("  (failed), 2 calls  min 1.000 ms"));
    assert!(!show(&profile, "view=cforall").contains("failed"));
}

#[test]
fn outcomes_stay_text_and_the_rest_come_last() {
    let profile = profile_of("outcome=code", |stage| {
        (0..20).for_each(|code| stage.spend(&info_span!("get", code = format!("\n{code:02}")), 1));
    });
    let lines = body(&profile, "columns=calls");
    assert_eq!(lines[1], r"    (code=\n00)|1");
    assert_eq!(lines[17..], ["    (other code)|4"]);
}
