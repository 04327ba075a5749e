//! The display settings as methods.

use std::time::Duration;

use super::{
    column::Column,
    options::{Recursion, ReportOptions, Threshold},
    value::{Basis, millionths},
    view::{Sort, View},
};

/// Each method stands for the display setting that it names.
///
/// ```
/// use std::time::Duration;
/// use tracing_timetree::{Column, ReportOptions, Sort, View};
///
/// let options = ReportOptions::default()
///     .with_views([View::Tree, View::Slowest])
///     .with_columns([Column::OfLatency, Column::percentile(99.9)])
///     .with_sort(Sort::By(Column::Critical))
///     .with_min(Duration::from_millis(1));
///
/// let settings = "view=tree, view=slowest, columns=of_latency+p99.9, sort=critical, min=1ms";
/// assert_eq!(options, settings.parse()?);
/// # Ok::<(), tracing_timetree::Error>(())
/// ```
impl ReportOptions {
    /// `view`: shows these views, in this order. Without any, it is the tree.
    #[must_use]
    pub fn with_views(mut self, views: impl IntoIterator<Item = View>) -> Self {
        self.views = distinct(views).unwrap_or_else(|| Self::default().views);
        self
    }

    /// `columns`: shows exactly these, in this order. Without any, the view chooses.
    #[must_use]
    pub fn with_columns(mut self, columns: impl IntoIterator<Item = Column>) -> Self {
        self.columns = distinct(columns);
        self
    }

    /// `sort`: the order of siblings.
    #[must_use]
    pub fn with_sort(mut self, sort: Sort) -> Self {
        self.sort = Some(sort);
        self
    }

    /// `min`: folds the rows below this time into `(N more)`.
    ///
    /// It tests a row's sum, so 10,000 calls of 20 µs pass `min=100us`. A row counts with the largest
    /// figure in its subtree, so the short parent of a long task stays.
    #[must_use]
    pub fn with_min(mut self, least: Duration) -> Self {
        let nanos = least.as_nanos().try_into().unwrap_or(u64::MAX);
        self.min = Some(Threshold::Nanos(nanos));
        self
    }

    /// `min`, as a percentage of Total: `0.5` is `min=0.5%`. One below zero, or NaN, counts as zero.
    #[must_use]
    pub fn with_min_percent(mut self, percent: f64) -> Self {
        self.min = Some(Threshold::Share(millionths(percent)));
        self
    }

    /// `rows`: keeps so many rows, and at least one. `usize::MAX` keeps all.
    ///
    /// It picks by Time and by Critical in turn, and the lines `(N more)` count as rows.
    #[must_use]
    pub fn with_rows(mut self, rows: usize) -> Self {
        self.rows = Some(rows.max(1));
        self
    }

    /// `depth`: shows so many levels, and at least the top one.
    #[must_use]
    pub fn with_depth(mut self, levels: usize) -> Self {
        self.depth = levels.max(1);
        self
    }

    /// `focus`: shows only the subtrees of the span with this name.
    #[must_use]
    pub fn with_focus(mut self, name: impl Into<String>) -> Self {
        self.focus = Some(name.into());
        self
    }

    /// `percent=elapsed`: takes % parent and % total of Time + Waiting rather than of Time.
    #[must_use]
    pub fn with_percent_of_elapsed(mut self, on: bool) -> Self {
        self.percent = if on { Basis::Elapsed } else { Basis::Time };
        self
    }

    /// `recursion`: whether recursive calls are folded into the outermost row, as by default.
    #[must_use]
    pub fn with_recursion_folded(mut self, on: bool) -> Self {
        self.recursion = if on { Recursion::Fold } else { Recursion::Keep };
        self
    }

    /// `findings`: whether the tree is followed by `Where to look`, as by default.
    #[must_use]
    pub fn with_findings(mut self, on: bool) -> Self {
        self.findings = on;
        self
    }

    /// `color=always` or `color=never`, whatever the stream.
    #[must_use]
    pub fn with_color(mut self, on: bool) -> Self {
        self.color = Some(on);
        self
    }

    /// `width`: fits the report to so many cells, whatever the stream. `usize::MAX` is `width=off`.
    ///
    /// It indents less, drops the least important columns, and shortens names.
    #[must_use]
    pub fn with_width(mut self, cells: usize) -> Self {
        self.width = Some(cells.max(1));
        self
    }

    /// `ascii`: writes units, ellipses and charts in ASCII.
    #[must_use]
    pub fn with_ascii(mut self, on: bool) -> Self {
        self.ascii = on;
        self
    }
}

/// Each item once, or `None` if there are none.
fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Option<Vec<T>> {
    let mut list = Vec::new();
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
    (!list.is_empty()).then_some(list)
}
