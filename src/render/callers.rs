//! `view=callers`: each span with the spans that call it and the spans that it calls.

use std::{collections::HashSet, fmt};

use super::sheet::{FAINT, Sheet};
use crate::{
    profile::{Edge, Figures, RowKey},
    report::{
        Column, Notes, Report, Spans, View, focus,
        select::{Item, more_name},
    },
};

/// The edges that are listed on one side of a span.
struct Side {
    verb: &'static str,
    far_end: fn(&Edge) -> Option<usize>,
    /// By the span at the near end, each by time descending.
    edges: Vec<Vec<Edge>>,
}

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    let spans = Spans::of(&report.profile);
    let scale = report.scale(&spans.flat);
    let mut rows = spans.by_first_entry();
    if let Some(name) = &report.options.focus {
        let matching = report
            .profile
            .rows()
            .filter(|&row| focus::matches(row, name));
        let wanted: HashSet<RowKey> = matching.map(|row| row.key().bare()).collect();
        rows.retain(|row| wanted.contains(row.key()));
        notes.left_out.by_focus = spans.flat.rows().len() - rows.len();
    }
    let selector = report.selector(View::Callers);
    let items = selector.list(rows, &scale, &mut notes.left_out);
    let mut left_out = notes.left_out;

    let sides = sides(report, &spans);
    let least = report.options.least_time(scale.total);
    let columns = report.columns(View::Callers, &items, &scale);
    let mut sheet = Sheet::new(report, notes, columns, scale);
    for item in &items {
        sheet.add_span(item, &spans.entries_within).rule_above = true;
        let Item::Row(span) = item else { continue };
        for side in &sides {
            let edges = &side.edges[span.index()];
            let long_enough = edges.partition_point(|edge| edge.time >= least);
            let (shown, hidden) = edges.split_at(long_enough.min(selector.budget()));
            left_out.by_min += edges.len() - long_enough;
            left_out.by_rows += long_enough - shown.len();
            for edge in shown {
                let name = (side.far_end)(edge).map(|span| report.name(spans.flat.row(span)));
                let name = name.as_deref().unwrap_or("(top level)");
                add_edge(&mut sheet, format!("{} {name}", side.verb), edge);
            }
            if !hidden.is_empty() {
                let name = format!("{} {}", side.verb, more_name(hidden.len()));
                add_hidden_edges(&mut sheet, name, hidden);
            }
        }
    }
    sheet.write(out)?;
    notes.left_out = left_out;
    Ok(())
}

fn sides(report: &Report, spans: &Spans) -> [Side; 2] {
    let mut incoming = vec![Vec::new(); spans.flat.rows().len()];
    let mut outgoing = incoming.clone();
    for edge in report.profile.edges(&spans.flat) {
        incoming[edge.callee].push(edge);
        if let Some(caller) = edge.caller {
            outgoing[caller].push(edge);
        }
    }
    [
        Side {
            verb: "called by",
            far_end: |edge| edge.caller,
            edges: incoming,
        },
        Side {
            verb: "calls",
            far_end: |edge| Some(edge.callee),
            edges: outgoing,
        },
    ]
}

fn add_edge(sheet: &mut Sheet, name: String, edge: &Edge) {
    let figures = Figures {
        calls: edge.calls,
        time: edge.time,
        ..Figures::default()
    };
    let known = |column| matches!(column, Column::Time | Column::Calls);
    sheet.add_line(name, &figures, None, known).depth = 1;
}

/// Their times can lie within each other, so only the calls add up.
fn add_hidden_edges(sheet: &mut Sheet, name: String, edges: &[Edge]) {
    let figures = Figures {
        calls: (edges.iter()).fold(0, |sum, edge| edge.calls.saturating_add(sum)),
        ..Figures::default()
    };
    let line = sheet.add_line(name, &figures, None, |column| column == Column::Calls);
    (line.depth, line.style) = (1, FAINT);
}
