//! A figure before and after, as `diff` and `trend` tell it.

use anstyle::{AnsiColor, Style};

use crate::text::units;

/// The accepted chance that noise passes for a change in any of the rows.
pub(super) const ALPHA: f64 = 0.05;
/// Where noise is not judged, a change under one part in this many is slight.
const SLIGHT_UNDER_ONE_IN: u128 = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Change {
    /// The medians over the runs.
    pub(super) old: u128,
    pub(super) new: u128,
    /// Corrected for the number of rows; `None` if noise was not judged.
    pub(super) p_value: Option<f64>,
}

impl Change {
    pub(super) fn between(old: u128, new: u128) -> Self {
        let p_value = None;
        Self { old, new, p_value }
    }

    pub(super) fn is_noise(self) -> bool {
        self.p_value.is_some_and(|p_value| p_value > ALPHA)
    }

    /// Whether there is a difference that noise is not known to explain.
    pub(super) fn stands_out(self) -> bool {
        self.old != self.new && !self.is_noise()
    }

    pub(super) fn size(self) -> u128 {
        self.new.abs_diff(self.old)
    }

    pub(super) fn direction(self) -> Trend {
        match (self.stands_out(), self.new > self.old) {
            (false, _) => Trend::Steady,
            (true, true) => Trend::Worse,
            (true, false) => Trend::Better,
        }
    }

    /// As [`Change::direction`], but steady for a slight change that may be noise.
    pub(super) fn notable_direction(self) -> Trend {
        if self.p_value.is_none() && self.size() < self.old / SLIGHT_UNDER_ONE_IN {
            Trend::Steady
        } else {
            self.direction()
        }
    }

    /// `None` from zero.
    pub(super) fn percent(self) -> Option<f64> {
        let Self { old, new, .. } = self;
        (old > 0).then(|| (new as f64 - old as f64) * 100.0 / old as f64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trend {
    Steady,
    Better,
    Worse,
}

impl Trend {
    pub(super) fn style(self) -> Style {
        match self {
            Self::Steady => Style::new(),
            Self::Better => AnsiColor::Green.on_default(),
            Self::Worse => AnsiColor::Red.on_default(),
        }
    }
}

pub(super) fn percentage(change: Change) -> String {
    let share = units::percent(change.size(), change.old);
    match change {
        Change { old, new, .. } if old == new => "0.0%".to_owned(),
        Change { old: 0, .. } => "from 0".to_owned(),
        Change { old, new, .. } if new < old => format!("-{share}"),
        _ if share.starts_with('>') => share,
        _ => format!("+{share}"),
    }
}

/// Rounded down; zero without values.
pub(super) fn median(values: &[u128]) -> u128 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable();
    match sorted.len() {
        0 => 0,
        len => sorted[(len - 1) / 2].midpoint(sorted[len / 2]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians() {
        assert_eq!(median(&[9, 1, 5]), 5);
        assert_eq!(median(&[10, 1, 4, 7]), 5);
        assert_eq!(median(&[u128::MAX; 2]), u128::MAX);
    }
}
