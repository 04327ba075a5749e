//! The page for a comparison. Every change has been judged and put in words by now.

use std::{
    cmp::Reverse,
    io::{self, Write},
};

use crate::{
    cli::measure::Measure,
    export::html::{
        self,
        advice::{Advice, Opening},
        chart::Charts,
        columns::{Bar, Cells, Group, Tint},
        flame::{Block, Flame},
        pool::Texts,
        report::Report,
        view::{Marked, Rows, View},
    },
    profile::{Distribution, Nanos, Row},
    report::{self, Mark},
    text::units,
};

/// Pairs are old, then new.
pub(super) struct Page<'a> {
    pub(super) title: String,
    pub(super) view: report::View,
    pub(super) facts: Vec<(String, String)>,
    /// The row that the leading sentence names, if it names one.
    pub(super) opening: Option<Opening>,
    pub(super) advice: Vec<Advice>,
    pub(super) notes: Vec<String>,
    /// Depth first.
    pub(super) rows: Vec<ComparedRow<'a>>,
}

pub(super) struct ComparedRow<'a> {
    pub(super) row: Row<'a>,
    /// Among the rows before this one.
    pub(super) parent: Option<usize>,
    pub(super) mark: Option<Mark>,
    pub(super) verdict: Verdict,
    pub(super) fails: bool,
    /// What `metric` is, where the rows differ in that.
    pub(super) measure: Option<Measure>,
    /// What `metric` is, in full.
    pub(super) caption: String,
    /// Such as `1,000 to 500`, where they changed.
    pub(super) calls: Option<String>,
    pub(super) metric: Compared,
    pub(super) self_time: Compared,
    /// The time that sizes the row's frame.
    pub(super) held: [Nanos; 2],
    pub(super) latency: [Option<&'a Distribution>; 2],
    pub(super) entry_time: [Option<&'a Distribution>; 2],
}

/// One figure on both sides.
pub(super) struct Compared {
    pub(super) amounts: [u128; 2],
    pub(super) texts: [String; 2],
    pub(super) difference: String,
    pub(super) change: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Better,
    Removed,
    Steady,
    Noise,
    Added,
    Worse,
}

impl Verdict {
    fn sign(self) -> &'static str {
        match self {
            Self::Better | Self::Removed => "▼ ",
            Self::Worse | Self::Added => "▲ ",
            Self::Steady | Self::Noise => "",
        }
    }

    /// As the page's scripts and styles know it.
    fn name(self) -> &'static str {
        match self {
            Self::Better => "better",
            Self::Removed => "removed",
            Self::Steady => "steady",
            Self::Noise => "noise",
            Self::Added => "added",
            Self::Worse => "worse",
        }
    }

    fn word(self) -> &'static str {
        match self {
            Self::Noise => "~ noise",
            _ => self.name(),
        }
    }
}

impl Compared {
    /// Zero where the difference is not shown, so that noise sorts between better and worse.
    fn growth(&self) -> f64 {
        if self.difference.is_empty() {
            0.0
        } else {
            self.amounts[1] as f64 - self.amounts[0] as f64
        }
    }

    fn relative_growth(&self) -> f64 {
        self.growth() / self.amounts[0].max(1) as f64
    }

    /// From 1 to 3, by the factor between the sides.
    fn strength(&self) -> u8 {
        let [old, new] = self.amounts.map(|amount| amount as f64);
        let factor = old.max(new) / old.min(new);
        1 + u8::from(factor >= 1.2) + u8::from(factor >= 2.0)
    }
}

impl Page<'_> {
    pub(super) fn write(mut self, out: &mut dyn Write) -> io::Result<()> {
        let (mut texts, mut charts) = (Texts::default(), Charts::default());
        let placed: Vec<_> = self.rows.iter().map(|row| (row.row, row.parent)).collect();
        let mut rows = Rows::named(&placed, &mut texts);
        for row in &self.rows {
            rows.latencies.push(charts.add(&row.latency, &mut texts));
            (rows.entry_times).push(charts.add(&row.entry_time, &mut texts));
        }
        let changes = self
            .rows
            .iter()
            .map(|row| (row.verdict.name(), row.metric.strength()));
        let view = View {
            rows,
            title: View::title(self.view),
            name_title: self.view.outline().name_heading,
            // Spans over all paths have no order of their own.
            sorted_by: (self.view == report::View::Flat).then(|| "New".to_owned()),
            captions: (self.rows.iter().map(|row| texts.add(&row.caption))).collect(),
            row_count: units::counted(self.rows.len() as u64, "row", "rows"),
            columns: self.columns(&mut texts),
            marks: Marked::among(self.view, self.rows.len(), |row, mark| {
                self.rows[row].mark == Some(mark)
            }),
            flames: self.flames(&mut texts),
            opening: (self.opening.take()).unwrap_or_else(|| self.opening_without_lead()),
            changes: Some(changes.collect()),
            notes: self.notes,
            ..View::default()
        };
        let report = Report {
            title: self.title,
            facts: self.facts,
            advice: self.advice,
            folded: view,
            charts,
            texts,
            ..Report::default()
        };
        html::write_page(&report, out)
    }

    fn columns(&self, texts: &mut Texts) -> Vec<Cells> {
        let verdicts = self.rows.iter().map(|row| {
            let (sign, word) = (row.verdict.sign(), row.verdict.word());
            let text = format!("{sign}{}", if row.fails { "FAILS" } else { word });
            (text, f64::from(row.verdict as u8 + 8 * u8::from(row.fails)))
        });
        let meaning = "Steady is no change, or one under 5% where noise is not judged";
        let verdicts = Cells::sortable("Verdict", meaning, u8::MAX, verdicts.collect(), texts);
        let mut columns = self.figures(|row| &row.metric, Group::Summary, texts);
        let cell = |row: &ComparedRow| {
            let measure = row.measure?;
            let is_latency = f64::from(u8::from(measure == Measure::Latency));
            Some((measure.to_string(), is_latency))
        };
        if let Some(cells) = self.rows.iter().map(cell).collect::<Option<Vec<_>>>()
            && !cells.is_empty()
        {
            let meaning = "What Old and New are: latency where the row awaits, else Time";
            columns.insert(0, Cells::sortable("Metric", meaning, 3, cells, texts));
        }
        if self.rows.iter().any(|row| row.calls.is_some()) {
            let cell = |row: &ComparedRow| {
                let has_changed = f64::from(u8::from(row.calls.is_some()));
                (row.calls.clone().unwrap_or_default(), has_changed)
            };
            let (meaning, cells) = ("Old to new, where they changed", self.rows.iter().map(cell));
            columns.push(Cells::sortable("Calls", meaning, 2, cells.collect(), texts));
        }
        columns.push(verdicts);
        columns.extend(self.figures(|row| &row.self_time, Group::Own, texts));
        columns
    }

    /// The table has those of the summary.
    fn figures(
        &self,
        figure: for<'r> fn(&'r ComparedRow) -> &'r Compared,
        group: Group,
        texts: &mut Texts,
    ) -> Vec<Cells> {
        type Read = fn(&Compared) -> (String, f64);
        let columns: [(&str, &str, u8, Read); 4] = [
            ("Old", "The median of the old runs", 2, |figure| {
                (figure.texts[0].clone(), figure.amounts[0] as f64)
            }),
            ("New", "The median of the new runs", 3, |figure| {
                (figure.texts[1].clone(), figure.amounts[1] as f64)
            }),
            ("Difference", "New less Old, noise aside", 1, |figure| {
                (figure.difference.clone(), figure.growth())
            }),
            ("Change", "Difference over Old", u8::MAX, |figure| {
                (figure.change.clone(), figure.relative_growth())
            }),
        ];
        let figures = || self.rows.iter().map(figure);
        let mut columns = columns.map(|(title, meaning, importance, read)| {
            let cells = figures().map(read).collect();
            Cells::sortable(title, meaning, importance, cells, texts)
        });
        let most = figures().flat_map(|figure| figure.amounts).max();
        for (side, tint) in [Tint::Old, Tint::Time].into_iter().enumerate() {
            let amounts = figures().map(|figure| figure.amounts[side]);
            columns[side].bar = Some(Bar::new(tint, amounts, most.unwrap_or(0)));
        }
        (columns.into_iter())
            .map(|column| match group {
                Group::Summary => column,
                _ => column.only_in(group),
            })
            .collect()
    }

    fn flames(&self, texts: &mut Texts) -> Vec<Flame> {
        type Pick = fn([Nanos; 2]) -> Nanos;
        let sizes: [(&str, &str, Pick); 3] = [
            ("Both", "The larger of the old and the new time", |held| {
                held[0].max(held[1])
            }),
            ("Old", "The time in the old runs", |held| held[0]),
            ("New", "The time in the new runs", |held| held[1]),
        ];
        let flames = sizes.map(|(title, meaning, pick)| {
            let block = |row: &ComparedRow| Block {
                parent: row.parent,
                amount: pick(row.held),
                own: pick(row.self_time.amounts),
                is_detached: row.row.is_detached(),
                label: texts.add(format!("{}{}", row.verdict.sign(), row.metric.change)),
                waiting: None,
            };
            let blocks: Vec<Block> = self.rows.iter().map(block).collect();
            Flame::new(title, meaning, &blocks)
        });
        flames.into()
    }

    /// A parent changes with its child, so it is Self that tells the cause.
    fn opening_without_lead(&self) -> Opening {
        let has_changed = |row: &ComparedRow| !row.verdict.sign().is_empty();
        let moved = |row: &ComparedRow| row.self_time.growth().abs() as u128;
        let chosen = (self.rows.iter().enumerate()).min_by_key(|(_, row)| {
            let held = row.held[0].max(row.held[1]);
            let moved = if has_changed(row) { moved(row) } else { 0 };
            Reverse((has_changed(row), moved, held))
        });
        let why = match chosen {
            Some((_, row)) if has_changed(row) && moved(row) > 0 => {
                "Of the rows that changed, its Self changed the most."
            }
            Some((_, row)) if has_changed(row) => {
                "Of the rows that changed, it holds the most time."
            }
            _ => "No change stands out, and it holds the most time.",
        };
        Opening {
            row: chosen.map_or(0, |(position, _)| position),
            why: why.to_owned(),
        }
    }
}
