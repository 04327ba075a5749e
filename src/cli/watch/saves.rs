//! The latest save, and the interval that led up to it.

use super::follow::{News, Saved};
use crate::{
    Profile,
    cli::recording::{Save, Sequence},
};

#[derive(Clone, Default)]
pub(super) struct Saves {
    pub(super) latest: Option<Saved>,
    /// The save before it, if that is of the same recording.
    earlier: Option<Profile>,
    /// What is wrong with the file now. The last good save stays.
    pub(super) trouble: Option<String>,
}

impl Saves {
    pub(super) fn take(&mut self, news: News) {
        let saved = match news {
            News::Saved(saved) => saved,
            News::Trouble(trouble) => return self.trouble = Some(trouble),
        };
        let before = self.latest.take().map(|latest| latest.profile);
        let saves = Save::of(&saved.profile).zip(before.as_ref().and_then(Save::of));
        match saves.map(|(now, before)| now.after(before)) {
            Some(Sequence::Same) => {}
            Some(Sequence::Continues | Sequence::FollowsReset) => self.earlier = before,
            _ => self.earlier = None,
        }
        (self.latest, self.trouble) = (Some(saved), None);
    }

    pub(super) fn whole(&self) -> Option<Profile> {
        Some(self.latest.as_ref()?.profile.clone())
    }

    pub(super) fn interval(&self) -> Option<Profile> {
        Some(self.whole()?.since(self.earlier.as_ref()?))
    }
}
