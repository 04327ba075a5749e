//! Names and figures as a finding writes them. What a user wrote comes out escaped and cut.

use crate::{
    profile::{Call, Nanos, Row},
    report::context::name_of,
    text::{Medium, cut_apart, units},
};

/// A longer path loses its middle.
const MOST_STEPS: usize = 4;
const MOST_FIELDS: usize = 3;
const CELLS_PER_NAME: usize = 60;

#[derive(Clone, Copy)]
pub(super) struct Words(Medium);

impl Words {
    pub(super) fn new(medium: Medium) -> Self {
        Self(medium)
    }

    pub(super) fn name(self, row: Row) -> String {
        self.quote(&name_of(row, self.0))
    }

    /// For a row that the sentence has already named in full.
    pub(super) fn bare_name(self, row: Row) -> String {
        self.quote(row.name())
    }

    pub(super) fn path(self, row: Row) -> String {
        self.path_from(0, row)
    }

    /// The path to `row` from its ancestor at `depth`.
    pub(super) fn path_from(self, depth: usize, row: Row) -> String {
        let steps = row.depth() + 1 - depth;
        let mut upwards = row.upwards().take(steps);
        let last = if steps > MOST_STEPS { 2 } else { steps };
        let mut names: Vec<_> = (upwards.by_ref().take(last).map(|row| self.name(row))).collect();
        if let Some(first) = upwards.last() {
            names.extend([self.0.ellipsis().to_owned(), self.name(first)]);
        }
        names.reverse();
        // A line can break only between words, so the path as a whole must fit one.
        let cells = self
            .0
            .width
            .map_or(usize::MAX, |cells| cells.saturating_sub(3));
        self.cut(&names.join("/"), cells)
    }

    /// The innermost captured fields, each after a comma.
    pub(super) fn fields(self, call: Call) -> String {
        let fields: Vec<_> = call.fields().collect();
        (fields[fields.len().saturating_sub(MOST_FIELDS)..].iter())
            .map(|(name, value)| format!(", {}", self.quote(&format!("{name}={value}"))))
            .collect()
    }

    pub(super) fn duration(self, nanos: Nanos) -> String {
        self.0.plain(units::duration(nanos))
    }

    pub(super) fn quote(self, text: &str) -> String {
        let half_a_line = self.0.width.map_or(usize::MAX, |cells| cells / 2);
        self.cut(text, half_a_line.min(CELLS_PER_NAME))
    }

    fn cut(self, text: &str, cells: usize) -> String {
        cut_apart([(text, cells)], self.0.ellipsis()).concat()
    }
}

/// A whole percentage, which is 100% only for all of it.
pub(super) fn percent(part: Nanos, whole: Nanos) -> String {
    let rounded = part.saturating_mul(100).saturating_add(whole / 2) / whole.max(1);
    format!("{}%", rounded.min(if part < whole { 99 } else { 100 }))
}

/// `count / among`, to the nearest whole number.
pub(super) fn each(count: u64, among: u64) -> u64 {
    count.saturating_add(among / 2) / among.max(1)
}
