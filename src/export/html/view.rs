//! The rows of one view. Each figure is an array over the rows, which is far smaller than an
//! object per row.

use std::cmp::Reverse;

use serde::Serialize;

use super::{
    chart::Charts,
    columns::{self, Cells},
    differences::{self, Differences},
    flame::Flame,
    pool::{Id, Texts},
    thousandths,
};
use crate::{
    profile::{Location, Nanos, Profile, Row},
    report::{self, Basis, Mark, Note, caveats, mark},
    text::{Medium, escape, units},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct View {
    #[serde(flatten)]
    rows: Rows,
    name_title: &'static str,
    row_count: String,
    columns: Vec<Cells>,
    marks: Vec<Marked>,
    notes: Vec<String>,
    /// Each row's span, as a row of the flat view. `(overflow)` has none.
    spans: Vec<Option<usize>>,
    /// The page opens the tree down to this row,
    costliest_leaf: usize,
    /// and selects this one: the row on the way there with the most Self.
    costliest: usize,
    flame: Option<Flame>,
}

impl View {
    pub(super) fn tree(
        tree: &Profile,
        flat: &Profile,
        texts: &mut Texts,
        charts: &mut Charts,
    ) -> Self {
        let flame = Flame::of(tree);
        let path: Vec<Row> = flame.costliest_path(tree).collect();
        let costliest = path.iter().max_by_key(|row| row.figures().self_time);
        let view = report::View::Tree;
        let columns = columns::of(tree, view, texts);
        Self {
            rows: Rows::of(tree, texts, charts),
            name_title: view.outline().name_heading,
            row_count: units::counted(tree.rows().len() as u64, "row", "rows"),
            marks: Marked::of(tree, &mark::entries_within(tree), view),
            notes: notes(tree, &columns),
            columns,
            spans: tree.spans(flat),
            costliest_leaf: path.last().map_or(0, Row::index),
            costliest: costliest.map_or(0, Row::index),
            flame: Some(flame),
        }
    }

    pub(super) fn flat(
        tree: &Profile,
        flat: &Profile,
        texts: &mut Texts,
        charts: &mut Charts,
    ) -> Self {
        let view = report::View::Flat;
        let columns = columns::of(flat, view, texts);
        Self {
            rows: Rows::of(flat, texts, charts),
            name_title: view.outline().name_heading,
            row_count: units::counted(flat.rows().len() as u64, "span", "spans"),
            marks: Marked::of(flat, &mark::entries_within_spans(tree, flat), view),
            notes: notes(flat, &columns),
            columns,
            spans: (0..flat.rows().len()).map(Some).collect(),
            costliest_leaf: 0,
            costliest: 0,
            flame: None,
        }
    }
}

fn notes(shown: &Profile, columns: &[Cells]) -> Vec<String> {
    let is_over = columns.iter().any(|column| column.passes_the_whole);
    (caveats::of(shown.run(), Medium::default()))
        .chain(is_over.then(|| Note::over_the_whole(Basis::Time)))
        .map(Note::text)
        .collect()
}

/// A thread's name, its bar in thousandths, and its Calls, Time and share of the row's Time.
type ThreadLine = (Id, u16, Id, Id, Id);

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Rows {
    depths: Vec<usize>,
    names: Vec<Id>,
    differences: Vec<Differences>,
    name_ranks: Vec<usize>,
    sources: Vec<Id>,
    times: Vec<Nanos>,
    self_times: Vec<Nanos>,
    /// What a full bar stands for.
    most_time: Nanos,
    most_self_time: Nanos,
    latencies: Vec<Option<Id>>,
    entry_times: Vec<Option<Id>>,
    threads: Vec<Vec<ThreadLine>>,
}

impl Rows {
    fn of(shown: &Profile, texts: &mut Texts, charts: &mut Charts) -> Self {
        let names: Vec<&str> = shown.rows().map(|row| row.display_name()).collect();
        let mut rows = Self {
            differences: differences::of_rows(shown),
            name_ranks: columns::ranks(&names, Ord::cmp),
            ..Self::default()
        };
        for row in shown.rows() {
            let figures = row.figures();
            rows.depths.push(row.depth());
            rows.names.push(texts.add(escape(row.display_name())));
            rows.sources.push(texts.add(source(row)));
            rows.times.push(figures.time);
            rows.self_times.push(figures.self_time);
            rows.most_time = rows.most_time.max(figures.time);
            rows.most_self_time = rows.most_self_time.max(figures.self_time);
            rows.latencies.push(charts.add(row.latency(), texts));
            rows.entry_times.push(charts.add(row.entry_time(), texts));
            rows.threads.push(thread_lines(row, texts));
        }
        rows
    }
}

/// The target and the place in the source, a line each, as far as they are known.
fn source(row: Row) -> String {
    let location = row.location().map(Location::to_string).unwrap_or_default();
    let lines = [row.target(), within_registry(&location)].map(escape);
    lines.join("\n").trim().to_owned()
}

/// A dependency's path from its own directory on, such as `h2-0.4.21/src/client.rs`.
fn within_registry(path: &str) -> &str {
    ["/registry/src/", r"\registry\src\"]
        .into_iter()
        .filter(|_| path.contains("cargo"))
        .find_map(|registries| path.split_once(registries)?.1.split_once(['/', '\\']))
        .map_or(path, |(_registry, rest)| rest)
}

fn thread_lines(row: Row, texts: &mut Texts) -> Vec<ThreadLine> {
    let mut shares: Vec<_> = row.threads().collect();
    shares.sort_by_key(|share| Reverse(share.time()));
    let whole = row.figures().time;
    (shares.iter())
        .map(|share| {
            let time = share.time().as_nanos();
            (
                texts.add(escape(&share.display_name())),
                thousandths(time, whole),
                texts.add(units::count(share.calls())),
                texts.add(units::duration(time)),
                texts.add(units::percent(time, whole)),
            )
        })
        .collect()
}

/// A mark that is in use, and the rows that have it.
#[derive(Serialize)]
struct Marked {
    symbol: char,
    meaning: String,
    rows: Vec<usize>,
}

impl Marked {
    fn of(shown: &Profile, entries_within: &[u64], view: report::View) -> Vec<Self> {
        let marked = Mark::ALL.map(|mark| Self {
            symbol: mark.symbol(),
            meaning: capitalized(&mark.meaning(view)),
            rows: (shown.rows().zip(entries_within))
                .filter(|&(row, &entries)| Mark::of(row, entries, shown.run()).any(|m| m == mark))
                .map(|(row, _)| row.index())
                .collect(),
        });
        marked.into_iter().filter(|m| !m.rows.is_empty()).collect()
    }
}

fn capitalized(text: &str) -> String {
    let mut rest = text.chars();
    let first = rest.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_dependency_has_its_path_shortened() {
        let unix = "/home/a/.cargo/registry/src/index-1a2b/h2-0.4.21/src/lib.rs:7";
        assert_eq!(within_registry(unix), "h2-0.4.21/src/lib.rs:7");
        let windows = r"C:\a\.cargo\registry\src\index-1a2b\h2-0.4.21\src\lib.rs:7";
        assert_eq!(within_registry(windows), r"h2-0.4.21\src\lib.rs:7");
        let own = "crates/registry/src/store/mod.rs:7";
        assert_eq!(within_registry(own), own);
    }
}
