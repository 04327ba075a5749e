//! Names and figures as a finding writes them. What a user wrote comes out escaped and cut.

use crate::{
    profile::{Call, Nanos, Row},
    report::context::short_name,
    text::{Medium, cut_apart, units, wrap},
};

/// A finding fits two lines of so many cells.
const CELLS_PER_LINE: usize = 100;
/// Names are cut to the first of these with which it does.
const CELLS_PER_NAME: [usize; 6] = [70, 50, 40, 30, 20, 10];
/// Each sentence leaves room for this.
const LONGEST_LIKEWISE: &str = "Likewise 999 other routes.";
const MOST_FIELDS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Words {
    medium: Medium,
    cells_per_name: usize,
}

impl Words {
    pub(super) fn new(medium: Medium) -> Self {
        Self {
            medium,
            cells_per_name: CELLS_PER_NAME[0],
        }
    }

    /// What `write` gives with the longest names that fit.
    pub(super) fn sentence(self, write: impl Fn(Self) -> String) -> String {
        let mut sentence = String::new();
        for cells_per_name in CELLS_PER_NAME {
            sentence = write(Self {
                cells_per_name,
                ..self
            });
            if fits(&format!("{sentence} {LONGEST_LIKEWISE}")) {
                break;
            }
        }
        sentence
    }

    pub(super) fn append_if_it_fits(self, sentence: &mut String, more: &str) -> bool {
        let longer = format!("{sentence} {more}");
        let has_room = fits(&longer);
        if has_room {
            *sentence = longer;
        }
        has_room
    }

    /// Says that it holds for so many `others` too. `only` is the other request, if there is just one.
    pub(super) fn append_likewise(self, sentence: &mut String, only: Option<Row>, others: usize) {
        let by_name = only.map(|request| format!("Likewise {}.", self.name(request)));
        if !by_name.is_some_and(|more| self.append_if_it_fits(sentence, &more)) {
            let others = units::counted(others as u64, "other route", "other routes");
            *sentence += &format!(" Likewise {others}.");
        }
    }

    pub(super) fn name(self, row: Row) -> String {
        self.quote(&short_name(row, self.medium))
    }

    /// For a row that the sentence has already named in full.
    pub(super) fn bare_name(self, row: Row) -> String {
        self.quote(row.name())
    }

    /// The name of `row`, after its parent's if another row beneath `request` has it too.
    pub(super) fn name_beneath(self, request: Row, row: Row) -> String {
        let is_namesake = |other: Row| other.index() != row.index() && other.key() == row.key();
        match row.parent() {
            Some(parent)
                if parent.depth() > request.depth() && request.descendants().any(is_namesake) =>
            {
                let names = [parent, row].map(|it| short_name(it, self.medium));
                self.quote(&names.join("/"))
            }
            _ => self.name(row),
        }
    }

    /// `checkout in request`, or just the name of the request itself.
    pub(super) fn name_with(self, request: Row, row: Row) -> String {
        if row.index() == request.index() {
            return self.name(row);
        }
        format!(
            "{} in {}",
            self.name_beneath(request, row),
            self.name(request)
        )
    }

    /// The innermost captured fields, each after a comma.
    pub(super) fn fields(self, call: Call) -> String {
        let fields: Vec<_> = call.fields().collect();
        (fields[fields.len().saturating_sub(MOST_FIELDS)..].iter())
            .map(|(name, value)| format!(", {}", self.quote(&format!("{name}={value}"))))
            .collect()
    }

    pub(super) fn duration(self, nanos: Nanos) -> String {
        self.medium.plain(units::duration(nanos))
    }

    /// A line can break only between words, so a name must fit one.
    pub(super) fn quote(self, text: &str) -> String {
        let half_a_line = self.medium.width.map_or(usize::MAX, |cells| cells / 2);
        let cells = half_a_line.min(self.cells_per_name);
        cut_apart([(text, cells)], self.medium.ellipsis()).concat()
    }
}

fn fits(sentence: &str) -> bool {
    wrap(sentence, CELLS_PER_LINE).len() <= 2
}

/// `, at 14:02:11 UTC` for a call of `row` that began at `start`, or nothing if that is not known.
pub(super) fn time_of_day(row: Row, start: u64) -> String {
    let time = row.profile().run().time_of_day(start);
    time.map_or_else(String::new, |time| format!(", at {time}"))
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
