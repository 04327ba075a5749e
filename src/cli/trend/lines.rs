//! What became of each row.

use super::{
    history::History,
    levels::{self, Shift},
};
use crate::{
    Profile,
    cli::{change::median, paths::Placed},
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
    /// Its position is among all points.
    pub(super) shift: Option<Shift>,
}

impl<'a> Lines<'a> {
    /// `outline` is that of the history's paths.
    pub(super) fn of(history: &'a History, outline: &'a Profile) -> Self {
        let line = |place: Placed<'a>| {
            let values = history.values(place.path).into_iter().enumerate();
            let (positions, values): (Vec<usize>, Vec<u128>) =
                (values.filter_map(|(position, value)| Some((position, value?)))).unzip();
            let shift = levels::lasting_shift(&values, history.paths.len());
            Line {
                place,
                median: (!values.is_empty()).then(|| median(&values)),
                shift: shift.map(|Shift { at, change }| Shift {
                    at: positions[at],
                    change,
                }),
            }
        };
        let rows = history.paths.find(outline).into_iter().map(line).collect();
        Self { history, rows }
    }
}
