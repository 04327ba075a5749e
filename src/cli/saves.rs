//! A directory of saves, and what they recorded in a stretch of time.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    time::SystemTime,
};

use super::{
    input::{Source, Sum},
    interval::{self, show_length},
    outcome::{self, Failure},
    progress,
    recording::{Origin, Recording, Save},
};
use crate::{Profile, profile::Nanos, text::units::counted};

/// A stretch may differ by one part in this many from what was asked for, without a warning.
const CLOSE_WITHIN_ONE_IN: u64 = 10;
/// The most processes that a warning names.
const LISTED_PROCESSES: usize = 5;

/// One file. Its times are in nanoseconds since 1970.
struct Entry<'a> {
    source: &'a Source,
    save: Save,
    program: Option<String>,
    start: u64,
    end: u64,
}

pub(super) struct Saves<'a> {
    /// Each holds the saves that count from one moment, in their order.
    series: Vec<Vec<Entry<'a>>>,
    newest: u64,
}

/// A stretch of time, as exactly as the saves allow.
pub(super) struct Stretch<'a> {
    parts: Vec<Part<'a>>,
}

/// What one process adds to a stretch.
#[derive(Clone, Copy)]
struct Part<'a> {
    /// `None` if all of `later` lies in the stretch.
    earlier: Option<&'a Entry<'a>>,
    later: &'a Entry<'a>,
}

impl<'a> Saves<'a> {
    /// Keeps no more than the dates of each file.
    pub(super) fn read(sources: &'a [Source]) -> Result<Self, Failure> {
        if sources.contains(&Source::Stdin) {
            return Err(Failure::new(
                "--since with a duration reads a directory of saves, and not standard input",
            ));
        }
        let progress = progress::of_reading(sources.len());
        let mut by_origin: BTreeMap<Origin, Vec<Entry>> = BTreeMap::new();
        let mut strays = Vec::new();
        for source in sources {
            progress.inc(1);
            match Entry::of(&source.read()?, source) {
                Some(entry) => by_origin
                    .entry(entry.save.origin())
                    .or_default()
                    .push(entry),
                None => strays.push(source),
            }
        }
        drop(progress);

        let mut series: Vec<Vec<Entry>> = Vec::new();
        for ((recording, resets, _), mut entries) in by_origin {
            entries.sort_by_key(|entry| entry.save.progress());
            // An interval that was exported from the saves before it would count twice.
            let repeats = series.last().and_then(|it| it.last()).is_some_and(|last| {
                let (other, other_resets, _) = last.save.origin();
                (other, other_resets) == (recording, resets) && entries[0].start < last.end
            });
            if repeats {
                strays.extend(entries.iter().map(|entry| entry.source));
            } else {
                series.push(entries);
            }
        }
        let Some(newest) = series.iter().flatten().map(|entry| entry.end).max() else {
            return Err(Failure::new(
                "--since with a duration needs the saves of a program, and these files are merged \
                 or have no dates; record with TIMETREE=every=1m TIMETREE_OUT='saves/{time}.json'",
            ));
        };
        if let Some(first) = strays.first() {
            let files = counted(strays.len() as u64, "file that is", "files that are");
            outcome::warn(format_args!(
                "left out {files} merged, undated or cut from other saves, such as {first}"
            ));
        }
        Ok(Self { series, newest })
    }

    /// The stretch that ends with the newest save. Warns of all that the user may not expect of it.
    pub(super) fn last(&self, length: u64) -> Stretch<'_> {
        let from = self.newest.saturating_sub(length);
        let stretch = self.stretch(from..self.newest);
        let (asked, found) = (show_length(length), stretch.length());
        if found.abs_diff(length) > length / CLOSE_WITHIN_ONE_IN {
            let entries = || self.series.iter().flatten();
            let oldest = entries().min_by_key(|entry| entry.end);
            let cause = match oldest.filter(|oldest| from < oldest.end) {
                Some(oldest) => format!(
                    "{asked} reaches back past the oldest save, {}",
                    oldest.source
                ),
                None => format!("no save is from {asked} before the newest"),
            };
            let found = show_length(found);
            outcome::warn(format_args!("{cause}, so this is the last {found}"));
        }
        if let Some(age) = age_of(self.newest).filter(|&age| age > length.into()) {
            let age = show_length(age);
            outcome::warn(format_args!(
                "the newest save is {age} old, and --since counts back from it"
            ));
        }
        stretch.warn_of_processes("this");
        stretch
    }

    /// The stretch of about the same length that ends where `later` begins. `None` without saves.
    pub(super) fn before(&self, later: &Stretch) -> Option<Stretch<'_>> {
        let mut parts = Vec::new();
        let from = later.start().saturating_sub(later.length());
        for series in &self.series {
            // No moment may be in both stretches.
            let part = later.part_of(&series[0]);
            let is_before = |entry: &Entry| {
                let join = |part: Part| part.earlier.map(|earlier| earlier.save.progress());
                part.is_none_or(|part| Some(entry.save.progress()) <= join(part))
            };
            let saves = &series[..series.partition_point(is_before)];
            parts.extend(Part::since(from, saves, part.is_some()));
        }
        // After a long time in which nothing ran, the last process is still the one to compare with.
        if parts.is_empty() {
            let ended = (self.series.iter()).filter(|series| later.part_of(&series[0]).is_none());
            let series = ended.max_by_key(|series| series.last().map(|entry| entry.end))?;
            let from = series.last()?.end.saturating_sub(later.length());
            parts.extend(Part::since(from, series, true));
        }
        let stretch = Stretch { parts };
        stretch.warn_of_processes("Old");
        Some(stretch)
    }

    fn stretch(&self, time: Range<u64>) -> Stretch<'_> {
        let parts = self.series.iter().filter_map(|series| {
            let is_newest = series.last().is_some_and(|entry| entry.end == time.end);
            Part::since(time.start, series, is_newest)
        });
        Stretch {
            parts: parts.collect(),
        }
    }
}

impl<'a> Entry<'a> {
    fn of(profile: &Profile, source: &'a Source) -> Option<Self> {
        let run = profile.run();
        let start = run.start()?;
        let by_total = start.saturating_add(run.total.try_into().unwrap_or(u64::MAX));
        Some(Self {
            source,
            save: Save::of(profile)?,
            program: run.process.program.clone(),
            start,
            end: run.until.unwrap_or(by_total),
        })
    }
}

impl<'a> Part<'a> {
    /// From whichever save, or the start of the series, is closest to `from`, up to its last save.
    /// If that is the last save itself there is no part, unless one `is_needed`.
    fn since(from: u64, series: &'a [Entry<'a>], is_needed: bool) -> Option<Self> {
        let later = series.last()?;
        let is_earlier = |entry: &&Entry| entry.save.progress() < later.save.progress();
        let saves = series.iter().filter(is_earlier).map(Some);
        let parts = saves.chain([None]).map(|earlier| Self { earlier, later });
        let part = parts.min_by_key(|part| part.start().abs_diff(from))?;
        let is_before = later.end <= from || later.end - from < from.saturating_sub(part.start());
        (is_needed || !is_before).then_some(part)
    }

    fn start(self) -> u64 {
        self.earlier.map_or(self.later.start, |earlier| earlier.end)
    }
}

impl<'a> Stretch<'a> {
    pub(super) fn length(&self) -> u64 {
        self.end().saturating_sub(self.start())
    }

    /// The newest save in it.
    pub(super) fn last_file(&self) -> String {
        let last = self.parts.iter().max_by_key(|part| part.later.end);
        last.map_or_else(String::new, |part| part.later.source.to_string())
    }

    /// Whether it has a process that `other` has not.
    pub(super) fn has_other_processes_than(&self, other: &Self) -> bool {
        !self.recordings().is_subset(&other.recordings())
    }

    /// What ended in the stretch, as [`Profile::since`] has it.
    pub(super) fn profile(&self) -> Result<Profile, Failure> {
        self.sum(Profile::since)
    }

    /// With the calls that were open at its end too.
    pub(super) fn profile_with_open_calls(&self) -> Result<Profile, Failure> {
        self.sum(interval::with_open_calls)
    }

    fn sum(&self, between: fn(&Profile, &Profile) -> Profile) -> Result<Profile, Failure> {
        let mut sum = Sum::default();
        for Part { earlier, later } in &self.parts {
            sum.expect_more();
            let earlier = match earlier {
                Some(earlier) => earlier.source.read()?,
                None => Profile::empty(),
            };
            sum.add(&between(&later.source.read()?, &earlier), later.source)?;
        }
        sum.finish()
    }

    fn start(&self) -> u64 {
        (self.parts.iter().map(|part| part.start()).min()).unwrap_or(0)
    }

    fn end(&self) -> u64 {
        (self.parts.iter().map(|part| part.later.end).max()).unwrap_or(0)
    }

    fn part_of(&self, entry: &Entry) -> Option<Part<'a>> {
        let is_of_its_series = |part: &Part| part.later.save.origin() == entry.save.origin();
        self.parts.iter().copied().find(is_of_its_series)
    }

    fn recordings(&self) -> BTreeSet<Recording> {
        (self.parts.iter().map(|part| part.later.save.recording)).collect()
    }

    fn warn_of_processes(&self, subject: &str) {
        let mut processes: Vec<Part> = self.parts.clone();
        processes.dedup_by_key(|part| part.later.save.recording);
        if processes.len() < self.parts.len() {
            outcome::warn(format_args!(
                "{subject} spans a reset, and lacks what ran between the last save and the reset"
            ));
        }
        if processes.len() < 2 {
            return;
        }
        let take_turns = |pair: &[Part]| pair[0].later.end <= pair[1].start();
        let how = if self.parts.windows(2).all(take_turns) {
            "across a restart"
        } else {
            "that ran side by side"
        };
        let name = |part: &Part| {
            let program = part.later.program.as_deref().unwrap_or("pid");
            format!("{program} {}", part.later.save.recording.pid)
        };
        let mut names: Vec<String> = processes.iter().take(LISTED_PROCESSES).map(name).collect();
        if processes.len() > LISTED_PROCESSES {
            names.push("...".to_owned());
        }
        outcome::warn(format_args!(
            "{subject} adds up {} processes {how} ({}); name one's files to see it alone",
            processes.len(),
            names.join(", ")
        ));
    }
}

fn age_of(date: u64) -> Option<Nanos> {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
    now.ok()?.as_nanos().checked_sub(date.into())
}
