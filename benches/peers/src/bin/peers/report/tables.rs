//! Tables with a row for each contender and a column for each load.

use std::num::NonZeroU64;

use timetree_peers::markdown::Table;

use crate::case::Case;
use crate::contenders::Contender;
use crate::results::{Cost, Results};
use crate::tournament::Tournament;

pub fn time(tournament: &Tournament, results: &Results, threads: NonZeroU64) -> Table {
    table(tournament, results, threads, |case, cost| {
        let nanos = cost.nanos_per_span;
        match results.ratio(case, case.with(Contender::Registry)) {
            Some(ratio) => format!("{nanos:.0} ({ratio:.2}×)"),
            None => format!("{nanos:.0}"),
        }
    })
}

pub fn memory(tournament: &Tournament, results: &Results, threads: NonZeroU64) -> Table {
    table(tournament, results, threads, |_, cost| {
        match cost.peak_rss_bytes {
            Some(bytes) => format!("{:.1}", bytes as f64 / 1e6),
            None => "unknown".to_owned(),
        }
    })
}

fn table(
    tournament: &Tournament,
    results: &Results,
    threads: NonZeroU64,
    figure: impl Fn(Case, Cost) -> String,
) -> Table {
    let loads = tournament.loads.iter().map(ToString::to_string);
    let mut table = Table::new(["Contender".to_owned()].into_iter().chain(loads));
    for &contender in &tournament.contenders {
        let cells = tournament.loads.iter().map(|&load| {
            let case = tournament.case(contender, load, threads);
            match results.outcome(case) {
                Some(Ok(cost)) => figure(case, *cost),
                Some(Err(failure)) => failure.kind.to_string(),
                None => "–".to_owned(),
            }
        });
        table.push(name_and_version(contender), cells);
    }
    table
}

/// Versions come from the lock file, so that a table cannot name one that was not measured.
fn name_and_version(contender: Contender) -> String {
    let name = contender.to_string();
    let package = name.split(' ').next().unwrap_or_default();
    match locked_version(package) {
        Some(version) => name.replacen(package, &format!("{package} {version}"), 1),
        None => name,
    }
}

fn locked_version(package: &str) -> Option<&'static str> {
    let name_line = format!("name = \"{package}\"");
    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.lock"))
        .lines()
        .skip_while(|line| *line != name_line)
        .find_map(|line| line.strip_prefix("version = "))
        .map(|version| version.trim_matches('"'))
}
