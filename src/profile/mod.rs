//! Immutable results and their transforms. Nothing here knows of `tracing`.

mod bad_end;
mod bands;
pub(crate) mod bounds;
mod call;
mod conventions;
#[cfg(feature = "export")]
mod critical_path;
mod distribution;
mod figures;
mod flat;
mod fold;
mod histogram;
mod kept;
mod key;
mod merge;
mod names;
mod outcome;
mod row;
mod row_name;
mod run;
mod since;
mod split;
mod threads;
mod time_of_day;
mod tree;
mod usage;
mod wait;

use std::{fmt, sync::Arc, time::Duration};

pub(crate) use bad_end::BadEnd;
pub use bands::{Band, BandPart};
pub(crate) use bands::{BandIndex, Breakdown, Cohort, CohortKey, CohortWait, Cohorts, Part};
pub use call::Call;
pub(crate) use conventions::{ACQUIRE_TARGET, QUERY_TARGET, ROUTE_LABEL, STATUS_OUTCOME};
pub use distribution::Distribution;
pub(crate) use figures::Figures;
pub(crate) use flat::Edge;
pub(crate) use histogram::Histogram;
pub(crate) use kept::{CallNode, CallState, CallTree, FieldValue, KeptCalls};
pub(crate) use key::Labels;
pub use key::{Location, RowKey, RowKind};
#[cfg(feature = "cli")]
pub(crate) use merge::Merger;
#[cfg(feature = "export")]
pub(crate) use names::{number_lookalikes, tell_apart};
pub(crate) use outcome::{Outcome, Outcomes};
pub use row::Row;
pub(crate) use row_name::RowName;
pub(crate) use run::{Limits, Measured, Process, Run, limit};
pub(crate) use split::{Split, scaled};
pub use threads::ThreadShare;
pub(crate) use threads::{Share, Thread, ThreadName};
pub(crate) use tree::TreeBuilder;
pub(crate) use usage::Usage;
pub use usage::{Cpu, Memory};
pub(crate) use wait::{Blame, Waited, Waits};
pub use wait::{Cause, Wait};

/// Sums of nanoseconds. 100,000 idle connections overflow 64 bits of Waiting in two days.
pub(crate) type Nanos = u128;

/// What was recorded up to some moment: a tree of [`Row`]s.
///
/// A profile never changes and is cheap to clone. [`Display`](fmt::Display) gives the default
/// table, and [`Profile::display`] any other view.
///
/// ```
/// let subscriber = tracing_timetree::builder().subscriber();
/// let handle = subscriber.handle();
/// tracing::subscriber::with_default(subscriber, || {
///     let _compile = tracing::info_span!("compile").entered();
///     for _ in 0..3 {
///         tracing::info_span!("parse").in_scope(|| { /* work */ });
///     }
/// });
///
/// let profile = handle.snapshot();
/// let parse = profile.get(&["compile", "parse"]).unwrap();
/// assert_eq!(parse.calls(), 3);
/// println!("p99 of parse: {:?}", parse.latency().quantile(0.99));
/// ```
#[derive(Clone)]
pub struct Profile(Arc<Contents>);

struct Contents {
    run: Run,
    /// In depth-first order, siblings by first entry.
    nodes: Vec<Node>,
    kept: KeptCalls,
    /// Empty if no row is blamed for a wait.
    blamed: row_name::RowFinder,
    cohorts: Cohorts,
}

struct Node {
    key: Arc<RowKey>,
    display_name: String,
    parent: Option<usize>,
    depth: usize,
    /// The index after this row's last descendant.
    subtree_end: usize,
    children_critical: Nanos,
    /// Boxed, so that a large tree is put in order without a second copy of its figures.
    figures: Box<Figures>,
}

impl Profile {
    /// The wall time that the profile covers: since recording began or was reset, less pauses.
    pub fn total(&self) -> Duration {
        duration(self.run().total)
    }

    /// The row at a path of [display names](Row::display_name), such as
    /// `&["compile", "parse{file=a.ml}"]`.
    pub fn get(&self, path: &[&str]) -> Option<Row<'_>> {
        let (first, rest) = path.split_first()?;
        let top = self.top_rows().find(|row| row.display_name() == *first)?;
        rest.iter().try_fold(top, |row, name| {
            row.children().find(|child| child.display_name() == *name)
        })
    }

    /// Every row, depth first: a parent comes before its children, and siblings stand in order of
    /// first entry. Recursion is as it happened; [`Profile::folded`] folds it.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + DoubleEndedIterator {
        (0..self.0.nodes.len()).map(|index| self.row(index))
    }

    /// The rows that have no parent, in order of first entry.
    pub fn top_rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.siblings(0, self.0.nodes.len())
    }

    /// Whether it has no rows.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.0.nodes.is_empty()
    }

    pub(crate) fn empty() -> Self {
        TreeBuilder::default().finish(Run::default())
    }

    pub(crate) fn run(&self) -> &Run {
        &self.0.run
    }

    pub(crate) fn kept(&self) -> &KeptCalls {
        &self.0.kept
    }

    pub(crate) fn cohorts(&self) -> &Cohorts {
        &self.0.cohorts
    }

    pub(crate) fn row(&self, index: usize) -> Row<'_> {
        Row::new(self, index)
    }

    pub(crate) fn row_of(&self, name: &RowName) -> Option<Row<'_>> {
        Some(self.row(self.0.blamed.find(name)?))
    }

    fn siblings(&self, first: usize, end: usize) -> impl Iterator<Item = Row<'_>> {
        let within = move |index: usize| (index < end).then_some(index);
        std::iter::successors(within(first), move |&index| {
            within(self.0.nodes[index].subtree_end)
        })
        .map(|index| self.row(index))
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile")
            .field("total", &self.total())
            .field("rows", &self.rows().collect::<Vec<_>>())
            .finish()
    }
}

fn duration(nanos: Nanos) -> Duration {
    const SECOND: Nanos = 1_000_000_000;
    u64::try_from(nanos / SECOND).map_or(Duration::MAX, |seconds| {
        Duration::new(seconds, (nanos % SECOND) as u32)
    })
}
