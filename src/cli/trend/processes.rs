//! Says so where the saves in one series are of several processes.

use std::{collections::BTreeMap, ops::Range};

use super::history::History;
use crate::{
    cli::{recording::Recording, sentence::Sentence},
    profile::Nanos,
    text::units::count,
};

/// `None` for one recording, and for runs that have a file each.
pub(super) fn describe(history: &History) -> Option<Sentence> {
    // Each recording's first point, and the time that its points cover.
    let mut recordings: BTreeMap<Recording, (usize, Range<Nanos>)> = BTreeMap::new();
    for (position, point) in history.points.iter().enumerate() {
        if let Some((save, start)) = point.save.zip(point.start) {
            let time = Nanos::from(start)..point.length.saturating_add(start.into());
            let (first, all) =
                (recordings.entry(save.recording)).or_insert((position, time.clone()));
            if time.start < all.start {
                (*first, all.start) = (position, time.start);
            }
            all.end = all.end.max(time.end);
        }
    }
    if recordings.len() < 2 || !history.points.iter().any(|point| point.is_interval) {
        return None;
    }
    let all: Vec<(usize, Range<Nanos>)> = recordings.into_values().collect();
    if all.windows(2).any(|pair| pair[1].1.start < pair[0].1.end) {
        return Some(Sentence::of(format_args!(
            "The saves are of {} processes that ran side by side, and their intervals stand in \
             one series; name one's files to see it alone",
            count(all.len() as u64)
        )));
    }
    let (first_of_last, _) = all.last()?;
    let restarted = match all.len() - 1 {
        1 => "The program restarted before ".to_owned(),
        times => format!(
            "The program restarted {} times, last before ",
            count(times as u64)
        ),
    };
    Some(Sentence::of(restarted).name(history.file_name(*first_of_last)))
}
