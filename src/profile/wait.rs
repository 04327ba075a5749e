//! Why a row's calls waited, and for whom.

use std::{cmp::Reverse, collections::BTreeMap, fmt, time::Duration};

use super::{
    Call, Figures, Nanos, Row, RowName, duration, limit, row_name::RowFinder, split::fraction_of,
};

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

/// The time that calls lost to one cause, from [`Row::waits`] or [`Band::waits`](crate::Band::waits).
#[derive(Clone, Copy)]
pub struct Wait<'a> {
    pub(crate) cause: Cause,
    pub(crate) by: Option<Row<'a>>,
    pub(crate) time: Nanos,
    /// How many calls waited so, or for a cause of Self how often the thread did. A band does not know.
    pub(crate) calls: u64,
}

impl<'a> Wait<'a> {
    /// What kind of wait it is.
    #[must_use]
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The row that made the calls wait, for [`Cause::Woken`] and [`Cause::Stalled`]. It is `None` for
    /// a stall by code outside all spans, and for the smallest of over 32 waits of a row.
    #[must_use]
    pub fn by(&self) -> Option<Row<'a>> {
        self.by
    }

    /// The sum over the calls.
    #[must_use]
    pub fn time(&self) -> Duration {
        duration(self.time)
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
            .map(|(blame, waited)| Wait {
                cause: blame.cause,
                by: blame.by.as_ref().and_then(|name| profile.row_of(name)),
                time: waited.time,
                calls: waited.calls,
            })
            .collect();
        let position = |wait: &Wait| wait.by().map(|row| row.index());
        waits.sort_by_cached_key(|wait| (Reverse(wait.time), wait.cause(), position(wait)));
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
