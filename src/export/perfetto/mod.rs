//! The kept calls as Perfetto's `TrackEvent` packets: a group of tracks for each row, and in it a
//! track for each call.

mod layout;
mod proto;

use std::{
    io::{self, Write},
    iter,
};

use prost::Message;

use self::{
    layout::{Layout, Place},
    proto::{Annotation, Event, Packet, Track},
};
use super::{
    names::{Trail, quoted, visible},
    stacks::BYTES_PER_ROW,
};
use crate::{
    profile::{BadEnd, CallNode, CallState, CallTree, FieldValue, Profile, Row, number_lookalikes},
    text::{escape, shorten, units},
};

/// A name is repeated for every call, and a file can hold one of any length.
const NAME_CELLS: usize = 400;
/// The annotation that holds ours, apart from the captured fields.
const OURS: &str = "timetree";

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let names: Vec<String> = profile.rows().map(short_name).collect();
    let mut trace = Trace {
        out,
        names: &names,
        tracks: 0,
    };
    let (kept, mut trail) = (profile.kept(), Trail::new('/'));
    // Perfetto sorts top-level tracks by name, and heeds a rank only below a parent.
    let root = trace.track("Kept calls", None)?;
    trace.group("(open calls)", &kept.open, root)?;
    for row in profile.rows() {
        trail.step(
            row,
            &quoted(&shorten(row.display_name(), NAME_CELLS, "…"), &['/']),
        );
        let trees = kept.of_row(row.index());
        let slowest = &trees[..trees.len().min(kept.per_row)];
        trace.group(&trail.abridged(BYTES_PER_ROW, "…"), slowest, root)?;
    }
    // Perfetto shows no track without an event.
    if trace.tracks == root {
        trace.event(0, instant("(no calls were kept)", root))?;
    }
    Ok(())
}

fn short_name(row: Row) -> String {
    shorten(&visible(row.display_name()), NAME_CELLS, "…").into_owned()
}

struct Trace<'a> {
    out: &'a mut dyn Write,
    /// Of each row.
    names: &'a [String],
    tracks: u64,
}

impl Trace<'_> {
    fn group(&mut self, name: &str, trees: &[CallTree], root: u64) -> io::Result<()> {
        if trees.is_empty() {
            return Ok(());
        }
        let group = self.track(name, Some(root))?;
        for (rank, tree) in (1..).zip(trees) {
            let track = self.track(&self.title(rank, tree), Some(group))?;
            self.tree(tree, track)?;
        }
        Ok(())
    }

    /// `#1 request 912.0 ms failed id=4711`
    fn title(&self, rank: usize, tree: &CallTree) -> String {
        let root = tree.root();
        let (name, latency) = (&self.names[root.row], units::duration(root.latency.into()));
        let fields = (tree.inherited.iter().chain(&root.fields))
            .map(|(name, value)| format!("{name}={value}"));
        let words: Vec<String> = iter::once(format!("#{rank} {name} {latency}"))
            .chain(marks(root).map(str::to_owned))
            .chain(fields)
            .collect();
        shorten(&escape(&words.join(" ")), NAME_CELLS, "…").into_owned()
    }

    fn tree(&mut self, tree: &CallTree, first_track: u64) -> io::Result<()> {
        let Layout { lanes, places } = Layout::of(tree);
        let mut tracks = Vec::with_capacity(lanes.len());
        for lane in lanes {
            let track = match lane.parent {
                Some(parent) => self.track("concurrent", Some(tracks[parent]))?,
                None => first_track,
            };
            tracks.push(track);
            // Events at one moment count in the order of the file, so a track's go out in order.
            let mut path = vec![(None, lane.calls.iter())];
            while let Some((open, within)) = path.last_mut() {
                if let Some(&index) = within.next() {
                    let (call, place) = (&tree.calls[index], &places[index]);
                    let inherited = if index == 0 { &tree.inherited[..] } else { &[] };
                    self.begin(call, inherited, place, track)?;
                    path.push((Some(call), place.within.iter()));
                } else {
                    open.map_or(Ok(()), |call| self.end(call, track))?;
                    path.pop();
                }
            }
        }
        Ok(())
    }

    fn begin(
        &mut self,
        call: &CallNode,
        inherited: &[FieldValue],
        place: &Place,
        track: u64,
    ) -> io::Result<()> {
        let name = &self.names[call.row];
        let is_critical = place.is_critical && call.critical > 0;
        let categories = (is_critical.then_some("critical").into_iter()).chain(marks(call));
        let event = Event {
            debug_annotations: annotations(call, inherited),
            r#type: proto::SLICE_BEGIN,
            track_uuid: track,
            categories: categories.map(str::to_owned).collect(),
            name: match call.count {
                0 | 1 => name.clone(),
                count => format!("{name} ×{count}"),
            },
        };
        self.event(call.start, event)
    }

    fn end(&mut self, call: &CallNode, track: u64) -> io::Result<()> {
        for word in bad_ends(call) {
            self.event(call.end, instant(word, track))?;
        }
        let event = Event {
            r#type: proto::SLICE_END,
            track_uuid: track,
            ..Event::default()
        };
        self.event(call.end, event)
    }

    /// Tracks stand in the order in which they are made.
    fn track(&mut self, name: &str, parent_uuid: Option<u64>) -> io::Result<u64> {
        self.tracks += 1;
        let track = Track {
            uuid: self.tracks,
            name: name.to_owned(),
            parent_uuid,
            child_ordering: proto::EXPLICIT_ORDER,
            sibling_order_rank: self.tracks.try_into().unwrap_or(i32::MAX),
        };
        self.packet(Packet {
            track_descriptor: Some(track),
            ..Packet::default()
        })?;
        Ok(self.tracks)
    }

    fn event(&mut self, nanos: u64, event: Event) -> io::Result<()> {
        self.packet(Packet {
            // Perfetto takes it for signed.
            timestamp: Some(nanos.min(i64::MAX as u64)),
            track_event: Some(event),
            ..Packet::default()
        })
    }

    /// Messages that follow one another read as one.
    fn packet(&mut self, mut packet: Packet) -> io::Result<()> {
        packet.trusted_packet_sequence_id = 1;
        let packet = vec![packet];
        self.out.write_all(&proto::Trace { packet }.encode_to_vec())
    }
}

fn instant(name: &str, track_uuid: u64) -> Event {
    Event {
        r#type: proto::INSTANT,
        track_uuid,
        name: name.to_owned(),
        ..Event::default()
    }
}

fn marks(call: &CallNode) -> impl Iterator<Item = &'static str> {
    let state = match call.state {
        CallState::Closed => None,
        CallState::Waiting => Some("waiting"),
        CallState::Running => Some("running"),
    };
    bad_ends(call).chain(state)
}

fn bad_ends(call: &CallNode) -> impl Iterator<Item = &'static str> {
    let ends = BadEnd::ALL.into_iter();
    ends.filter(|end| end.count_in(call) > 0).map(BadEnd::word)
}

fn annotations(call: &CallNode, inherited: &[FieldValue]) -> Vec<Annotation> {
    let figures = [
        ("calls", Some(call.count)),
        ("failures", Some(call.failures).filter(|&count| count > 0)),
        (
            "cancellations",
            Some(call.cancellations).filter(|&count| count > 0),
        ),
        ("latency_ns", Some(call.latency).filter(|_| call.count != 1)),
        ("self_ns", Some(call.self_time)),
        ("critical_ns", Some(call.critical)),
        ("thread", call.thread),
    ];
    let ours = Annotation {
        name: OURS.to_owned(),
        dict_entries: (figures.into_iter().filter(|(_, value)| value.is_some()))
            .map(|(name, uint_value)| Annotation {
                name: name.to_owned(),
                uint_value,
                ..Annotation::default()
            })
            .collect(),
        ..Annotation::default()
    };
    // Perfetto keeps one value for a name. The innermost gets it as it is.
    let fields = || call.fields.iter().chain(inherited.iter().rev());
    let mut names: Vec<String> = iter::once(OURS.to_owned())
        .chain(fields().map(|(name, _)| visible(name).into_owned()))
        .collect();
    number_lookalikes(&mut names);
    (names.into_iter().skip(1).zip(fields()))
        .map(|(name, (_, value))| Annotation {
            name,
            string_value: Some(escape(value).into_owned()),
            ..Annotation::default()
        })
        .chain([ours])
        .collect()
}
