//! The one parser behind `with_settings`, the variable `TIMETREE` and the command's flags.

mod filter;
mod item;
mod keys;
mod recording;
#[cfg(test)]
mod tests;

use std::{mem, str::FromStr};

pub(crate) use filter::parse_filter;
use item::{Problem, Value, either, look_up, names};
pub use recording::{ClockSource, Nest};
pub(crate) use recording::{FieldChoice, Recording};

use crate::{
    error::{Cause, Error},
    report::ReportOptions,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Settings {
    pub(crate) recording: Recording,
    pub(crate) report: ReportOptions,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Accept {
    All,
    DisplayOnly,
}

impl Settings {
    /// Applies every good item; returns an error per bad one.
    pub(crate) fn apply(&mut self, text: &str) -> Vec<Error> {
        self.apply_items(text, Accept::All)
    }

    fn apply_items(&mut self, text: &str, accept: Accept) -> Vec<Error> {
        // The lists grow within one string, and replace those of an earlier string.
        let earlier_views = mem::take(&mut self.report.views);
        let earlier_fields = self.recording.field_lists().map(mem::take);
        let errors = item::split(text)
            .filter_map(|item| {
                let problem = self.apply_item(item, accept).err()?;
                let item = item.to_owned();
                Some(Error(Cause::Setting { item, problem }))
            })
            .collect();
        if self.report.views.is_empty() {
            self.report.views = earlier_views;
        }
        for (list, earlier) in self.recording.field_lists().into_iter().zip(earlier_fields) {
            if list.is_empty() {
                *list = earlier;
            }
        }
        errors
    }

    fn apply_item(&mut self, item: &str, accept: Accept) -> Result<(), Problem> {
        let (key, value) = match item.split_once('=') {
            Some((key, value)) => (key.trim_end(), Some(value)),
            None => (item, None),
        };
        if let Some(set) = look_up(keys::DISPLAY, key) {
            return set(&mut self.report, &Value::unquote(value)?);
        }
        match (look_up(keys::RECORDING, key), accept) {
            (Some(set), Accept::All) => set(&mut self.recording, &Value::unquote(value)?),
            (Some(_), Accept::DisplayOnly) => Err(format!(
                "`{key}` is a recording setting, so it belongs in TIMETREE or \
                 `Builder::with_settings`; the display settings are {}",
                names(keys::DISPLAY).collect::<Vec<_>>().join(", "),
            )),
            (None, _) => {
                let recording = names(keys::RECORDING).filter(|_| accept == Accept::All);
                let choices = either(recording.chain(names(keys::DISPLAY)));
                Err(format!("there is no such setting; expected {choices}"))
            }
        }
    }
}

/// Reads display settings, separated by commas. The first bad item is the error.
impl FromStr for ReportOptions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut settings = Settings::default();
        let errors = settings.apply_items(text, Accept::DisplayOnly);
        errors.into_iter().next().map_or(Ok(settings.report), Err)
    }
}
