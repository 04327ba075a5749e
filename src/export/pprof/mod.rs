//! Gzipped pprof: a function for each key, and a sample for each row.

mod proto;

use std::{
    collections::{HashMap, HashSet},
    io::{self, ErrorKind, Write},
    iter,
};

use flate2::{Compression, write::GzEncoder};
use prost::Message;

use super::{names::visible, stacks};
use crate::{
    profile::{Figures, Profile, Row, RowKey, number_lookalikes, tell_apart},
    text::escape,
};

const MAPPING_ID: u64 = 1;
/// An id in a stack, before compression.
const FRAME_BYTES: usize = 2;

/// A sample type's name, its unit and a row's own part of it.
type Measure = (&'static str, &'static str, fn(&Figures) -> u128);

const CALLS: Measure = ("calls", "count", |row| row.calls.into());
const CPU: Measure = ("cpu", "nanoseconds", |row| row.self_usage.cpu.into());
const MEMORY: [Measure; 2] = [
    ("alloc_objects", "count", |row| {
        row.self_usage.allocations.into()
    }),
    ("alloc_space", "bytes", |row| {
        row.self_usage.allocated_bytes.into()
    }),
];
/// Of a profile along its critical path.
const LATENCY: Measure = ("latency", "nanoseconds", |row| row.split.own_latency);
const WALL: Measure = ("wall", "nanoseconds", |row| row.self_time);

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let measured = profile.run().measured;
    // Many idle connections soon pass the range, which must not cost the other sample types.
    let along_path = (measured.split.then(|| profile.along_critical_path()))
        .filter(|profile| check_range(profile, &[LATENCY]).is_ok());
    let profile = along_path.as_ref().unwrap_or(profile);
    // The last one is the default.
    let measures: Vec<Measure> = iter::once(CALLS)
        .chain(measured.cpu.then_some(CPU))
        .chain(MEMORY.into_iter().filter(|_| measured.memory))
        .chain(along_path.is_some().then_some(LATENCY))
        .chain([WALL])
        .collect();
    check_range(profile, &measures)?;
    let profile = &stacks::in_proportion(profile, |_| FRAME_BYTES);
    let (spans, ids) = distinct_spans(profile);

    let mut gzip = GzEncoder::new(out, Compression::default());
    gzip.write_all(&tables(profile, &measures, &spans).encode_to_vec())?;
    // Messages that follow one another read as one, so the stacks need not all be in memory.
    for row in profile.rows() {
        let stack = row.upwards();
        let sample = proto::Sample {
            location_id: stack.map(|frame| ids[frame.index()]).collect(),
            value: (measures.iter().map(|(.., of)| of(row.figures()) as i64)).collect(),
        };
        let part = proto::Profile {
            sample: vec![sample],
            ..proto::Profile::default()
        };
        gzip.write_all(&part.encode_to_vec())?;
    }
    gzip.finish().map(drop)
}

/// pprof adds its values up in 64 bits.
fn check_range(profile: &Profile, measures: &[Measure]) -> io::Result<()> {
    let sums = measures.iter().map(|(.., of)| {
        (profile.rows().map(|row| of(row.figures()))).fold(0, u128::saturating_add)
    });
    if (sums.chain([profile.run().total])).any(|sum| i64::try_from(sum).is_err()) {
        let message = "the profile's sums pass pprof's 64 bits, which hold 292 years";
        return Err(io::Error::new(ErrorKind::InvalidData, message));
    }
    Ok(())
}

/// A function's key, and its first row.
type Span<'a> = (RowKey, Row<'a>);

/// The functions, and for every row the id of its function, from 1.
fn distinct_spans(profile: &Profile) -> (Vec<Span<'_>>, Vec<u64>) {
    let namesakes = nested_namesakes(profile);
    let mut spans = Vec::new();
    let mut by_key: HashMap<(&RowKey, Option<u32>), u64> = HashMap::new();
    let ids = (profile.rows())
        .map(|row| {
            let key = row.key();
            let place = row.location().filter(|_| namesakes.contains(key));
            let line = key.line.or(place.map(|place| place.line()));
            *by_key.entry((key, line)).or_insert_with(|| {
                spans.push((
                    RowKey {
                        line,
                        ..key.clone()
                    },
                    row,
                ));
                spans.len() as u64
            })
        })
        .collect();
    (spans, ids)
}

/// The keys that stand within themselves without recursion. One function would seem to call itself.
fn nested_namesakes(profile: &Profile) -> HashSet<&RowKey> {
    let callsites = profile.callsites();
    (profile.rows().zip(profile.outermost(|row| row.key())))
        .filter(|&(row, outer)| callsites[row.index()] != callsites[outer])
        .map(|(row, _)| row.key())
        .collect()
}

/// pprof unites functions of one name wherever they stand, so all keys are told apart, not only
/// siblings.
fn function_names(spans: &[Span]) -> Vec<String> {
    let keys: Vec<&RowKey> = spans.iter().map(|(key, _)| key).collect();
    let mut names: Vec<String> = (tell_apart(&keys).iter())
        .map(|name| visible(name).into_owned())
        .collect();
    number_lookalikes(&mut names);
    names
}

/// Everything but the samples.
fn tables(profile: &Profile, measures: &[Measure], spans: &[Span]) -> proto::Profile {
    let run = profile.run();
    let mut strings = Strings::new();
    let sample_type: Vec<proto::ValueType> = (measures.iter())
        .map(|(name, unit, _)| proto::ValueType {
            name: strings.index(name),
            unit: strings.index(unit),
        })
        .collect();
    let (function, location) = ((1..).zip(spans).zip(function_names(spans)))
        .map(|((id, (_, row)), name)| frame(id, *row, &name, &mut strings))
        .unzip();
    // This tells pprof not to look for a binary to take symbols from.
    let mapping = proto::Mapping {
        id: MAPPING_ID,
        filename: strings.index(&escape(run.process.program.as_deref().unwrap_or(""))),
        has_functions: true,
    };
    proto::Profile {
        period_type: sample_type.last().copied(),
        period: 1,
        sample_type,
        sample: Vec::new(),
        mapping: vec![mapping],
        location,
        function,
        string_table: strings.table,
        time_nanos: (run.start().and_then(|at| at.try_into().ok())).unwrap_or(0),
        duration_nanos: run.total as i64,
    }
}

fn frame(
    id: u64,
    row: Row,
    name: &str,
    strings: &mut Strings,
) -> (proto::Function, proto::Location) {
    let (file, line) = (row.location()).map_or(("", 0), |place| (place.file(), place.line()));
    let function = proto::Function {
        id,
        name: strings.index(name),
        filename: strings.index(&escape(file)),
    };
    let location = proto::Location {
        id,
        mapping_id: MAPPING_ID,
        line: vec![proto::Line {
            function_id: id,
            line: line.into(),
        }],
    };
    (function, location)
}

struct Strings {
    table: Vec<String>,
    indices: HashMap<String, i64>,
}

impl Strings {
    /// String 0 must be empty.
    fn new() -> Self {
        Self {
            table: vec![String::new()],
            indices: HashMap::from([(String::new(), 0)]),
        }
    }

    fn index(&mut self, text: &str) -> i64 {
        *self.indices.entry(text.to_owned()).or_insert_with(|| {
            self.table.push(text.to_owned());
            self.table.len() as i64 - 1
        })
    }
}
