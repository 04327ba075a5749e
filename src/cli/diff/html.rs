//! Gathers what the page shows of a comparison.

use std::{
    collections::HashMap,
    io::{self, Write},
    iter,
};

use super::{
    comparison::{Comparison, Presence, RowChange},
    page::{Compared, ComparedRow, Page, Verdict},
    report::{self, Entry, Report},
    runs::Runs,
};
use crate::{
    cli::{
        change::{Change, Trend},
        measure::Measure,
        metric::Metric,
        path,
    },
    export::html::advice::{Advice, Opening, Pointer},
    report::{Mark, Note},
    text::escape,
};

/// `report` must have an entry for every row of `comparison`.
pub(super) fn write(
    out: &mut dyn Write,
    inputs: Vec<(String, String)>,
    runs: &Runs,
    comparison: &Comparison,
    report: &Report,
) -> io::Result<()> {
    let rows = (comparison.rows.iter().zip(&report.tree)).map(|(change, entry)| {
        let samples = [&runs.sides.old, &runs.sides.new].map(|side| side.spread(change.place.path));
        let own = change.self_time;
        let own_entry = report::entry(String::new(), Metric::SELF_TIME, own, change.presence());
        ComparedRow {
            row: change.place.row,
            parent: change.place.parent,
            mark: entry.mark,
            verdict: verdict(change, entry),
            fails: entry.fails,
            measure: entry.measure,
            caption: caption(change, comparison),
            calls: entry.calls.clone(),
            metric: compared(change.metric, entry),
            self_time: compared(own, &own_entry),
            held: [change.held.old, change.held.new],
            latency: samples.map(|spread| Some(&spread?.latency)),
            entry_time: samples.map(|spread| Some(&spread?.entry_time)),
        }
    });
    let inputs = (inputs.into_iter()).map(|(term, name)| (term, escape(&name).into_owned()));
    let totals = (report.totals.iter()).map(|total| (total.name.clone(), in_words(total)));
    // The page explains its marks itself.
    let on_mark = Note::on_mark(Mark::Recursive, report.view).text();
    let notes = report.notes.iter().filter(|&note| *note != on_mark);
    let page = Page {
        title: report.title.clone(),
        view: report.view,
        facts: inputs.chain(totals).collect(),
        opening: report.lead.row.map(|row| Opening {
            row,
            why: format!("{}.", escape(&report.lead.sentence.to_string())),
        }),
        advice: advice(comparison, report),
        notes: notes.cloned().collect(),
        rows: rows.collect(),
    };
    page.write(out)
}

/// What the row's Old and New are. Its histograms have figures of the same name, over all calls.
fn caption(change: &RowChange, comparison: &Comparison) -> String {
    let mut caption = match change.choice.measure {
        Measure::Unjudged => "Not judged: Time".to_owned(),
        measure => format!("Compared: {measure}"),
    };
    if change.choice.omits_streams {
        caption += " without a few very long calls";
    }
    if comparison.runs.old > 1 || comparison.runs.new > 1 {
        caption += ", as the median of each side's runs";
    }
    caption
}

fn verdict(change: &RowChange, entry: &Entry) -> Verdict {
    match (change.presence(), entry.trend) {
        (_, Trend::Steady)
            if change.metric.old != change.metric.new && change.metric.is_noise() =>
        {
            Verdict::Noise
        }
        _ if change.is_within_spread => Verdict::Noise,
        (Presence::Added, _) => Verdict::Added,
        (Presence::Removed, _) => Verdict::Removed,
        (_, Trend::Worse) => Verdict::Worse,
        (_, Trend::Better) => Verdict::Better,
        _ => Verdict::Steady,
    }
}

fn compared(change: Change, entry: &Entry) -> Compared {
    Compared {
        amounts: [change.old, change.new],
        texts: [entry.old.clone(), entry.new.clone()],
        difference: entry.difference.clone(),
        change: entry.change.clone(),
    }
}

fn in_words(entry: &Entry) -> String {
    match (entry.old.as_str(), entry.new.as_str()) {
        (old, new) if entry.change.is_empty() => format!("{old} in Old, {new} in New"),
        ("-", only) | (only, "-") => format!("{only} ({})", entry.change),
        (old, new) => format!("{old} to {new} ({})", entry.change),
    }
}

fn advice(comparison: &Comparison, report: &Report) -> Vec<Advice> {
    let positions: HashMap<String, usize> = (comparison.rows.iter().enumerate())
        .map(|(position, change)| (path::of(change.place.row), position))
        .collect();
    let pointer = |path: &String, what: &str| {
        Pointer::new(&format!("{path}: {what}"), positions.get(path).copied())
    };
    let verdicts = report.verdicts.iter().map(|verdict| Advice {
        heading: verdict.sentence.clone(),
        pointers: (verdict
            .rows
            .iter()
            .map(|(path, what)| pointer(path, &what.to_string())))
        .collect(),
    });
    let self_changes = (!report.self_changes.is_empty()).then(|| Advice {
        heading: Report::SELF_TITLE.to_owned(),
        pointers: (report.self_changes.iter())
            .map(|entry| pointer(&entry.name, &in_words(entry)))
            .collect(),
    });
    let lead = Pointer::new(&report.lead.sentence.to_string(), report.lead.row);
    let caption = (report.caption.iter()).map(|caption| Pointer::new(&caption.to_string(), None));
    let lead = Advice {
        heading: "What changed".to_owned(),
        pointers: iter::once(lead).chain(caption).collect(),
    };
    iter::once(lead)
        .chain(verdicts)
        .chain(self_changes)
        .collect()
}
