//! How far each run got and how many of its calls ended badly, whatever rows are compared.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
};

use super::sides::Sides;
use crate::{
    Profile, Row,
    cli::{
        doubt::{self, Doubt, Kind, Reason, Sign},
        input::Source,
        measure::Load,
        paths::{PathId, Paths, Placed},
    },
    profile::{BadEnd, Nanos},
    text::units::count,
};

/// A phase that is missing counts if it took one part in this many of the run.
const PHASE_FROM_ONE_IN: Nanos = 100;
/// Likewise the rounds that a loop is missing.
const ROUNDS_FROM_ONE_IN: Nanos = 10;

/// One row in one run.
#[derive(Clone, Copy, Debug, Default)]
struct Step {
    calls: u64,
    errors: u64,
    cancelled: u64,
    elapsed: Nanos,
    first_entry: Option<u64>,
    /// Whether it is a phase or a loop of the program itself, and not the inside of a loop.
    is_outermost: bool,
}

#[derive(Debug)]
struct Ending {
    file: String,
    total: Nanos,
    counts_failures: bool,
    steps: HashMap<PathId, Step>,
    signs: BTreeMap<PathId, Sign>,
}

#[derive(Debug, Default)]
pub(super) struct Endings {
    paths: Paths,
    runs: Sides<Vec<Ending>>,
}

impl Endings {
    pub(super) fn add(&mut self, is_new: bool, run: &Profile, source: &Source) {
        let tree = run.folded();
        let placed = self.paths.place(&tree);
        let mut steps: Vec<Step> = Vec::with_capacity(placed.len());
        for &Placed { row, parent, .. } in &placed {
            let runs_once = |above: Step| above.is_outermost && above.calls <= 1;
            steps.push(Step {
                calls: row.calls(),
                errors: row.errors(),
                cancelled: row.cancelled(),
                elapsed: row.figures().elapsed().min(tree.run().total),
                first_entry: row.figures().first_entry,
                is_outermost: !row.is_recursive() && parent.is_none_or(|at| runs_once(steps[at])),
            });
        }
        let signs = Sign::all_in(&tree).map(|(row, sign)| (placed[row.index()].path, sign));
        let Sides { old, new } = &mut self.runs;
        if is_new { new } else { old }.push(Ending {
            file: source.to_string(),
            total: tree.run().total,
            counts_failures: tree.run().measured.failures,
            steps: placed.iter().map(|place| place.path).zip(steps).collect(),
            signs: signs.collect(),
        });
    }

    /// The rows of all runs, without figures.
    pub(super) fn outline(&self) -> Profile {
        self.paths.outline()
    }

    pub(super) fn doubts(&self, load: Load) -> Vec<Doubt> {
        let outline = self.outline();
        let rows = self.paths.find(&outline);
        // A program that goes on has open calls, and as many rounds as it is given.
        let cut_short = (load == Load::Fixed).then(|| self.cut_short(&rows));
        let bad_ends = BadEnd::ALL.map(|end| self.more_bad_ends(end, &rows));
        let all = cut_short.into_iter().flatten().chain(bad_ends);
        all.flatten().collect()
    }

    fn cut_short(&self, rows: &[Placed]) -> [Option<Doubt>; 2] {
        let Sides { old, new } = &self.runs;
        let usual = Usual::of(old);
        let usual_signs = self.runs.map(|runs| rows_with_usual_signs(runs));
        let new_signs = new.iter().map(|run| {
            let mut signs = usual.shortfalls(run);
            signs.extend(unusual_signs(run, &usual_signs.old));
            signs
        });
        let old_signs = old
            .iter()
            .map(|run| unusual_signs(run, &usual_signs.new).collect());
        [
            cut_short("new", "may only look faster", new, new_signs, rows),
            cut_short("old", "may be no fair baseline", old, old_signs, rows),
        ]
    }

    fn more_bad_ends(&self, end: BadEnd, rows: &[Placed]) -> Option<Doubt> {
        let Sides { old, new } = &self.runs;
        // A file from before failures were counted has no count of cancellations either.
        if !old.iter().chain(new).all(|run| run.counts_failures) {
            return None;
        }
        let by_row = self.runs.map(|runs| Rate::by_row(end, runs));
        let in_all = by_row.map(|rates| rates.values().copied().fold(Rate::default(), Rate::plus));
        let reason = |place: &Placed| {
            let Sides { old, new } =
                by_row.map(|rates| rates.get(&place.path).copied().unwrap_or_default());
            let now = format!("{} {}", doubt::out_of(new.ended, new.calls), end.word());
            let why = match old.calls {
                // It may be an old row under a new name.
                0 if new.ended > 0 && in_all.new.is_above(in_all.old) => {
                    format!("new, and {now}")
                }
                1.. if new.is_above(old) => {
                    format!("{now}, up from {}", doubt::out_of(old.ended, old.calls))
                }
                _ => return None,
            };
            Some(Reason::new(place.row, why))
        };
        let message = match end {
            BadEnd::Failed => "failures grew, and a call that fails may only look faster",
            BadEnd::Cancelled => {
                "cancellations grew, and a call that is cancelled may only look faster"
            }
        };
        Doubt::about_rows(
            end.into(),
            message.to_owned(),
            rows.iter().filter_map(reason).collect(),
        )
    }
}

/// The rows that show a sign in half or more of `runs`.
fn rows_with_usual_signs(runs: &[Ending]) -> HashSet<PathId> {
    let mut counts: HashMap<PathId, usize> = HashMap::new();
    for &path in runs.iter().flat_map(|run| run.signs.keys()) {
        *counts.entry(path).or_default() += 1;
    }
    counts.retain(|_, count| *count * 2 >= runs.len());
    counts.into_keys().collect()
}

/// A program that always exits inside a span shows that on both sides, and they compare well.
fn unusual_signs(run: &Ending, usual: &HashSet<PathId>) -> impl Iterator<Item = (PathId, Sign)> {
    let signs = run.signs.iter().map(|(&path, &sign)| (path, sign));
    signs.filter(|(path, _)| !usual.contains(path))
}

fn cut_short(
    side: &str,
    so: &str,
    runs: &[Ending],
    signs: impl Iterator<Item = BTreeMap<PathId, Sign>>,
    rows: &[Placed],
) -> Option<Doubt> {
    let (mut files, mut first_signs) = (Vec::new(), BTreeMap::new());
    for (run, signs) in runs.iter().zip(signs).filter(|(_, s)| !s.is_empty()) {
        files.push(run.file.clone());
        for (path, sign) in signs {
            first_signs.entry(path).or_insert(sign);
        }
    }
    let which = match (files.len() as u64, count(runs.len() as u64)) {
        _ if runs.len() == 1 => format!("the {side} run was"),
        (1, all) => format!("1 of {all} {side} runs was"),
        (some, all) => format!("{} of {all} {side} runs were", count(some)),
    };
    let reason = |row: Row, path| Some(Reason::new(row, first_signs.get(&path)?));
    let reasons = rows.iter().filter_map(|at| reason(at.row, at.path));
    let message = format!("{which} cut short, and {so}");
    let doubt = Doubt::about_rows(Kind::CutShort, message, reasons.collect())?;
    Some(Doubt { files, ..doubt })
}

/// How far the old runs get: the one with the median Total, and the rows that most of them have.
struct Usual {
    total: Nanos,
    /// The last to be entered comes first. Calls are the lower quartile over the runs, so that a
    /// load that varies raises no doubt.
    steps: Vec<(PathId, Step)>,
    known: HashSet<PathId>,
}

impl Usual {
    fn of(runs: &[Ending]) -> Self {
        let mut by_total: Vec<&Ending> = runs.iter().collect();
        by_total.sort_by_key(|run| run.total);
        let typical = by_total.get(runs.len() / 2);
        let usual_step = |(&path, &step): (&PathId, &Step)| {
            let steps = runs.iter().filter_map(|run| run.steps.get(&path));
            let mut calls: Vec<u64> = steps.map(|step| step.calls).collect();
            calls.sort_unstable();
            let is_usual = calls.len() * 2 > runs.len();
            let calls = calls[calls.len() / 4];
            is_usual.then_some((path, Step { calls, ..step }))
        };
        let steps = typical.iter().flat_map(|run| &run.steps);
        let mut steps: Vec<_> = steps.filter_map(usual_step).collect();
        steps.sort_by_key(|&(path, step)| Reverse((step.first_entry, path)));
        Self {
            total: typical.map_or(0, |run| run.total),
            steps,
            known: (runs.iter().flat_map(|run| run.steps.keys().copied())).collect(),
        }
    }

    /// The work that `run` lacks, where that explains why it ended sooner.
    fn shortfalls(&self, run: &Ending) -> BTreeMap<PathId, Sign> {
        let saved = self.total.saturating_sub(run.total);
        let explains = |lacking: Nanos, one_in: Nanos| {
            saved > 0 && lacking >= self.total / one_in && saved >= lacking / 2
        };
        let mut signs = BTreeMap::new();

        // A run that ends in a row of its own may just have renamed or moved the last phase.
        let last = run
            .steps
            .iter()
            .max_by_key(|&(path, s)| (s.first_entry, path));
        let tail = (self.steps.iter()).take_while(|(path, _)| !run.steps.contains_key(path));
        let phases = tail.filter(|(_, step)| step.is_outermost);
        let longest = phases.clone().map(|(_, step)| step.elapsed).max();
        if last.is_none_or(|(path, _)| self.known.contains(path))
            && longest.is_some_and(|longest| explains(longest, PHASE_FROM_ONE_IN))
        {
            signs.extend(phases.map(|&(path, _)| (path, Sign::NeverReached)));
        }

        for &(path, usual) in self.steps.iter().filter(|(_, step)| step.is_outermost) {
            if let Some(&Step { calls, .. }) = run.steps.get(&path)
                && calls < usual.calls
            {
                let rounds = Nanos::from(usual.calls - calls);
                let lacking = (usual.elapsed / Nanos::from(usual.calls)).saturating_mul(rounds);
                if explains(lacking, ROUNDS_FROM_ONE_IN) {
                    let usual = usual.calls;
                    signs.insert(path, Sign::FewerRounds { calls, usual });
                }
            }
        }
        signs
    }
}

/// How many calls came to one kind of bad end.
#[derive(Clone, Copy, Debug, Default)]
struct Rate {
    ended: u64,
    calls: u64,
}

impl Rate {
    fn by_row(end: BadEnd, runs: &[Ending]) -> HashMap<PathId, Self> {
        let mut rates: HashMap<PathId, Self> = HashMap::new();
        for (&path, step) in runs.iter().flat_map(|run| &run.steps) {
            let (ended, calls) = match end {
                BadEnd::Failed => (step.errors, step.calls),
                BadEnd::Cancelled => (step.cancelled, step.calls),
            };
            let rate = rates.entry(path).or_default();
            *rate = rate.plus(Self { ended, calls });
        }
        rates
    }

    fn plus(self, other: Self) -> Self {
        Self {
            ended: self.ended.saturating_add(other.ended),
            calls: self.calls.saturating_add(other.calls),
        }
    }

    /// Whether it is twice `old`, or above it by a tenth and by two standard deviations of chance.
    fn is_above(self, old: Self) -> bool {
        let ratio = self.calls as f64 / old.calls.max(1) as f64;
        let expected = old.ended as f64 * ratio;
        let chance = 2.0 * (expected * (1.0 + ratio)).sqrt();
        let excess = self.ended as f64 - expected;
        excess > 0.0 && excess >= expected.min(chance.max(expected / 10.0))
    }
}
