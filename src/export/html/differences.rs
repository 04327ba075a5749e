//! Where a name parts from its siblings' names, so that the page cuts it elsewhere.

use std::collections::BTreeMap;

use super::pool::{Id, Texts};
use crate::{
    profile::{Row, Run},
    text::{self, escape},
};

/// The start and end of each such place in an escaped name, in UTF-16 units as scripts count them.
pub(super) type Differences = Vec<(usize, usize)>;

/// Each row comes with its parent's position.
pub(super) fn of_rows(rows: &[(Row, Option<usize>)]) -> Vec<Differences> {
    let mut all = vec![Vec::new(); rows.len()];
    let mut order: Vec<usize> = (0..rows.len()).collect();
    order.sort_by_key(|&row| rows[row].1);
    for siblings in order.chunk_by(|&a, &b| rows[a].1 == rows[b].1) {
        let names: Vec<_> = (siblings.iter())
            .map(|&row| escape(rows[row].0.display_name()))
            .collect();
        for (&row, differences) in siblings.iter().zip(among(&names)) {
            all[row] = differences;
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
