//! The runs of both sides, reduced to a few samples for each row.

use std::collections::HashMap;

use super::{endings::Endings, sides::Sides, stretches::Stretches, values::Values, waits::Culprit};
use crate::{
    Distribution, Profile,
    cli::{
        input::{Source, Sum},
        last_saves::RunFile,
        measure::{self, Choice, Load, Tallies, Tally},
        metric::Metric,
        outcome::{self, Failure},
        paths::{PathId, Paths, Placed},
        progress,
        recording::{Origin, Save},
        scope::Scope,
        sentence::Sentence,
    },
    profile::{Nanos, scaled},
    report::View,
};

/// One row in one run.
#[derive(Debug)]
pub(super) struct Sample {
    /// The run's position in its side.
    run: usize,
    /// Time, if no metric is named.
    pub(super) metric: u128,
    pub(super) self_time: u128,
    pub(super) calls: u128,
    /// From [`Metric::held_by`], and with Waiting if no metric is named.
    pub(super) held: u128,
    /// The row's part of its parent's latency.
    pub(super) share: u128,
    pub(super) own_waiting: u128,
    /// Time and Waiting.
    pub(super) elapsed: u128,
    pub(super) waits: Box<[(Culprit, Nanos)]>,
}

/// One run as a whole.
#[derive(Clone, Copy, Debug)]
pub(super) struct Whole {
    pub(super) total: u128,
    /// Self over all rows.
    pub(super) in_spans: u128,
    /// [`Metric::whole`] over all rows, or else as `in_spans`.
    pub(super) metric: u128,
}

/// One row's calls and entries, over all runs of a side.
#[derive(Debug, Default)]
pub(super) struct Spread {
    pub(super) latency: Distribution,
    pub(super) entry_time: Distribution,
}

#[derive(Debug, Default)]
pub(super) struct Side {
    pub(super) runs: Vec<Whole>,
    /// By path: a sample from each run that has the row.
    samples: HashMap<PathId, Vec<Sample>>,
    spreads: HashMap<PathId, Spread>,
    /// For a stretch whose sums are scaled: the length that they are scaled to, and its own.
    lengths: Option<(Nanos, Nanos)>,
}

impl Side {
    pub(super) fn samples(&self, path: PathId) -> &[Sample] {
        self.samples.get(&path).map_or(&[], Vec::as_slice)
    }

    pub(super) fn spread(&self, path: PathId) -> Option<&Spread> {
        self.spreads.get(&path)
    }

    pub(super) fn has_rows(&self) -> bool {
        !self.samples.is_empty()
    }

    pub(super) fn is_scaled(&self) -> bool {
        self.lengths.is_some()
    }

    /// A figure that grows with the length of a run, as it compares with the other side.
    pub(super) fn scaled(&self, sum: u128) -> u128 {
        // In halves, to round to the nearest.
        let scale = |(to, own)| scaled(sum.saturating_mul(2), to, own).div_ceil(2);
        self.lengths.map_or(sum, scale)
    }

    pub(super) fn values(&self, path: PathId, figure: impl Fn(&Sample) -> u128) -> Values {
        Values::new(self.samples(path).iter().map(figure), self.runs.len())
    }

    /// As [`Side::values`], [scaled](Side::scaled).
    pub(super) fn sums(&self, path: PathId, figure: impl Fn(&Sample) -> u128) -> Values {
        self.values(path, |sample| self.scaled(figure(sample)))
    }

    /// A sum of one row, over the calls of the row `per`.
    pub(super) fn values_per_call(
        &self,
        path: PathId,
        per: PathId,
        figure: impl Fn(&Sample) -> u128,
    ) -> Values {
        let others = self.samples(per);
        self.values(path, |sample| {
            let other = others.binary_search_by_key(&sample.run, |other| other.run);
            let calls = other.map_or(0, |index| others[index].calls);
            figure(sample).checked_div(calls).unwrap_or(0)
        })
    }

    fn add(&mut self, run: &Profile, rows: &[Placed], named: Option<Metric>) {
        let metric = named.unwrap_or(Metric::TIME);
        for &Placed { row, path, .. } in rows {
            let samples = self.samples.entry(path);
            samples
                .or_insert_with(|| Vec::with_capacity(1))
                .push(Sample {
                    run: self.runs.len(),
                    metric: metric.to_compare(row),
                    self_time: row.self_time().as_nanos(),
                    calls: row.calls().into(),
                    held: named.unwrap_or(Metric::MEAN).held_by(row),
                    share: measure::share(row),
                    own_waiting: measure::own_waiting(row),
                    elapsed: row.figures().elapsed(),
                    waits: Culprit::all_of(row),
                });
            let spread = self.spreads.entry(path).or_default();
            spread.latency.add(&measure::telling_latency(row));
            spread.entry_time.add(row.entry_time());
        }
        let in_all = |own: Metric| run.rows().map(|row| own.of(row)).sum();
        self.runs.push(Whole {
            total: run.total().as_nanos(),
            in_spans: in_all(Metric::SELF_TIME),
            metric: in_all(metric.whole().unwrap_or(Metric::SELF_TIME)),
        });
    }
}

#[derive(Debug)]
pub(super) struct Runs {
    /// What `--metric` names.
    pub(super) metric: Option<Metric>,
    pub(super) view: View,
    pub(super) sides: Sides<Side>,
    pub(super) endings: Endings,
    /// Of the old runs and then the new. Empty if a metric is named.
    pub(super) tallies: Tallies,
    /// What the sides are, if they are stretches of a program that goes on.
    pub(super) caption: Option<Sentence>,
    /// All runs merged. It gives the rows one order, and names that tell them apart on both sides.
    union: Profile,
    paths: Paths,
}

impl Runs {
    pub(super) fn read(
        sources: &Sides<Vec<Source>>,
        metric: Option<Metric>,
        scope: &Scope,
    ) -> Result<Self, Failure> {
        let mut reader = Reader::new(metric, scope);
        let (old, new) = (RunFile::among(&sources.old)?, RunFile::among(&sources.new)?);
        if let ([old], [new]) = (&old[..], &new[..]) {
            let files = Sides {
                old: old.source,
                new: new.source,
            };
            let (old, new) = (old.read()?, new.read()?);
            let saves = Sides {
                old: &old,
                new: &new,
            };
            if let Some(stretches) = Stretches::of_saves(saves, files)? {
                return Self::of_stretches(stretches, files, metric, scope);
            }
            reader.add(false, old, files.old)?;
            reader.add(true, new, files.new)?;
            return reader.finish(None);
        }
        let progress = progress::of_reading(old.len() + new.len());
        let mut overlap = Overlap::default();
        for (is_new, side) in [(false, &old), (true, &new)] {
            for run in side {
                progress.inc(1);
                reader.union.expect_more();
                let whole = run.read()?;
                overlap.look_at(&whole, run.source);
                reader.add(is_new, whole, run.source)?;
            }
        }
        drop(progress);
        let runs = reader.finish(None)?;
        overlap.warn();
        Ok(runs)
    }

    /// `files` name the sides in an error.
    pub(super) fn of_stretches(
        Stretches { profiles, caption }: Stretches,
        files: Sides<&Source>,
        metric: Option<Metric>,
        scope: &Scope,
    ) -> Result<Self, Failure> {
        let Sides { old, new } = profiles.map(|profile| profile.run().total);
        let mut reader = Reader::new(metric, scope);
        reader.add(false, profiles.old, files.old)?;
        reader.add(true, profiles.new, files.new)?;
        reader.sides.old.lengths = (old != new && old > 0 && new > 0).then_some((new, old));
        reader.finish(Some(caption))
    }

    /// The rows of all runs, depth first.
    pub(super) fn rows(&self) -> Vec<Placed<'_>> {
        self.paths.find(&self.union)
    }

    pub(super) fn load(&self) -> Load {
        match self.caption {
            Some(_) => Load::Varying,
            None => Load::Fixed,
        }
    }

    /// How each of [`Runs::rows`] is judged.
    pub(super) fn choices(&self, rows: &[Placed]) -> Vec<Choice> {
        match self.metric {
            Some(metric) => (rows.iter().map(|row| Choice::named(metric, row.path))).collect(),
            None => Choice::for_rows(rows, &self.tallies, self.sides.old.runs.len(), self.load()),
        }
    }

    /// From figures that each come with the position of their run among all.
    pub(super) fn by_side(
        &self,
        figures: impl IntoIterator<Item = (usize, u128)>,
    ) -> Sides<Values> {
        let runs = self.sides.map(|side| side.runs.len());
        let (old, new): (Vec<_>, Vec<_>) = figures.into_iter().partition(|it| it.0 < runs.old);
        Sides {
            old: Values::new(old.into_iter().map(|(_, value)| value), runs.old),
            new: Values::new(new.into_iter().map(|(_, value)| value), runs.new),
        }
    }
}

/// Finds a recording that has a save on each side, among other runs.
#[derive(Default)]
struct Overlap<'a> {
    seen: HashMap<Origin, (Save, &'a Source)>,
    found: Option<[&'a Source; 2]>,
}

impl<'a> Overlap<'a> {
    fn look_at(&mut self, profile: &Profile, source: &'a Source) {
        if let Some(save) = Save::of(profile)
            && let Some((other, name)) = self.seen.insert(save.origin(), (save, source))
            && other != save
        {
            self.found.get_or_insert([name, source]);
        }
    }

    fn warn(self) {
        if let Some([one, other]) = self.found {
            outcome::warn(format_args!(
                "{one} and {other} are saves of one recording, so what they share is on both \
                 sides; `--since 10m` and `timetree trend` take what lies between saves"
            ));
        }
    }
}

struct Reader<'a> {
    metric: Option<Metric>,
    scope: &'a Scope,
    sides: Sides<Side>,
    endings: Endings,
    tallies: Tallies,
    union: Sum,
    paths: Paths,
}

impl<'a> Reader<'a> {
    fn new(metric: Option<Metric>, scope: &'a Scope) -> Self {
        Self {
            metric,
            scope,
            sides: Sides::default(),
            endings: Endings::default(),
            tallies: Tallies::default(),
            union: Sum::default(),
            paths: Paths::default(),
        }
    }

    /// The old runs come first.
    fn add(&mut self, is_new: bool, whole: Profile, source: &Source) -> Result<(), Failure> {
        self.union.expect_more();
        if let Some(metric) = self.metric {
            metric.require_in(&whole, source)?;
        }
        self.endings.add(is_new, &whole, source);
        let run = self.scope.of(&whole);
        let rows = self.paths.place(&run);
        if self.metric.is_none() {
            let tallies = Tally::of_rows(&whole, &run, self.scope);
            let paths = rows.iter().map(|row| row.path);
            self.tallies.add_run(paths.zip(tallies));
        }
        let Sides { old, new } = &mut self.sides;
        if is_new { new } else { old }.add(&run, &rows, self.metric);
        self.union.add(&run, source)
    }

    fn finish(self, caption: Option<Sentence>) -> Result<Runs, Failure> {
        self.scope.check(self.endings.outline())?;
        Ok(Runs {
            metric: self.metric,
            view: self.scope.view(),
            sides: self.sides,
            endings: self.endings,
            tallies: self.tallies,
            caption,
            union: self.union.finish()?,
            paths: self.paths,
        })
    }
}
