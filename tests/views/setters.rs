//! `ReportOptions` built with methods.

use tracing_timetree::{Column, ReportOptions, Sort, View};

use super::{common::ms, *};

#[test]
fn each_method_is_its_setting() {
    let it = ReportOptions::default;
    let cases = [
        (
            it().with_views([View::Flat, View::Slowest, View::Flat]),
            "view=flat,view=slowest",
        ),
        (
            it().with_columns([Column::Errors, Column::percentile(50.0)]),
            "columns=errors+p50",
        ),
        (
            it().with_sort(Sort::By(Column::percentile(99.0))),
            "sort=p99",
        ),
        (it().with_min(ms(3)), "min=3ms"),
        (it().with_min_percent(0.3), "min=0.3%"),
        (it().with_rows(usize::MAX).with_depth(2), "rows=all,depth=2"),
        (it().with_focus("parse"), "focus=parse"),
        (it().with_percent_of_elapsed(true), "percent=elapsed"),
        (it().with_recursion_folded(false), "recursion=keep"),
        (
            it().with_findings(false).with_ascii(true),
            "findings=off,ascii",
        ),
        (
            it().with_color(false).with_width(80),
            "color=never,width=80",
        ),
        // What no setting can say becomes the nearest thing that one can.
        (it().with_views([]).with_columns([]), ""),
        (
            it().with_rows(0).with_depth(0).with_width(0),
            "rows=1,depth=1,width=1",
        ),
        (
            it().with_columns([f64::NAN, 1e9].map(Column::percentile)),
            "columns=p0+p100",
        ),
    ];
    for (options, settings) in cases {
        assert_eq!(options, settings.parse().unwrap(), "{settings}");
    }
}

#[test]
fn any_column_can_give_the_order() {
    let options = ReportOptions::default().with_sort(Sort::By(Column::OfParent));
    let report = build().display(&options.with_findings(false)).to_string();
    assert_eq!(report, show(&build(), "sort=time"));
}
