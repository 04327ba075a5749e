//! Which rows stand out: those with much of all Self, or much of the latency.

use super::{
    latency,
    value::{HOT_PERCENT, Scale, WARM_PERCENT, whole_latency},
};
use crate::profile::{Nanos, Profile, Row, scaled};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Heat {
    Warm,
    Hot,
}

impl Heat {
    fn of(part: Nanos, whole: Nanos) -> Option<Self> {
        match part.saturating_mul(100).checked_div(whole)? {
            HOT_PERCENT.. => Some(Self::Hot),
            WARM_PERCENT.. => Some(Self::Warm),
            _ => None,
        }
    }
}

pub(crate) struct HeatMap {
    all_self: Nanos,
    /// By row, how much of its latency reaches the top level along the critical path.
    reaching: Vec<Nanos>,
    all_latency: Nanos,
}

impl HeatMap {
    pub(crate) fn by_self(scale: &Scale) -> Self {
        Self {
            all_self: scale.all_self,
            reaching: Vec::new(),
            all_latency: 0,
        }
    }

    pub(crate) fn with_latency(tree: &Profile, scale: &Scale) -> Self {
        let mut map = Self::by_self(scale);
        for row in tree.rows() {
            let split = row.figures().split;
            let reaching = match row.parent().filter(|it| it.figures().split.awaited > 0) {
                Some(parent) => {
                    let whole = whole_latency(parent);
                    scaled(map.reaching[parent.index()], split.critical, whole)
                }
                // Without children it may be an idle task, and its latency has no parts to compare.
                None if !row.children().any(latency::takes_share) => 0,
                None => {
                    map.all_latency = map.all_latency.saturating_add(split.awaited);
                    split.awaited
                }
            };
            map.reaching.push(reaching);
        }
        map
    }

    pub(crate) fn is_by_latency(&self) -> bool {
        self.all_latency > 0
    }

    pub(crate) fn of_row(&self, row: Row) -> Option<Heat> {
        let figures = row.figures();
        Heat::of(figures.self_time, self.all_self).max(self.of_part(row, figures.split.own_latency))
    }

    /// Of the line `(waiting)` under `row`.
    pub(crate) fn of_waiting(&self, row: Row) -> Option<Heat> {
        self.of_part(row, row.figures().split.own_waiting)
    }

    fn of_part(&self, row: Row, latency: Nanos) -> Option<Heat> {
        let reaching = *self.reaching.get(row.index())?;
        let part = scaled(reaching, latency, whole_latency(row));
        Heat::of(part, self.all_latency)
    }
}
