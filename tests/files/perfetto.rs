//! The trace, as Perfetto's own message definitions read it. `.ci/consumers` runs these.

use std::collections::HashMap;

use serde_json::{Value, json};
use tracing_timetree::Profile;

use crate::{consumers::python, service::calls_within, support::*};

const READ_TRACE: &str = "
import json, pathlib, sys
from google.protobuf.json_format import MessageToDict
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace
trace = Trace.FromString(pathlib.Path(sys.argv[1]).read_bytes())
size = trace.ByteSize()
trace.DiscardUnknownFields()
assert trace.ByteSize() == size
print(json.dumps([MessageToDict(packet) for packet in trace.packet]))
";

#[derive(Debug)]
struct Slice {
    /// The names of the tracks from below the root.
    track: String,
    depth: usize,
    start: u64,
    end: u64,
    event: Value,
}

/// Pairs the events up as Perfetto does. On each track they must be in order, and leave none open.
fn slices(profile: &Profile) -> Vec<Slice> {
    let mut tracks: HashMap<Value, (String, u64, Vec<usize>)> = HashMap::new();
    let mut slices: Vec<Slice> = Vec::new();
    for mut packet in python(profile, "p.pftrace", READ_TRACE) {
        assert_eq!(packet["trustedPacketSequenceId"], 1);
        if let Some(track) = packet.get("trackDescriptor") {
            let mut name = track["name"].as_str().unwrap().to_owned();
            if let Some(parent) = track.get("parentUuid").filter(|&parent| parent != "1") {
                name = format!("{} > {name}", tracks[parent].0);
            }
            assert!(
                tracks
                    .insert(track["uuid"].clone(), (name, 0, Vec::new()))
                    .is_none()
            );
            continue;
        }
        let at: u64 = packet["timestamp"].as_str().unwrap().parse().unwrap();
        let event = packet["trackEvent"].take();
        let (track, latest, open) = tracks.get_mut(&event["trackUuid"]).unwrap();
        assert!(std::mem::replace(latest, at) <= at, "{event}");
        if event["type"] == "TYPE_SLICE_END" {
            slices[open.pop().unwrap()].end = at;
        } else {
            let (track, depth) = (track.clone(), open.len());
            open.extend((event["type"] == "TYPE_SLICE_BEGIN").then_some(slices.len()));
            slices.push(Slice {
                track,
                depth,
                start: at,
                end: at,
                event,
            });
        }
    }
    assert!(tracks.values().all(|(.., open)| open.is_empty()));
    slices
}

#[test]
#[ignore = "needs python3 with perfetto"]
fn a_cancelled_call_is_marked() {
    let slices = slices(&Profile::read(CANCELLED.as_bytes()).unwrap());
    let request = &slices[0];
    assert_eq!(request.track, "request > #1 request 200.0 ms cancelled");
    assert_eq!(request.event["categories"], json!(["cancelled"]));
    assert_eq!(
        request.event["debugAnnotations"][0]["dictEntries"][1],
        json!({"name": "cancellations", "uintValue": "1"})
    );
    let arrows = slices
        .iter()
        .filter(|slice| slice.event["name"] == "cancelled");
    assert!(arrows.map(|arrow| arrow.start).eq([200_000_000; 2]));
}

#[test]
#[ignore = "needs python3 with perfetto"]
fn each_kept_call_has_a_track_with_its_critical_path() {
    let slices = slices(&explained());
    let shown = [
        "(open calls) > #1",
        "request > #1",
        "request/db > #1",
        "batch > ",
    ];
    let line = |slice: &Slice| {
        let (name, categories) = (
            slice.event["name"].as_str().unwrap(),
            &slice.event["categories"],
        );
        let [start, end] = [slice.start, slice.end].map(|nanos| nanos / 1_000_000);
        format!(
            "{}: {}{name} {start}..{end} {categories}\n",
            slice.track,
            "  ".repeat(slice.depth)
        )
    };
    let is_shown = |slice: &&Slice| shown.iter().any(|track| slice.track.starts_with(track));
    insta::assert_snapshot!(slices.iter().filter(is_shown).map(line).collect::<String>(), @r#"
    (open calls) > #1 hung 1.000 s waiting id=4: hung 4000..5000 ["waiting"]
    (open calls) > #1 hung 1.000 s waiting id=4:   lock 4000..5000 ["waiting"]
    request > #1 request 500.0 ms id=2: request 1000..1500 null
    request > #1 request 500.0 ms id=2:   auth 1002..1010 ["critical"]
    request > #1 request 500.0 ms id=2:   search 1010..1470 ["critical"]
    request > #1 request 500.0 ms id=2:   render 1490..1500 ["critical"]
    request > #1 request 500.0 ms id=2 > concurrent: db 1010..1035 null
    request > #1 request 500.0 ms id=2 > concurrent: audit 1472..1700 null
    request/db > #1 db 25.00 ms failed id=1: db 10..35 ["failed"]
    request/db > #1 db 25.00 ms failed id=1:   failed 35..35 null
    batch > #1 batch 300.0 ms: batch 3000..3300 null
    batch > #1 batch 300.0 ms:   item ×300 3000..3300 ["critical"]
    "#);

    let db = slices
        .iter()
        .find(|slice| slice.track.starts_with("request/db > #1"))
        .unwrap();
    let figures = [
        ("calls", 1),
        ("failures", 1),
        ("self_ns", 0),
        ("critical_ns", 0),
        ("thread", 1),
    ]
    .map(|(name, value)| json!({"name": name, "uintValue": value.to_string()}));
    assert_eq!(
        db.event["debugAnnotations"],
        json!([{"name": "id", "stringValue": "1"}, {"name": "timetree", "dictEntries": figures}])
    );
}

/// Perfetto heeds a track's rank only if its parent asks for that.
#[test]
#[ignore = "needs python3 with perfetto"]
fn groups_stand_in_the_order_of_the_tree() {
    let packets = python(&explained(), "p.pftrace", READ_TRACE);
    let tracks: Vec<&Value> = packets
        .iter()
        .filter_map(|packet| packet.get("trackDescriptor"))
        .collect();
    let (root, others) = tracks.split_first().unwrap();
    assert!(others.iter().all(|track| track["parentUuid"].is_string()));
    assert!(
        tracks
            .iter()
            .all(|track| track["childOrdering"] == "EXPLICIT")
    );

    let mut groups = others.to_vec();
    groups.retain(|track| track["parentUuid"] == root["uuid"]);
    groups.sort_by_key(|track| track["siblingOrderRank"].as_i64());
    let names: Vec<&str> = groups
        .iter()
        .map(|track| track["name"].as_str().unwrap())
        .collect();
    assert_eq!(
        names.join(" "),
        "(open calls) request request/auth request/db request/search request/audit \
         request/render batch batch/item hung hung/lock spin"
    );
}

#[test]
#[ignore = "needs python3 with perfetto"]
fn calls_that_overlap_in_any_way_keep_their_times() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut tree = |size: usize| {
        let mut lasts = vec![size - 1];
        let calls = (0..size).map(|index| {
            lasts.retain(|&last| last >= index);
            let room = lasts[lasts.len() - 1] - index;
            let descendants = if index == 0 {
                room
            } else {
                random.usize(..=room.min(4))
            };
            lasts.push(index + descendants);
            let (start, latency) = if index == 0 {
                (1, 12)
            } else {
                (random.u64(..12), random.u64(..6))
            };
            json!([0, descendants, start, latency, 0, random.u64(..2), null])
        });
        json!({"calls": calls.collect::<Vec<_>>()})
    };
    let kept = json!({"per_row": 100, "slowest": (1..=100).map(&mut tree).collect::<Vec<_>>()});
    let profile = load(&with(document(vec![row(None, "a", &[1])]), "kept", kept));

    let calls = profile
        .rows()
        .flat_map(|row| row.slowest())
        .flat_map(calls_within);
    let mut expected: Vec<[u64; 2]> = calls
        .map(|call| [call.start(), call.start() + call.latency()].map(|at| at.as_nanos() as u64))
        .collect();
    let mut found: Vec<_> = slices(&profile)
        .iter()
        .map(|it| [it.start, it.end])
        .collect();
    expected.sort_unstable();
    found.sort_unstable();
    assert_eq!((found.len(), found), (5_050, expected));
}

#[test]
#[ignore = "needs python3 with perfetto"]
fn fields_stay_text_and_apart() {
    let fields = json!({"fields": [["id", "in\u{1b}[2J"], ["timetree", "mine"]]});
    let tree = json!({"inherited": [["id", "out"]], "calls": [[0, 0, 0, 1, 0, 0, null, fields]]});
    let kept = json!({"per_row": 1, "slowest": [tree]});
    let slices = slices(&load(&with(
        document(vec![row(None, "a\nb", &[1])]),
        "kept",
        kept,
    )));
    assert_eq!(slices[0].event["name"], r"a\nb");
    let expected = [
        ("id", r"in\u{1b}[2J"),
        ("timetree#2", "mine"),
        ("id#2", "out"),
    ]
    .map(|(name, value)| json!({"name": name, "stringValue": value}));
    assert_eq!(
        slices[0].event["debugAnnotations"].as_array().unwrap()[..3],
        expected
    );
}

#[test]
#[ignore = "needs python3 with perfetto"]
fn a_profile_without_calls_says_so() {
    let slices = slices(&fixture());
    assert_eq!(
        (slices.len(), slices[0].event["name"].as_str()),
        (1, Some("(no calls were kept)"))
    );
}
