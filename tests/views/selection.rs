//! `sort`, `min`, `rows`, `depth` and `focus`.

use super::*;

/// The first cell of each line.
fn names(profile: &Profile, settings: &str) -> Vec<String> {
    let name = |line: &String| line.split('|').next().unwrap().trim().to_owned();
    body(profile, settings).iter().map(name).collect()
}

/// Top-level rows `job{n=1}` to `job{n=count}`, each taking `n` milliseconds.
fn jobs(count: u64) -> Profile {
    profile_of("field=n", |stage| {
        (1..=count).for_each(|n| stage.spend(&info_span!("job", n), n));
    })
}

#[test]
fn siblings_sort_by_each_key() {
    let profile = profile_of("", |stage| {
        stage.spend(&info_span!("c"), 5);
        nest(stage, info_span!("D"), 1, || {
            stage.spend(&info_span!("inner"), 30)
        });
        (0..4).for_each(|_| stage.spend(&info_span!("b"), 3));
        (0..2).for_each(|_| stage.spend(&info_span!("a"), 4));
    });
    for (sort, order) in [
        ("first", "c D b a"),
        ("time", "D b a c"),
        ("self", "b a c D"),
        ("calls", "b a c D"),
        ("p99", "D c a b"),
        ("name", "a b c D"),
    ] {
        let found = names(&profile, &format!("depth=1,sort={sort}"));
        assert_eq!(found.join(" "), order, "{sort}");
    }
    assert_eq!(
        names(&profile, "view=flat,sort=first"),
        ["4  c", "5  D", "1  inner", "2  b", "3  a"]
    );
    assert_eq!(
        names(&profile, "view=flat,sort=calls,rows=3"),
        ["2  b", "3  a", "(3 more)"]
    );
}

#[test]
fn sixty_rows_by_default_and_the_rest_keep_their_time() {
    assert!(!show(&jobs(60), "").contains("more"));
    let (profile, settings) = (jobs(61), "columns=time+self+calls");
    let lines = body(&profile, settings);
    assert_eq!(lines.len(), 60);
    assert_eq!(lines[0], "job{n=3}|3.000 ms|3.000 ms|1");
    assert_eq!(lines[59], "(2 more)|3.000 ms|3.000 ms|2");
    assert_eq!(
        footnotes(&profile, settings),
        ["Left out 2 rows for room: rows=all shows every row"]
    );
    assert_eq!(body(&profile, "rows=all").len(), 61);
}

#[test]
fn more_has_the_self_of_whole_subtrees() {
    let settings = "min=30%,columns=time+parent+self+calls";
    assert_eq!(
        body(&build(), settings),
        [
            "compile|950.0 ms|N/A|20.00 ms|1",
            "    (blocked)|350.0 ms|36.8%|350.0 ms|1",
            "    emit &|350.0 ms|36.8%|350.0 ms|1",
            "    (3 more)|580.0 ms|61.1%|580.0 ms|6",
        ]
    );
    assert_eq!(
        footnotes(&build(), settings)[1],
        "Left out 4 rows under min=300.0 ms: min=off shows every row"
    );
}

#[test]
fn a_small_parent_of_a_large_detached_child_stays() {
    let profile = profile_of("", |stage| {
        let spawn = info_span!("spawn");
        stage.spend(&spawn, 1);
        stage.spend(&info_span!(parent: &spawn, "task"), 100);
        stage.spend(&info_span!("b"), 20);
        stage.spend(&info_span!("c"), 30);
    });
    for settings in ["rows=3", "min=50ms"] {
        assert_eq!(names(&profile, settings), ["spawn", "task &", "(2 more)"]);
    }
}

#[test]
fn depth_cuts_levels_and_says_so() {
    let settings = "depth=1,columns=time";
    assert_eq!(body(&build(), settings), ["compile|950.0 ms"]);
    assert_eq!(
        footnotes(&build(), settings),
        ["Left out 6 rows below depth=1: depth=all shows every row"]
    );
}

#[test]
fn focus_keeps_subtrees_and_their_ancestors() {
    let profile = build();
    for (settings, expected) in [
        ("focus=check", "compile,check R,unify"),
        ("focus=check@front,depth=1", "compile,check R"),
        ("focus=parse", "compile,parse{file=a.ml},parse{file=b.ml}"),
        ("focus=parse{file=b.ml}", "compile,parse{file=b.ml}"),
        ("focus=check,view=flat", "1  unify,2  check R"),
        ("focus=check,view=groups", "check R,unify,Group total"),
        ("focus=unify,view=callers", "unify,called by check"),
        (
            "focus=emit,view=threads",
            "main #2,worker #3,compile,emit &",
        ),
    ] {
        assert_eq!(names(&profile, settings).join(","), expected);
    }
    assert!(show(&profile, "focus=unify,view=histograms").starts_with("compile > check > unify\n"));
}

#[test]
fn a_focus_that_matches_nothing_says_so() {
    let profile = build();
    for view in VIEWS.into_iter().filter(|&view| view != "cforall") {
        let report = show(&profile, &format!("view={view},focus=pars"));
        assert_eq!(
            report,
            "No span matches focus=pars; did you mean `parse`?\n"
        );
        let report = show(&profile, &format!("view={view},focus=link"));
        assert_eq!(report, "No span matches focus=link\n");
    }
}

#[test]
fn a_focus_that_matches_nothing_gets_one_line_with_what_is_close() {
    let profile = build();
    for (focus, close) in [
        ("prase", "`parse`"),
        ("EMIT", "`emit`"),
        (
            "parse{file=b.mli}",
            "`parse{file=b.ml}` or `parse{file=a.ml}`",
        ),
        ("emit@drivers", "`emit@driver` or `compile@driver`"),
        ("compile/check", "`compile` or `check`"),
    ] {
        assert_eq!(
            show(&profile, &format!("view=tree,view=flat,focus={focus}")),
            format!("No span matches focus={focus}; did you mean {close}?\n")
        );
    }
}

#[test]
fn histograms_spend_no_rows_on_more() {
    let report = show(&jobs(5), "view=histograms,rows=2");
    let titles: Vec<&str> = report.lines().filter(|l| l.starts_with("job")).collect();
    assert_eq!(titles, ["job{n=4}", "job{n=5}"]);
    assert!(report.contains("Left out 3 rows"));
}
