//! What makes two spans share a row.

use std::{fmt, sync::Arc};

/// What a row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum RowKind {
    /// The program's own spans, or time given to [`Handle::record`](crate::Handle::record).
    Span,
    /// `(overflow)`, which holds the spans past a limit, and `(other spans)` within it.
    Overflow,
    /// `(blocked)`: waits wrapped in [`blocked`](crate::blocked).
    Blocked,
    /// `(excluded)`: time given to [`Handle::exclude`](crate::Handle::exclude).
    Excluded,
}

/// A row's identity among its siblings: its kind, name, target and labels, and its line under the
/// setting `lines`.
///
/// Unlike a display name it does not depend on the row's siblings, so it matches rows across
/// profiles.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RowKey {
    pub(crate) kind: RowKind,
    pub(crate) name: Box<str>,
    pub(crate) target: Box<str>,
    pub(crate) labels: Labels,
    pub(crate) line: Option<u32>,
}

impl RowKey {
    pub(crate) fn new(kind: RowKind, name: &str, target: &str) -> Self {
        Self {
            kind,
            name: name.into(),
            target: target.into(),
            labels: Labels::default(),
            line: None,
        }
    }

    /// The `(overflow)` row itself.
    pub(crate) fn overflow() -> Self {
        Self::new(RowKind::Overflow, "(overflow)", "")
    }

    pub(crate) fn is_overflow(&self) -> bool {
        self.kind == RowKind::Overflow && &*self.name == "(overflow)"
    }

    /// The key that all rows of this span have in common, whatever their labels and line.
    pub(crate) fn bare(&self) -> Self {
        Self::new(self.kind, &self.name, &self.target)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Labels {
    /// Fields and their values.
    Values(Vec<(Box<str>, Box<str>)>),
    /// Any values past the limit on distinct labels.
    Others,
}

impl Labels {
    pub(crate) fn values(&self) -> impl Iterator<Item = (&str, &str)> {
        let values = match self {
            Self::Values(values) => values.as_slice(),
            Self::Others => &[],
        };
        values.iter().map(|(field, value)| (&**field, &**value))
    }
}

impl Default for Labels {
    fn default() -> Self {
        Self::Values(Vec::new())
    }
}

/// `{field=value,other=value}`, or nothing if there are no labels.
impl fmt::Display for Labels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Others => f.write_str("{…}"),
            Self::Values(values) if values.is_empty() => Ok(()),
            Self::Values(values) => {
                for (position, (field, value)) in values.iter().enumerate() {
                    let lead = if position == 0 { '{' } else { ',' };
                    write!(f, "{lead}{field}={value}")?;
                }
                f.write_str("}")
            }
        }
    }
}

/// Where a span stands in the source. It displays as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub(crate) file: Arc<str>,
    pub(crate) line: u32,
}

impl Location {
    /// The source file, as the compiler named it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line in that file, from 1.
    pub fn line(&self) -> u32 {
        self.line
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
