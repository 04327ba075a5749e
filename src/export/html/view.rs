//! The rows of one view. Each figure is an array over the rows, which is far smaller than an
//! object per row.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use serde::Serialize;

use super::{
    advice::Opening,
    bands,
    chart::Charts,
    columns::{self, Cells},
    differences::{self, Differences},
    flame::Flame,
    kept::Kept,
    measures,
    pool::{Deferred, Id, Texts},
    sublines, thousandths,
};
use crate::{
    profile::{Location, Profile, Row},
    report::{self, Basis, Finding, Mark, Note, Scale, Sort, Subline, caveats, mark, outside},
    text::{Medium, escape, units},
};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct View {
    #[serde(flatten)]
    pub(crate) rows: Rows,
    pub(crate) title: &'static str,
    pub(crate) name_title: &'static str,
    /// The title of the column by which the rows come, largest first. Without one they come by
    /// their first call.
    pub(crate) sorted_by: Option<String>,
    pub(crate) row_count: String,
    pub(crate) columns: Vec<Cells>,
    pub(crate) sublines: Vec<sublines::Line>,
    /// Only a tree of paths has any.
    #[serde(flatten)]
    pub(crate) kept: Kept,
    /// By request.
    pub(crate) bands: BTreeMap<usize, Deferred>,
    pub(crate) marks: Vec<Marked>,
    pub(crate) notes: Vec<String>,
    /// Each row's span, as a row of the flat view. `(overflow)` has none.
    pub(crate) spans: Vec<Option<usize>>,
    pub(crate) opening: Opening,
    /// The first is the default.
    pub(crate) flames: Vec<Flame>,
    /// In a comparison, what each row's Old and New are.
    pub(crate) captions: Vec<Id>,
    /// In a comparison, each row's verdict and the strength of its colour.
    pub(crate) changes: Option<Vec<(&'static str, u8)>>,
}

impl View {
    pub(crate) fn title(view: report::View) -> &'static str {
        match view {
            report::View::Flat => "Flat profile",
            _ => "Call tree",
        }
    }

    pub(super) fn tree(
        tree: &Profile,
        flat: &Profile,
        findings: &[Finding],
        texts: &mut Texts,
        charts: &mut Charts,
    ) -> Self {
        let entries = mark::entries_within(tree);
        Self {
            row_count: units::counted(tree.rows().len() as u64, "row", "rows"),
            spans: tree.spans(flat),
            bands: tree
                .rows()
                .filter_map(|row| Some((row.index(), bands::of(row)?)))
                .collect(),
            opening: Opening::of(tree, findings),
            flames: measures::flames(tree, texts),
            ..Self::of(tree, report::View::Tree, &entries, texts, charts)
        }
    }

    pub(super) fn flat(
        tree: &Profile,
        flat: &Profile,
        texts: &mut Texts,
        charts: &mut Charts,
    ) -> Self {
        let entries = mark::entries_within_spans(tree, flat);
        Self {
            row_count: units::counted(flat.rows().len() as u64, "span", "spans"),
            spans: (0..flat.rows().len()).map(Some).collect(),
            ..Self::of(flat, report::View::Flat, &entries, texts, charts)
        }
    }

    fn of(
        shown: &Profile,
        view: report::View,
        entries_within: &[u64],
        texts: &mut Texts,
        charts: &mut Charts,
    ) -> Self {
        let columns = columns::of(shown, view, texts);
        let scale = Scale::of(shown, Basis::Time);
        let lines_of = |row| match view {
            report::View::Flat => Subline::outcomes_of(row),
            _ => Subline::of(row, &scale),
        };
        let sublines: Vec<_> = (shown.rows())
            .flat_map(|row| lines_of(row).into_iter().map(move |line| (row, line)))
            .collect();
        Self {
            sublines: (sublines.iter())
                .map(|&(row, line)| sublines::Line::new(row, line, &columns, texts))
                .collect(),
            rows: Rows::of(shown, texts, charts),
            title: Self::title(view),
            name_title: view.outline().name_heading,
            sorted_by: match view.outline().sort {
                Sort::By(column) => Some(column.heading().to_string()),
                _ => None,
            },
            marks: Marked::among(view, shown.rows().len(), |row, mark| {
                Mark::of(shown.row(row), entries_within[row], shown.run()).any(|m| m == mark)
            }),
            notes: notes(
                shown,
                &columns,
                sublines.iter().map(|(_, line)| line.note()),
            ),
            columns,
            ..Self::default()
        }
    }
}

fn notes(
    shown: &Profile,
    columns: &[Cells],
    on_sublines: impl Iterator<Item = Note>,
) -> Vec<String> {
    let is_over = columns.iter().any(|column| column.passes_the_whole);
    let mut known = HashSet::new();
    (caveats::of(shown, Medium::default()))
        .chain(is_over.then(|| Note::over_the_whole(Basis::Time)))
        .chain(columns.iter().filter_map(Cells::footnote))
        .chain(outside::note(shown, Medium::default()))
        .chain(on_sublines.filter(|note| known.insert(note.clone())))
        .map(Note::text)
        .collect()
}

/// A thread's name, its bar in thousandths, and its Calls, Time and share of the row's Time.
type ThreadLine = (Id, u16, Id, Id, Id);

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rows {
    depths: Vec<usize>,
    names: Vec<Id>,
    differences: Vec<Differences>,
    name_ranks: Vec<usize>,
    targets: Vec<Id>,
    locations: Vec<Id>,
    pub(crate) latencies: Vec<Option<Id>>,
    pub(crate) entry_times: Vec<Option<Id>>,
    threads: Vec<Vec<ThreadLine>>,
}

impl Rows {
    /// Without figures. Each row comes with its parent's position.
    pub(crate) fn named(placed: &[(Row, Option<usize>)], texts: &mut Texts) -> Self {
        let names: Vec<&str> = placed.iter().map(|(row, _)| row.display_name()).collect();
        let mut rows = Self {
            differences: differences::of_rows(placed),
            name_ranks: columns::ranks(&names, Ord::cmp),
            ..Self::default()
        };
        for (row, parent) in placed {
            let location = row.location().map(Location::to_string).unwrap_or_default();
            (rows.depths).push(parent.map_or(0, |parent| rows.depths[parent] + 1));
            rows.names.push(texts.add(escape(row.display_name())));
            rows.targets.push(texts.add(escape(row.target())));
            (rows.locations).push(texts.add(escape(within_registry(&location))));
        }
        rows
    }

    fn of(shown: &Profile, texts: &mut Texts, charts: &mut Charts) -> Self {
        let placed: Vec<_> = (shown.rows())
            .map(|row| (row, row.parent().map(|parent| parent.index())))
            .collect();
        let mut rows = Self::named(&placed, texts);
        for row in shown.rows() {
            (rows.latencies).push(charts.add(&[Some(row.latency())], texts));
            (rows.entry_times).push(charts.add(&[Some(row.entry_time())], texts));
            rows.threads.push(thread_lines(row, texts));
        }
        rows
    }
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
pub(crate) struct Marked {
    symbol: char,
    meaning: String,
    rows: Vec<usize>,
}

impl Marked {
    pub(crate) fn among(
        view: report::View,
        rows: usize,
        has: impl Fn(usize, Mark) -> bool,
    ) -> Vec<Self> {
        let marked = Mark::ALL.map(|mark| Self {
            symbol: mark.symbol(),
            meaning: capitalized(&mark.meaning(view)),
            rows: (0..rows).filter(|&row| has(row, mark)).collect(),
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
