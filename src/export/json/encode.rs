//! From the model to the file's types.

use serde::{Serialize, Serializer};

use super::{FORMAT, VERSION, bands, integer::Int, kept, schema, waits};
use crate::profile::{
    Distribution, Histogram, Labels, Outcome, Profile, Row, RowKind, Share, Thread, ThreadName,
    Usage,
};

struct Rows<'a>(&'a Profile);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = self.0.rows().zip(self.0.repeats_by_location());
        serializer.collect_seq(rows.map(row))
    }
}

pub(super) fn document(profile: &Profile) -> impl Serialize {
    let run = profile.run();
    schema::Document {
        format: FORMAT.to_owned(),
        version: Int(VERSION),
        total_ns: Int(run.total),
        from_unix_ns: run.from.map(Int),
        until_unix_ns: run.until.map(Int),
        epoch_unix_ns: run.epoch.map(Int),
        process: schema::Process {
            program: run.process.program.clone(),
            pid: run.process.pid.map(Int),
            started_unix_ns: run.process.started.map(Int),
            cpu_ns: run.process.cpu.map(Int),
            peak_rss_bytes: run.process.peak_rss_bytes.map(Int),
        },
        measured: schema::Measured {
            cpu: run.measured.cpu,
            user_and_system: run.measured.user_and_system,
            memory: run.measured.memory,
            split: run.measured.split,
            failures: run.measured.failures,
        },
        limits_hit: schema::Limits {
            rows: run.limits_hit.rows.map(Int),
            recursive_rows: run.limits_hit.recursive_rows.map(Int),
            depth: run.limits_hit.depth,
            overflow_names: run.limits_hit.overflow_names,
            labels: run.limits_hit.labels.clone(),
        },
        stray_entries: Int(run.stray_entries),
        overhead_ns: run.overhead.map(Int),
        resets: Int(run.resets),
        threads: run.threads.iter().map(thread).collect(),
        rows: Rows(profile),
        kept: kept::encode(profile),
        waits: waits::encode(profile),
        bands: bands::encode(profile.cohorts()),
        capturable: run.capturable.clone(),
    }
}

fn thread(thread: &Thread) -> schema::Thread {
    let (kind, number, name) = match thread.name.clone() {
        ThreadName::One { number, name } => (schema::ThreadKind::Single, number, name),
        ThreadName::Ended { name } => (schema::ThreadKind::Ended, 0, name),
        ThreadName::Others => (schema::ThreadKind::Others, 0, None),
    };
    schema::Thread {
        kind,
        number: Int(number),
        name,
        count: (thread.count != 1).then_some(Int(thread.count)),
        busy_ns: Int(thread.busy),
    }
}

fn row((row, repeats_by_location): (Row, usize)) -> schema::Row {
    let (key, figures) = (row.key(), row.figures());
    schema::Row {
        parent: row.parent().map(|parent| Int(parent.index())),
        kind: match key.kind {
            RowKind::Span => schema::RowKind::Span,
            RowKind::Overflow => schema::RowKind::Overflow,
            RowKind::Blocked => schema::RowKind::Blocked,
            RowKind::Excluded => schema::RowKind::Excluded,
        },
        name: key.name.clone(),
        target: key.target.clone(),
        labels: (row
            .labels()
            .map(|(field, value)| (field.into(), value.into())))
        .collect(),
        other_labels: key.labels == Labels::Others,
        line: key.line.map(Int),
        location: row.location().map(|location| schema::Location {
            file: location.file().to_owned(),
            line: Int(location.line()),
        }),
        repeats: (figures
            .repeats
            .filter(|&levels| levels != repeats_by_location))
        .map(Int),
        first_entry_ns: figures.first_entry.map(Int),
        detached: figures.detached,
        detached_ns: (figures.detached && !figures.detached_time_is_unknown)
            .then_some(Int(figures.detached_time)),
        recursive: figures.recursive,
        calls: Int(figures.calls),
        running: Int(figures.running),
        time_ns: Int(figures.time),
        self_ns: Int(figures.self_time),
        running_self_ns: Int(figures.running_self_time),
        waiting_ns: Int(figures.waiting),
        split: schema::Split {
            critical_ns: Int(figures.split.critical),
            awaited_ns: Int(figures.split.awaited),
            own_ns: Int(figures.split.own_latency),
            own_waiting_ns: Int(figures.split.own_waiting),
            without_drop_ns: Int(figures.split.waiting_without_drop),
        },
        latency: distribution(row.latency()),
        entry_time: (row.entry_time() != row.latency()).then(|| distribution(row.entry_time())),
        failed: distribution(&figures.failed),
        cancelled: distribution(&figures.cancelled),
        outcomes: figures.outcomes.iter().map(outcome).collect(),
        usage: usage(figures.usage),
        self_usage: usage(figures.self_usage),
        peak_bytes: Int(figures.peak_bytes),
        threads: figures.shares.iter().map(share).collect(),
    }
}

fn outcome((outcome, latency): (&Outcome, &Distribution)) -> schema::Outcome {
    schema::Outcome {
        field: outcome.field.clone(),
        value: outcome.value.clone(),
        latency: distribution(latency),
    }
}

fn distribution(samples: &Distribution) -> schema::Distribution {
    schema::Distribution {
        finished: histogram(&samples.finished),
        provisional: histogram(&samples.provisional),
    }
}

fn histogram(samples: &Histogram) -> Option<schema::Histogram> {
    (samples.count() > 0).then(|| schema::Histogram {
        count: Int(samples.count()),
        sum_ns: Int(samples.sum()),
        min_ns: Int(samples.min()),
        max_ns: Int(samples.max()),
        buckets: (samples.buckets().iter())
            .map(|&(value, count)| (Int(value), Int(count)))
            .collect(),
    })
}

fn usage(usage: Usage) -> schema::Usage {
    schema::Usage {
        cpu_ns: Int(usage.cpu),
        system_ns: Int(usage.system),
        allocations: Int(usage.allocations),
        allocated_bytes: Int(usage.allocated_bytes),
        net_bytes: Int(usage.net_bytes),
    }
}

fn share(share: &Share) -> schema::Share {
    schema::Share {
        thread: Int(share.thread),
        calls: Int(share.calls),
        time_ns: Int(share.time),
        self_ns: Int(share.self_time),
    }
}
