//! Why a row's calls waited, and for whom.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::Duration,
};

use super::{Call, Figures, Nanos, Profile, Row, RowKey, duration, limit, split::fraction_of};

/// Why calls did not get on. See [`Row::waits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cause {
    /// Part of Self: the thread slept in the kernel, as in blocking I/O, a mutex or `thread::sleep`.
    Asleep,
    /// Part of Self: the thread could run and had no core, on an overloaded or throttled machine. Only
    /// Linux tells this from `Asleep`.
    Preempted,
    /// The task was woken, or had just been spawned, and waited for its turn.
    Ready,
    /// The task was ready or due while a long poll held the executor's thread.
    Stalled,
    /// A call of another row ended the wait: it held the lock or the connection, or sent the message.
    Woken,
    /// A timer, I/O, or code outside all spans ended the wait.
    External,
}

impl Cause {
    /// Whether it explains Self, and not waiting.
    pub(crate) fn is_of_self(self) -> bool {
        matches!(self, Self::Asleep | Self::Preempted)
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Asleep => "asleep",
            Self::Preempted => "preempted",
            Self::Ready => "ready",
            Self::Stalled => "stalled",
            Self::Woken => "woken",
            Self::External => "external",
        }
    }
}

/// The time that a row's calls lost to one cause, from [`Row::waits`].
#[derive(Clone, Copy)]
pub struct Wait<'a> {
    profile: &'a Profile,
    blame: &'a Blame,
    waited: Waited,
}

impl<'a> Wait<'a> {
    /// What kind of wait it is.
    #[must_use]
    pub fn cause(&self) -> Cause {
        self.blame.cause
    }

    /// The row that made the calls wait, for [`Cause::Woken`] and [`Cause::Stalled`]. It is `None` for
    /// a stall by code outside all spans, and for the smallest of over 32 waits of a row.
    #[must_use]
    pub fn by(&self) -> Option<Row<'a>> {
        self.profile.row_of(self.blame.by.as_ref()?)
    }

    /// The sum over the row's calls.
    #[must_use]
    pub fn time(&self) -> Duration {
        duration(self.waited.time)
    }

    pub(crate) fn nanos(&self) -> Nanos {
        self.waited.time
    }

    /// How many calls waited so. For a cause of Self, how often the thread did.
    pub(crate) fn calls(&self) -> u64 {
        self.waited.calls
    }

    #[cfg(feature = "json")]
    pub(crate) fn blame(&self) -> &'a Blame {
        self.blame
    }
}

impl fmt::Debug for Wait<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wait")
            .field("cause", &self.cause())
            .field("by", &self.by().map(|row| row.display_name()))
            .field("time", &self.time())
            .finish()
    }
}

impl<'a> Row<'a> {
    /// Why its calls waited, the largest first.
    ///
    /// [`Cause::Asleep`] and [`Cause::Preempted`] add up to no more than [Self](Row::self_time), and the
    /// others to no more than the [own waiting](Row::own_waiting). What is not known has no cause. Most
    /// waits of a future have one only beneath [`timed`](crate::timed).
    pub fn waits(&self) -> impl Iterator<Item = Wait<'a>> + use<'a> {
        let profile = self.profile();
        let mut waits: Vec<Wait> = (self.figures().waits.iter())
            .map(|(blame, &waited)| Wait {
                profile,
                blame,
                waited,
            })
            .collect();
        let position = |wait: &Wait| wait.by().map(|row| row.index());
        waits.sort_by_cached_key(|wait| (Reverse(wait.nanos()), wait.cause(), position(wait)));
        waits.into_iter()
    }

    pub(crate) fn time_lost_to(&self, cause: Cause) -> Nanos {
        let waits = self.figures().waits.iter();
        let times = waits.filter(|(blame, _)| blame.cause == cause);
        times.fold(0, |sum, (_, waited)| sum.saturating_add(waited.time))
    }
}

impl<'a> Call<'a> {
    /// The cause of most of its own waiting.
    pub(crate) fn blame(&self) -> Option<&'a Blame> {
        self.node().blame.as_deref()
    }
}

pub(crate) type Waits = BTreeMap<Blame, Waited>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Blame {
    pub(crate) cause: Cause,
    pub(crate) by: Option<RowName>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Waited {
    pub(crate) time: Nanos,
    pub(crate) calls: u64,
}

impl Waited {
    pub(crate) fn add(&mut self, other: Self) {
        self.time = self.time.saturating_add(other.time);
        self.calls = self.calls.saturating_add(other.calls);
    }
}

/// Names a row in any profile that has its path, so that no transform has to renumber it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RowName {
    pub(crate) key: Arc<RowKey>,
    hash_of_path: u64,
}

impl RowName {
    /// The names of rows of which each has its parent before it.
    pub(crate) fn of_all<'a>(
        rows: impl Iterator<Item = (Option<usize>, &'a Arc<RowKey>)>,
    ) -> Vec<Self> {
        let mut names: Vec<Self> = Vec::new();
        for (parent, key) in rows {
            let mut hasher = DefaultHasher::new();
            (parent.map(|parent| names[parent].hash_of_path), key).hash(&mut hasher);
            names.push(Self {
                key: Arc::clone(key),
                hash_of_path: hasher.finish(),
            });
        }
        names
    }
}

/// Finds the rows that are blamed.
#[derive(Default)]
pub(super) struct RowFinder {
    names: Vec<RowName>,
    by_path: HashMap<u64, usize>,
    by_key: HashMap<Arc<RowKey>, usize>,
}

impl RowFinder {
    pub(super) fn new(names: Vec<RowName>) -> Self {
        let numbered = || names.iter().enumerate().rev();
        Self {
            by_path: numbered().map(|(row, it)| (it.hash_of_path, row)).collect(),
            by_key: numbered().map(|(row, it)| (it.key.clone(), row)).collect(),
            names,
        }
    }

    /// Folding and flattening change a row's path, and leave its key.
    pub(super) fn find(&self, name: &RowName) -> Option<usize> {
        let row = self.by_path.get(&name.hash_of_path);
        row.or_else(|| self.by_key.get(&name.key)).copied()
    }

    fn present_name(&self, name: RowName) -> RowName {
        self.find(&name).map_or(name, |row| self.names[row].clone())
    }
}

impl Figures {
    pub(super) fn add_waits(&mut self, other: &Self) {
        for (blame, &waited) in &other.waits {
            self.waits.entry(blame.clone()).or_default().add(waited);
        }
    }

    pub(super) fn subtract_waits(&mut self, before: &Self) {
        for (blame, waited) in &mut self.waits {
            let before = before.waits.get(blame).copied().unwrap_or_default();
            waited.time = waited.time.saturating_sub(before.time);
            waited.calls = waited.calls.saturating_sub(before.calls);
        }
    }

    /// Leaves one wait for each cause and row, within the limit, and within the time that they explain.
    pub(super) fn settle_waits(&mut self, rows: &RowFinder) {
        let mut all: Vec<_> = std::mem::take(&mut self.waits).into_iter().collect();
        all.sort_by_key(|(_, waited)| Reverse(waited.time));
        let mut named = 0;
        for (Blame { cause, by }, waited) in all {
            named += usize::from(by.is_some());
            let by = by.filter(|_| named <= limit::WAITS_PER_ROW);
            let by = by.map(|name| rows.present_name(name));
            self.waits
                .entry(Blame { cause, by })
                .or_default()
                .add(waited);
        }
        for (is_of_self, whole) in [(true, self.self_time), (false, self.split.own_waiting)] {
            let is_part = |blame: &Blame| blame.cause.is_of_self() == is_of_self;
            let parts = self.waits.iter().filter(|(blame, _)| is_part(blame));
            let sum = parts.fold(0, |sum: Nanos, (_, it)| sum.saturating_add(it.time));
            let mut left = whole;
            for (_, waited) in self.waits.iter_mut().filter(|(blame, _)| is_part(blame)) {
                waited.time = fraction_of(waited.time, whole, sum).min(left);
                left -= waited.time;
            }
        }
        self.waits.retain(|_, waited| waited.time > 0);
    }
}
