use std::{fmt, time::Duration};

use super::{CallNode, CallState, CallTree, Profile, Row};

/// One of a row's [slowest](Row::slowest) calls, or a call beneath one.
///
/// A tree holds up to 256 calls. Past that, the calls of each row are taken together as one `Call`,
/// whose [`count`](Call::count) tells how many they are, and whose times are their sums.
///
/// ```
/// let subscriber = tracing_timetree::builder().with_settings("capture=id")?.subscriber();
/// let handle = subscriber.handle();
/// tracing::subscriber::with_default(subscriber, || {
///     let _request = tracing::info_span!("request", id = 4711).entered();
///     tracing::info_span!("query").in_scope(|| { /* work */ });
/// });
///
/// let profile = handle.snapshot();
/// for query in profile.get(&["request", "query"]).unwrap().slowest() {
///     assert!(query.fields().eq([("id", "4711")]));
/// }
/// # Ok::<(), tracing_timetree::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Call<'a> {
    profile: &'a Profile,
    tree: &'a CallTree,
    index: usize,
}

impl<'a> Call<'a> {
    /// The row that counts this call.
    #[must_use]
    pub fn row(&self) -> Row<'a> {
        self.profile.row(self.node().row)
    }

    /// When it was first entered, counted from when recording began or was reset.
    #[must_use]
    pub fn start(&self) -> Duration {
        Duration::from_nanos(self.node().start)
    }

    /// From its first entry until its caller stopped waiting for it.
    #[must_use]
    pub fn latency(&self) -> Duration {
        Duration::from_nanos(self.node().latency)
    }

    /// The time during which it was the most recently entered span on its thread.
    #[must_use]
    pub fn self_time(&self) -> Duration {
        Duration::from_nanos(self.node().self_time)
    }

    /// Its share of its parent's latency, as in [`Row::critical`].
    #[must_use]
    pub fn critical(&self) -> Duration {
        Duration::from_nanos(self.node().critical)
    }

    /// How many calls this stands for: one, or more where they were taken together, or none for a
    /// span that was never entered but has descendants.
    #[must_use]
    pub fn count(&self) -> u64 {
        self.node().count
    }

    /// Whether it [failed](Row::errors), or any of the calls that it stands for.
    #[must_use]
    pub fn failed(&self) -> bool {
        self.node().failures > 0
    }

    /// Whether it was [cancelled](Row::cancelled), or any of the calls that it stands for.
    #[must_use]
    pub fn cancelled(&self) -> bool {
        self.node().cancellations > 0
    }

    /// Whether it had not closed by the snapshot, so that its times are those so far.
    #[must_use]
    pub fn is_open(&self) -> bool {
        self.node().state != CallState::Closed
    }

    /// The calls directly beneath, in order of start.
    pub fn children(&self) -> impl Iterator<Item = Call<'a>> + use<'a> {
        let parent = *self;
        (self.tree.children(self.index)).map(move |index| Self { index, ..parent })
    }

    /// The fields that the setting `capture` names, each with its value: those of the ancestors,
    /// the outermost first, and then the call's own.
    pub fn fields(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let index = self.index;
        let path = (self.tree.calls[..=index].iter().enumerate())
            .filter(move |(above, call)| index <= above + call.descendants);
        (self.tree.inherited.iter())
            .chain(path.flat_map(|(_, call)| &call.fields))
            .map(|(name, value)| (&**name, &**value))
    }

    pub(crate) fn root_of(tree: &'a CallTree, profile: &'a Profile) -> Self {
        let index = 0;
        Self {
            profile,
            tree,
            index,
        }
    }

    pub(crate) fn node(&self) -> &'a CallNode {
        &self.tree.calls[self.index]
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("row", &self.row().display_name())
            .field("start", &self.start())
            .field("latency", &self.latency())
            .field("count", &self.count())
            .finish_non_exhaustive()
    }
}
