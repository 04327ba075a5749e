//! The text of every view, from spans on a scripted clock.

mod cases;
#[path = "../common/mod.rs"]
mod common;
mod latency;
mod layouts;
mod lookalikes;
mod open;
mod selection;
mod service;
mod setters;
mod slowest;
mod spans;
mod summary;
mod tail;
mod terminal;

use common::{Stage, profile_of};
use tracing::{Span, info_span};
use tracing_timetree::Profile;

const VIEWS: [&str; 8] = [
    "tree",
    "cforall",
    "histograms",
    "flat",
    "callers",
    "categories",
    "groups",
    "threads",
];

/// Without the findings, which have tests of their own.
fn show(profile: &Profile, settings: &str) -> String {
    let options = format!("findings=off,{settings}").parse().unwrap();
    profile.display(&options).to_string()
}

/// The lines of a report's tables without headings and padding, but with their indentation.
fn body(profile: &Profile, settings: &str) -> Vec<String> {
    let squeeze = |line: &str| {
        let (name, figures) = line.strip_suffix('|')?.split_once(" | ")?;
        let cells = [name.trim_end()].into_iter();
        let cells: Vec<&str> = cells.chain(figures.split('|').map(str::trim)).collect();
        Some(cells.join("|"))
    };
    let report = show(profile, settings);
    let lines: Vec<&str> = report.lines().collect();
    // A service has a summary under its title.
    let is_heading = |index: usize| {
        let mut above = (3..=4).filter_map(|distance| index.checked_sub(distance));
        above.any(|at| lines[at].starts_with("===")) && lines[index - 1].starts_with("---")
    };
    (0..lines.len())
        .filter(|&index| !is_heading(index))
        .filter_map(|index| squeeze(lines[index]))
        .collect()
}

/// Those of a report's first table, but for that of the names.
fn headings(report: &str) -> Vec<&str> {
    let line = report.lines().nth(3).unwrap();
    line.split_terminator('|').skip(1).map(str::trim).collect()
}

/// The lines below a report's last table.
fn footnotes(profile: &Profile, settings: &str) -> Vec<String> {
    let report = show(profile, settings);
    let (_, notes) = report.rsplit_once("---\n").unwrap();
    notes.lines().map(str::to_owned).collect()
}

/// Spends `own` milliseconds in `span`, then runs `inner` in it.
fn nest(stage: &Stage, span: Span, own: u64, inner: impl FnOnce()) {
    span.in_scope(|| {
        stage.pass(own);
        inner();
    });
}

/// A build of 1 s, with labels, recursion, two targets, a wait and a worker.
fn build() -> Profile {
    profile_of("field=file", |stage| {
        let compile = info_span!(target: "driver", "compile");
        let check = || info_span!(target: "front", "check");
        let script = || {
            nest(stage, compile.clone(), 20, || {
                for (file, time) in [("a.ml", 10), ("a.ml", 30), ("a.ml", 160), ("b.ml", 100)] {
                    stage.spend(&info_span!(target: "front", "parse", file), time);
                }
                nest(stage, check(), 50, || {
                    stage.spend(&info_span!(target: "front", "unify"), 120);
                    nest(stage, check(), 30, || {
                        stage.spend(&info_span!(target: "front", "unify"), 80);
                    });
                });
                let emit =
                    || stage.spend(&info_span!(target: "driver", parent: &compile, "emit"), 350);
                tracing_timetree::blocked(|| stage.on_thread("worker", emit));
            });
        };
        stage.on_thread("main", script);
        stage.at(1_000);
    })
}
