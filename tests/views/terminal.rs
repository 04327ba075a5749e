//! Width, colour, ASCII and awkward names.

use unicode_width::UnicodeWidthStr;

use super::{common::ms, *};

#[test]
fn a_narrow_terminal_loses_columns_and_then_shortens_names() {
    let profile = build();
    insta::assert_snapshot!("width_80", show(&profile, "width=80"));
    insta::assert_snapshot!("width_28", show(&profile, "width=28"));
}

#[test]
fn the_width_in_the_footnote_shows_every_column() {
    let profile = build();
    let whole = show(&profile, "");
    let cells = whole.find('\n').unwrap();
    assert_eq!(show(&profile, &format!("width={cells}")), whole);
    assert_eq!(show(&profile, "width=off"), whole);
    let less_indented = show(&profile, &format!("width={}", cells - 1));
    assert!(less_indented.contains("\n  check") && !less_indented.contains("No room"));
    let narrower = show(&profile, &format!("width={}", cells - 3));
    assert!(narrower.contains(&format!("No room for Latency: width={cells} shows all")));
}

fn with_a_long_name() -> Profile {
    profile_of("", |stage| {
        let span = info_span!("compute opened values with Lagrange interpolation");
        stage.spend(&span, 100);
    })
}

#[test]
fn self_and_p99_outlast_long_names() {
    let report = show(&with_a_long_name(), "width=80");
    assert_eq!(headings(&report), ["Time", "% total", "Self", "p99"]);
}

#[test]
fn waiting_is_explained_even_without_room_for_it() {
    let profile = profile_of("", |stage| {
        let span = info_span!("a request that mostly awaits its database");
        stage.spend(&span, 1);
        stage.pass(50);
        stage.spend(&span, 1);
    });
    let report = show(&profile, "width=80");
    assert!(!headings(&report).contains(&"Waiting"));
    assert!(report.contains("\nWaiting: between a call's entries"));
}

#[test]
fn the_column_that_gives_the_order_stays() {
    for (sort, heading) in [("self", "Self"), ("calls", "Calls"), ("p99", "p99")] {
        let report = show(&with_a_long_name(), &format!("width=50,sort={sort}"));
        assert_eq!(headings(&report), ["Time", heading]);
    }
}

#[test]
fn costly_rows_are_colored() {
    let profile = build();
    let report = show(&profile, "color=always");
    let line = |name| report.lines().find(|line| line.contains(name)).unwrap();
    assert!(line("emit").starts_with("\x1b[31m") && line("emit").ends_with("\x1b[0m"));
    assert!(line("unify").starts_with("\x1b[33m"));
    assert!(line("compile").starts_with("compile"));
    for view in VIEWS {
        assert!(!show(&profile, &format!("view={view}")).contains('\x1b'));
    }
}

#[test]
fn an_explicit_color_and_width_survive_the_stream() {
    for settings in ["color=always,width=70", "color=never,width=off"] {
        let options: tracing_timetree::ReportOptions = settings.parse().unwrap();
        assert_eq!(options.for_stdout(), options);
        assert_eq!(options.for_stderr(), options);
    }
}

#[test]
fn wide_text_lines_up_and_nothing_raw_gets_through() {
    let profile = profile_of("", |stage| {
        for name in ["解析", "re\u{301}sume\u{301}", "\x1b[31mred", "two\nlines"] {
            stage.handle.record(name, ms(1));
        }
        stage.pass(4);
    });
    for view in VIEWS {
        let report = show(&profile, &format!("view={view}"));
        assert!(
            !report.contains('\x1b') && report.contains(r"two\nlines"),
            "{report}"
        );
        if ["histograms", "categories"].contains(&view) {
            continue;
        }
        let framed = report
            .lines()
            .filter(|line| line.ends_with(['|', '-', '=']));
        let widths: Vec<usize> = framed.map(str::width).collect();
        assert!(widths.len() > 4, "{report}");
        assert!(widths.iter().all(|&width| width == widths[0]), "{report}");
    }
    insta::assert_snapshot!("wide_text", show(&profile, "columns=time"));
}

#[test]
fn ascii_covers_our_own_ellipses_but_not_the_users_text() {
    let profile = profile_of("field=id", |stage| {
        let long = "x".repeat(300);
        stage.spend(&info_span!("get", id = long), 1);
        (0..1_001).for_each(|id| stage.spend(&info_span!("get", id), 1));
    });
    for view in VIEWS {
        let report = show(&profile, &format!("view={view},ascii,rows=all"));
        assert!(report.is_ascii(), "{view}");
    }
    let report = show(&profile, "ascii,rows=all");
    assert!(report.contains("x...#") && report.contains("get{...} "));

    let profile = profile_of("", |stage| stage.spend(&info_span!("µ…"), 1));
    assert_eq!(body(&profile, "ascii,columns=calls"), ["µ…|1"]);
}
