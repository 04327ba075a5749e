//! A kept call as lines on a time axis, for `view=slowest` and the page.
//!
//! `step` is one line, `layout` makes the lines from a tree of calls, `abridge` leaves the shorter
//! ones out, and `rows` picks whose calls are shown.

mod abridge;
mod layout;
mod rows;
mod step;

pub(crate) use rows::rows_to_show;
pub(crate) use step::{Figure, Step, Subject};

use super::{note::LeftOut, options::ReportOptions};
use crate::{
    profile::{Call, Run, ThreadName},
    text::{Medium, units},
};

/// Unless `rows=all`, the shorter steps beyond these go into `(N more)`.
const MOST_STEPS: usize = 30;

pub(crate) struct Waterfall<'a> {
    pub(crate) call: Call<'a>,
    /// Depth first, siblings by start. The first is the call itself.
    pub(crate) steps: Vec<Step<'a>>,
}

impl<'a> Waterfall<'a> {
    /// `depth` and `min` apply to the steps, and `left_out` counts those that they hide.
    pub(crate) fn of(
        call: Call<'a>,
        run: &Run,
        options: &ReportOptions,
        left_out: &mut LeftOut,
    ) -> Self {
        let mut steps = layout::steps(call);
        let all = steps.len();
        steps.retain(|step| step.depth < options.depth);
        left_out.by_depth += all - steps.len();
        let most = options.rows.unwrap_or(0).max(MOST_STEPS);
        let steps = abridge::abridge(steps, options.least_time(run.total), most, left_out);
        Self { call, steps }
    }

    /// The length of the time axis, which begins with the call.
    pub(crate) fn length(&self) -> u64 {
        let node = self.call.node();
        node.end.saturating_sub(node.start)
    }

    /// Which call this is: its captured fields and its ancestors', and when and where it ran. The
    /// user's text in it is not yet escaped.
    pub(crate) fn caption(&self, run: &Run, medium: Medium) -> String {
        let node = self.call.node();
        let mut caption = fields(self.call.fields(), medium);
        if !caption.is_empty() {
            caption += "; ";
        }
        let since_start = || medium.plain(units::duration(node.start.into()));
        caption += &format!(
            "at {}",
            run.time_of_day(node.start).unwrap_or_else(since_start)
        );
        if let Some(thread) = node.thread {
            caption += &format!(" on {}", thread_name(thread, run));
        }
        caption
    }
}

/// `id=7, path=/a`, not yet escaped.
pub(super) fn fields<'a>(
    fields: impl Iterator<Item = (&'a str, &'a str)>,
    medium: Medium,
) -> String {
    let pairs = fields.map(|(name, value)| format!("{name}={}", medium.label(value)));
    pairs.collect::<Vec<_>>().join(", ")
}

/// A thread that ended may have been merged with others, and is then known by its number alone.
pub(super) fn thread_name(number: u64, run: &Run) -> String {
    let mut names = run.threads.iter().map(|thread| &thread.name);
    let known =
        names.find(|name| matches!(name, ThreadName::One { number: it, .. } if *it == number));
    known
        .unwrap_or(&ThreadName::One { number, name: None })
        .to_string()
}
