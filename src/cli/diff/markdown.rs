//! A comparison as GitHub-flavoured Markdown, for a pull request.

use std::fmt::{self, Write};

use super::report::{Entry, Report};
use crate::text::escape;

const HEADINGS: &str = "| Location | Old | New | Difference | Change |\n|:--|--:|--:|--:|--:|";

pub(super) struct Markdown<'a>(pub(super) &'a Report);

impl fmt::Display for Markdown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let report = self.0;
        writeln!(f, "### {}", report.title)?;
        for verdict in &report.verdicts {
            writeln!(f, "\n**{}**", verdict.sentence)?;
            if !verdict.rows.is_empty() {
                writeln!(f)?;
            }
            for (path, what) in &verdict.rows {
                writeln!(f, "- {}: {what}", Code(path))?;
            }
        }

        writeln!(f, "\n{HEADINGS}")?;
        (report.tree.iter()).try_for_each(|entry| write_row(f, Code(&entry.name), entry))?;
        (report.totals.iter()).try_for_each(|entry| write_row(f, &entry.name, entry))?;
        (report.notes.iter()).try_for_each(|note| writeln!(f, "\n{note}"))?;

        if !report.self_changes.is_empty() {
            writeln!(f, "\n### {}\n\n{HEADINGS}", Report::SELF_TITLE)?;
        }
        (report.self_changes.iter()).try_for_each(|entry| write_row(f, Code(&entry.name), entry))
    }
}

fn write_row(out: &mut impl Write, name: impl fmt::Display, entry: &Entry) -> fmt::Result {
    let Entry {
        old,
        new,
        difference,
        change,
        ..
    } = entry;
    let indent = "&emsp;".repeat(entry.depth);
    let marks = entry.marks(" **FAILS**");
    writeln!(
        out,
        "| {indent}{name}{marks} | {old} | {new} | {difference} | {change} |"
    )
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
