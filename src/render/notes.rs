//! The footnotes of one view. Only what the view actually shows is explained.

use std::fmt;

use super::{
    Report,
    options::{Basis, View},
    select::LeftOut,
    sheet::{HOT_PERCENT, WARM_PERCENT},
};
use crate::text::units::{counted, duration};

pub(super) struct Notes {
    view: View,
    pub(super) recursive: bool,
    pub(super) detached: bool,
    pub(super) running: Vec<String>,
    pub(super) overhead: bool,
    pub(super) over_the_whole: bool,
    pub(super) per_entry: bool,
    pub(super) waiting_beside_latency: bool,
    pub(super) sparkline: bool,
    pub(super) colored: bool,
    pub(super) left_out: LeftOut,
    others: Vec<String>,
}

impl Notes {
    pub(super) fn new(view: View) -> Self {
        Self {
            view,
            recursive: false,
            detached: false,
            running: Vec::new(),
            overhead: false,
            over_the_whole: false,
            per_entry: false,
            waiting_beside_latency: false,
            sparkline: false,
            colored: false,
            left_out: LeftOut::default(),
            others: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.others.contains(&note) {
            self.others.push(note);
        }
    }

    /// Adds what went wrong while recording, which holds for every view.
    pub(super) fn explain_recording(&mut self, report: &Report) {
        let ellipsis = report.options.medium().ellipsis();
        let caveats = (report.profile.run()).caveats(|name| report.fitted(name), ellipsis);
        self.others.extend(caveats);
    }

    pub(super) fn write(self, out: &mut String, report: &Report) -> fmt::Result {
        let medium = report.options.medium();
        let mut lines = self.on_marks(report);
        lines.extend(self.on_figures(report));
        lines.extend(self.on_rows_left_out(report));
        lines.extend(self.others);
        medium.write_notes(out, &lines)
    }

    fn on_marks(&self, report: &Report) -> Vec<String> {
        let mut lines = Vec::new();
        if self.recursive {
            lines.push(match self.view {
                View::Flat | View::Callers | View::Groups => {
                    "R recursive: Time counts the outermost calls only".to_owned()
                }
                _ => "R recursive: inner calls are folded into the outermost row".to_owned(),
            });
        }
        if self.detached {
            let note = "& detached: ran outside its parent's Time, as on another thread or task";
            lines.push(note.to_owned());
        }
        lines.extend_from_slice(&self.running);
        if let Some(cost) = report.profile.run().overhead.filter(|_| self.overhead) {
            lines.push(format!(
                "! overhead: timing (about {} a span) is over 10% of Time; \
                 instrument less finely or set TIMETREE_FILTER",
                report.options.medium().plain(duration(cost.into())),
            ));
        }
        lines
    }

    fn on_figures(&self, report: &Report) -> Vec<String> {
        let over_the_whole = match report.options.percent {
            Basis::Time => "Over 100%: calls that ran in parallel or overlapped are added up",
            Basis::Elapsed => "Over 100%: calls that were under way together are added up",
        };
        let per_entry = "per entry: the single polls or uses of the span above";
        let waiting =
            "Waiting: between a call's entries, as in an await; percentiles and Max include it";
        let sparkline = "Latency: the row's calls from its fastest to its slowest, on a log scale";
        let colors =
            format!("Red rows have at least {HOT_PERCENT}% of all Self, yellow {WARM_PERCENT}%");
        [
            (self.over_the_whole, over_the_whole),
            (self.per_entry, per_entry),
            (self.waiting_beside_latency, waiting),
            (self.sparkline, sparkline),
            (self.colored && report.options.medium().color, &colors),
        ]
        .into_iter()
        .filter(|&(applies, _)| applies)
        .map(|(_, note)| note.to_owned())
        .collect()
    }

    fn on_rows_left_out(&self, report: &Report) -> Vec<String> {
        let (options, left_out) = (&report.options, self.left_out);
        let least = duration(options.least_time(report.profile.run().total));
        let least = options.medium().plain(least);
        let focus = report.fitted(options.focus.as_deref().unwrap_or_default());
        let depth = options.depth;
        [
            (left_out.by_focus, format!("outside focus={focus}")),
            (
                left_out.by_depth,
                format!("below depth={depth}: depth=all shows every row"),
            ),
            (
                left_out.by_min,
                format!("under min={least}: min=off shows every row"),
            ),
            (
                left_out.by_rows,
                "for room: rows=all shows every row".into(),
            ),
        ]
        .into_iter()
        .filter(|&(rows, _)| rows > 0)
        .map(|(rows, why)| format!("Left out {} {why}", counted(rows as u64, "row", "rows")))
        .collect()
    }
}
