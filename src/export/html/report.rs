//! Everything that the page shows. The scripts read these fields by name.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    advice::Advice,
    chart::Charts,
    differences::{self, Differences},
    kept::Waterfalls,
    pool::{Id, Texts},
    view::View,
};
use crate::{
    profile::{Nanos, Profile, Run},
    report::Service,
    text::{Medium, escape, units},
};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    /// Of the crate. A live page draws a later report only if it has the same.
    pub(crate) version: &'static str,
    pub(crate) title: String,
    pub(crate) program: Option<String>,
    /// How a service did.
    pub(crate) summary: Option<String>,
    /// What is known of the whole run, as terms and values.
    pub(crate) facts: Vec<(String, String)>,
    pub(crate) advice: Vec<Advice>,
    pub(crate) folded: View,
    /// `None` if there is no recursion to fold.
    pub(crate) unfolded: Option<View>,
    /// `None` in a comparison.
    pub(crate) flat: Option<View>,
    pub(crate) edges: Vec<Edge>,
    /// By the text of a thread's name.
    pub(crate) thread_differences: BTreeMap<Id, Differences>,
    #[serde(flatten)]
    pub(crate) charts: Charts,
    #[serde(flatten)]
    pub(crate) waterfalls: Waterfalls,
    pub(crate) texts: Texts,
}

/// The calls from one row of the flat view to another.
#[derive(Serialize)]
pub(crate) struct Edge {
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
        let (findings, service) = (folded.findings(), Service::of(&folded));
        let mut advice = vec![
            Advice::of_findings(&findings, service.as_ref()),
            Advice::of_open_calls(&folded),
        ];
        advice.retain(|list| !list.pointers.is_empty());
        let mut waterfalls = Waterfalls::new(profile);
        let mut view_of = |tree, findings| View {
            kept: waterfalls.add(tree, &mut texts),
            ..View::tree(tree, &flat, findings, &mut texts, &mut charts)
        };
        Self {
            version: env!("CARGO_PKG_VERSION"),
            title: "Timing Results".to_owned(),
            advice,
            facts: facts(program.clone(), profile.run()),
            summary: service.map(|service| service.summary(Medium::default())),
            program,
            folded: view_of(&folded, &findings),
            unfolded: has_recursion.then(|| view_of(profile, &[])),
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
            waterfalls,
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
