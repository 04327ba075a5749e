//! Everything that the page shows. The scripts read these fields by name.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    chart::{Charts, Statistic},
    differences::{self, Differences},
    pool::{Id, Texts},
    view::View,
};
use crate::{
    profile::{Nanos, Profile, Run},
    text::{escape, units},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Report {
    program: Option<String>,
    /// What is known of the whole run, as terms and values.
    facts: Vec<(&'static str, String)>,
    folded: View,
    /// `None` if there is no recursion to fold.
    unfolded: Option<View>,
    flat: View,
    edges: Vec<Edge>,
    statistics: Vec<Statistic>,
    /// By the text of a thread's name.
    thread_differences: BTreeMap<Id, Differences>,
    #[serde(flatten)]
    charts: Charts,
    texts: Texts,
}

/// The calls from one row of the flat view to another.
#[derive(Serialize)]
struct Edge {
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
            facts: facts(program.clone(), profile.run()),
            program,
            folded: View::tree(&folded, &flat, &mut texts, &mut charts),
            unfolded: has_recursion.then(|| View::tree(profile, &flat, &mut texts, &mut charts)),
            flat: View::flat(profile, &flat, &mut texts, &mut charts),
            edges: (profile.edges(&flat).into_iter())
                .map(|edge| Edge {
                    caller: edge.caller,
                    callee: edge.callee,
                    calls: texts.add(units::count(edge.calls)),
                    time: texts.add(units::duration(edge.time)),
                    nanos: edge.time,
                })
                .collect(),
            statistics: Statistic::all(),
            thread_differences: differences::of_threads(profile.run(), &mut texts),
            charts,
            texts,
        }
    }
}

fn facts(program: Option<String>, run: &Run) -> Vec<(&'static str, String)> {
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
    .filter_map(|(term, value)| Some((term, value?)))
    .collect()
}
