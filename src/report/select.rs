//! Which rows a view shows, and in what order: `focus`, `depth`, `min`, `rows` and `sort`.

use std::cmp::Reverse;

use super::{
    column::Column,
    focus, latency,
    note::LeftOut,
    options::ReportOptions,
    value::Scale,
    view::{Sort, View},
};
use crate::profile::{Figures, Nanos, Profile, Row};

/// A line of a view.
pub(crate) enum Item<'a> {
    Row(Row<'a>),
    More(Box<More<'a>>),
}

/// The hidden children of one row.
pub(crate) struct More<'a> {
    pub(crate) parent: Option<Row<'a>>,
    pub(crate) count: usize,
    /// Without distributions. The self figures cover whole subtrees, so that Self still adds up.
    pub(crate) figures: Figures,
}

/// What a view does where the settings say nothing.
#[derive(Clone, Copy)]
pub(crate) struct Selector<'o> {
    pub(crate) options: &'o ReportOptions,
    pub(crate) default_sort: Sort,
    pub(crate) default_rows: usize,
    /// Whether a `(N more)` takes one of the rows.
    pub(crate) shows_more: bool,
    /// A service's requests, by ascending index. Unless `sort` is set, they come first, by their latency.
    pub(crate) requests: &'o [usize],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Shown,
    OutOfFocus,
    TooDeep,
    TooShort,
    NoRoom,
}

impl Fate {
    /// Whether the row is either shown or counted in a `(N more)`.
    fn is_in_view(self) -> bool {
        !matches!(self, Self::OutOfFocus | Self::TooDeep)
    }
}

/// A whole tree or a list of childless rows, so that a parent's index is its position in `rows`.
struct Candidates<'a> {
    rows: Vec<Row<'a>>,
    fates: Vec<Fate>,
}

impl<'o> Selector<'o> {
    pub(crate) fn new(options: &'o ReportOptions, view: View) -> Self {
        Self {
            options,
            default_sort: view.outline().sort,
            default_rows: view.outline().rows,
            shows_more: true,
            requests: &[],
        }
    }

    pub(crate) fn budget(self) -> usize {
        self.options.rows.unwrap_or(self.default_rows)
    }

    /// A row ranks by the largest time in its subtree, so a small parent of a large child stays. Time
    /// and latency take turns, since a service's latencies would dwarf all its Times.
    pub(crate) fn tree<'a>(self, tree: &'a Profile, left_out: &mut LeftOut) -> Vec<Item<'a>> {
        let mut candidates = Candidates {
            rows: tree.rows().collect(),
            fates: self.focus_and_depth(tree),
        };
        let scale = Scale::of(tree, self.options.percent);
        let times = candidates.largest_within(|row| self.time(row));
        let latencies = candidates.largest_within(|row| latency::weight(row, &scale));
        let longer = times.iter().zip(&latencies).map(|(a, b)| *a.max(b));
        candidates.hide_shorter(longer, self.options.least_time(scale.total));
        let mut rankings = vec![candidates.ranking(&times)];
        // A row without any of another figure has no claim by it.
        let claims = |weights: &[Nanos]| {
            let mut ranking = candidates.ranking(weights);
            ranking.retain(|&position| weights[position] > 0);
            ranking
        };
        rankings.push(claims(&latencies));
        // These orders ask for rows that may be small by both measures.
        if let Sort::By(
            column @ (Column::Max
            | Column::EntryMax
            | Column::EntryP99
            | Column::Errors
            | Column::Cancelled),
        ) = self.sort()
        {
            let amounts = candidates.largest_within(|row| column.amount(row.figures()));
            rankings.insert(0, claims(&amounts));
        }
        let turns = (0..candidates.rows.len())
            .flat_map(|turn| rankings.iter().filter_map(move |ranking| ranking.get(turn)));
        // A service's owner would rather see each route than all that a few of them call.
        let mut requests = self.requests.to_vec();
        requests.retain(|&position| candidates.fates[position] == Fate::NoRoom);
        requests.sort_by_key(|&position| Reverse(tree.row(position).latency().sum()));
        requests.truncate(self.budget() / 4);
        self.finish(
            candidates,
            requests.into_iter().chain(turns.copied()),
            left_out,
        )
    }

    /// `rows` have no children and stand in order of first entry. The top of the sort stays.
    pub(crate) fn list<'a>(
        self,
        rows: Vec<Row<'a>>,
        scale: &Scale,
        left_out: &mut LeftOut,
    ) -> Vec<Item<'a>> {
        let longer = |&row: &Row| self.time(row).max(latency::weight(row, scale));
        let times: Vec<Nanos> = rows.iter().map(longer).collect();
        let weight = |&row: &Row| {
            (self.magnitude(self.sort(), row))
                .or_else(|| self.magnitude(self.default_sort, row))
                .unwrap_or_else(|| self.time(row))
        };
        let weights: Vec<Nanos> = rows.iter().map(weight).collect();
        let fates = vec![Fate::NoRoom; rows.len()];
        let mut candidates = Candidates { rows, fates };
        candidates.hide_shorter(times, self.options.least_time(scale.total));
        let ranking = candidates.ranking(&weights);
        self.finish(candidates, ranking, left_out)
    }

    fn sort(self) -> Sort {
        self.options.sort.unwrap_or(self.default_sort)
    }

    fn time(self, row: Row) -> Nanos {
        self.options.percent.of(row.figures())
    }

    fn magnitude(self, sort: Sort, row: Row) -> Option<Nanos> {
        match sort {
            Sort::First | Sort::Name => None,
            Sort::Time => Some(self.time(row)),
            // The top level is no one's share, and stands by its whole latency.
            Sort::By(Column::Critical | Column::OfLatency) => Some(latency::awaited_for(row)),
            Sort::By(column) => Some(column.amount(row.figures())),
        }
    }

    /// Under a focus, depth counts from the rows that match.
    fn focus_and_depth(self, tree: &Profile) -> Vec<Fate> {
        let wanted = self.options.focus.as_deref();
        let mut levels: Vec<Option<usize>> = Vec::with_capacity(tree.rows().len());
        for row in tree.rows() {
            let above = row.parent().and_then(|parent| levels[parent.index()]);
            let is_root = || wanted.is_none_or(|name| focus::matches(row, name));
            levels.push((above.map(|level| level + 1)).or_else(|| is_root().then_some(0)));
        }
        let mut fates: Vec<Fate> = (levels.into_iter())
            .map(|level| match level {
                None => Fate::OutOfFocus,
                Some(level) if level >= self.options.depth => Fate::TooDeep,
                Some(_) => Fate::NoRoom,
            })
            .collect();
        for row in tree.rows().rev() {
            if let Some(parent) = row.parent().filter(|_| fates[row.index()].is_in_view()) {
                fates[parent.index()] = Fate::NoRoom;
            }
        }
        fates
    }

    fn finish<'a>(
        self,
        mut candidates: Candidates<'a>,
        ranking: impl IntoIterator<Item = usize>,
        left_out: &mut LeftOut,
    ) -> Vec<Item<'a>> {
        candidates.show_best(ranking, self.budget(), self.shows_more.into());
        for fate in &candidates.fates {
            match fate {
                Fate::Shown => {}
                Fate::OutOfFocus => left_out.by_focus += 1,
                Fate::TooDeep => left_out.by_depth += 1,
                Fate::TooShort => left_out.by_min += 1,
                Fate::NoRoom => left_out.by_rows += 1,
            }
        }
        candidates.in_order(|rows| match self.sort() {
            _ if self.options.sort.is_none() && !self.requests.is_empty() => {
                let is_request = |row: &Row| self.requests.binary_search(&row.index()).is_ok();
                rows.sort_by_cached_key(|row| {
                    Reverse(is_request(row).then(|| row.latency().sum()))
                });
            }
            Sort::Name => rows.sort_by_cached_key(|row| row.display_name().to_lowercase()),
            sort => rows.sort_by_cached_key(|&row| Reverse(self.magnitude(sort, row))),
        })
    }
}

/// A number for each row as a parent, and 0 for the top level.
fn slot(parent: Option<Row>) -> usize {
    parent.map_or(0, |parent| parent.index() + 1)
}

impl<'a> Candidates<'a> {
    /// For each row, the largest `weight` among it and its descendants in focus.
    fn largest_within(&self, weight: impl Fn(Row) -> Nanos) -> Vec<Nanos> {
        let mut weights: Vec<Nanos> = self.rows.iter().map(|&row| weight(row)).collect();
        for row in self.rows.iter().rev() {
            if let Some(parent) = row.parent()
                && self.fates[row.index()] != Fate::OutOfFocus
            {
                weights[parent.index()] = weights[parent.index()].max(weights[row.index()]);
            }
        }
        weights
    }

    /// The positions of the rows that could be shown, the heaviest first.
    fn ranking(&self, weights: &[Nanos]) -> Vec<usize> {
        let mut ranking: Vec<usize> = (0..self.rows.len())
            .filter(|&position| self.fates[position] == Fate::NoRoom)
            .collect();
        // The sort is stable, so a parent comes before its children.
        ranking.sort_by_key(|&position| Reverse(weights[position]));
        ranking
    }

    fn hide_shorter(&mut self, times: impl IntoIterator<Item = Nanos>, least: Nanos) {
        for (fate, time) in self.fates.iter_mut().zip(times) {
            if fate.is_in_view() && time < least {
                *fate = Fate::TooShort;
            }
        }
    }

    /// Shows rows by `ranking`, while they and the `(N more)` rows that they need fit `budget`.
    fn show_best(
        &mut self,
        ranking: impl IntoIterator<Item = usize>,
        budget: usize,
        cost_of_more: usize,
    ) {
        let mut hidden_children = vec![0usize; self.rows.len() + 1];
        for (row, fate) in self.rows.iter().zip(&self.fates) {
            hidden_children[slot(row.parent())] += usize::from(fate.is_in_view());
        }
        let mut room = budget.saturating_sub(cost_of_more);
        for position in ranking {
            let parent = self.rows[position].parent();
            if self.fates[position] == Fate::Shown
                || parent.is_some_and(|parent| self.fates[parent.index()] != Fate::Shown)
            {
                continue;
            }
            let opens_more = hidden_children[position + 1] > 0;
            let closes_more = hidden_children[slot(parent)] == 1;
            let cost = 1 + cost_of_more * usize::from(opens_more)
                - cost_of_more * usize::from(closes_more);
            if cost <= room {
                room -= cost;
                self.fates[position] = Fate::Shown;
                hidden_children[slot(parent)] -= 1;
            } else {
                // A lighter row may now only take the place of its own `(1 more)`.
                room = 0;
            }
        }
    }

    fn in_order(self, sort: impl Fn(&mut [Row<'a>])) -> Vec<Item<'a>> {
        let mut children = vec![Vec::new(); self.rows.len() + 1];
        let mut more: Vec<Option<Box<More>>> = children.iter().map(|_| None).collect();
        for (&row, &fate) in self.rows.iter().zip(&self.fates) {
            let parent = row.parent();
            if fate == Fate::Shown {
                children[slot(parent)].push(row);
            } else if fate.is_in_view()
                && parent.is_none_or(|parent| self.fates[parent.index()] == Fate::Shown)
            {
                (more[slot(parent)].get_or_insert_with(|| More::under(parent))).add(row);
            }
        }
        let mut push_children = |parent: Option<Row>, pending: &mut Vec<Item<'a>>| {
            let rows = &mut children[slot(parent)];
            sort(rows);
            pending.extend(more[slot(parent)].take().map(Item::More));
            pending.extend(rows.drain(..).rev().map(Item::Row));
        };
        let (mut items, mut pending) = (Vec::new(), Vec::new());
        push_children(None, &mut pending);
        while let Some(item) = pending.pop() {
            if let Item::Row(row) = item
                && row.descendants().len() > 0
            {
                push_children(Some(row), &mut pending);
            }
            items.push(item);
        }
        items
    }
}

impl<'a> More<'a> {
    fn under(parent: Option<Row<'a>>) -> Box<Self> {
        Box::new(Self {
            parent,
            count: 0,
            figures: Figures::default(),
        })
    }

    fn add(&mut self, row: Row) {
        self.count += 1;
        let mut split = self.figures.split.plus(row.figures().split);
        self.figures.add_inclusive(row.figures());
        self.figures.add_counts(row.figures());
        self.figures.failed.add(&row.figures().failed);
        self.figures.cancelled.add(&row.figures().cancelled);
        for below in row.descendants().map(|below| below.figures()) {
            self.figures.self_time = self.figures.self_time.saturating_add(below.self_time);
            self.figures.self_usage = self.figures.self_usage.plus(below.self_usage);
            split.own_latency = split.own_latency.saturating_add(below.split.own_latency);
            split.own_waiting = split.own_waiting.saturating_add(below.split.own_waiting);
        }
        self.figures.split = split;
    }

    pub(crate) fn name(&self) -> String {
        more_name(self.count)
    }
}

pub(crate) fn more_name(count: usize) -> String {
    format!("({} more)", crate::text::units::count(count as u64))
}

impl<'a> Item<'a> {
    pub(crate) fn row(&self) -> Option<Row<'a>> {
        match self {
            Self::Row(row) => Some(*row),
            Self::More(_) => None,
        }
    }

    pub(crate) fn figures(&self) -> &Figures {
        match self {
            Self::Row(row) => row.figures(),
            Self::More(more) => &more.figures,
        }
    }
}
