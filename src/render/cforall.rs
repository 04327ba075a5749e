//! `view=cforall`: the report of the Cforall compiler's timers, byte for byte.

use std::fmt::{self, Write};

use crate::{
    profile::{Nanos, Row},
    report::{Basis, Report, View},
    text::{escape, table::write_spaces, width},
};

const TITLE: &str = View::Cforall.outline().title;
const HEADING: &str = View::Cforall.outline().name_heading;
const INDENT: usize = 4;
const TIME_CELLS: usize = 11;
/// What a line takes beside the name and the time.
const OTHER_CELLS: usize = 26;

pub(super) fn write(report: &Report, out: &mut String) -> fmt::Result {
    let profile = &report.profile;
    let total = profile.run().total;
    let name = |row: Row| " ".repeat(INDENT * row.depth()) + &escape(&report.name(row));
    let names: Vec<String> = profile.rows().map(name).collect();
    let name_cells = (names.iter().map(|name| width(name))).fold(HEADING.len(), usize::max);
    let longest = profile.rows().map(|row| row.figures().time).max();
    let time_cells = time(longest.unwrap_or(0)).len().max(TIME_CELLS);
    let line_cells = name_cells + time_cells + OTHER_CELLS;
    let rule = "-".repeat(line_cells);
    let write_line = |out: &mut String, [name, time, of_parent, of_total]: [&str; 4]| {
        out.push_str(name);
        write_spaces(out, name_cells - width(name))?;
        writeln!(
            out,
            " | {time:>time_cells$} | {of_parent:>8} | {of_total:>7} |"
        )
    };

    writeln!(out, "{}", "=".repeat(line_cells))?;
    write_spaces(out, (line_cells - TITLE.len()) / 2)?;
    writeln!(out, "{TITLE}\n{rule}")?;
    write_line(out, [HEADING, "Time", "% parent", "% total"])?;
    writeln!(out, "{rule}")?;
    for (row, name) in profile.rows().zip(&names) {
        let spent = row.figures().time;
        // This layout is fixed, so one detached entry still decides for the whole row.
        let basis = match row.is_detached() {
            true => Basis::Elapsed,
            false => Basis::Time,
        };
        let whole = row.parent().map_or(0, |parent| basis.of(parent.figures()));
        let of_parent = percent(spent, whole);
        let of_total = percent(spent, total) + " ";
        write_line(out, [name, &time(spent), &of_parent, &of_total])?;
    }
    writeln!(out, "{rule}\nTotal {:>TIME_CELLS$}\n{rule}", time(total))
}

/// Whole milliseconds, as `126`, `7s375` or `1m02s500`.
fn time(nanos: Nanos) -> String {
    let millis = nanos / 1_000_000;
    match (millis / 60_000, millis / 1_000 % 60, millis % 1_000) {
        (0, 0, millis) => millis.to_string(),
        (0, seconds, millis) => format!("{seconds}s{millis:03}"),
        (minutes, seconds, millis) => format!("{minutes}m{seconds:02}s{millis:03}"),
    }
}

fn percent(part: Nanos, whole: Nanos) -> String {
    match part.saturating_mul(100).checked_div(whole) {
        None => "N/A".to_owned(),
        Some(1_000..) => ">999%".to_owned(),
        Some(percent) => format!("{percent}%"),
    }
}
