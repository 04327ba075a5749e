//! `view=threads`: how busy each thread was, and with what.

use std::{cmp::Reverse, fmt};

use super::{
    Report, chart, marks,
    notes::Notes,
    options::{Column, Sort},
    select::{LeftOut, Selector},
    sheet::{STRONG, Sheet},
    tree::DEFAULT_ROWS,
};
use crate::{
    profile::{Figures, Thread},
    text::{table, units},
};

/// All that is recorded per thread.
const COLUMNS: &[Column] = {
    use Column::*;
    &[Time, OfParent, OfTotal, SelfTime, Calls]
};
const LEAST_ROWS_PER_THREAD: usize = 6;
const BAR_CELLS: usize = 8;

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    let threads = threads_in_order(report);
    if threads.is_empty() {
        notes.add("No threads to show: a merged profile keeps no figures per thread");
        return Ok(());
    }
    let tree = report.tree();
    let scale = report.scale(&tree);
    let rows_each = (DEFAULT_ROWS / threads.len()).max(LEAST_ROWS_PER_THREAD);
    let selector = Selector::new(&report.options, Sort::First, rows_each);
    let columns = columns(report, notes);

    let mut left_out = LeftOut::default();
    let headings = ("Threads", "Thread and location");
    let mut sheet = Sheet::new(report, notes, headings, columns, scale);
    sheet.table.columns.push(table::Column {
        heading: "Busy".to_owned(),
        left_aligned: true,
        importance: Column::Time.importance(),
    });
    sheet.table.footer.extend(extremes(report));
    for (index, thread) in threads {
        let busy = Figures {
            time: thread.busy,
            ..Figures::default()
        };
        let known = |column| matches!(column, Column::Time | Column::OfTotal);
        let line = sheet.add_line(name(thread), &busy, None, known);
        (line.cells).push(chart::bar(
            thread.busy,
            scale.total,
            BAR_CELLS,
            report.options.medium(),
        ));
        (line.rule_above, line.style) = (true, STRONG);

        let own = tree.of_thread(index);
        let items = selector.tree(&own, &mut left_out);
        sheet.add_tree(&items, &marks::entries_within(&own), 1);
    }
    sheet.write(out)?;
    notes.left_out = left_out;
    notes.add("A thread's own line shows how long it was busy: inside a span and not blocked");
    Ok(())
}

fn threads_in_order(report: &Report) -> Vec<(usize, &Thread)> {
    let mut threads: Vec<_> = report.profile.run().threads.iter().enumerate().collect();
    match report.options.sort {
        Some(Sort::Time | Sort::SelfTime) => threads.sort_by_key(|(_, t)| Reverse(t.busy)),
        Some(Sort::Name) => threads.sort_by_cached_key(|(_, t)| name(t).to_lowercase()),
        _ => {}
    }
    threads
}

/// Names the most and the least busy thread, which may be screens apart in the table.
fn extremes(report: &Report) -> Option<String> {
    // The sum over merged threads says nothing about any one of them.
    let single = (report.profile.run().threads.iter()).filter(|thread| thread.count <= 1);
    let most = single.clone().min_by_key(|thread| Reverse(thread.busy))?;
    let least = single.min_by_key(|thread| thread.busy)?;
    let describe = |thread: &Thread| {
        let busy = report.options.medium().plain(units::duration(thread.busy));
        format!("{} ({busy})", report.fitted(&name(thread)))
    };
    (most.busy > least.busy)
        .then(|| format!("Busiest {}, least busy {}", describe(most), describe(least)))
}

fn name(thread: &Thread) -> String {
    match thread.count {
        0 | 1 => thread.name.to_string(),
        count => format!("{} x{}", thread.name, units::count(count)),
    }
}

fn columns(report: &Report, notes: &mut Notes) -> Vec<Column> {
    let chosen = report.options.columns.as_deref().unwrap_or(COLUMNS);
    let (known, unknown): (Vec<Column>, Vec<Column>) =
        chosen.iter().partition(|column| COLUMNS.contains(column));
    if !unknown.is_empty() {
        let headings: Vec<String> = unknown.into_iter().map(Column::heading).collect();
        notes.add(format!("Not recorded per thread: {}", headings.join(", ")));
    }
    known
}
