//! Where text will be shown: how wide, and whether in colour.

#[cfg(unix)]
use std::os::fd::AsFd as Handle;
#[cfg(windows)]
use std::os::windows::io::AsHandle as Handle;
use std::{
    borrow::Cow,
    fmt::{self, Write},
    io,
};

use anstream::{AutoStream, ColorChoice, stream::RawStream};
use anstyle::Style;

use super::{
    apart::cut_apart,
    display::{escape, shorten, wrap},
    units::count,
};

/// A file or a pipe has no width, but is mostly read in a window of about this many cells.
pub(crate) const CUSTOMARY_WIDTH: usize = 120;

/// How the text will be shown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Medium {
    pub(crate) width: Option<usize>,
    pub(crate) color: bool,
    pub(crate) ascii: bool,
}

impl Medium {
    /// What suits standard output.
    pub(crate) fn of_stdout() -> Self {
        Self {
            width: terminal_width(io::stdout()),
            color: wants_color(&io::stdout()),
            ascii: false,
        }
    }

    /// What suits standard error.
    pub(crate) fn of_stderr() -> Self {
        Self {
            width: terminal_width(io::stderr()),
            color: wants_color(&io::stderr()),
            ascii: false,
        }
    }

    /// Our own `text`, without the micro sign if only ASCII will do.
    pub(crate) fn plain(self, text: String) -> String {
        if self.ascii && !text.is_ascii() {
            text.replace('µ', "u")
        } else {
            text
        }
    }

    pub(crate) fn ellipsis(self) -> &'static str {
        if self.ascii { "..." } else { "…" }
    }

    /// What follows the name of several calls taken together: ` ×40`.
    pub(crate) fn times(self, calls: u64) -> String {
        format!(" {}{}", if self.ascii { 'x' } else { '×' }, count(calls))
    }

    /// Any `text`, escaped, indented and wrapped to `cells`. A word that is longer than a line is cut
    /// only if there is a width to fit.
    pub(crate) fn paragraph(self, text: &str, indent: usize, cells: usize) -> Vec<String> {
        let room = self
            .width
            .map_or(usize::MAX, |cells| cells.saturating_sub(indent));
        let fit = |line: String| " ".repeat(indent) + &shorten(&line, room, self.ellipsis());
        wrap(&escape(text), cells.saturating_sub(indent))
            .into_iter()
            .map(fit)
            .collect()
    }

    /// A field's value, with the ellipsis in ASCII if need be, where we cut it.
    pub(crate) fn label(self, value: &str) -> Cow<'_, str> {
        let is_digest = |end: &str| {
            (end.strip_prefix('#')).is_some_and(|it| it.bytes().all(|b| b.is_ascii_alphanumeric()))
        };
        match value.rsplit_once('…') {
            Some((start, end)) if self.ascii && (end.is_empty() || is_digest(end)) => {
                format!("{start}...{end}").into()
            }
            _ => value.into(),
        }
    }

    /// A user's `names`, escaped and cut so that a footnote can wrap around each.
    pub(crate) fn mention(self, names: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
        let cells = self.width.map_or(usize::MAX, |cells| cells / 2);
        cut_apart(names.into_iter().map(|name| (name, cells)), self.ellipsis())
    }

    /// Writes footnotes, wrapped to the width if there is one.
    pub(crate) fn write_notes(self, out: &mut impl Write, notes: &[String]) -> fmt::Result {
        let style = self.style(Style::new().dimmed());
        (notes.iter())
            .flat_map(|note| wrap(&escape(note), self.width.unwrap_or(usize::MAX)))
            .try_for_each(|line| writeln!(out, "{style}{line}{style:#}"))
    }

    pub(crate) fn style(self, style: Style) -> Style {
        if self.color { style } else { Style::new() }
    }
}

/// The one decision on colour, for every report, help text and error.
fn wants_color(stream: &impl RawStream) -> bool {
    let is_wanted = AutoStream::choice(stream) != ColorChoice::Never;
    if is_wanted {
        // A Windows console reads escapes only once it is told to.
        let _ = anstyle_query::windows::enable_ansi_colors();
    }
    is_wanted
}

#[cfg(any(unix, windows))]
fn terminal_width(stream: impl Handle) -> Option<usize> {
    terminal_size::terminal_size_of(stream).map(|(width, _)| width.0.into())
}

#[cfg(not(any(unix, windows)))]
fn terminal_width<S>(_: S) -> Option<usize> {
    None
}
