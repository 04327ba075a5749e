//! A figure in a report, and what it is measured against.

use std::fmt;

use crate::{
    profile::{Figures, Histogram, Measured, Nanos, Profile},
    text::units,
};

/// The whole, in the unit of a percentile's rank and of a threshold's share.
pub(crate) const MILLION: u32 = 1_000_000;

/// The shares of all Self from which a row is red, and yellow.
pub(crate) const HOT_PERCENT: Nanos = 20;
pub(crate) const WARM_PERCENT: Nanos = 5;

/// What the percentages are taken of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Basis {
    #[default]
    Time,
    Elapsed,
}

impl Basis {
    pub(crate) const NAMED: &[(&str, Self)] = &[("time", Self::Time), ("elapsed", Self::Elapsed)];

    pub(crate) fn of(self, row: &Figures) -> Nanos {
        match self {
            Self::Time => row.time,
            Self::Elapsed => row.elapsed(),
        }
    }

    /// What the % parent of `row` is taken against. A detached row also runs while its parent waits.
    pub(crate) fn of_parent(self, row: &Figures, parent: Option<&Figures>) -> Nanos {
        let basis = if row.detached { Self::Elapsed } else { self };
        parent.map_or(0, |parent| basis.of(parent))
    }
}

/// What a table's figures are measured against.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scale {
    pub(crate) total: Nanos,
    /// Self over all rows.
    pub(crate) all_self: Nanos,
    pub(crate) basis: Basis,
    pub(crate) measured: Measured,
}

impl Scale {
    /// `shown` is the profile whose rows share all Self between them.
    pub(crate) fn of(shown: &Profile, basis: Basis) -> Self {
        let selves = shown.rows().map(|row| row.figures().self_time);
        Self {
            total: shown.run().total,
            all_self: selves.fold(0, Nanos::saturating_add),
            basis,
            measured: shown.run().measured,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Time(Nanos),
    Count(u64),
    Size(i128),
    Share {
        part: Nanos,
        whole: Nanos,
    },
    /// Each medium draws this its own way.
    Chart(Histogram),
    NotMeasured,
    Blank,
}

impl Value {
    /// A time or a count as a number, and zero for anything else.
    pub(crate) fn amount(&self) -> u128 {
        match *self {
            Self::Time(nanos) => nanos,
            Self::Count(count) => count.into(),
            _ => 0,
        }
    }

    pub(crate) fn is_nothing(&self) -> bool {
        use Value::*;
        matches!(self, Time(0) | Count(0) | Size(0) | NotMeasured | Blank)
    }

    /// Whether this reads as more than `100.0%`.
    pub(crate) fn is_over_the_whole(&self) -> bool {
        matches!(*self, Self::Share { part, whole }
            if whole > 0 && part.saturating_sub(whole) >= whole.div_ceil(2_000))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Time(nanos) => f.write_str(&units::duration(nanos)),
            Self::Count(count) => f.write_str(&units::count(count)),
            Self::Size(bytes) => f.write_str(&units::bytes(bytes)),
            Self::Share { part, whole } => f.write_str(&units::percent(part, whole)),
            Self::NotMeasured => f.write_str("N/A"),
            Self::Chart(_) | Self::Blank => Ok(()),
        }
    }
}
