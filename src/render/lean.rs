//! The layouts of Lean 4's profiler.

use std::{
    fmt::{self, Write},
    sync::Arc,
};

use crate::{
    profile::{Profile, RowKey, RowKind, TreeBuilder},
    report::{Notes, Report, Scale, View, select::Item},
    text::{escape, units},
};

/// `view=categories`: Self by span name.
pub(super) fn write_categories(
    report: &Report,
    out: &mut String,
    notes: &mut Notes,
) -> fmt::Result {
    let categories = categories(&report.subtrees_in_focus(notes));
    let selector = report.selector(View::Categories);
    let rows = categories.rows().collect();
    // This view has only Self.
    let scale = Scale {
        has_latency: false,
        ..report.scale(&categories)
    };
    writeln!(out, "{}", View::Categories.outline().title)?;
    for item in selector.list(rows, &scale, &mut notes.left_out) {
        let name = match &item {
            Item::Row(row) => escape(row.display_name()),
            Item::More(more) => more.name().into(),
        };
        writeln!(out, "\t{name} {}", duration(item.figures().self_time))?;
    }
    Ok(())
}

/// One row per category, whose Time is its Self.
fn categories(profile: &Profile) -> Profile {
    let mut tree = TreeBuilder::default();
    for row in profile.rows().filter(|row| !row.key().is_overflow()) {
        let name = match row.kind() {
            RowKind::Blocked => "blocked",
            _ => row.name(),
        };
        let category = tree.row(None, &Arc::new(RowKey::new(row.kind(), name, "")));
        tree.figures(category).add_nested(row.figures());
        tree.figures(category).drop_descendants();
    }
    tree.finish(profile.run().clone())
}

/// The announcement of one slow call, with its line break: `simp of Nat.add took 123ms`.
pub(crate) fn slow_line(name: &str, subject: Option<&str>, self_nanos: u64) -> String {
    let (name, took) = (escape(name), duration(self_nanos.into()));
    match subject {
        Some(subject) => format!("{name} of {} took {took}\n", escape(subject)),
        None => format!("{name} took {took}\n"),
    }
}

/// Three significant digits without trailing zeros: `ms` under a second, else `s`.
fn duration(nanos: u128) -> String {
    let step = 10u128.pow(nanos.checked_ilog10().unwrap_or(0).saturating_sub(2));
    let rounded = nanos.saturating_add(step / 2) / step * step;
    if rounded < 1_000_000_000 {
        units::decimal(rounded, 6) + "ms"
    } else {
        units::decimal(rounded, 9) + "s"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_have_three_significant_digits() {
        let cases = [
            (0, "0ms"),
            (42, "0.000042ms"),
            (12_345, "0.0123ms"),
            (1_500_000, "1.5ms"),
            (100_000_000, "100ms"),
            (999_500_000, "1s"),
            (1_234_567_000_000, "1230s"),
        ];
        for (nanos, text) in cases {
            assert_eq!(duration(nanos), text);
        }
    }

    #[test]
    fn a_slow_call_is_one_line() {
        let line = |subject| slow_line("simp", subject, 123_400_000);
        assert_eq!(line(Some("Nat.add")), "simp of Nat.add took 123ms\n");
        assert_eq!(line(Some("a\nb")), "simp of a\\nb took 123ms\n");
        assert_eq!(line(None), "simp took 123ms\n");
    }
}
