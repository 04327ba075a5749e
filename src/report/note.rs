//! The footnotes: their words, and their order.

use std::{borrow::Cow, collections::HashSet, mem};

use super::{
    column::Column,
    mark::Mark,
    value::{Basis, HOT_PERCENT, WARM_PERCENT},
    view::View,
};
use crate::{
    profile::{Nanos, Profile, Row},
    text::{
        CUSTOMARY_WIDTH, Medium,
        units::{count, counted, duration, percent},
        wrap,
    },
};

/// What a footnote is about. They stand in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Topic {
    Outside,
    Mark(Mark),
    Shares,
    Latency,
    Subline,
    Waiting,
    Sparkline,
    Colors,
    RowsLeftOut,
    View,
    Capture,
    Recording,
}

/// One sentence. A user's text in it has been through [`Medium::mention`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Note {
    topic: Topic,
    text: Cow<'static, str>,
}

impl Note {
    pub(crate) const WAITING: Self = Self::fixed(
        Topic::Waiting,
        "Waiting: between a call's entries, as in an await; percentiles and Max include it",
    );
    pub(crate) const OF_LATENCY: Self = Self::fixed(
        Topic::Latency,
        "% latency: how much of its latency the parent waited for the row; \
         of calls side by side, the last to end counts",
    );
    pub(crate) const SPARKLINE: Self = Self::fixed(
        Topic::Sparkline,
        "Latency: the row's calls from its fastest to its slowest, on a log scale",
    );
    pub(crate) const CHARTS: Self = Self::fixed(
        Topic::View,
        "Each chart runs from the row's fastest call to its slowest, on a log scale",
    );
    pub(crate) const GROUP_SHARES: Self = Self::fixed(
        Topic::View,
        "Shares in brackets are of the group total, which counts nested spans once",
    );
    pub(crate) const BUSY: Self = Self::fixed(
        Topic::View,
        "A thread's own line shows how long it was busy: inside a span and not blocked",
    );
    pub(crate) const NO_THREADS: Self = Self::fixed(
        Topic::View,
        "No threads to show: a merged profile keeps no figures per thread",
    );

    pub(crate) const USUAL: Self = Self::fixed(
        Topic::Latency,
        "Usual: the p50 of the row's calls, or for (waiting) the mean",
    );
    pub(crate) const UNUSUAL_STEPS: Self = Self::fixed(
        Topic::Colors,
        "Red lines took at least twice as long as usual, and added a fifth of the call or more",
    );

    pub(crate) const CLASSES: Self = Self::fixed(
        Topic::Latency,
        "Times are means on the critical path; slow calls take about twice the usual latency or more",
    );
    pub(crate) const NOT_IN_BANDS: Self = Self::fixed(
        Topic::Subline,
        "(not recorded): in rows that the limits on rows or on memory left out",
    );

    const fn fixed(topic: Topic, text: &'static str) -> Self {
        Self {
            topic,
            text: Cow::Borrowed(text),
        }
    }

    fn new(topic: Topic, text: String) -> Self {
        Self {
            topic,
            text: text.into(),
        }
    }

    pub(crate) fn text(self) -> String {
        self.text.into_owned()
    }

    pub(crate) fn on_mark(mark: Mark, view: View) -> Self {
        Self::marked(mark, &mark.meaning(view))
    }

    /// As [`Note::on_mark`], with the `cost` of a span and the setting that avoids it.
    pub(crate) fn on_overhead(cost: u64, medium: Medium) -> Self {
        let timing = format!(
            "timing (about {} a span)",
            medium.plain(duration(cost.into()))
        );
        Self::marked(
            Mark::Overhead,
            &(Mark::overhead_of(&timing) + " or set TIMETREE_FILTER"),
        )
    }

    fn marked(mark: Mark, text: &str) -> Self {
        Self::new(Topic::Mark(mark), format!("{} {text}", mark.symbol()))
    }

    pub(super) fn on_subline(text: &'static str) -> Self {
        Self::fixed(Topic::Subline, text)
    }

    pub(super) fn on_recording(text: String) -> Self {
        Self::new(Topic::Recording, text)
    }

    pub(super) fn on_outside(text: String) -> Self {
        Self::new(Topic::Outside, text)
    }

    /// The list can be long, so it is broken into lines also where there is no width to fit.
    pub(super) fn on_capturable(fields: &str, medium: Medium) -> Vec<Self> {
        let text = format!("capture=FIELD names the slowest calls: {fields}");
        let cells = medium.width.map_or(CUSTOMARY_WIDTH, |_| usize::MAX);
        let lines = wrap(&text, cells).into_iter();
        lines.map(|line| Self::new(Topic::Capture, line)).collect()
    }

    /// `glyphs` draw the critical path, the rest, and what passes the end.
    pub(crate) fn on_timeline([critical, other, beyond]: [char; 3]) -> Self {
        let text = format!(
            "Timeline: {critical} on the critical path, {other} not waited for, {beyond} after the call's end"
        );
        Self::new(Topic::Shares, text)
    }

    pub(crate) fn nothing_kept(profile: &Profile, has_focus: bool) -> Self {
        let text = match profile.kept() {
            kept if has_focus && !kept.slowest.is_empty() => {
                "No call of the span in focus was kept"
            }
            kept if kept.per_row > 0 && profile.run().measured.split => {
                "No calls were kept in the time that this profile covers"
            }
            _ => {
                "No calls were kept: the profile was recorded with slowest=0 or explain=off, or by an older version"
            }
        };
        Self::fixed(Topic::View, text)
    }

    pub(crate) fn more_rows_have_kept_calls(rows: usize) -> Self {
        let rows = counted(rows as u64, "more row has", "more rows have");
        let text = format!("{rows} kept calls: focus=NAME picks one, rows=all shows every row");
        Self::new(Topic::RowsLeftOut, text)
    }

    pub(crate) fn no_bands(profile: &Profile, has_focus: bool) -> Self {
        let text = if has_focus && !profile.cohorts().0.is_empty() {
            "The span in focus is no part of a request with latency bands"
        } else {
            "No latency bands: they need a top-level call that waited or had children and has ended, \
             explain=on, and slowest above 0"
        };
        Self::fixed(Topic::View, text)
    }

    pub(crate) fn more_rows_have_bands(rows: usize) -> Self {
        let rows = counted(rows as u64, "more row", "more rows");
        let text = format!("Left out {rows}: focus=NAME picks one, rows=all shows every row");
        Self::new(Topic::RowsLeftOut, text)
    }

    pub(crate) fn over_the_whole(basis: Basis) -> Self {
        let calls = match basis {
            Basis::Time => "ran in parallel or overlapped",
            Basis::Elapsed => "were under way together",
        };
        Self::new(
            Topic::Shares,
            format!("Over 100%: calls that {calls} are added up"),
        )
    }

    pub(crate) fn on_colors(by_latency: bool) -> Self {
        let or_latency = if by_latency { " or of the latency" } else { "" };
        let text = format!(
            "Red rows have at least {HOT_PERCENT}% of all Self{or_latency}, yellow {WARM_PERCENT}%"
        );
        Self::new(Topic::Colors, text)
    }

    /// `reason` is from [`Column::missing`].
    pub(crate) fn not_measured(reason: &'static str) -> Self {
        Self::fixed(Topic::View, reason)
    }

    pub(crate) fn not_per_thread(columns: &[Column]) -> Self {
        let headings: Vec<String> = columns.iter().map(|column| column.heading()).collect();
        Self::new(
            Topic::View,
            format!("Not recorded per thread: {}", headings.join(", ")),
        )
    }

    pub(crate) fn no_room_for(headings: &[&str], width_needed: usize) -> Self {
        let headings = headings.join(", ");
        Self::new(
            Topic::View,
            format!("No room for {headings}: width={width_needed} shows all"),
        )
    }

    /// `close` are the names that `focus` may have been meant for.
    pub(super) fn nothing_in_focus(focus: &str, close: &[&str], medium: Medium) -> Self {
        let names = medium.mention([focus].iter().chain(close));
        let mut text = format!("No span matches focus={}", names[0]);
        if !close.is_empty() {
            text += &format!("; did you mean `{}`?", names[1..].join("` or `"));
        }
        Self::new(Topic::View, text)
    }

    pub(super) fn left_out(rows: usize, cause: Omission, medium: Medium) -> Self {
        let why = match cause {
            Omission::Focus(name) => format!("outside focus={}", medium.mention([name]).concat()),
            Omission::Depth(depth) => format!("below depth={depth}: depth=all shows every row"),
            Omission::Min(least) => format!(
                "under min={}: min=off shows every row",
                medium.plain(duration(least))
            ),
            Omission::Rows => "for room: rows=all shows every row".to_owned(),
        };
        let rows = counted(rows as u64, "row", "rows");
        Self::new(Topic::RowsLeftOut, format!("Left out {rows} {why}"))
    }
}

/// A setting that hides rows, with its value.
#[derive(Clone, Copy, Debug)]
pub(super) enum Omission<'a> {
    Focus(&'a str),
    Depth(usize),
    Min(Nanos),
    Rows,
}

/// How many rows each setting hid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LeftOut {
    pub(crate) by_focus: usize,
    pub(crate) by_depth: usize,
    pub(crate) by_min: usize,
    pub(crate) by_rows: usize,
}

/// The footnotes of one view. Only what the view actually shows is explained.
#[derive(Debug)]
pub(crate) struct Notes {
    pub(crate) view: View,
    pub(crate) left_out: LeftOut,
    added: Vec<Note>,
    known: HashSet<Note>,
    /// Worded last, since their names must be cut so that they stay apart.
    running: Vec<Running>,
    /// As `running`: each name with its share of detached time.
    partly_detached: Vec<(String, String)>,
}

#[derive(Debug)]
struct Running {
    name: String,
    calls: u64,
    longest: u64,
}

impl Notes {
    pub(crate) fn new(view: View) -> Self {
        Self {
            view,
            left_out: LeftOut::default(),
            added: Vec::new(),
            known: HashSet::new(),
            running: Vec::new(),
            partly_detached: Vec::new(),
        }
    }

    /// A note stands once, however often it is added.
    pub(crate) fn add(&mut self, note: Note) {
        if self.known.insert(note.clone()) {
            self.added.push(note);
        }
    }

    pub(crate) fn extend(&mut self, notes: impl IntoIterator<Item = Note>) {
        notes.into_iter().for_each(|note| self.add(note));
    }

    pub(super) fn add_running(&mut self, name: String, row: Row) {
        let (calls, longest) = (row.running(), row.entry_time().provisional.max());
        self.running.push(Running {
            name,
            calls,
            longest,
        });
    }

    pub(super) fn add_partly_detached(&mut self, name: String, row: Row) {
        let share = percent(row.figures().detached_time, row.figures().time);
        self.partly_detached.push((name, share));
    }

    pub(super) fn in_order(mut self, medium: Medium) -> Vec<String> {
        let names = medium.mention(self.partly_detached.iter().map(|(name, _)| name));
        for ((_, share), name) in mem::take(&mut self.partly_detached).iter().zip(names) {
            let text = format!("{name} was detached for {share} of its Time");
            self.add(Note::marked(Mark::Detached, &text));
        }
        let names = medium.mention(self.running.iter().map(|row| &row.name));
        for (row, name) in self.running.iter().zip(names) {
            let longest = medium.plain(duration(row.longest.into()));
            let text = match row.calls {
                1 => format!("{name} has been running for {longest}"),
                calls => format!(
                    "{name} has {} calls running, the oldest for {longest}",
                    count(calls)
                ),
            };
            self.added.push(Note::marked(Mark::Running, &text));
        }
        self.added.sort_by_key(|note| note.topic);
        self.added.into_iter().map(Note::text).collect()
    }
}
