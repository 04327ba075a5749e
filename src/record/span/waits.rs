//! The causes of one call's waits, until it ends and its own waiting is known.
//!
//! A call keeps 8 causes, in under 1 KB. A row keeps 32 that name a span.

use std::ops::Range;

use crate::{
    profile::{self, Cause, RowName},
    record::row::RowId,
};

/// An acquire can take this long with a connection at hand, since sqlx tests it first.
pub(crate) const LEAST_POOL_WAIT: u64 = 5_000_000;
/// The causes of a call past the usual two and so many stay unnamed.
const MOST_OTHERS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Blame {
    pub(crate) cause: Cause,
    pub(crate) by: Option<RowId>,
}

impl Blame {
    pub(crate) const READY: Self = Self::of(Cause::Ready);
    pub(crate) const EXTERNAL: Self = Self::of(Cause::External);

    pub(crate) const fn of(cause: Cause) -> Self {
        Self { cause, by: None }
    }

    /// As a profile has it.
    pub(crate) fn named(self, rows: &[RowName]) -> profile::Blame {
        profile::Blame {
            cause: self.cause,
            by: self.by.and_then(|row| rows.get(row.index()).cloned()),
        }
    }

    pub(crate) fn woken(by: RowId) -> Self {
        Self {
            cause: Cause::Woken,
            by: Some(by),
        }
    }
}

/// What must turn out true for a wait to count. The less sure come later, and are cut first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Condition {
    None,
    /// It is seen without `timed`, and counts if the call is a future.
    IsFuture,
    /// The wake may have been for a sibling. It counts if the call is not polled again.
    EndsNow,
    /// It counts if the call did not wait for a child that it had spawned.
    IsOwnWaiting,
}

#[derive(Clone)]
struct Waited {
    blame: Blame,
    condition: Condition,
    nanos: u64,
    /// The latest of the waits that `nanos` is the sum of.
    latest: Range<u64>,
}

impl Waited {
    const fn none(blame: Blame) -> Self {
        Self {
            blame,
            condition: Condition::None,
            nanos: 0,
            latest: 0..0,
        }
    }

    #[inline]
    fn add(&mut self, wait: Range<u64>) {
        if wait.start < wait.end {
            (self.nanos, self.latest) = (self.nanos + (wait.end - wait.start), wait);
        }
    }
}

#[derive(Clone)]
pub(crate) struct CallWaits {
    /// Nearly every wait has these two causes.
    ready: Waited,
    external: Waited,
    others: Vec<Waited>,
    /// Its last two waits that may have been for a pool. The later can be for the query itself.
    pool_waits: [Range<u64>; 2],
    /// Up to here its queries stand for its waits.
    pub(crate) explained_until: u64,
    /// Since when it has had a connection, as far as no query has told of that yet.
    pub(crate) connection_since: Option<u64>,
    /// Once the call has ended: the cause of most of its own waiting.
    pub(crate) main: Option<Blame>,
    /// How much of it, where `u16::MAX` is all.
    pub(crate) main_share: u16,
}

impl Default for CallWaits {
    fn default() -> Self {
        Self {
            ready: Waited::none(Blame::READY),
            external: Waited::none(Blame::EXTERNAL),
            others: Vec::new(),
            pool_waits: Default::default(),
            explained_until: 0,
            connection_since: None,
            main: None,
            main_share: 0,
        }
    }
}

impl CallWaits {
    pub(super) fn clear(&mut self) {
        (self.ready, self.external) = (Waited::none(Blame::READY), Waited::none(Blame::EXTERNAL));
        self.others.clear();
        self.pool_waits = Default::default();
        (self.explained_until, self.connection_since, self.main) = (0, None, None);
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Waited> {
        [&mut self.ready, &mut self.external]
            .into_iter()
            .chain(&mut self.others)
    }

    pub(crate) fn sum(&mut self) -> u64 {
        self.all().map(|it| it.nanos).sum()
    }

    /// Comes before the waits that a poll tells of.
    #[inline]
    pub(crate) fn begin_poll(&mut self) {
        let has_not_ended = |it: &mut Waited| it.condition == Condition::EndsNow;
        while self.others.pop_if(has_not_ended).is_some() {}
    }

    /// For a wait that a timer or I/O has ended, and the time from then until the poll. It declines if
    /// the call has had other waits, or queries since `from`.
    #[inline(always)]
    pub(crate) fn try_add_external(&mut self, from: u64, woken: u64, polled: u64) -> bool {
        if !self.others.is_empty() || self.explained_until > from {
            return false;
        }
        let woken = woken.max(from).min(polled);
        self.ready.add(woken..polled);
        self.external.add(from..woken);
        true
    }

    pub(crate) fn add(&mut self, blame: Blame, condition: Condition, wait: Range<u64>) {
        let is_same = |it: &&mut Waited| it.blame == blame && it.condition == condition;
        if let Some(known) = self.all().find(is_same) {
            return known.add(wait);
        }
        if !wait.is_empty() {
            self.add_new(blame, condition, wait);
        }
    }

    fn add_new(&mut self, blame: Blame, condition: Condition, latest: Range<u64>) {
        let nanos = latest.end - latest.start;
        if self.others.len() == MOST_OTHERS {
            let smallest = (0..MOST_OTHERS).min_by_key(|&at| self.others[at].nanos);
            match smallest.filter(|&at| self.others[at].nanos < nanos) {
                Some(at) => self.others.remove(at),
                None => return,
            };
        }
        self.others.push(Waited {
            blame,
            condition,
            nanos,
            latest,
        });
    }

    pub(crate) fn suspect_pool(&mut self, wait: Range<u64>) {
        if wait.end - wait.start >= LEAST_POOL_WAIT {
            self.pool_waits = [self.pool_waits[1].clone(), wait];
        }
    }

    /// The wait right before `start`, if it may have been for a pool. It forgets all such waits.
    pub(crate) fn take_wait_before(&mut self, start: u64) -> Option<Range<u64>> {
        let is_before = |it: &Range<u64>| (it.end..=it.end + LEAST_POOL_WAIT).contains(&start);
        let mut waits = std::mem::take(&mut self.pool_waits).into_iter();
        waits.rfind(|it| !it.is_empty() && is_before(it))
    }

    /// For a wait from [`CallWaits::take_wait_before`].
    pub(crate) fn blame_instead(&mut self, blame: Blame, wait: Range<u64>) {
        self.external.nanos = self.external.nanos.saturating_sub(wait.end - wait.start);
        self.add(blame, Condition::None, wait);
    }

    /// Moves the waits within a query, which has just ended, to that query.
    pub(crate) fn move_to(&mut self, query: &mut Self, during: Range<u64>) {
        self.explained_until = during.end;
        let mut unexplained = during.end - during.start;
        for waited in self.all() {
            let within = waited.latest.start.max(during.start)..waited.latest.end;
            let nanos = within.end.saturating_sub(within.start).min(waited.nanos);
            (waited.nanos, waited.latest) = (waited.nanos - nanos, 0..0);
            unexplained = unexplained.saturating_sub(nanos);
            // That the database took its time goes without saying.
            if matches!(waited.blame.cause, Cause::Ready | Cause::Stalled) {
                query.add(waited.blame, Condition::None, within);
            }
        }
        // A query can take several waits.
        for waited in self.all().filter(|it| it.blame == Blame::EXTERNAL) {
            waited.nanos = waited.nanos.saturating_sub(unexplained);
        }
    }

    /// Gives `count` each cause once, with its part of `own_waiting`.
    pub(crate) fn settle(
        &mut self,
        own_waiting: u64,
        holds: impl Fn(Condition) -> bool,
        mut count: impl FnMut(Blame, u64),
    ) {
        let mut left = own_waiting;
        let mut cut = |waited: &mut Waited| {
            let most = if holds(waited.condition) { left } else { 0 };
            waited.nanos = waited.nanos.min(most);
            left -= waited.nanos;
        };
        self.others.sort_unstable_by_key(|it| it.condition);
        let sure = self
            .others
            .partition_point(|it| it.condition == Condition::None);
        cut(&mut self.ready);
        self.others[..sure].iter_mut().for_each(&mut cut);
        cut(&mut self.external);
        self.others[sure..].iter_mut().for_each(&mut cut);

        let mut main = None;
        let mut count = |waited: &Waited| {
            if waited.nanos > 0 {
                count(waited.blame, waited.nanos);
            }
            if waited.nanos > own_waiting / 2 {
                main = Some((waited.blame, waited.nanos));
            }
        };
        while let Some(waited) = self.others.pop() {
            match self.all().find(|it| it.blame == waited.blame) {
                Some(same) => same.nanos += waited.nanos,
                None => count(&waited),
            }
        }
        count(&self.ready);
        count(&self.external);
        (self.ready.nanos, self.external.nanos) = (0, 0);
        if let Some((blame, nanos)) = main {
            self.main = Some(blame);
            self.main_share = (nanos as f64 / own_waiting as f64 * f64::from(u16::MAX)) as u16;
        }
    }
}
