//! `view=tail`: a request's usual and slow calls side by side.

use std::fmt;

use anstyle::Style;

use super::sheet::{FAINT, STRONG};
use crate::{
    profile::{Breakdown, Nanos, Row},
    report::{
        Note, Notes, Report, Subline, View,
        tail::{self, Class},
    },
    text::{
        escape,
        table::{Column, Line, Table},
        units,
    },
};

/// Unless `rows` allows more, so many rows are shown beneath a request.
const MOST_ROWS: usize = 30;

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    let (tree, medium) = (report.tree(), report.options.medium());
    let (rows, others) = tail::rows_to_show(&tree, &report.options);
    if rows.is_empty() {
        notes.add(Note::no_bands(&tree, report.options.focus.is_some()));
    }
    for (position, &row) in rows.iter().enumerate() {
        let table = table(row, report, notes);
        let layout = table.layout(medium);
        if let Some((headings, needed)) = table.dropped_columns(&layout) {
            notes.add(Note::no_room_for(&headings, needed));
        }
        if position > 0 {
            out.push('\n');
        }
        table.write(out, &layout)?;
    }
    if others > 0 {
        notes.add(Note::more_rows_have_bands(others));
    }
    Ok(())
}

pub(crate) fn table(request: Row, report: &Report, notes: &mut Notes) -> Table {
    let (options, medium) = (&report.options, report.options.medium());
    let classes = tail::classes(request);
    let groups: Vec<&Breakdown> = classes.iter().map(|(_, group)| group).collect();
    let cells = |cell: &dyn Fn(&Breakdown) -> String| groups.iter().map(|it| cell(it)).collect();
    let mean = |group: &Breakdown, sum: Nanos| medium.plain(units::duration(group.per_call(sum)));
    let mut lines = vec![
        Line {
            name: "Calls".to_owned(),
            cells: cells(&|group| units::count(group.calls)),
            ..Line::default()
        },
        Line {
            name: "Latency".to_owned(),
            cells: cells(&|group| mean(group, group.latency)),
            style: STRONG,
            ..Line::default()
        },
    ];
    for line in tail::lines(&groups, options.rows.unwrap_or(0).max(MOST_ROWS)) {
        if line.depth(request) >= options.depth {
            notes.left_out.by_depth += 1;
            continue;
        }
        match line {
            tail::Line::Row(_) => {}
            tail::Line::Waiting(_) => notes.add(Subline::Waiting.note()),
            tail::Line::Unassigned => notes.add(Note::NOT_IN_BANDS),
            tail::Line::Cause(named) => notes.add(named.note()),
        }
        let cell = |group: &&Breakdown<'_>| line.time(group).map(|sum| mean(group, sum));
        // The causes divide the same time in another way.
        let is_cause = matches!(line, tail::Line::Cause(_));
        let rule_above = is_cause && !lines.iter().any(|it| it.rule_above);
        lines.push(Line {
            rule_above,
            depth: line.depth(request),
            name: line.name(medium),
            cells: groups
                .iter()
                .map(cell)
                .map(Option::unwrap_or_default)
                .collect(),
            style: if matches!(line, tail::Line::Row(_)) {
                Style::new()
            } else {
                FAINT
            },
            ..Line::default()
        });
    }
    notes.add(Note::CLASSES);
    let name = match request.parent() {
        Some(_) => report.path(request).into(),
        None => report.short_name(request),
    };
    Table {
        title: View::Tail.outline().title.to_owned(),
        name_heading: escape(&name).into_owned(),
        columns: classes.iter().map(|&(class, _)| column(class)).collect(),
        lines,
        ..Table::default()
    }
}

fn column(class: Class) -> Column {
    Column {
        heading: class.heading().to_owned(),
        left_aligned: false,
        importance: match class {
            Class::Usual => 4,
            Class::Slow => 3,
            Class::Slowest => 2,
            Class::Ended(_) => 1,
            Class::Fast => 0,
        },
    }
}
