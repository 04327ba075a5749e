use proptest::{prelude::ProptestConfig, test_runner::RngSeed};
use serde_json::{Value, json};
use tracing_timetree::{Format, Profile};

pub use crate::common::ms;

/// Files like this one are on users' disks. Never edit it.
pub const V1: &str = include_str!("../fixtures/v1.json");
/// Likewise, with the keys that version 0.2 added.
pub const EXPLAINED: &str = include_str!("../fixtures/v1-explained.json");
/// Likewise, with cancelled calls: 2 of 10 requests, and 1 of their 13 queries.
pub const CANCELLED: &str = include_str!("../fixtures/v1-cancelled.json");

/// Names that some format would take for syntax, and pairs that escaping could make alike.
#[rustfmt::skip]
pub const HOSTILE_NAMES: &[&str] = &[
    "", "(unnamed)", " ", "a", " a", "a ", "a_", "_a", "a;b", "a:b", "a/b", "b", "\"a/b\"", "a,b",
    "step 2", "step_2", "step_2#2", "v 1.5", "7", "#", "# note", "# EOF", "a\nb", "a\\nb", "a\r\nb",
    "\ta", "\ra", "a\0b", "\u{1b}[31mred", "\u{2028}", "\u{202e}", "\u{a0}", "\\", "\"", "\\\"",
    "=1+1", "'=1+1", " =1+1", "+1", "-1", "@SUM(A1)", "a{x=1}", "a{…}", "a\"} 1 # {b=\"c",
    "Vec<T>::push", "f(int)", "_ZN3foo3barE", "(overflow)", "(blocked)", "解析", "e\u{301}", "🦀",
];

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn fixture() -> Profile {
    Profile::read(V1.as_bytes()).unwrap()
}

pub fn fixture_json() -> Value {
    serde_json::from_str(V1).unwrap()
}

pub fn explained() -> Profile {
    Profile::read(EXPLAINED.as_bytes()).unwrap()
}

pub fn explained_json() -> Value {
    serde_json::from_str(EXPLAINED).unwrap()
}

pub fn json_of(profile: &Profile) -> Value {
    serde_json::from_slice(&bytes(profile, Format::Json)).unwrap()
}

pub fn load(document: &Value) -> Profile {
    Profile::read(document.to_string().as_bytes()).unwrap()
}

pub fn bytes(profile: &Profile, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    profile.write(format, &mut bytes).unwrap();
    bytes
}

pub fn text(profile: &Profile, format: Format) -> String {
    String::from_utf8(bytes(profile, format)).unwrap()
}

pub fn document(rows: Vec<Value>) -> Value {
    json!({"format": "timetree", "version": 1, "total_ns": 1_000_000_000, "rows": rows})
}

/// A row whose calls took `samples` nanoseconds, all of it Self.
pub fn row(parent: Option<usize>, name: &str, samples: &[u64]) -> Value {
    let sum: u64 = samples.iter().sum();
    json!({
        "parent": parent, "name": name, "calls": samples.len(), "time_ns": sum, "self_ns": sum,
        "latency": {"finished": {
            "count": samples.len(), "sum_ns": sum,
            "min_ns": samples.iter().min(), "max_ns": samples.iter().max(),
            "buckets": samples.iter().map(|&sample| [sample, 1]).collect::<Vec<_>>(),
        }},
    })
}

pub fn with(mut row: Value, key: &str, value: Value) -> Value {
    row[key] = value;
    row
}

/// Each hostile name in each part of a key, with a Self of 1 µs in every row.
pub fn hostile() -> Profile {
    hostile_with(HOSTILE_NAMES)
}

pub fn hostile_with(names: &[&str]) -> Profile {
    let plain = |parent, name| row(parent, name, &[1_000]);
    let mut rows = Vec::new();
    for name in names {
        let parent = Some(rows.len());
        let location = json!({"file": name, "line": 1});
        rows.extend([
            with(plain(None, name), "location", location),
            plain(parent, name),
            with(plain(parent, name), "line", json!(1)),
            with(plain(parent, name), "kind", json!("blocked")),
            with(plain(parent, name), "other_labels", json!(true)),
            with(plain(None, "labelled"), "labels", json!([[name, name]])),
            with(plain(None, "targeted"), "target", json!(name)),
        ]);
    }
    let a = rows.iter().position(|row| row["name"] == "a");
    rows.extend(a.map(|a| plain(Some(a), "b")));
    rows.extend([
        with(plain(None, "a"), "labels", json!([["x", "1"]])),
        with(plain(None, "a"), "labels", json!([["x", "1,y=2"]])),
        with(plain(None, "a"), "labels", json!([["x", "1"], ["y", "2"]])),
        with(plain(None, "a"), "other_labels", json!(true)),
    ]);
    load(&document(rows))
}

/// Those that the enabled features can write.
pub const FORMATS: &[Format] = if cfg!(feature = "export") {
    &[
        Format::Json,
        Format::Folded,
        Format::Pprof,
        Format::Csv,
        Format::OpenMetrics,
        Format::Html,
        Format::Perfetto,
    ]
} else {
    &[Format::Json]
};

/// Every view, folded and not, with no row left out.
pub fn views(profile: &Profile) -> String {
    let all = "view=tree,view=cforall,view=histograms,view=flat,view=callers,view=categories,\
               view=groups,view=threads,view=slowest,rows=all";
    ["sort=first", "recursion=keep,percent=elapsed,sort=p99"]
        .map(|settings| format!("{all},{settings}").parse().unwrap())
        .map(|options| profile.display(&options).to_string())
        .concat()
}

/// Saves `profile` and reads it back, and checks that the copy saves the same.
#[track_caller]
pub fn reload(profile: &Profile) -> Profile {
    let saved = text(profile, Format::Json);
    let loaded = Profile::read(saved.as_bytes()).unwrap();
    assert_eq!(text(&loaded, Format::Json), saved);
    loaded
}

#[track_caller]
pub fn assert_survives_saving(profile: &Profile) {
    let loaded = reload(profile);
    assert_eq!(views(&loaded), views(profile));
    for &format in FORMATS {
        assert_eq!(bytes(&loaded, format), bytes(profile, format), "{format:?}");
    }
}

/// Every counter of `before` is in `after`, and no lower.
#[cfg(feature = "export")]
#[track_caller]
pub fn assert_no_counter_falls(before: &str, after: &str) {
    fn counters(metrics: &str) -> std::collections::HashMap<&str, u128> {
        (metrics.lines())
            .filter(|line| !line.starts_with('#') && !line.starts_with("timetree_running"))
            .map(|line| line.rsplit_once(' ').unwrap())
            .map(|(series, value)| (series, value.replace('.', "").parse().unwrap()))
            .collect()
    }
    let after = counters(after);
    for (series, value) in counters(before) {
        let now = after.get(series);
        assert!(now >= Some(&value), "{series}: {value}, then {now:?}");
    }
}

/// The parts of pprof's `profile.proto` that tests look at.
#[cfg(feature = "export")]
#[derive(prost::Message)]
pub struct Pprof {
    #[prost(message, repeated, tag = "1")]
    pub sample_type: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    pub sample: Vec<Sample>,
    #[prost(string, repeated, tag = "6")]
    pub string_table: Vec<String>,
    #[prost(int64, tag = "9")]
    pub time_nanos: i64,
    #[prost(int64, tag = "10")]
    pub duration_nanos: i64,
}

#[cfg(feature = "export")]
#[derive(prost::Message)]
pub struct Sample {
    #[prost(uint64, repeated, tag = "1")]
    pub location_id: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    pub value: Vec<i64>,
}

#[cfg(feature = "export")]
#[derive(prost::Message)]
pub struct ValueType {
    #[prost(uint64, tag = "1")]
    pub name: u64,
}

#[cfg(feature = "export")]
impl Pprof {
    /// Each sample's value of that type.
    pub fn values(&self, sample_type: &str) -> Option<Vec<i64>> {
        let is_wanted = |it: &ValueType| self.string_table[it.name as usize] == sample_type;
        let index = self.sample_type.iter().position(is_wanted)?;
        Some(self.sample.iter().map(|it| it.value[index]).collect())
    }
}

#[cfg(feature = "export")]
pub fn pprof_of(profile: &Profile) -> Pprof {
    let mut message = flate2::write::GzDecoder::new(Vec::new());
    profile.write(Format::Pprof, &mut message).unwrap();
    prost::Message::decode(&message.finish().unwrap()[..]).unwrap()
}
