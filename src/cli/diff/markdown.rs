//! A comparison as GitHub-flavoured Markdown, for a pull request.

use std::{
    fmt::{self, Write},
    iter,
};

use super::report::{Entry, MOST_CHARACTERS, Report, Room};
use crate::text::{escape, shorten};

/// What names are cut to, once the whole is too long.
const SQUEEZED_NAME_CELLS: usize = 200;

/// With as many of the `rows` that matter most as fit in a comment.
pub(super) fn text(report_in: impl Fn(Room) -> Report, rows: usize) -> String {
    let text = |squeezed_to: Option<usize>| {
        let markdown = Markdown {
            report: &report_in(Room { rows, squeezed_to }),
            name_cells: squeezed_to.map_or(usize::MAX, |_| SQUEEZED_NAME_CELLS),
        };
        markdown.to_string()
    };
    // Bytes are never fewer than characters, however those are counted.
    let fits = |text: &str| text.len() < MOST_CHARACTERS;
    let whole = text(None);
    if fits(&whole) {
        return whole;
    }
    let (mut fitting, mut too_many) = (0, MOST_CHARACTERS);
    while fitting + 1 < too_many {
        let lines = fitting.midpoint(too_many);
        if fits(&text(Some(lines))) {
            fitting = lines;
        } else {
            too_many = lines;
        }
    }
    text(Some(fitting))
}

/// The columns that not every table has.
#[derive(Clone, Copy, Default)]
struct Extras {
    measures: bool,
    calls: bool,
}

struct Markdown<'a> {
    report: &'a Report,
    name_cells: usize,
}

impl fmt::Display for Markdown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = self.report;
        writeln!(f, "### {}", report.title)?;
        for sentence in iter::once(&report.lead.sentence).chain(&report.caption) {
            writeln!(f, "\n{}", sentence.with_names(|name| self.code(name)))?;
        }
        for verdict in &report.verdicts {
            writeln!(f, "\n**{}**", verdict.sentence)?;
            if !verdict.rows.is_empty() {
                writeln!(f)?;
            }
            for (path, what) in &verdict.rows {
                let what = what.with_names(|name| self.code(name));
                writeln!(f, "- {}: {what}", self.code(path))?;
            }
        }

        let extras = Extras {
            measures: report.shows_measures(),
            calls: report.shows_calls(),
        };
        self.write_table(f, &report.tree, extras)?;
        (report.totals.iter()).try_for_each(|total| write_row(f, &total.name, total, extras))?;
        (report.notes.iter()).try_for_each(|note| writeln!(f, "\n{note}"))?;

        if !report.self_changes.is_empty() {
            writeln!(f, "\n### {}", Report::SELF_TITLE)?;
            self.write_table(f, &report.self_changes, Extras::default())?;
        }
        Ok(())
    }
}

impl Markdown<'_> {
    fn code(&self, name: &str) -> String {
        Code(&shorten(name, self.name_cells, "…")).to_string()
    }

    fn write_table(&self, out: &mut impl Write, entries: &[Entry], extras: Extras) -> fmt::Result {
        let name = self.report.view.outline().name_heading;
        let (calls, rule) = if extras.calls {
            (" Calls |", "--:|")
        } else {
            ("", "")
        };
        let (metric, metric_rule) = if extras.measures {
            (" Metric |", ":--|")
        } else {
            ("", "")
        };
        writeln!(
            out,
            "\n| {name} |{metric} Old | New | Difference | Change |{calls}"
        )?;
        writeln!(out, "|:--|{metric_rule}--:|--:|--:|--:|{rule}")?;
        (entries.iter()).try_for_each(|row| write_row(out, &self.code(&row.name), row, extras))
    }
}

fn write_row(out: &mut impl Write, name: &str, entry: &Entry, extras: Extras) -> fmt::Result {
    let Entry {
        old,
        new,
        difference,
        change,
        ..
    } = entry;
    let indent = "&emsp;".repeat(entry.depth);
    let marks = entry.marks(" **FAILS**");
    write!(out, "| {indent}{name}{marks} |")?;
    if extras.measures {
        let measure = entry.measure.map(|measure| measure.to_string());
        write!(out, " {} |", measure.unwrap_or_default())?;
    }
    write!(out, " {old} | {new} | {difference} | {change} |")?;
    if extras.calls {
        write!(out, " {} |", entry.calls.as_deref().unwrap_or_default())?;
    }
    writeln!(out)
}

/// A user's text as code, where it cannot be markup, a link or an `@mention`.
struct Code<'a>(&'a str);

impl fmt::Display for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = escape(self.0);
        if !text.is_empty() && text.trim() == text && !text.contains(['`', '|']) {
            return write!(f, "`{text}`");
        }
        // Renderers disagree on `\|` in a table's code span, but all of them read entities.
        f.write_str("<code>")?;
        for character in text.chars() {
            if character.is_ascii_punctuation() {
                write!(f, "&#{};", u32::from(character))?;
            } else {
                f.write_char(character)?;
            }
        }
        f.write_str("</code>")
    }
}
