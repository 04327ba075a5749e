//! What a comparison comes to, in sentences.

use std::cmp::Reverse;

use super::{
    comparison::{Comparison, RowChange},
    gate::{self, Finding, Gate, Judgement},
    waits::WaitChange,
};
use crate::{
    cli::{
        change::{Change, percentage},
        doubt::Doubt,
        measure::Measure,
        metric::Metric,
        path,
        sentence::Sentence,
    },
    text::units::{count, counted, duration},
};

#[derive(Debug)]
pub(super) struct Verdict {
    pub(super) sentence: String,
    /// Paths or files, not yet escaped, and what happened to each.
    pub(super) rows: Vec<(String, Sentence)>,
}

impl Verdict {
    /// What fails comes first. Each lists at most `listed` rows.
    pub(super) fn all(comparison: &Comparison, judgement: &Judgement, listed: usize) -> Vec<Self> {
        let of_doubt = |doubt: &Doubt| {
            let mut sentence = doubt.verdict(judgement.is_strict);
            if let unlisted @ 1.. = doubt.unlisted(listed) {
                sentence += &format!(" ({} more in the JSON)", count(unlisted as u64));
            }
            let rows = doubt.evidence(listed).map(with_sentence).collect();
            Self { sentence, rows }
        };
        let mut verdicts: Vec<Self> = judgement.doubts.iter().map(of_doubt).collect();
        if let Some(gate) = &judgement.gate {
            let is_overruled = judgement.fails() && !gate.fails();
            let at = if is_overruled { verdicts.len() } else { 0 };
            verdicts.splice(at..at, of_gate(comparison, gate, is_overruled, listed));
        }
        verdicts.extend(Self::on_waits(comparison, listed));
        verdicts
    }

    fn on_waits(comparison: &Comparison, listed: usize) -> Option<Self> {
        let mut changed = Vec::new();
        for row in &comparison.rows {
            let mut waits = gate::notable_waits(row, comparison);
            let Some(largest) = waits.next() else {
                continue;
            };
            let describe = |wait: &WaitChange| {
                let [old, new] = [wait.change.old, wait.change.new].map(duration);
                wait.culprit.label().words(format_args!(", {old} to {new}"))
            };
            let join = |all: Sentence, wait| all.words("; ").then(describe(wait));
            let what = waits.fold(describe(largest), join);
            let in_all = largest.change.size().saturating_mul(row.calls.new);
            changed.push((in_all, (path::of(row.place.row), what)));
        }
        changed.sort_by_key(|&(in_all, _)| Reverse(in_all));
        let rows = changed.into_iter().map(|(_, row)| row).collect();
        Self::listing(rows, listed, |rows| {
            format!("The causes of waits changed in {rows}, per call")
        })
    }

    /// For a medium whose table has no place for Calls.
    pub(super) fn on_calls(comparison: &Comparison, listed: usize) -> Option<Self> {
        let mut rows: Vec<&RowChange> = comparison.rows.iter().collect();
        rows.sort_by_key(|row| Reverse(row.held.old.max(row.held.new)));
        let changed = rows
            .into_iter()
            .filter_map(|row| Some((path::of(row.place.row), row.change_in_calls()?)));
        Self::listing(changed.collect(), listed, |rows| {
            format!("Calls changed in {rows}")
        })
    }

    /// `rows` have the largest first.
    fn listing(
        mut rows: Vec<(String, impl Into<Sentence>)>,
        listed: usize,
        sentence: impl FnOnce(String) -> String,
    ) -> Option<Self> {
        let all = rows.len();
        let mut sentence = sentence(counted(all as u64, "row", "rows"));
        if all > listed {
            sentence += &format!(" (the largest {} follow)", count(listed as u64));
            rows.truncate(listed);
        }
        let rows = rows.into_iter().map(with_sentence).collect();
        (all > 0).then_some(Self { sentence, rows })
    }
}

fn with_sentence((path, what): (String, impl Into<Sentence>)) -> (String, Sentence) {
    (path, what.into())
}

fn of_gate(
    comparison: &Comparison,
    gate: &Gate,
    is_overruled: bool,
    listed: usize,
) -> impl Iterator<Item = Verdict> {
    let measures = &comparison.measures;
    let growth = format!("grew by {} or more in {measures}", gate.threshold);
    let basis = match comparison.noise_is_judged {
        true => "beyond noise",
        false => "with noise not judged",
    };
    let described = |finding| {
        let mut rows: Vec<&RowChange> = gate.rows(finding).map(|p| &comparison.rows[p]).collect();
        rows.sort_by_key(|row| Reverse(row.metric.size()));
        rows.iter().map(|row| describe(row, comparison)).collect()
    };
    let failed = Verdict::listing(described(Finding::Regression), listed, |rows| {
        format!("Failed: {rows} {growth}, {basis}")
    });
    let passed = || {
        let lead = if is_overruled { "Otherwise" } else { "Passed" };
        let judged = match comparison.named.and_then(Metric::whole) {
            Some(_) => "row",
            None => "row with 1% of the time",
        };
        let mut sentence = format!("{lead}: no {judged} {growth}, {basis}");
        if gate.whole_grew {
            let (name, whole) = comparison.whole();
            sentence += &format!(". But note the {name}: {}", percentage(whole));
        }
        let rows = Vec::new();
        Verdict { sentence, rows }
    };
    let doubtful = Verdict::listing(described(Finding::Doubtful), listed, |rows| {
        format!("In doubt: {rows} {growth}, but within noise; more runs would tell")
    });
    let unjudged = lived_longer(comparison, gate, listed);
    let all = [Some(failed.unwrap_or_else(passed)), doubtful, unjudged];
    all.into_iter().flatten()
}

/// A slow request can look like a connection that idles, so no such growth passes in silence.
fn lived_longer(comparison: &Comparison, gate: &Gate, listed: usize) -> Option<Verdict> {
    let mut rows = Vec::new();
    for (row, finding) in comparison.rows.iter().zip(&gate.findings) {
        if let Some(lifetime) = row.lifetime
            && gate.threshold.is_reached_by(lifetime)
            && gate::has_baseline(row, comparison)
            && *finding == Finding::Fine
        {
            rows.push((row, lifetime));
        }
    }
    rows.sort_by_key(|(_, lifetime)| Reverse(lifetime.size()));
    let describe = |(row, lifetime): (&RowChange, Change)| {
        (path::of(row.place.row), from_to(Measure::Latency, lifetime))
    };
    Verdict::listing(rows.into_iter().map(describe).collect(), listed, |rows| {
        format!(
            "Not judged: {rows} lived longer, as a connection, a stream or a loop does; \
             --metric mean would judge that"
        )
    })
}

fn describe(row: &RowChange, comparison: &Comparison) -> (String, String) {
    let measure = row.choice.measure;
    let mut what = if gate::has_baseline(row, comparison) {
        from_to(measure, row.metric)
    } else {
        let (name, whole) = comparison.whole_for(row);
        let new = measure.show(row.metric.new);
        format!("new, with {new} ({name} {})", percentage(whole))
    };
    if comparison.measures.only().is_none() {
        what += &format!(" in {measure}");
    }
    (path::of(row.place.row), what)
}

fn from_to(measure: Measure, change: Change) -> String {
    let [old, new] = [change.old, change.new].map(|value| measure.show(value));
    format!("{old} to {new} ({})", percentage(change))
}
