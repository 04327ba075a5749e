//! A row's waits by cause.

use crate::{
    profile::{Figures, Nanos, RowName, Waited, limit},
    record::span::{Blame, Call, Condition},
};

#[derive(Clone, Debug, Default)]
pub(crate) struct RowWaits(Vec<(Blame, Waited)>);

impl RowWaits {
    /// For a call whose children are settled.
    #[inline]
    pub(crate) fn count(all: &mut Option<Box<Self>>, call: &mut Call) {
        if call.details.as_ref().is_none_or(|it| it.waits.is_none()) {
            return;
        }
        let awaited = call.awaited();
        let explained = call.settled().saturating_add(call.self_time);
        let own_waiting = awaited
            .end
            .saturating_sub(awaited.start.saturating_add(explained));
        let is_future = call.ended_with_drop() || call.history.began_with_pair;
        let has_finished = !call.is_cancelled && !call.is_pending;
        let holds = |condition| match condition {
            Condition::None | Condition::IsOwnWaiting => true,
            Condition::IsFuture => is_future,
            Condition::EndsNow => has_finished,
        };
        if let Some(waits) = call.details.as_mut().and_then(|it| it.waits.as_mut()) {
            waits.settle(own_waiting, holds, |blame, nanos| {
                all.get_or_insert_default().add_one(blame, nanos);
            });
        }
    }

    pub(crate) fn add_one(&mut self, blame: Blame, nanos: u64) {
        let time = Nanos::from(nanos);
        self.add_waited(blame, Waited { time, calls: 1 });
    }

    pub(super) fn add(&mut self, other: &Self) {
        for &(blame, waited) in &other.0 {
            self.add_waited(blame, waited);
        }
    }

    pub(crate) fn add_to(&self, figures: &mut Figures, rows: &[RowName]) {
        for &(blame, waited) in &self.0 {
            let named = figures.waits.entry(blame.named(rows));
            named.or_default().add(waited);
        }
    }

    fn add_waited(&mut self, blame: Blame, waited: Waited) {
        if let Some((_, known)) = self.0.iter_mut().find(|(known, _)| *known == blame) {
            return known.add(waited);
        }
        self.0.push((blame, waited));
        let with_row = (0..self.0.len()).filter(|&at| self.0[at].0.by.is_some());
        if with_row.clone().count() > limit::WAITS_PER_ROW
            && let Some(smallest) = with_row.min_by_key(|&at| self.0[at].1.time)
        {
            let (blame, waited) = self.0.swap_remove(smallest);
            self.add_waited(Blame::of(blame.cause), waited);
        }
    }
}
