//! From the file's types to the model. It refuses what the model can't hold; `validate` does the
//! rest.

use std::{mem, sync::Arc};

use serde::{Deserialize, Deserializer};

use super::{
    bands,
    integer::{Int, optional},
    kept, list,
    refusal::{Flaw, Refusal},
    schema, validate, waits,
};
use crate::{
    allocator,
    profile::{
        Distribution, Figures, Histogram, Labels, Limits, Location, Measured, Outcome, Outcomes,
        Process, Profile, RowKey, RowKind, Run, Share, Split, Thread, ThreadName, TreeBuilder,
        Usage,
        bounds::{Excess, MAX_DEPTH, MAX_ROWS},
    },
};

/// A failed allocation aborts the process, so the reader asks for room after this many rows:
const ROWS_PER_CHECK: usize = 4_096;
/// enough for the next ones, and for putting all in order at the end.
const BYTES_PER_CHECK: usize = 16 << 20;
const BYTES_TO_ORDER_A_ROW: usize = 400;

/// The file's rows, each put into the tree as it is parsed. A refusal waits here, since a fault in
/// the file's syntax or header goes first.
pub(super) struct Rows(Result<TreeBuilder, Refusal>);

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(rows: D) -> Result<Self, D::Error> {
        let (mut tree, mut depths) = (TreeBuilder::default(), Vec::new());
        let mut added = Ok(());
        let length = list::take_while(rows, |row| {
            added = add_row(&mut tree, &mut depths, row);
            added.is_ok()
        })?;
        if length > MAX_ROWS {
            return Ok(Self(Err(Excess::Rows.into())));
        }
        if let Err(Refusal::Row { flaw, .. }) = &mut added
            && let Flaw::LateParent(parent) = *flaw
            && parent >= length
        {
            *flaw = Flaw::NoSuchParent(parent);
        }
        Ok(Self(added.map(|()| tree)))
    }
}

fn add_row(
    tree: &mut TreeBuilder,
    depths: &mut Vec<usize>,
    mut row: schema::Row,
) -> Result<(), Refusal> {
    let index = tree.len();
    if index == MAX_ROWS {
        return Err(Excess::Rows.into());
    }
    if (index + 1).is_multiple_of(ROWS_PER_CHECK)
        && !allocator::has_room(BYTES_PER_CHECK + index * BYTES_TO_ORDER_A_ROW)
    {
        return Err(Refusal::OutOfMemory);
    }
    let key = take_key(&mut row).map_err(|flaw| flaw.in_row(index, &row.name))?;
    let key = Arc::new(key);
    let refuse = |flaw: Flaw| flaw.in_row(index, &key.name);
    let parent = optional(row.parent);
    let depth = match parent {
        Some(parent) if parent >= index => return Err(refuse(Flaw::LateParent(parent))),
        Some(parent) => depths[parent] + 1,
        None => 0,
    };
    if depth >= MAX_DEPTH {
        return Err(Excess::Depth.into());
    }
    depths.push(depth);
    let placed = tree.row(parent, &key);
    if placed != index {
        return Err(refuse(Flaw::RepeatedKey(placed)));
    }
    *tree.figures(index) = figures(row).map_err(refuse)?;
    Ok(())
}

pub(super) fn profile(mut document: schema::Document<Rows>) -> Result<Profile, Refusal> {
    let kept = mem::take(&mut document.kept);
    let bands = mem::take(&mut document.bands);
    let saved_waits = mem::take(&mut document.waits);
    let (Rows(tree), run) = rows_and_run(document);
    let mut tree = tree?;
    // Here a row still has the index that the file gave it.
    for index in 0..tree.len() {
        validate::check_row(tree.figures(index), &run)
            .map_err(|flaw| flaw.in_row(index, &tree.key(index).name))?;
    }
    let names = tree.names();
    waits::decode(saved_waits, &mut tree, &names)?;
    tree.kept = kept::decode(kept, &names)?;
    kept::check(&tree.kept, tree.len())?;
    tree.cohorts = bands::decode(bands, tree.len())?;
    Ok(tree.finish(run))
}

fn rows_and_run(document: schema::Document<Rows>) -> (Rows, Run) {
    let (process, limits) = (document.process, document.limits_hit);
    let run = Run {
        total: document.total_ns.0,
        from: optional(document.from_unix_ns),
        until: optional(document.until_unix_ns),
        epoch: optional(document.epoch_unix_ns),
        process: Process {
            program: process.program,
            pid: optional(process.pid),
            started: optional(process.started_unix_ns),
            cpu: optional(process.cpu_ns),
            peak_rss_bytes: optional(process.peak_rss_bytes),
        },
        measured: Measured {
            cpu: document.measured.cpu,
            user_and_system: document.measured.user_and_system,
            memory: document.measured.memory,
            split: document.measured.split,
            failures: document.measured.failures,
        },
        threads: document.threads.into_iter().map(thread).collect(),
        limits_hit: Limits {
            rows: optional(limits.rows),
            recursive_rows: optional(limits.recursive_rows),
            depth: limits.depth,
            overflow_names: limits.overflow_names,
            labels: limits.labels,
        },
        stray_entries: document.stray_entries.0,
        overhead: optional(document.overhead_ns),
        resets: document.resets.0,
        capturable: document.capturable,
    };
    (document.rows, run)
}

fn thread(thread: schema::Thread) -> Thread {
    let (Int(number), name) = (thread.number, thread.name);
    Thread {
        name: match thread.kind {
            schema::ThreadKind::Single => ThreadName::One { number, name },
            schema::ThreadKind::Ended => ThreadName::Ended { name },
            schema::ThreadKind::Others => ThreadName::Others,
        },
        count: optional(thread.count).unwrap_or(1),
        busy: thread.busy_ns.0,
    }
}

fn take_key(row: &mut schema::Row) -> Result<RowKey, Flaw> {
    row.labels.shrink_to_fit();
    let labels = match mem::take(&mut row.labels) {
        values if !row.other_labels => Labels::Values(values),
        values if values.is_empty() => Labels::Others,
        _ => return Err(Flaw::LabelsAndOthers),
    };
    Ok(RowKey {
        kind: match row.kind {
            schema::RowKind::Span => RowKind::Span,
            schema::RowKind::Overflow => RowKind::Overflow,
            schema::RowKind::Blocked => RowKind::Blocked,
            schema::RowKind::Excluded => RowKind::Excluded,
        },
        name: mem::take(&mut row.name),
        target: mem::take(&mut row.target),
        labels,
        line: optional(row.line),
    })
}

fn figures(row: schema::Row) -> Result<Figures, Flaw> {
    let latency = distribution(row.latency)?;
    // By reference, or the list would keep the parser's spare capacity.
    let mut shares: Vec<Share> = row.threads.iter().map(share).collect();
    shares.sort_unstable_by_key(|share| share.thread);
    Ok(Figures {
        location: row.location.map(|location| Location {
            file: location.file.into(),
            line: location.line.0,
        }),
        repeats: optional(row.repeats),
        first_entry: optional(row.first_entry_ns),
        detached: row.detached,
        recursive: row.recursive,
        calls: row.calls.0,
        running: row.running.0,
        time: row.time_ns.0,
        self_time: row.self_ns.0,
        running_self_time: row.running_self_ns.0,
        waiting: row.waiting_ns.0,
        entry_time: (row.entry_time).map_or_else(|| Ok(latency.clone()), distribution)?,
        latency,
        usage: usage(row.usage),
        self_usage: usage(row.self_usage),
        peak_bytes: row.peak_bytes.0,
        shares,
        detached_time: optional(row.detached_ns).unwrap_or(0),
        detached_time_is_unknown: row.detached && row.detached_ns.is_none(),
        split: Split {
            critical: row.split.critical_ns.0,
            awaited: row.split.awaited_ns.0,
            own_latency: row.split.own_ns.0,
            own_waiting: row.split.own_waiting_ns.0,
            waiting_without_drop: row.split.without_drop_ns.0,
        },
        failed: distribution(row.failed)?,
        cancelled: distribution(row.cancelled)?,
        outcomes: outcomes(row.outcomes)?,
        waits: Default::default(),
    })
}

fn outcomes(saved: Vec<schema::Outcome>) -> Result<Outcomes, Flaw> {
    let mut outcomes = Outcomes::new();
    for schema::Outcome {
        field,
        value,
        latency,
    } in saved
    {
        if (outcomes.insert(Outcome { field, value }, distribution(latency)?)).is_some() {
            return Err(Flaw::RepeatedOutcome);
        }
    }
    Ok(outcomes)
}

fn distribution(samples: schema::Distribution) -> Result<Distribution, Flaw> {
    let or_empty = |saved: Option<_>| saved.map_or_else(|| Ok(Histogram::default()), histogram);
    Ok(Distribution {
        finished: or_empty(samples.finished)?,
        provisional: or_empty(samples.provisional)?,
    })
}

fn histogram(saved: schema::Histogram) -> Result<Histogram, Flaw> {
    let counts = (saved.buckets.into_iter())
        .map(|(Int(value), Int(count))| (value, count))
        .collect();
    let (sum, min, max) = (saved.sum_ns.0, saved.min_ns.0, saved.max_ns.0);
    let histogram = Histogram::from_counts(counts, sum, min, max);
    if histogram.count() != saved.count.0 {
        Err(Flaw::HistogramCount)
    } else if histogram.sum() != sum {
        Err(Flaw::HistogramSum)
    } else {
        Ok(histogram)
    }
}

fn usage(usage: schema::Usage) -> Usage {
    Usage {
        cpu: usage.cpu_ns.0,
        system: usage.system_ns.0,
        allocations: usage.allocations.0,
        allocated_bytes: usage.allocated_bytes.0,
        net_bytes: usage.net_bytes.0,
    }
}

fn share(share: &schema::Share) -> Share {
    Share {
        thread: share.thread.0,
        calls: share.calls.0,
        time: share.time_ns.0,
        self_time: share.self_ns.0,
    }
}
