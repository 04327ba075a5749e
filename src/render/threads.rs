//! `view=threads`: how busy each thread was, and with what.

use std::{cmp::Reverse, fmt};

use super::{
    chart,
    sheet::{STRONG, Sheet},
};
use crate::{
    profile::{Figures, Profile, Row, Thread},
    report::{Column, Note, Notes, Report, Sort, View, mark, note::LeftOut, workload},
    text::{table, units},
};

const LEAST_ROWS_PER_THREAD: usize = 6;
const BAR_CELLS: usize = 8;

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    let tree = report.tree();
    let rows_by_thread = tree.rows_by_thread();
    let mut threads = threads_in_order(report);
    // A thread that only made spans for others has nothing to show.
    threads.retain(|&(index, thread)| thread.busy > 0 || !rows_by_thread[index].is_empty());
    if threads.is_empty() {
        notes.add(Note::NO_THREADS);
        return Ok(());
    }
    let scale = report.scale(&tree);
    let mut selector = report.selector(View::Threads);
    selector.default_rows = (selector.default_rows / threads.len()).max(LEAST_ROWS_PER_THREAD);
    let columns = columns(report, notes);

    let trees: Vec<Profile> = (threads.iter())
        .map(|&(index, _)| tree.of_thread(index, &rows_by_thread[index]))
        .collect();

    let mut left_out = LeftOut::default();
    let mut sheet = Sheet::new(report, notes, columns, scale);
    sheet.table.columns.push(table::Column {
        heading: "Busy".to_owned(),
        left_aligned: true,
        importance: Column::Time.importance(),
    });
    // The sum over merged threads says nothing about any one of them.
    let single = threads.iter().filter(|(_, thread)| thread.count <= 1);
    let waits = |&(index, thread)| {
        (
            thread,
            workload::waited_in(&tree, index, &rows_by_thread[index]),
        )
    };
    sheet
        .table
        .footer
        .extend(extremes(report, &single.map(waits).collect::<Vec<_>>()));
    for ((_, thread), own) in threads.into_iter().zip(&trees) {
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

        let items = selector.tree(own, &mut left_out);
        sheet.add_tree(&items, &mark::entries_within(own), 1);
    }
    sheet.write(out)?;
    notes.left_out = left_out;
    notes.add(Note::BUSY);
    Ok(())
}

fn threads_in_order(report: &Report) -> Vec<(usize, &Thread)> {
    let mut threads: Vec<_> = report.profile.run().threads.iter().enumerate().collect();
    match report.options.sort {
        Some(Sort::Time | Sort::By(Column::SelfTime)) => {
            threads.sort_by_key(|(_, t)| Reverse(t.busy))
        }
        Some(Sort::Name) => threads.sort_by_cached_key(|(_, t)| name(t).to_lowercase()),
        _ => {}
    }
    threads
}

/// Names the most and the least busy thread, which may be screens apart in the table. Each comes
/// with the row that it may only have waited in, and is then left out of the comparison.
fn extremes(report: &Report, threads: &[(&Thread, Option<Row>)]) -> Vec<String> {
    let working = (threads.iter()).filter_map(|&(thread, row)| row.is_none().then_some(thread));
    let mut lines = Vec::from_iter(compare(report, working));
    if threads.len() > 1
        && let Some(&(thread, Some(row))) = (threads.iter().filter(|(_, row)| row.is_some()))
            .min_by_key(|(thread, _)| Reverse(thread.busy))
    {
        let names = (report.options.medium()).mention([name(thread), report.name(row).into()]);
        lines.push(format!(
            "{} is not compared: it may only have waited in {}",
            names[0], names[1]
        ));
    }
    lines
}

fn compare<'a>(
    report: &Report,
    threads: impl Iterator<Item = &'a Thread> + Clone,
) -> Option<String> {
    let most = threads.clone().min_by_key(|thread| Reverse(thread.busy))?;
    let least = threads.min_by_key(|thread| thread.busy)?;
    let medium = report.options.medium();
    let names = medium.mention([most, least].map(name));
    let [high, low] = [most, least].map(|thread| medium.plain(units::duration(thread.busy)));
    (most.busy > least.busy).then(|| {
        format!(
            "Busiest {} ({high}), least busy {} ({low})",
            names[0], names[1]
        )
    })
}

fn name(thread: &Thread) -> String {
    match thread.count {
        0 | 1 => thread.name.to_string(),
        count => format!("{} x{}", thread.name, units::count(count)),
    }
}

fn columns(report: &Report, notes: &mut Notes) -> Vec<Column> {
    let recorded = View::Threads.outline().columns;
    let chosen = report.options.columns.as_deref().unwrap_or(recorded);
    let (known, unknown): (Vec<Column>, Vec<Column>) =
        chosen.iter().partition(|column| recorded.contains(column));
    if !unknown.is_empty() {
        notes.add(Note::not_per_thread(&unknown));
    }
    known
}
