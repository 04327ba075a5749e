//! `--since`: what happened between two saves of one recording, or in the last minutes.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::{Args, ValueHint};

use super::{
    input::{self, Files, Source},
    outcome::{self, Failure},
    paths::Paths,
    recording::{Save, Sequence},
    saves::Saves,
};
use crate::{
    Profile,
    profile::{Nanos, TreeBuilder},
    text::units::{duration, parse_duration},
};

/// The profile that a command works on: a sum of files, or an interval.
#[derive(Debug, Args)]
pub(super) struct Subject {
    #[command(flatten)]
    files: Files,
    /// Take only what happened after an earlier save of the same recording, or in the last
    /// DURATION of a directory of saves, such as 10m
    #[arg(long, value_name = "EARLIER|DURATION", value_hint = ValueHint::FilePath)]
    since: Option<PathBuf>,
}

impl Subject {
    pub(super) fn is_interval(&self) -> bool {
        self.since.is_some()
    }

    pub(super) fn read(&self) -> Result<Profile, Failure> {
        self.read_and(|_, _| Ok(()))
    }

    /// `inspect` sees each file before it is merged, or else the interval.
    pub(super) fn read_and(
        &self,
        mut inspect: impl FnMut(&Profile, &Source) -> Result<(), Failure>,
    ) -> Result<Profile, Failure> {
        let Some(since) = &self.since else {
            return self.files.merged_and(inspect);
        };
        let later = self.files.sources()?;
        if let Some(length) = as_duration(since)? {
            let interval = last(length, &later)?;
            later
                .last()
                .map_or(Ok(()), |file| inspect(&interval, file))?;
            return Ok(interval);
        }
        let earlier = Source::named_by(since)?;
        input::refuse_repeated_stdin(later.iter().chain(&earlier))?;
        let ([later], [earlier]) = (&later[..], &earlier[..]) else {
            return Err(Failure::new(format!(
                "--since needs two saves of one recording, not {}: timetree show LATER --since \
                 EARLIER; for a directory give a duration, such as --since 10m",
                later.len() + earlier.len()
            )));
        };
        let interval = between(earlier, later)?;
        inspect(&interval, later)?;
        Ok(interval)
    }
}

/// In nanoseconds. A file of that name goes first.
fn as_duration(since: &Path) -> Result<Option<u64>, Failure> {
    let text = since.to_str().unwrap_or_default();
    let is_file = since.exists() || text.ends_with(".json") || text.contains('/');
    if is_file || !text.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return Ok(None);
    }
    let refusal = |cause| {
        Failure::at(
            since,
            format_args!("no such file, and no duration: {cause}"),
        )
    };
    parse_length(text).map(Some).map_err(refusal)
}

/// A duration above zero, in nanoseconds.
pub(super) fn parse_length(text: &str) -> Result<u64, String> {
    match parse_duration(text)? {
        0 => Err("expected more than zero".to_owned()),
        length => Ok(length),
    }
}

/// As it would be typed, such as `10m` or `1h 30m`.
pub(super) fn show_length(nanos: impl Into<Nanos>) -> String {
    let nanos = nanos.into();
    let seconds = (nanos as f64 / 1e9).round() as u64;
    let seconds = match seconds {
        ..60 => return duration(nanos),
        60..3_600 => seconds,
        _ => seconds.saturating_add(30) / 60 * 60,
    };
    humantime::format_duration(Duration::from_secs(seconds)).to_string()
}

fn last(length: u64, sources: &[Source]) -> Result<Profile, Failure> {
    let saves = Saves::read(sources)?;
    let stretch = saves.last(length);
    let interval = stretch.profile()?;
    if interval.is_empty() {
        let (length, last) = (show_length(stretch.length()), stretch.last_file());
        outcome::warn(format_args!(
            "no span ran in the {length} up to {last}; give --since a longer duration"
        ));
    }
    Ok(interval)
}

/// The interval, and the calls that are open at its end with their latency so far, as a save has
/// them. Without those, a service that hangs would seem to have no slow call.
pub(super) fn with_open_calls(later: &Profile, earlier: &Profile) -> Profile {
    let interval = later.since(earlier);
    if later
        .rows()
        .all(|row| row.latency().provisional.count() == 0)
    {
        return interval;
    }
    let (mut tree, mut paths) = (TreeBuilder::default(), Paths::default());
    // The paths of `later` come first, so they are numbered as its rows are.
    let rows = paths.place(later);
    for place in paths.place(&interval) {
        let row = tree.row(place.parent, place.row.shared_key());
        let figures = tree.figures(row);
        figures.clone_from(place.row.figures());
        if let Some(whole) = rows.get(place.path.0) {
            figures.latency.provisional = whole.row.latency().provisional.clone();
            figures.calls = figures.latency.count();
        }
    }
    tree.finish(interval.run().clone())
}

fn between(earlier: &Source, later: &Source) -> Result<Profile, Failure> {
    let read = |source: &Source| {
        let profile = source.read()?;
        let save = Save::of(&profile).ok_or_else(|| {
            Failure::new(format!(
                "{source}: it is not of one recording, as after a merge, so --since can't use it"
            ))
        })?;
        Ok((profile, save))
    };
    let ((after, end), (before, start)) = (read(later)?, read(earlier)?);
    let refusal = |cause: &str| Err(Failure::new(format!("{later} and {earlier} {cause}")));
    match end.after(start) {
        Sequence::Same | Sequence::Continues => {}
        Sequence::FollowsReset => outcome::warn(format_args!(
            "the recording was reset after {earlier}, so this is only what came after the reset"
        )),
        Sequence::Precedes => {
            return refusal("are in the wrong order: --since takes the earlier save, so swap them");
        }
        Sequence::OtherStart => {
            return refusal("don't count from the same moment: one is an interval already");
        }
        Sequence::OtherRecording => {
            return refusal("are not of one recording; `timetree diff` compares separate runs");
        }
    }
    let interval = after.since(&before);
    if interval.is_empty() {
        outcome::warn(format_args!(
            "no span ran between {earlier} and {later}; take saves that are further apart"
        ));
    }
    Ok(interval)
}
