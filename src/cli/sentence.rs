//! Our words with the user's names among them, so that each output can keep the names as text.

use std::fmt;

use super::{
    change::{Change, percentage},
    measure::Measure,
};
use crate::text::{Medium, shorten};

/// A sentence has to be read, so a name in it is cut to this many cells.
const MOST_NAME_CELLS: usize = 200;

#[derive(Clone, Debug, Default)]
pub(super) struct Sentence(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Words(String),
    /// Not yet escaped.
    Name(String),
}

impl Sentence {
    pub(super) fn of(words: impl fmt::Display) -> Self {
        Self::default().words(words)
    }

    /// Such as "`parse` got slower: Time went from 2.000 s to 3.000 s (+50.0%)".
    pub(super) fn on_change(path: &str, measure: Measure, change: Change) -> Self {
        let [old, new] = [change.old, change.new].map(|value| measure.show(value));
        let verb = measure.verb(change.new > change.old);
        let share = if change.old > 0 {
            format!(" ({})", percentage(change))
        } else {
            String::new()
        };
        let words = format!(" {verb}: {measure} went from {old} to {new}{share}");
        Self::default().name(path).words(words)
    }

    pub(super) fn words(mut self, words: impl fmt::Display) -> Self {
        self.0.push(Part::Words(words.to_string()));
        self
    }

    pub(super) fn name(mut self, name: impl fmt::Display) -> Self {
        self.0.push(Part::Name(name.to_string()));
        self
    }

    pub(super) fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    /// `show_name` must escape.
    pub(super) fn with_names(&self, show_name: impl Fn(&str) -> String) -> String {
        let shown = self.0.iter().map(|part| match part {
            Part::Words(words) => words.clone(),
            Part::Name(name) => show_name(name),
        });
        shown.collect()
    }

    /// Escaped, and wrapped to the terminal.
    pub(super) fn for_terminal(&self, medium: Medium, indent: usize) -> String {
        let shown = self.0.iter().map(|part| match part {
            Part::Words(words) => medium.plain(words.clone()),
            Part::Name(name) => shorten(name, MOST_NAME_CELLS, medium.ellipsis()).into_owned(),
        });
        let cells = medium.width.unwrap_or(usize::MAX);
        let lines = medium.paragraph(&shown.collect::<String>(), indent, cells);
        lines.join("\n")
    }
}

impl From<String> for Sentence {
    fn from(words: String) -> Self {
        Self(vec![Part::Words(words)])
    }
}

/// Not yet escaped.
impl fmt::Display for Sentence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_names(|name| shorten(name, MOST_NAME_CELLS, "…").into_owned()))
    }
}
