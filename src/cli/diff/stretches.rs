//! Two stretches of a program that goes on. Its saves are running totals, which don't compare.

use super::sides::Sides;
use crate::{
    Profile,
    cli::{
        input::Source,
        interval::{self, show_length},
        outcome::Failure,
        recording::{Save, Sequence},
        saves::Saves,
        sentence::Sentence,
    },
};

pub(super) struct Stretches {
    pub(super) profiles: Sides<Profile>,
    /// What the sides are.
    pub(super) caption: Sentence,
}

impl Stretches {
    /// `None` for separate runs, and for the same save twice.
    pub(super) fn of_saves(
        saves: Sides<&Profile>,
        files: Sides<&Source>,
    ) -> Result<Option<Self>, Failure> {
        let Some((old, new)) = Save::of(saves.old).zip(Save::of(saves.new)) else {
            return Ok(None);
        };
        let length = |profile: &Profile| show_length(profile.run().total);
        let caption = Sentence::of(format_args!(
            "These are saves of one recording: Old is the {} up to ",
            length(saves.old)
        ))
        .name(files.old);
        let (later, what) = match new.after(old) {
            Sequence::Same | Sequence::OtherRecording => return Ok(None),
            Sequence::Precedes => {
                return Err(Failure::new(format!(
                    "{} and {} are saves of one recording in the wrong order: the earlier comes \
                     first, so swap them",
                    files.old, files.new
                )));
            }
            Sequence::Continues => (
                interval::with_open_calls(saves.new, saves.old),
                "from then to",
            ),
            Sequence::FollowsReset => (saves.new.clone(), "from a reset to"),
            Sequence::OtherStart => (saves.new.clone(), "up to"),
        };
        let rest = format!(", and New is the {} {what} ", length(&later));
        Ok(Some(Self {
            caption: caption.words(rest).name(files.new),
            profiles: Sides {
                old: saves.old.clone(),
                new: later,
            },
        }))
    }

    /// The last `length` nanoseconds of the saves, and as long a stretch before them.
    pub(super) fn of_the_last(length: u64, sources: &[Source]) -> Result<Self, Failure> {
        let saves = Saves::read(sources)?;
        let new = saves.last(length);
        let new_length = show_length(new.length());
        let old = saves.before(&new).ok_or_else(|| {
            Failure::new(format!(
                "no save is from before the last {new_length}, so there is nothing to compare \
                 with; give --since a shorter duration, or use `timetree show`"
            ))
        })?;
        let others = if new.has_other_processes_than(&old) {
            ". New has a process that Old has not, as after a restart"
        } else {
            ""
        };
        let caption = Sentence::of(format_args!("New is the last {new_length}, up to "))
            .name(new.last_file())
            .words(format_args!(
                ", and Old is the {} up to ",
                show_length(old.length())
            ))
            .name(old.last_file())
            .words(others);
        Ok(Self {
            profiles: Sides {
                old: old.profile_with_open_calls()?,
                new: new.profile_with_open_calls()?,
            },
            caption,
        })
    }
}
