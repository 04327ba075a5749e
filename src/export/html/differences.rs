//! Where a name parts from its siblings' names, so that the page cuts it elsewhere.

use std::collections::BTreeMap;

use super::pool::{Id, Texts};
use crate::{
    profile::{Profile, Row, Run},
    text::{self, escape},
};

/// The start and end of each such place in an escaped name, in UTF-16 units as scripts count them.
pub(super) type Differences = Vec<(usize, usize)>;

pub(super) fn of_rows(shown: &Profile) -> Vec<Differences> {
    let mut all = vec![Vec::new(); shown.rows().len()];
    let families = shown
        .rows()
        .map(|parent| parent.children().collect::<Vec<Row>>());
    for siblings in families.chain([shown.top_rows().collect()]) {
        let names: Vec<_> = siblings
            .iter()
            .map(|row| escape(row.display_name()))
            .collect();
        for (row, differences) in siblings.iter().zip(among(&names)) {
            all[row.index()] = differences;
        }
    }
    all
}

pub(super) fn of_threads(run: &Run, texts: &mut Texts) -> BTreeMap<Id, Differences> {
    let names: Vec<String> = (run.threads.iter())
        .map(|thread| escape(&thread.name.to_string()).into_owned())
        .collect();
    let differences = among(&names);
    (names.into_iter().map(|name| texts.add(name)))
        .zip(differences)
        .collect()
}

fn among(names: &[impl AsRef<str>]) -> Vec<Differences> {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    (names.iter().zip(text::differences(&names)))
        .map(|(name, ranges)| {
            let units = |bytes: usize| name[..bytes].encode_utf16().count();
            (ranges
                .iter()
                .map(|range| (units(range.start), units(range.end))))
            .collect()
        })
        .collect()
}
