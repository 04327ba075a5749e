//! Sums the rows into a bounded number of label sets.
//!
//! Where a row goes depends only on its path and on the rows that were entered before it. So it goes
//! to the same series in every later snapshot, and no counter falls. [`Profile::folded`] can't
//! promise that: a row stops folding once it is detached.

use std::collections::HashMap;

use crate::{
    export::names::{backslashed, kind_name, quoted},
    profile::{Figures, Labels, Profile, Row, RowKey, RowKind},
    text::escape,
};

const PATHS: Room = Room {
    label_sets: 300,
    bytes: 32_000,
};
const NAMES: Room = Room {
    label_sets: 100,
    bytes: 8_000,
};
/// So that a few long names don't take the room of all others.
const LONGEST_LABEL_SET: usize = 1_000;

const OTHER_PATHS: &str = "(other paths)";
/// No row has this origin: a target with a parenthesis is quoted.
const REST: &str = "(rest)";

pub(super) struct Series {
    /// `path` and `origin` together spell out every key from the top. Display names won't do: they
    /// change when a lookalike sibling appears.
    path: String,
    origin: String,
    pub(super) labels: String,
    pub(super) figures: Figures,
}

/// The paths of the folded tree that came first, then the other rows by name, then all the rest.
pub(super) fn of(profile: &Profile) -> Vec<Series> {
    let joins = profile.joins(|_| false);
    let mut sums = Sums::default();
    let mut paths: Vec<Option<usize>> = vec![None; joins.len()];
    for row in by_first_entry(profile) {
        let joined = joins[row.index()];
        let path = match (joined, row.parent()) {
            (Some(outer), _) => paths[outer],
            (None, Some(parent)) => {
                paths[parent.index()].and_then(|above| sums.path(Some(above), row.key()))
            }
            (None, None) => sums.path(None, row.key()),
        };
        paths[row.index()] = path;
        let series = path.unwrap_or_else(|| sums.name(row.key()));
        let waits_within_another = joined.is_some() && !row.is_detached();
        sums.series[series].add(row.figures(), waits_within_another);
    }
    sums.series
}

/// Parents come before their children, whatever a file says.
fn by_first_entry(profile: &Profile) -> impl Iterator<Item = Row<'_>> {
    let mut order: Vec<(Option<u64>, usize)> = Vec::with_capacity(profile.rows().len());
    for row in profile.rows() {
        let parents = row.parent().and_then(|parent| order[parent.index()].0);
        order.push((row.figures().first_entry.max(parents), row.index()));
    }
    order.sort_unstable();
    order.into_iter().map(|(_, index)| profile.row(index))
}

#[derive(Default)]
struct Sums<'a> {
    series: Vec<Series>,
    by_path: HashMap<(Option<usize>, &'a RowKey), Option<usize>>,
    by_name: HashMap<RowKey, Option<usize>>,
    rest: Option<usize>,
    used_by_paths: Room,
    used_by_names: Room,
}

impl<'a> Sums<'a> {
    fn path(&mut self, parent: Option<usize>, key: &'a RowKey) -> Option<usize> {
        *self.by_path.entry((parent, key)).or_insert_with(|| {
            let above = parent.map(|parent| &self.series[parent]);
            let new = Series::new(above.map(|above| (&*above.path, &*above.origin)), key);
            (self.used_by_paths.take(&new, PATHS)).then(|| push(&mut self.series, new))
        })
    }

    fn name(&mut self, key: &RowKey) -> usize {
        let named = *self.by_name.entry(key.bare()).or_insert_with_key(|bare| {
            let new = Series::new(Some((OTHER_PATHS, REST)), bare);
            (self.used_by_names.take(&new, NAMES)).then(|| push(&mut self.series, new))
        });
        named.unwrap_or_else(|| {
            let rest = || Series::labelled(OTHER_PATHS.into(), "(other spans)", REST.into());
            *(self.rest).get_or_insert_with(|| push(&mut self.series, rest()))
        })
    }
}

fn push(all: &mut Vec<Series>, new: Series) -> usize {
    all.push(new);
    all.len() - 1
}

#[derive(Clone, Copy, Default)]
struct Room {
    label_sets: usize,
    bytes: usize,
}

impl Room {
    /// Counts `series` in, unless that would pass `most`.
    fn take(&mut self, series: &Series, most: Self) -> bool {
        let bytes = series.labels.len();
        let fits = self.label_sets < most.label_sets
            && bytes <= LONGEST_LABEL_SET.min(most.bytes - self.bytes);
        if fits {
            self.label_sets += 1;
            self.bytes += bytes;
        }
        fits
    }
}

impl Series {
    /// `above` is the parent's path and origin.
    fn new(above: Option<(&str, &str)>, key: &RowKey) -> Self {
        let (mut path, mut origin) = (name_and_labels(key), origin(key));
        if let Some((paths, origins)) = above {
            (path, origin) = (format!("{paths}/{path}"), format!("{origins}/{origin}"));
        }
        Self::labelled(path, &key.name, origin)
    }

    fn labelled(path: String, span: &str, origin: String) -> Self {
        let values = [&path, &*escape(span), &origin].map(backslashed);
        let [path_value, span_value, origin_value] = values;
        Self {
            labels: format!(r#"path="{path_value}",span="{span_value}",origin="{origin_value}""#),
            path,
            origin,
            figures: Figures::default(),
        }
    }

    fn add(&mut self, row: &Figures, waits_within_another: bool) {
        let sum = &mut self.figures;
        sum.add_counts(row);
        sum.latency.finished.add(&row.latency.finished);
        sum.entry_time.finished.add(&row.entry_time.finished);
        sum.failed.finished.add(&row.failed.finished);
        sum.cancelled.finished.add(&row.cancelled.finished);
        if !waits_within_another {
            sum.waiting = sum.waiting.saturating_add(row.waiting);
        }
    }
}

fn name_and_labels(key: &RowKey) -> String {
    let labels = match &key.labels {
        Labels::Others => Labels::Others,
        Labels::Values(values) => {
            let protect = |text| Box::from(quoted(text, &['=', ',', '{', '}']));
            let protected = values
                .iter()
                .map(|(field, value)| (protect(field), protect(value)));
            Labels::Values(protected.collect())
        }
    };
    format!("{}{labels}", quoted(&key.name, &['/', '{']))
}

/// `app::parse`, `app::parse#12` under the setting `lines`, or `(blocked)`.
fn origin(key: &RowKey) -> String {
    let mut origin = quoted(&key.target, &['/', '#', '(']).into_owned();
    if let Some(line) = key.line {
        origin.extend(["#", &line.to_string()]);
    }
    if key.kind != RowKind::Span {
        origin.extend(["(", kind_name(key.kind), ")"]);
    }
    origin
}
