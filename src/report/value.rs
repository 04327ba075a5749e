//! A figure in a report, and what it is measured against.

use std::fmt;

use crate::{
    profile::{Figures, Histogram, Measured, Nanos, Profile, Row, scaled},
    text::units,
};

/// The whole, in the unit of a percentile's rank and of a threshold's share.
pub(crate) const MILLION: u32 = 1_000_000;

/// A percentage in that unit. A negative one, or NaN, is zero.
pub(super) fn millionths(percent: f64) -> u64 {
    (percent * f64::from(MILLION / 100)).round() as u64
}

/// The shares of all Self, or of all latency, from which a row is red, and yellow.
pub(super) const HOT_PERCENT: Nanos = 20;
pub(super) const WARM_PERCENT: Nanos = 5;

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

    /// The % parent of `row`. Detached entries also run while the parent waits, so their part is
    /// taken against its Elapsed, and the rest against its Time.
    pub(super) fn share_of_parent(self, row: &Figures, parent: Option<&Figures>) -> Value {
        let (time, whole) = parent.map_or((0, 0), |parent| (parent.time, parent.elapsed()));
        let attached = row.time.saturating_sub(row.detached_time);
        let (part, whole) = match self {
            Self::Elapsed => (row.elapsed(), whole),
            Self::Time if !row.detached => (row.time, time),
            Self::Time if attached == 0 || time == 0 => (row.time, whole),
            Self::Time => {
                let detached = scaled(row.detached_time, time, whole);
                (attached.saturating_add(detached), time)
            }
        };
        Value::Share { part, whole }
    }
}

/// What the % latency of the lines under `row` is a share of: its own latency and its children's
/// Critical, also that of children which stand under a top-level `(overflow)`.
pub(super) fn whole_latency(row: Row) -> Nanos {
    (row.latency_whole().unwrap_or(0)).max(row.figures().split.awaited)
}

/// What a table's figures are measured against.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scale {
    pub(crate) total: Nanos,
    /// Self over all rows.
    pub(crate) all_self: Nanos,
    pub(crate) basis: Basis,
    pub(crate) measured: Measured,
    /// Whether latency was split and can tell more than Time: a call waited, or ran detached.
    pub(crate) has_latency: bool,
}

impl Scale {
    /// `shown` is the profile whose rows share all Self between them.
    pub(crate) fn of(shown: &Profile, basis: Basis) -> Self {
        let selves = shown.rows().map(|row| row.figures().self_time);
        let is_concurrent =
            |row: Row| row.figures().waiting > 0 || row.is_detached() && row.parent().is_some();
        Self {
            has_latency: shown.run().measured.split && shown.rows().any(is_concurrent),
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
    /// A time, a count, a size or the part in a share as a number, and zero for anything else.
    pub(crate) fn amount(&self) -> u128 {
        match *self {
            Self::Time(nanos) | Self::Share { part: nanos, .. } => nanos,
            Self::Size(bytes) => bytes.try_into().unwrap_or(0),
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
