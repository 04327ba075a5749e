//! `--since`: what happened between two saves of one recording.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::{
    input::{self, Files, Source},
    outcome::{self, Failure},
    recording::{Save, Sequence},
};
use crate::Profile;

/// The profile that a command works on: a sum of files, or an interval.
#[derive(Debug, Args)]
pub(super) struct Subject {
    #[command(flatten)]
    files: Files,
    /// Take only what happened after this earlier save of the same recording
    #[arg(long, value_name = "EARLIER", value_hint = ValueHint::FilePath)]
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
        let (later, earlier) = (self.files.sources()?, Source::named_by(since)?);
        input::refuse_repeated_stdin(later.iter().chain(&earlier))?;
        let ([later], [earlier]) = (&later[..], &earlier[..]) else {
            return Err(Failure::new(format!(
                "--since needs two saves of one recording, not {}: timetree show LATER --since EARLIER",
                later.len() + earlier.len()
            )));
        };
        let interval = between(earlier, later)?;
        inspect(&interval, later)?;
        Ok(interval)
    }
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
