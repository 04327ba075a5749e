//! Display settings as flags. The library's parser reads them, so they mean just what settings mean.

use std::ffi::OsStr;

use clap::{
    Arg, Args, Command,
    builder::{PossibleValue, StringValueParser, TypedValueParser},
};

use super::{outcome::Failure, path::quote_if};
use crate::report::{
    Basis, ReportOptions, Sort,
    options::{COLORS, Recursion},
};

/// Those that `show` and `watch` share.
#[derive(Debug, Args)]
pub(super) struct TableFlags {
    /// The order of rows; `first` is by first entry
    #[arg(long, value_name = "ORDER", value_parser = Hints(Sort::NAMED))]
    sort: Option<String>,
    /// Leave out rows below a time or a share of the total, such as 1ms or 0.5%
    #[arg(long, value_name = "TIME|SHARE")]
    min: Option<String>,
    /// Show this many levels of the tree
    #[arg(long, value_name = "N")]
    depth: Option<String>,
    /// Show only the spans of this name, and what is below them
    #[arg(long, value_name = "NAME")]
    focus: Option<String>,
    /// What percentages are of; `elapsed` is Time + Waiting, for async code
    #[arg(long, value_name = "BASE", value_parser = Hints(Basis::NAMED))]
    percent: Option<String>,
    /// Fold recursive calls into the outermost row, or keep them as they happened
    #[arg(long, value_name = "HOW", value_parser = Hints(Recursion::NAMED))]
    recursion: Option<String>,
    /// The figures to show, such as time+calls+p90 or time,calls,p90
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    columns: Vec<String>,
    /// When to use colour
    #[arg(long, value_name = "WHEN", value_parser = Hints(COLORS))]
    color: Option<String>,
    /// Draw with ASCII only
    #[arg(long)]
    ascii: bool,
}

impl TableFlags {
    /// `others` are more settings, each with its value.
    pub(super) fn options<'a>(
        &self,
        others: impl IntoIterator<Item = (&'a str, &'a String)>,
    ) -> Result<ReportOptions, Failure> {
        let columns = (!self.columns.is_empty()).then(|| self.columns.join("+"));
        let own = given([
            ("sort", &self.sort),
            ("min", &self.min),
            ("depth", &self.depth),
            ("focus", &self.focus),
            ("percent", &self.percent),
            ("recursion", &self.recursion),
            ("columns", &columns),
            ("color", &self.color),
        ]);
        let items: Vec<String> = (others.into_iter().map(item).chain(own.map(item)))
            .chain(self.ascii.then(|| "ascii".to_owned()))
            .collect();
        items.join(",").parse().map_err(Failure::new)
    }
}

pub(super) fn given<'a>(
    flags: impl IntoIterator<Item = (&'a str, &'a Option<String>)>,
) -> impl Iterator<Item = (&'a str, &'a String)> {
    (flags.into_iter()).filter_map(|(key, value)| Some((key, value.as_ref()?)))
}

fn item((key, value): (&str, &String)) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "+-.%_".contains(c);
    format!("{key}={}", quote_if(!value.chars().all(is_plain), value))
}

/// Offers values to the help and to completions, but leaves judging them to the library.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hints<T: 'static>(pub(super) &'static [(&'static str, T)]);

impl<T: Clone + Sync> TypedValueParser for Hints<T> {
    type Value = String;

    fn parse_ref(
        &self,
        command: &Command,
        argument: Option<&Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(
            self.0.iter().map(|(name, _)| PossibleValue::new(name)),
        ))
    }
}
