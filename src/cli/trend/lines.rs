//! What became of each row, and the sentence that a trend begins with.

use std::cmp::Reverse;

use super::{
    history::History,
    levels::SHORTEST_LEVEL,
    shifts::{self, LEAST_PERCENT, Shift},
};
use crate::{
    Profile,
    cli::{change::median, measure::Measure, path, paths::Placed, sentence::Sentence},
};

pub(super) struct Lines<'a> {
    pub(super) history: &'a History<'a>,
    /// Depth first.
    pub(super) rows: Vec<Line<'a>>,
}

pub(super) struct Line<'a> {
    pub(super) place: Placed<'a>,
    /// `None` if no file has the figure.
    pub(super) median: Option<u128>,
    /// The latest first. Their positions are among all points.
    pub(super) shifts: Vec<Shift>,
}

impl Line<'_> {
    pub(super) fn latest(&self) -> Option<Shift> {
        self.shifts.first().copied()
    }
}

impl<'a> Lines<'a> {
    /// `outline` is that of the history's paths.
    pub(super) fn of(history: &'a History, outline: &'a Profile) -> Self {
        let line = |place: Placed<'a>| {
            let values = history.values(place.path).into_iter().enumerate();
            let (positions, values): (Vec<usize>, Vec<u128>) =
                (values.filter_map(|(position, value)| Some((position, value?)))).unzip();
            let mut shifts = match history.measure(place.path) {
                Measure::Unjudged => Vec::new(),
                _ => shifts::lasting(&values, history.paths.len()),
            };
            for shift in &mut shifts {
                shift.at = positions[shift.at];
            }
            // The same work in fewer polls makes each of them longer.
            shifts.retain(|shift| {
                let time = history.change_in_time(place.path, shift.at);
                time.is_none_or(|time| time.notable_direction() == shift.change.direction())
            });
            Line {
                place,
                median: (!values.is_empty()).then(|| median(&values)),
                shifts,
            }
        };
        let rows = history.paths.find(outline).into_iter().map(line).collect();
        Self { history, rows }
    }

    pub(super) fn lead(&self) -> Sentence {
        let needed = 2 * SHORTEST_LEVEL;
        if self.history.points.len() < needed {
            let words = format!("Too few files to tell a change from noise: that takes {needed}");
            return Sentence::of(words);
        }
        self.latest_change().unwrap_or_else(|| {
            let words =
                format!("No row changed for good by {LEAST_PERCENT}% or more, beyond noise");
            Sentence::of(words)
        })
    }

    fn latest_change(&self) -> Option<Sentence> {
        let history = self.history;
        let last = (self.rows.iter().filter_map(Line::latest))
            .map(|shift| shift.at)
            .max()?;
        // Noise can put one change at neighbouring files in different rows.
        let recent = |line: &Line| {
            line.latest()
                .filter(|shift| last - shift.at < SHORTEST_LEVEL)
        };
        let changed = self
            .rows
            .iter()
            .filter_map(|line| Some((line, recent(line)?)));
        let (top, shift) = changed.min_by_key(|(line, _)| {
            let idles = history.measure(line.place.path).is_for_idle_rows();
            (idles, Reverse(history.held[line.place.path.0]))
        })?;
        let measure = history.measure(top.place.path);
        let change = Sentence::on_change(&path::of(top.place.row), measure, shift.change);
        let sentence = Sentence::of("The latest change is at ").name(history.file_name(shift.at));
        let sentence = sentence.words(", where ").then(change);

        // Figures of one call can't tell how much of the change is a descendant's, so say no more
        // than that it changed with it.
        let first = top.place.row.index() + 1;
        let below = &self.rows[first..first + top.place.row.descendants().len()];
        let alike = below.iter().filter_map(|line| {
            let own = recent(line)?.change;
            (own.direction() == shift.change.direction()).then_some((line, own))
        });
        let large = alike.filter(|(_, own)| own.size() * 2 >= shift.change.size());
        let Some((line, own)) =
            large.max_by_key(|(line, own)| (line.place.row.depth(), own.size()))
        else {
            return Some(sentence);
        };
        let names = path::short_names(line.place.row);
        let sign = if own.new > own.old { '+' } else { '-' };
        let size = history.measure(line.place.path).show(own.size());
        let sentence = sentence.words(", along with ");
        let sentence = sentence.name(path::join(&names[top.place.row.depth() + 1..]));
        Some(sentence.words(format_args!(" ({sign}{size})")))
    }
}
