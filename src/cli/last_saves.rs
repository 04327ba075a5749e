//! The saves of one recording are running totals, so only the last of them is a run.

use std::collections::HashMap;

use super::{
    input::Source,
    outcome::{self, Failure},
    progress,
    recording::{Origin, Save},
};
use crate::{Profile, text::units::counted};

/// A file that counts as one run.
pub(super) struct RunFile<'a> {
    pub(super) source: &'a Source,
    save: Option<Save>,
    /// What came through a pipe, which can't be read again.
    kept: Option<Profile>,
}

impl<'a> RunFile<'a> {
    /// Those of `sources` that no later save continues, in their order. Says what it leaves out.
    pub(super) fn among(sources: &'a [Source]) -> Result<Vec<Self>, Failure> {
        if let [source] = sources {
            let (save, kept) = (None, None);
            return Ok(vec![Self { source, save, kept }]);
        }
        let progress = progress::of_reading(sources.len());
        let mut files = Vec::with_capacity(sources.len());
        for source in sources {
            progress.inc(1);
            files.push(Self::of(source)?);
        }
        drop(progress);

        let mut series: HashMap<Origin, Vec<(_, usize)>> = HashMap::new();
        for (position, file) in files.iter().enumerate() {
            if let Some(save) = file.save {
                let saves = series.entry(save.origin()).or_default();
                saves.push((save.progress(), position));
            }
        }
        // Copies of a single save are no series: it counts as often as it is given.
        series.retain(|_, saves| saves.iter().any(|save| save.0 != saves[0].0));
        let last_of = |saves: &Vec<(_, usize)>| saves.iter().max().map(|&(_, position)| position);
        let last: HashMap<Origin, usize> = (series.iter())
            .filter_map(|(&origin, saves)| Some((origin, last_of(saves)?)))
            .collect();
        let counts = |(position, file): &(usize, Self)| {
            let last = file.save.and_then(|save| last.get(&save.origin()));
            last.is_none_or(|last| last == position)
        };
        let runs = files.into_iter().enumerate().filter(counts);
        let runs: Vec<Self> = runs.map(|(_, file)| file).collect();

        if let Some(&example) = last.values().min() {
            let earlier = (sources.len() - runs.len()) as u64;
            let earlier = counted(earlier, "earlier save", "earlier saves");
            let others = match last.len() - 1 {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            outcome::note(format_args!(
                "saves of one recording are running totals, so this takes the last, {}{others}, \
                 and leaves out {earlier}",
                sources[example]
            ));
        }
        Ok(runs)
    }

    pub(super) fn read(&self) -> Result<Profile, Failure> {
        self.kept.clone().map_or_else(|| self.source.read(), Ok)
    }

    fn of(source: &'a Source) -> Result<Self, Failure> {
        let profile = source.read()?;
        let is_file = matches!(source, Source::File(path) if path.is_file());
        Ok(Self {
            source,
            save: Save::of(&profile),
            kept: (!is_file).then_some(profile),
        })
    }
}
