//! A kept call's steps as the page draws them: those of `view=slowest` under `rows=all`.

use std::ops::Range;

use serde::Serialize;

use super::{
    pool::{Id, Texts},
    thousandths,
};
use crate::{
    profile::{Call, Run},
    report::{
        ReportOptions,
        note::LeftOut,
        waterfall::{self, Figure, Subject},
    },
    text::{Medium, escape, units},
};

/// Where a stretch ends that runs on after the call.
const BEYOND: u16 = 1_001;

/// From and to, in thousandths of the call.
type Stretch = (u16, u16);

/// An array, since there can be 100,000: the row; the depth; the name if it is not the row's; the
/// marks; the fields; whether it stands out; when it was under way, and on the critical path; and
/// its figures.
type Step = (
    usize,
    usize,
    Option<Id>,
    Id,
    Id,
    u8,
    Vec<Stretch>,
    Vec<Stretch>,
    [Id; Figure::ALL.len()],
);

/// The call's latency, its caption, and its steps.
#[derive(Serialize)]
pub(super) struct Waterfall(Id, Id, Vec<Step>);

impl Waterfall {
    /// A tree of open calls has no split: it lacks the children that have closed.
    pub(super) fn of(call: Call, has_split: bool, run: &Run, texts: &mut Texts) -> Self {
        let options = ReportOptions {
            rows: Some(usize::MAX),
            ..ReportOptions::default()
        };
        let mut shown = waterfall::Waterfall::of(call, run, &options, &mut LeftOut::default());
        (shown.steps).retain(|step| has_split || !matches!(step.subject, Subject::Waiting));
        let (length, medium) = (shown.length(), Medium::default());
        // The caption names the call's own thread.
        let has_threads = (shown.steps.iter())
            .any(|step| step.thread.is_some() && step.thread != call.node().thread);
        let mut text = |text: &str| texts.add(escape(text));
        let mut row = call.row();
        let steps = shown.steps.iter().map(|step| {
            let name = match step.subject {
                Subject::Calls(own) => {
                    row = own;
                    None
                }
                // It follows the step that waited.
                _ => Some(text(&step.name(medium))),
            };
            (
                row.index(),
                step.depth,
                name,
                text(&step.marks(medium)),
                text(&step.details(medium)),
                u8::from(step.depth > 0 && step.stands_out(length)),
                placed(&step.stretches, length),
                placed(&step.critical_stretches, length),
                Figure::ALL.map(|figure| match figure {
                    Figure::Thread if !has_threads => text(""),
                    Figure::Critical if !has_split => text(""),
                    _ => text(&figure.text(step, medium)),
                }),
            )
        });
        let steps = steps.collect();
        let latency = text(&units::duration(call.node().latency.into()));
        Self(latency, text(&shown.caption(run, medium)), steps)
    }
}

/// Each figure's heading and importance.
pub(super) fn columns() -> Vec<(&'static str, u8)> {
    (Figure::ALL.map(|figure| (figure.heading(), figure.importance()))).into()
}

/// Stretches that touch are joined.
fn placed(stretches: &[Range<u64>], length: u64) -> Vec<Stretch> {
    let place = |nanos: u64| match nanos > length {
        true => BEYOND,
        false => thousandths(nanos.into(), length.into()),
    };
    let mut placed: Vec<Stretch> = (stretches.iter())
        .map(|stretch| (place(stretch.start), place(stretch.end)))
        .collect();
    placed.sort_unstable();
    placed.dedup_by(|next, before| {
        let touches = next.0 <= before.1;
        if touches {
            before.1 = before.1.max(next.1);
        }
        touches
    });
    placed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_join_and_can_pass_the_end() {
        let stretches = [50..60, 0..20, 5..10, 20..30, 190..900, 300..400];
        let expected = [(0, 150), (250, 300), (950, BEYOND)];
        assert_eq!(placed(&stretches, 200), expected);
        assert_eq!(placed(&[0..0, 0..7], 0), [(0, BEYOND)]);
    }
}
