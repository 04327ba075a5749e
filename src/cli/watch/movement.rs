//! A move up or down in a list of lines.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Move {
    Lines(isize),
    Pages(isize),
    First,
    Last,
}

impl Move {
    /// The position that it leads to, of those up to `last`.
    pub(super) fn from(self, position: usize, page: usize, last: usize) -> usize {
        let moved = match self {
            Self::Lines(lines) => position.saturating_add_signed(lines),
            Self::Pages(pages) => position.saturating_add_signed(pages * page.max(1) as isize),
            Self::First => 0,
            Self::Last => last,
        };
        moved.min(last)
    }
}
