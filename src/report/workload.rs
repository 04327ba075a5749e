//! Which threads can be compared by how busy they were.

use std::cmp::Reverse;

use crate::profile::{Nanos, Profile, Row, RowKind, scaled};

/// The row in which a thread may only have waited, if that is most of its busy time. `ran` are the
/// indices of the thread's rows.
///
/// A thread that joins its workers or sits in `block_on` is inside a span all the while.
pub(crate) fn waited_in<'a>(tree: &'a Profile, thread: usize, ran: &[usize]) -> Option<Row<'a>> {
    let threads = &tree.run().threads;
    let others_work = || {
        let others = threads
            .iter()
            .filter(|other| other.busy > 0)
            .count()
            .saturating_sub(1);
        others > 1 || others == 1 && tree.rows().any(|row| row.figures().waiting > 0)
    };
    let waited = |row: Row| {
        let figures = row.figures();
        let own = figures.share_of(thread).map_or(0, |share| share.self_time);
        let measured = tree.run().measured;
        let idle = if measured.cpu {
            (figures.self_time).saturating_sub(figures.self_usage.cpu.into())
        } else if is_one_stay(row, tree.run().total) && own > 0 && others_work() {
            figures.self_time
        } else if measured.split && row.children().any(|child| child.is_detached()) {
            // Self that is not part of the own latency ran beside a child's share.
            let ran = (figures.split.own_latency).saturating_sub(figures.split.own_waiting);
            figures.self_time.saturating_sub(ran)
        } else {
            0
        };
        scaled(own, idle, figures.self_time)
    };
    // Workers that share a row are each other's peers, whatever they did in it.
    let is_own = |row: &Row| row.kind() == RowKind::Span && row.figures().shares.len() == 1;
    let rows = ran.iter().map(|&index| tree.row(index)).filter(is_own);
    let (row, time) =
        (rows.map(|row| (row, waited(row)))).min_by_key(|&(_, time)| Reverse(time))?;
    (time > threads.get(thread)?.busy / 2).then_some(row)
}

/// Whether the row is one entry whose Self is nearly the whole run.
fn is_one_stay(row: Row, total: Nanos) -> bool {
    row.entries() == 1 && row.figures().self_time >= total - total / 5
}
