//! Where some slow calls of a request lose at least half of what they lose against the usual ones.

use std::collections::HashMap;

use super::stands_apart;
use crate::{
    profile::{BandPart, Breakdown, Nanos, Row, RowKey, scaled},
    report::{
        findings::{
            streams,
            survey::{
                LEAST_WAIT, LONGEST_WAIT, Survey, awaited, critical, enclosing, median, overhang,
                reaches, waits,
            },
            words::each,
        },
        latency::{takes_share, unexplained_waiting},
    },
};

/// A row is rare if under this percentage of the usual calls reach it.
const RARE: Nanos = 10;
/// One path speaks for a span from this percentage of the time in it.
const ONE_PATH: Nanos = 80;

pub(super) struct Cause<'a> {
    /// The path with the most time, if there are several.
    pub(super) row: Row<'a>,
    pub(super) has_other_paths: bool,
    /// For each slow call.
    pub(super) spent: Nanos,
    pub(super) how: How,
}

/// Each time is what the usual calls spend there.
#[derive(Clone, Copy)]
pub(super) enum How {
    Slower(Nanos),
    OwnWaiting(Nanos),
    OwnCode(Nanos),
    Repeated { calls: u64, usual_calls: u64 },
    Rare { is_skipped_by_all: bool },
}

/// Sums over a group of requests.
#[derive(Clone, Copy, Default)]
struct Spent {
    time: Nanos,
    waiting: Nanos,
    calls: u64,
}

/// The own time of all rows with one key. A service that is slow is so along every path to it.
#[derive(Clone, Copy)]
struct Span<'a> {
    own: Spent,
    largest: BandPart<'a>,
}

/// Some calls of a request.
pub(super) struct Calls<'a> {
    pub(super) sums: Breakdown<'a>,
    spans: HashMap<&'a RowKey, Span<'a>>,
}

impl<'a> Calls<'a> {
    pub(super) fn of(sums: Breakdown<'a>) -> Self {
        let mut spans = HashMap::new();
        for part in sums.parts() {
            let span = spans.entry(part.row.key()).or_insert(Span {
                own: Spent::default(),
                largest: part,
            });
            span.own.time += part.own;
            span.own.waiting += part.waiting;
            span.own.calls = span.own.calls.saturating_add(part.calls);
            if part.own > span.largest.own {
                span.largest = part;
            }
        }
        Self { sums, spans }
    }

    fn own(&self, row: Row) -> Spent {
        self.spans
            .get(row.key())
            .map_or_else(Spent::default, |span| span.own)
    }

    fn within(&self, row: Row<'a>) -> Spent {
        let part = self.sums.part(row);
        Spent {
            time: part.critical,
            waiting: 0,
            calls: part.calls,
        }
    }
}

pub(super) struct Comparison<'a, 'c> {
    pub(super) slow: &'c Calls<'a>,
    pub(super) usual: &'c Calls<'a>,
}

impl<'a> Comparison<'a, '_> {
    /// For each slow call.
    pub(super) fn lost(&self) -> Nanos {
        self.excess(self.slow.sums.latency, self.usual.sums.latency)
    }

    pub(super) fn cause(&self, survey: &Survey) -> Option<Cause<'a>> {
        let cause = self.in_one_span().or_else(|| self.in_one_subtree())?;
        let cause = self.outermost_rare(&cause).unwrap_or(cause);
        self.is_sure(&cause, survey).then_some(cause)
    }

    fn request(&self) -> Row<'a> {
        self.slow.sums.request
    }

    fn excess(&self, in_slow: Nanos, in_usual: Nanos) -> Nanos {
        (self.slow.sums.per_call(in_slow)).saturating_sub(self.usual.sums.per_call(in_usual))
    }

    fn explains(&self, in_slow: Nanos, in_usual: Nanos) -> bool {
        // The usual calls may have been there in the time that a limit left out.
        let in_usual = in_usual.saturating_add(self.usual.sums.unassigned());
        reaches(self.excess(in_slow, in_usual), 50, self.lost())
    }

    fn in_one_span(&self) -> Option<Cause<'a>> {
        let usual_of = |span: &Span| self.usual.own(span.largest.row);
        let excess = |span: &&Span| {
            (
                self.excess(span.own.time, usual_of(span).time),
                span.largest.row.index(),
            )
        };
        let span = self.slow.spans.values().max_by_key(excess)?;
        let (row, slow, usual) = (span.largest.row, span.own, usual_of(span));
        if !self.explains(slow.time, usual.time) {
            return None;
        }
        let has_other_paths = !reaches(span.largest.own, ONE_PATH, slow.time);
        // Where a span is slow along one path, its other paths do not say what is usual there.
        let of_path = |calls: &Calls<'a>| {
            let part = calls.sums.part(row);
            Spent {
                time: part.own,
                waiting: part.waiting,
                calls: part.calls,
            }
        };
        let (slow, usual) = if has_other_paths {
            (slow, usual)
        } else {
            (of_path(self.slow), of_path(self.usual))
        };
        let mut cause = Cause {
            has_other_paths,
            ..self.judge(row, slow, usual)?
        };

        // Of a request or a span with children, say that no child is to blame.
        let is_whole = row.index() != self.request().index() && !row.children().any(takes_share);
        if let How::Slower(usual_time) = cause.how
            && !is_whole
        {
            let is_waiting = slow.waiting >= slow.time / 2;
            let part = |spent: Spent| {
                if is_waiting {
                    spent.waiting
                } else {
                    spent.time.saturating_sub(spent.waiting)
                }
            };
            let usual_time = if usual.time > 0 {
                scaled(usual_time, part(usual), usual.time)
            } else {
                usual_time
            };
            cause.spent = self.slow.sums.per_call(part(slow));
            cause.how = if is_waiting {
                How::OwnWaiting(usual_time)
            } else {
                How::OwnCode(usual_time)
            };
        }
        Some(cause)
    }

    fn in_one_subtree(&self) -> Option<Cause<'a>> {
        let explains =
            |part: &BandPart<'a>| self.explains(part.critical, self.usual.within(part.row).time);
        let beneath = self.slow.sums.parts().skip(1);
        let row = beneath
            .filter(explains)
            .max_by_key(|part| part.row.depth())?
            .row;
        self.judge(row, self.slow.within(row), self.usual.within(row))
    }

    /// A step that takes its usual time, in a branch that few calls take, is not to blame. The branch is.
    fn outermost_rare(&self, cause: &Cause<'a>) -> Option<Cause<'a>> {
        if matches!(
            cause.how,
            How::Slower(_) | How::OwnWaiting(_) | How::OwnCode(_)
        ) {
            return None;
        }
        let depth = self.request().depth();
        let path = cause.row.upwards().take_while(|row| row.depth() > depth);
        let row = path
            .filter(|&row| self.is_rare(self.usual.within(row)))
            .last()?;
        self.judge(row, self.slow.within(row), self.usual.within(row))
    }

    fn is_rare(&self, usual: Spent) -> bool {
        !reaches(usual.calls.into(), RARE, self.usual.sums.calls.into())
    }

    /// `None` if the time in the row is only the end of its natural spread.
    fn judge(&self, row: Row<'a>, slow: Spent, usual: Spent) -> Option<Cause<'a>> {
        let spent = self.slow.sums.per_call(slow.time);
        let calls = each(slow.calls, self.slow.sums.calls);
        let usual_calls = each(usual.calls, self.usual.sums.calls).max(1);
        let how = if self.is_rare(usual) {
            let for_each = slow.time / Nanos::from(slow.calls.max(1));
            if stands_apart(for_each, median(row), row) {
                How::Slower(median(row).saturating_mul(calls.max(1).into()))
            } else {
                How::Rare {
                    is_skipped_by_all: usual.calls <= slow.calls / 10,
                }
            }
        } else if calls / 4 >= usual_calls {
            How::Repeated { calls, usual_calls }
        } else {
            // Of those usual calls that come here at all.
            let usual_time =
                usual.time / Nanos::from(usual.calls.min(self.usual.sums.calls).max(1));
            if !stands_apart(spent, usual_time, row) {
                return None;
            }
            How::Slower(usual_time)
        };
        Some(Cause {
            row,
            has_other_paths: false,
            spent,
            how,
        })
    }

    /// Whether no harmless program would leave the same figures.
    fn is_sure(&self, cause: &Cause<'a>, survey: &Survey) -> bool {
        let (request, row) = (self.request(), cause.row);
        let mut path = row
            .upwards()
            .take_while(|row| row.depth() > request.depth());
        let is_own = matches!(cause.how, How::OwnWaiting(_) | How::OwnCode(_));
        let is_known = match cause.how {
            How::OwnWaiting(usual) => {
                // `(blocked)`, or a task that ran on in the span, would look like waiting here.
                let other_waits = row.figures().split.own_waiting - unexplained_waiting(row);
                let in_all = cause.spent.saturating_mul(self.slow.sums.calls.into());
                // Where all calls wait, the finding on that says enough.
                reaches(other_waits.saturating_add(overhang(row)), 50, in_all)
                    || reaches(usual, 10, cause.spent) && survey.has_notable_waiting(row)
            }
            _ => false,
        };
        let may_be_idle = is_own && survey.may_idle(row) || survey.may_be_connection(request);
        let is_in_doubt = is_known
            || may_be_idle
            || self.may_be_streams(cause, survey)
            || path.any(|step| survey.lingers(step) || self.only_ended_last(step));
        takes_share(row) && !is_in_doubt
    }

    /// A very long request was slow only if it lost the time in a step that the short ones take too.
    fn may_be_streams(&self, cause: &Cause<'a>, survey: &Survey) -> bool {
        let request = self.request();
        let step = cause
            .row
            .upwards()
            .find(|row| row.depth() == request.depth() + 1);
        let is_usual_step = |step| {
            streams::fits_short_calls(step, request) && !self.is_rare(self.usual.within(step))
        };
        survey.is_root(request)
            && (waits(request) || step.is_none())
            && self.slow.sums.mean() > LONGEST_WAIT
            && !step.is_some_and(is_usual_step)
    }

    /// Whether `row` ran beside a sibling, and its parent then waited for longer than usual. See `joins`.
    fn only_ended_last(&self, row: Row<'a>) -> bool {
        let Some(parent) = row.parent() else {
            return false;
        };
        let (slow, usual) = (self.slow.sums.part(parent), self.usual.sums.part(parent));
        let least = (self.usual.sums.per_call(usual.waiting) / 2)
            .max(LEAST_WAIT)
            .max(self.lost() / 50);
        let was_outlasted = |other: BandPart| {
            other.row.index() != row.index()
                && other
                    .row
                    .parent()
                    .is_some_and(|it| it.index() == parent.index())
                && enclosing(other.row).is_some()
                && !reaches(critical(other.row), 99, awaited(other.row))
        };
        self.excess(slow.waiting, usual.waiting) >= least
            && self.slow.sums.parts().any(was_outlasted)
    }
}
