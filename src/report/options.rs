//! The display settings. The parser in `settings` fills them in.

use super::{
    column::Column,
    value::{Basis, MILLION},
    view::{Sort, View},
};
use crate::{profile::Nanos, text::Medium};

/// How [`Profile::display`](crate::Profile::display) shows a profile: which views, rows and columns.
///
/// It is parsed from the display settings, written as in the variable `TIMETREE`, or built with
/// [methods](ReportOptions::with_views). The default is the tree view, without colour and with
/// no name cut short.
///
/// ```
/// use tracing_timetree::ReportOptions;
///
/// let options: ReportOptions = "view=flat, sort=time, min=1ms".parse()?;
/// assert_ne!(options, ReportOptions::default());
///
/// let error = "sort=size".parse::<ReportOptions>().unwrap_err();
/// assert_eq!(
///     error.to_string(),
///     "bad setting `sort=size`: expected first, time, self, calls, p99, max, critical, \
///      entry_max, entry_p99, errors, cancelled or name",
/// );
/// # Ok::<(), tracing_timetree::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReportOptions {
    pub(crate) views: Vec<View>,
    /// `None` leaves it to the view, as for `rows` and `columns`.
    pub(crate) sort: Option<Sort>,
    pub(crate) min: Option<Threshold>,
    pub(crate) depth: usize,
    pub(crate) rows: Option<usize>,
    pub(crate) focus: Option<String>,
    pub(crate) percent: Basis,
    pub(crate) recursion: Recursion,
    pub(crate) columns: Option<Vec<Column>>,
    /// `None` leaves it to the stream, as for `width`.
    pub(crate) color: Option<bool>,
    pub(crate) width: Option<usize>,
    pub(crate) ascii: bool,
    pub(crate) findings: bool,
    pub(crate) quiet: bool,
}

impl Default for ReportOptions {
    fn default() -> Self {
        Self {
            views: vec![View::Tree],
            sort: None,
            min: None,
            depth: usize::MAX,
            rows: None,
            focus: None,
            percent: Basis::Time,
            recursion: Recursion::Fold,
            columns: None,
            color: None,
            width: None,
            ascii: false,
            findings: true,
            quiet: false,
        }
    }
}

impl ReportOptions {
    /// These options, with the colour and width that suit standard output.
    ///
    /// A terminal gets colour and a table that fits it; a file or pipe gets neither. The variables
    /// `NO_COLOR`, `CLICOLOR` and `CLICOLOR_FORCE` are honoured. An explicit `color` or `width`
    /// stays.
    ///
    /// ```
    /// # let profile = tracing_timetree::builder().layer().handle().snapshot();
    /// let options = tracing_timetree::ReportOptions::default().for_stdout();
    /// print!("{}", profile.display(&options));
    /// ```
    #[must_use]
    pub fn for_stdout(&self) -> Self {
        self.for_stream(Medium::of_stdout())
    }

    /// As [`ReportOptions::for_stdout`], for standard error.
    #[must_use]
    pub fn for_stderr(&self) -> Self {
        self.for_stream(Medium::of_stderr())
    }

    fn for_stream(&self, stream: Medium) -> Self {
        Self {
            color: self.color.or(Some(stream.color)),
            width: self.width.or(stream.width),
            ..self.clone()
        }
    }

    pub(crate) fn is_quiet(&self) -> bool {
        self.quiet
    }

    /// The setting `min`, in nanoseconds.
    pub(crate) fn least_time(&self, total: Nanos) -> Nanos {
        match self.min {
            None => 0,
            Some(Threshold::Nanos(nanos)) => nanos.into(),
            Some(Threshold::Share(share)) => {
                total.saturating_mul(share.into()).div_ceil(MILLION.into())
            }
        }
    }

    pub(crate) fn medium(&self) -> Medium {
        Medium {
            width: self.width,
            color: self.color == Some(true),
            ascii: self.ascii,
        }
    }
}

/// The values of the setting `color`. `None` leaves it to the stream.
pub(crate) const COLORS: &[(&str, Option<bool>)] = &[
    ("auto", None),
    ("always", Some(true)),
    ("never", Some(false)),
];

/// The least time that a row needs to be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Threshold {
    Nanos(u64),
    /// In millionths of Total.
    Share(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Recursion {
    Fold,
    Keep,
}

impl Recursion {
    pub(crate) const NAMED: &[(&str, Self)] = &[("fold", Self::Fold), ("keep", Self::Keep)];
}
