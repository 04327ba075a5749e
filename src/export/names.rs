//! Names and paths that stay apart in a format with separators of its own.

use std::borrow::Cow;

use crate::{
    profile::{Row, RowKind},
    text::escape,
};

pub(super) fn kind_name(kind: RowKind) -> &'static str {
    match kind {
        RowKind::Span => "span",
        RowKind::Overflow => "overflow",
        RowKind::Blocked => "blocked",
        RowKind::Excluded => "excluded",
    }
}

/// `text` with its control characters spelled out, for formats in which it must not be empty.
pub(super) fn visible(text: &str) -> Cow<'_, str> {
    if text.is_empty() {
        Cow::Borrowed("(unnamed)")
    } else {
        escape(text)
    }
}

/// `text` as it is, or as a string literal if it holds a separator, a double quote or a control
/// character. Different texts give different results.
pub(super) fn quoted<'a>(text: &'a str, separators: &[char]) -> Cow<'a, str> {
    if text.contains(separators) || text.contains('"') || escape(text) != text {
        Cow::Owned(format!("\"{}\"", escape(&backslashed(text))))
    } else {
        Cow::Borrowed(text)
    }
}

/// Makes `text` fit between double quotes.
pub(super) fn backslashed(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', r#"\""#)
}

/// The path of each row in turn, in the order of [`Profile::rows`](crate::Profile::rows). Holding
/// all paths at once would take memory in proportion to rows times depth.
pub(super) struct Trail {
    separator: char,
    path: String,
    /// Where the segment at each depth ends.
    ends: Vec<usize>,
}

impl Trail {
    pub(super) fn new(separator: char) -> Self {
        Self {
            separator,
            path: String::new(),
            ends: Vec::new(),
        }
    }

    pub(super) fn step(&mut self, row: Row, segment: &str) -> &str {
        self.ends.truncate(row.depth());
        self.path.truncate(self.ends.last().copied().unwrap_or(0));
        if !self.ends.is_empty() {
            self.path.push(self.separator);
        }
        self.path.push_str(segment);
        self.ends.push(self.path.len());
        &self.path
    }

    /// The path of the last step, with `gap` for the ancestors that lie past `bytes`.
    pub(super) fn abridged(&self, bytes: usize, gap: &str) -> Cow<'_, str> {
        match &self.ends[..] {
            [above @ .., parent, _] if *parent > bytes => {
                let kept = above[..above.partition_point(|&end| end <= bytes)].last();
                let start = &self.path[..kept.map_or(0, |end| end + self.separator.len_utf8())];
                Cow::Owned([start, gap, &self.path[*parent..]].concat())
            }
            _ => Cow::Borrowed(&self.path),
        }
    }
}
