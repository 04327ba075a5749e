use std::{fmt, sync::Arc, time::Duration};

use super::{
    Call, Cpu, Distribution, Figures, Location, Memory, Nanos, Node, Profile, RowKey, RowKind,
    Split, ThreadShare, duration,
};

/// One line of a [`Profile`]: all calls of a span along one path from the top.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    profile: &'a Profile,
    index: usize,
}

impl<'a> Row<'a> {
    /// The span's name, without labels.
    pub fn name(&self) -> &'a str {
        &self.key().name
    }

    /// The name in the table: `name{field=value}`, with `@target` or `:line` added only where
    /// siblings would look alike. No two siblings have the same. Control characters are not escaped.
    pub fn display_name(&self) -> &'a str {
        &self.node().display_name
    }

    /// The span's target, by default its module. It is empty for a row that is no `tracing` span.
    pub fn target(&self) -> &'a str {
        &self.key().target
    }

    /// The fields chosen by the setting `field`, each with its value.
    pub fn labels(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.key().labels.values()
    }

    /// Whether this is a span of the program or one of the crate's own rows.
    pub fn kind(&self) -> RowKind {
        self.key().kind
    }

    /// What tells this row from its siblings, in this profile and in any other.
    pub fn key(&self) -> &'a RowKey {
        &self.node().key
    }

    /// Where the span stands in the source; one of the places, if several share the row.
    pub fn location(&self) -> Option<&'a Location> {
        self.figures().location.as_ref()
    }

    /// Whether an entry began while the parent span was not entered on that thread, as in a worker
    /// or a spawned task. Such time is not part of the parent's.
    pub fn is_detached(&self) -> bool {
        self.figures().detached
    }

    /// Whether [`Profile::folded`] or [`Profile::flat`] found this row in a cycle of calls.
    pub fn is_recursive(&self) -> bool {
        self.figures().recursive
    }

    /// The row above, or `None` at the top level.
    pub fn parent(&self) -> Option<Row<'a>> {
        Some(self.profile.row(self.node().parent?))
    }

    /// The rows above: the parent first, the top-level row last.
    pub fn ancestors(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        std::iter::successors(self.parent(), Row::parent)
    }

    /// The number of [ancestors](Row::ancestors): 0 at the top level.
    #[must_use]
    pub fn depth(&self) -> usize {
        self.node().depth
    }

    /// The rows directly below, in order of first entry.
    pub fn children(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        self.profile
            .siblings(self.index + 1, self.node().subtree_end)
    }

    /// The spans that were entered at least once. A future polled 50 times is one call.
    pub fn calls(&self) -> u64 {
        self.figures().calls
    }

    /// The intervals from an enter to its exit. A future polled 50 times and then dropped has 51.
    pub fn entries(&self) -> u64 {
        self.figures().entries()
    }

    /// The calls that were entered at the moment of the snapshot. They count with their time so far.
    pub fn running(&self) -> u64 {
        self.figures().running
    }

    /// The sum of all entries, over all threads.
    pub fn time(&self) -> Duration {
        duration(self.figures().time)
    }

    /// The time during which the span was the most recently entered one on its thread.
    pub fn self_time(&self) -> Duration {
        duration(self.figures().self_time)
    }

    /// The part of each call's latency during which it was entered on no thread: for a future, the
    /// time that it awaited.
    pub fn waiting(&self) -> Duration {
        duration(self.figures().waiting)
    }

    /// One sample per call: from its first entry until its caller stopped waiting for it.
    pub fn latency(&self) -> &'a Distribution {
        &self.figures().latency
    }

    /// One sample per entry: a poll, or one use of a span that is kept and entered again.
    pub fn entry_time(&self) -> &'a Distribution {
        &self.figures().entry_time
    }

    /// The part of its parents' latency that the row's calls were waited for: its share of the
    /// critical path. Of children that ran side by side, only the one that ended last has a share.
    ///
    /// `None` at the top level, under `explain=off`, and in a profile that was saved without it.
    #[must_use]
    pub fn critical(&self) -> Option<Duration> {
        self.parent().and(self.split(|split| split.critical))
    }

    /// The part of its calls' latency that is no child's [`critical`](Row::critical) share. A task
    /// that runs on in the span after its parent has stopped waiting for it is not part of that.
    ///
    /// `None` under `explain=off`, and in a profile that was saved without it.
    #[must_use]
    pub fn own_latency(&self) -> Option<Duration> {
        self.split(|split| split.own_latency)
    }

    /// The part of [`own_latency`](Row::own_latency) beyond Self, call by call: a wait for a lock, a
    /// pool, a channel, the scheduler, or an await with no span.
    ///
    /// `None` under `explain=off`, and in a profile that was saved without it.
    #[must_use]
    pub fn own_waiting(&self) -> Option<Duration> {
        self.split(|split| split.own_waiting)
    }

    /// The calls that failed, by the first of these that applies: the field `otel.status_code`, an HTTP
    /// status (500 and above fail), a panic, or an ERROR event in that span itself.
    ///
    /// Version 0.1 did not count them, so the calls in a profile that it saved add none.
    #[must_use]
    pub fn errors(&self) -> u64 {
        self.figures().failed.count()
    }

    /// The calls that were dropped in the middle of a wait, as when a client hangs up. Each is one of
    /// the row's calls, with its latency up to the drop. None of them is among the [errors](Row::errors).
    ///
    /// A profile that was saved before these were counted has none.
    #[must_use]
    pub fn cancelled(&self) -> u64 {
        self.figures().cancelled.count()
    }

    /// The row's slowest calls by latency, the slowest first: as many as the setting `slowest` keeps,
    /// by default five. A call that is [open](Call::is_open) counts with its latency so far.
    pub fn slowest(&self) -> impl Iterator<Item = Call<'a>> + use<'a> {
        let (profile, kept) = (self.profile, self.profile.kept());
        (kept.of_row(self.index).iter().take(kept.per_row)).map(|tree| Call::root_of(tree, profile))
    }

    /// CPU time, if the setting `cpu` was on.
    pub fn cpu(&self) -> Option<Cpu> {
        let measured = self.profile.run().measured;
        measured.cpu.then(|| Cpu {
            inclusive: self.figures().usage,
            own: self.figures().self_usage,
            split: measured.user_and_system,
        })
    }

    /// Allocations, if the global allocator was a [`CountingAllocator`](crate::CountingAllocator).
    pub fn memory(&self) -> Option<Memory> {
        self.profile.run().measured.memory.then(|| Memory {
            inclusive: self.figures().usage,
            own: self.figures().self_usage,
            peak_bytes: self.figures().peak_bytes,
        })
    }

    /// The part of each thread that ran this row. A merged profile has none.
    pub fn threads(&self) -> impl Iterator<Item = ThreadShare<'a>> + use<'a> {
        let threads = &self.profile.run().threads;
        self.figures().shares.iter().filter_map(|share| {
            let thread = threads.get(share.thread)?;
            Some(ThreadShare { thread, share })
        })
    }

    pub(super) fn new(profile: &'a Profile, index: usize) -> Self {
        Self { profile, index }
    }

    pub(crate) fn profile(&self) -> &'a Profile {
        self.profile
    }

    /// The position in [`Profile::rows`].
    pub(crate) fn index(&self) -> usize {
        self.index
    }

    /// [`Row::errors`], if every part of the profile counted them.
    #[cfg(feature = "export")]
    pub(crate) fn known_errors(&self) -> Option<u64> {
        (self.profile.run().measured.failures).then(|| self.errors())
    }

    /// The row itself, and then its ancestors.
    pub(crate) fn upwards(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        std::iter::once(*self).chain(self.ancestors())
    }

    /// Whether this row's time is part of that of an ancestor that `matches`.
    pub(crate) fn runs_within(&self, matches: impl Fn(Row) -> bool) -> bool {
        let enclosing = |inner: &Row<'a>| inner.parent().filter(|_| !inner.is_detached());
        std::iter::successors(enclosing(self), enclosing).any(matches)
    }

    pub(crate) fn descendants(
        &self,
    ) -> impl ExactSizeIterator<Item = Row<'a>> + DoubleEndedIterator + use<'a> {
        let profile = self.profile;
        (self.index + 1..self.node().subtree_end).map(|index| profile.row(index))
    }

    pub(crate) fn figures(&self) -> &'a Figures {
        &self.node().figures
    }

    pub(crate) fn shared_key(&self) -> &'a Arc<RowKey> {
        &self.node().key
    }

    fn split(&self, figure: fn(&Split) -> Nanos) -> Option<Duration> {
        (self.profile.run().measured.split).then(|| duration(figure(&self.figures().split)))
    }

    pub(super) fn node(&self) -> &'a Node {
        &self.profile.0.nodes[self.index]
    }
}

impl fmt::Debug for Row<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Row")
            .field("display_name", &self.display_name())
            .field("depth", &self.depth())
            .field("calls", &self.calls())
            .field("time", &self.time())
            .field("self_time", &self.self_time())
            .finish_non_exhaustive()
    }
}
