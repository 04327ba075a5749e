//! Everything that the page shows. The scripts read these fields by name.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    chart::Charts,
    differences::{self, Differences},
    pool::{Id, Texts},
    view::View,
};
use crate::{
    profile::{Nanos, Profile, Run},
    text::{escape, units},
};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    pub(super) title: String,
    pub(super) program: Option<String>,
    /// What is known of the whole run, as terms and values.
    pub(super) facts: Vec<(String, String)>,
    pub(super) advice: Vec<Advice>,
    pub(super) folded: View,
    /// `None` if there is no recursion to fold.
    pub(super) unfolded: Option<View>,
    /// `None` in a comparison.
    pub(super) flat: Option<View>,
    pub(super) edges: Vec<Edge>,
    /// By the text of a thread's name.
    pub(super) thread_differences: BTreeMap<Id, Differences>,
    #[serde(flatten)]
    pub(super) charts: Charts,
    pub(super) texts: Texts,
}

/// A list at the top of the page.
#[derive(Serialize)]
pub(crate) struct Advice {
    pub(crate) heading: String,
    pub(crate) pointers: Vec<Pointer>,
}

/// A sentence, and where it leads.
#[derive(Serialize)]
pub(crate) struct Pointer {
    text: String,
    /// In the folded tree.
    row: Option<usize>,
}

impl Pointer {
    #[cfg(feature = "cli")]
    pub(crate) fn new(text: &str, row: Option<usize>) -> Self {
        let text = escape(text).into_owned();
        Self { text, row }
    }
}

/// The calls from one row of the flat view to another.
#[derive(Serialize)]
pub(super) struct Edge {
    caller: Option<usize>,
    callee: usize,
    calls: Id,
    time: Id,
    nanos: Nanos,
}

impl Report {
    pub(super) fn of(profile: &Profile) -> Self {
        let (mut texts, mut charts) = (Texts::default(), Charts::default());
        let (folded, flat) = (profile.folded(), profile.flat());
        let has_recursion = folded.rows().any(|row| row.is_recursive());
        let program = (profile.run().process.program.as_deref()).map(|name| escape(name).into());
        Self {
            title: "Timing Results".to_owned(),
            advice: Vec::new(),
            facts: facts(program.clone(), profile.run()),
            program,
            folded: View::tree(&folded, &flat, &mut texts, &mut charts),
            unfolded: has_recursion.then(|| View::tree(profile, &flat, &mut texts, &mut charts)),
            flat: Some(View::flat(profile, &flat, &mut texts, &mut charts)),
            edges: (profile.edges(&flat).into_iter())
                .map(|edge| Edge {
                    caller: edge.caller,
                    callee: edge.callee,
                    calls: texts.add(units::count(edge.calls)),
                    time: texts.add(units::duration(edge.time)),
                    nanos: edge.time,
                })
                .collect(),
            thread_differences: differences::of_threads(profile.run(), &mut texts),
            charts,
            texts,
        }
    }
}

fn facts(program: Option<String>, run: &Run) -> Vec<(String, String)> {
    let threads = (run.threads.iter()).fold(0u64, |sum, thread| sum.saturating_add(thread.count));
    let process = &run.process;
    [
        ("Program", program),
        ("Total", Some(units::duration(run.total))),
        ("Threads", (threads > 0).then(|| units::count(threads))),
        ("CPU", process.cpu.map(|cpu| units::duration(cpu.into()))),
        ("Peak RSS", process.peak_rss_bytes.map(units::bytes)),
    ]
    .into_iter()
    .filter_map(|(term, value)| Some((term.to_owned(), value?)))
    .collect()
}
