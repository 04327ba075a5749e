use std::fmt;

use tracing::{field::Empty, info_span};

use crate::{common::*, figures};

/// Runs its closure when it is formatted.
struct OnDebug<F>(F);

impl<F: Fn()> fmt::Debug for OnDebug<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0)();
        f.write_str("value")
    }
}

#[test]
fn a_pass_that_runs_again_on_a_file_accumulates_in_start_order() {
    on_both("field=file,field=n@lex", |stage| {
        for file in ["b.ml", "a.ml", "b.ml"] {
            stage.spend(&info_span!("parse", n = 1, file), 2);
        }
        stage.spend(&info_span!("lex", n = 7, file = "a.ml"), 1);
        stage.spend(&info_span!("parse"), 1);

        let profile = stage.snapshot();
        assert_eq!(
            paths(&profile),
            [
                "parse{file=b.ml}",
                "parse{file=a.ml}",
                "lex{file=a.ml,n=7}",
                "parse"
            ]
        );
        assert_eq!(figures(&profile, &["parse{file=b.ml}"]), (2, 4, 4));
        let lex = row(&profile, &["lex{file=a.ml,n=7}"]);
        assert_eq!(
            (lex.name(), lex.labels().collect::<Vec<_>>()),
            ("lex", vec![("file", "a.ml"), ("n", "7")])
        );
    });
}

#[test]
fn a_field_counts_until_the_span_or_a_descendant_is_entered() {
    on_both("field=n", |stage| {
        let span = info_span!("a", n = Empty);
        span.record("n", 1).record("n", 2);
        stage.spend(&info_span!(parent: &span, "child"), 1);
        span.record("n", 3);
        stage.spend(&span, 1);
        assert_eq!(paths(&stage.snapshot()), ["a{n=2}", "a{n=2}/child"]);
    });
}

#[test]
fn a_reused_slot_forgets_its_labels() {
    on_both("field=n", |stage| {
        (0..100).for_each(|_| stage.spend(&info_span!("a", n = 1), 1));
        (0..100).for_each(|_| stage.spend(&info_span!("b"), 1));
        assert_eq!(paths(&stage.snapshot()), ["a{n=1}", "b"]);
    });
}

#[test]
fn no_field_is_formatted_unless_a_setting_names_it() {
    for settings in [
        "",
        "field=other,slow=0ms",
        "field=secret@other",
        "slow_field=secret",
    ] {
        on_both(settings, |stage| {
            let formatted = std::cell::Cell::new(false);
            stage.spend(
                &info_span!("a", secret = ?OnDebug(|| formatted.set(true))),
                1,
            );
            assert!(!formatted.get(), "with {settings}");
        });
    }
}

#[test]
fn a_field_that_opens_a_span_or_panics_does_no_harm() {
    on_both("field=n", |stage| {
        let opens_a_span =
            OnDebug(|| drop((info_span!("in debug", n = 1).entered(), stage.snapshot())));
        stage.spend(&info_span!("a", n = ?opens_a_span), 1);
        stage.spend(&info_span!("b", n = ?OnDebug(|| panic!("on purpose"))), 1);
        let paths = paths(&stage.snapshot());
        assert!(
            paths.ends_with(&["a{n=value}".into(), "b{n=(panicked)}".into()]),
            "{paths:?}"
        );
    });
}

#[test]
fn a_long_value_is_cut_between_characters() {
    on_both("field=n", |stage| {
        for value in ["x".repeat(200), "é".repeat(101)] {
            stage.spend(&info_span!("a", n = value), 1);
        }
        let profile = stage.snapshot();
        let values: Vec<_> = profile
            .rows()
            .flat_map(|row| row.labels())
            .map(|(_, value)| value)
            .collect();
        assert_eq!(values, ["x".repeat(200), "é".repeat(92) + "…#37b1b0024fcb"]);
    });
}

#[test]
fn past_1000_labels_spans_share_a_row_and_known_labels_keep_theirs() {
    on_both("field=n", |stage| {
        (0..1_500).for_each(|n| drop(info_span!("never entered or counted", n)));
        (0..1_500).for_each(|n| stage.spend(&info_span!("get", n), 1));
        stage.on_thread("other", || {
            [5_000, 7].map(|n| stage.spend(&info_span!("get", n), 1))
        });
        stage.spend(&info_span!("put", n = 5_000), 1);

        let profile = stage.snapshot();
        assert_eq!(profile.rows().len(), 1_002);
        assert_eq!(
            (
                figures(&profile, &["get{…}"]),
                figures(&profile, &["get{n=7}"])
            ),
            ((501, 501, 501), (2, 2, 2))
        );
        assert!(profile.to_string().contains("1,000"), "{profile}");
    });
}

#[test]
fn long_values_that_differ_only_at_their_ends_get_a_row_each() {
    on_both("field=n", |stage| {
        for end in ["a", "b", "a"] {
            stage.spend(&info_span!("a", n = "x".repeat(299) + end), 1);
        }
        assert!(stage.snapshot().rows().map(|row| row.calls()).eq([2, 1]));
    });
}
