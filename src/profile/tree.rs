//! The one way to make a [`Profile`]: rows are gathered by path, then put in order and named.

use std::{collections::HashMap, sync::Arc};

use super::{
    Cohorts, Contents, Figures, KeptCalls, Nanos, Node, Profile, Row, RowKey, RowName, Run, Split,
    figures::least, limit, names, outcome, row_name::RowFinder,
};

/// Rows are known by their index here, in which a parent comes before its children.
#[derive(Default)]
pub(crate) struct TreeBuilder {
    drafts: Vec<Draft>,
    by_path: HashMap<(Option<usize>, Arc<RowKey>), usize>,
    /// Their rows are known by the indices here.
    pub(crate) kept: KeptCalls,
    /// Likewise.
    pub(crate) cohorts: Cohorts,
}

struct Draft {
    key: Arc<RowKey>,
    parent: Option<usize>,
    figures: Box<Figures>,
    kept: bool,
}

impl TreeBuilder {
    pub(crate) fn with_capacity(rows: usize) -> Self {
        Self {
            drafts: Vec::with_capacity(rows),
            by_path: HashMap::with_capacity(rows),
            ..Self::default()
        }
    }

    /// The child of `parent` with this key, made if it is new.
    pub(crate) fn row(&mut self, parent: Option<usize>, key: &Arc<RowKey>) -> usize {
        let path = (parent, Arc::clone(key));
        *self.by_path.entry(path).or_insert_with(|| {
            self.drafts.push(Draft {
                key: Arc::clone(key),
                parent,
                figures: Box::default(),
                kept: true,
            });
            self.drafts.len() - 1
        })
    }

    pub(crate) fn figures(&mut self, row: usize) -> &mut Figures {
        &mut self.drafts[row].figures
    }

    pub(crate) fn len(&self) -> usize {
        self.drafts.len()
    }

    pub(crate) fn key(&self, row: usize) -> &Arc<RowKey> {
        &self.drafts[row].key
    }

    /// By row.
    pub(crate) fn names(&self) -> Vec<RowName> {
        RowName::of_all(self.drafts.iter().map(|draft| (draft.parent, &draft.key)))
    }

    pub(super) fn parent(&self, row: usize) -> Option<usize> {
        self.drafts[row].parent
    }

    /// Lets `add` combine each row of `profile` with the figures at the same path. Returns
    /// where each went.
    pub(super) fn add_rows(
        &mut self,
        profile: &Profile,
        mut add: impl FnMut(Row, &mut Figures),
    ) -> Vec<usize> {
        let mut placed = Vec::with_capacity(profile.rows().len());
        for row in profile.rows() {
            let parent = row.parent().map(|parent| placed[parent.index()]);
            let draft = self.row(parent, row.shared_key());
            add(row, self.figures(draft));
            placed.push(draft);
        }
        placed
    }

    /// Calls `add` with each row's figures and its parent's, children first.
    pub(super) fn add_upwards(&mut self, mut add: impl FnMut(usize, &Figures, &mut Figures)) {
        for row in (0..self.len()).rev() {
            let (earlier, later) = self.drafts.split_at_mut(row);
            if let Some(parent) = later[0].parent {
                add(parent, &later[0].figures, &mut earlier[parent].figures);
            }
        }
    }

    /// Sets each `(overflow)` row's Time to its children's Self. Their Times can't be added up,
    /// since spans that were nested stand side by side there. Likewise its awaited part is their own
    /// latency, and its Critical is what its siblings leave of their parent's awaited part.
    pub(crate) fn total_overflow_rows(&mut self) {
        let is_overflow: Vec<bool> = (self.drafts.iter().map(|d| d.key.is_overflow())).collect();
        for row in (0..self.len()).filter(|&row| is_overflow[row]) {
            self.figures(row).drop_descendants();
            self.figures(row).split = Split::default();
        }
        let mut shared: Vec<Nanos> = vec![0; self.len()];
        self.add_upwards(|parent, child, figures| {
            shared[parent] = shared[parent].saturating_add(child.split.critical);
            if is_overflow[parent] {
                figures.add_self_of(child);
                let awaited = &mut figures.split.awaited;
                *awaited = awaited.saturating_add(child.split.own_latency);
            }
        });
        for row in (0..self.len()).filter(|&row| is_overflow[row]) {
            if let Some(parent) = self.parent(row) {
                let above = self.figures(parent).split;
                let taken = above.own_latency.saturating_add(shared[parent]);
                self.figures(row).split.critical = above.awaited.saturating_sub(taken);
            }
        }
    }

    /// Leaves out the rows in which nothing happened, unless a descendant, a kept call or a wait needs them.
    pub(crate) fn drop_idle_rows(&mut self) {
        for draft in &mut self.drafts {
            draft.kept = !draft.figures.is_idle();
        }
        for call in self.kept.trees_mut().flat_map(|tree| &tree.calls) {
            self.drafts[call.row].kept = true;
        }
        let waits = self.drafts.iter().flat_map(|draft| &draft.figures.waits);
        let waits = waits.filter(|(_, waited)| waited.time > 0);
        let blamed: Vec<_> = waits.filter_map(|(blame, _)| blame.by.clone()).collect();
        if !blamed.is_empty() {
            let rows = RowFinder::new(self.names());
            for row in blamed.iter().filter_map(|name| rows.find(name)) {
                self.drafts[row].kept = true;
            }
        }
        for row in (0..self.len()).rev() {
            if let (true, Some(parent)) = (self.drafts[row].kept, self.drafts[row].parent) {
                self.drafts[parent].kept = true;
            }
        }
    }

    /// Gives every row a first entry of its own, no later than its descendants', so that order
    /// survives a clock too coarse to tell rows apart. Ties go to the row that was made first.
    pub(crate) fn untie_first_entries(&mut self) {
        self.add_upwards(|_, child, parent| {
            parent.first_entry = least(parent.first_entry, child.first_entry);
        });
        let mut order: Vec<(u64, usize)> = (self.drafts.iter().enumerate())
            .filter_map(|(row, draft)| Some((draft.figures.first_entry?, row)))
            .collect();
        order.sort_unstable();
        let mut earliest_free = 0;
        for (first_entry, row) in order {
            let untied = first_entry.max(earliest_free);
            self.figures(row).first_entry = Some(untied);
            earliest_free = untied.saturating_add(1);
        }
    }

    pub(crate) fn finish(self, run: Run) -> Profile {
        Profile(Arc::new(self.into_contents(run)))
    }

    /// As [`TreeBuilder::finish`], with no more kept calls than their budget has room for.
    pub(crate) fn finish_within_budget(self, run: Run) -> Profile {
        let mut contents = self.into_contents(run);
        contents.kept.shrink_to(limit::KEPT_BYTES);
        Profile(Arc::new(contents))
    }

    fn into_contents(mut self, run: Run) -> Contents {
        self.by_path = HashMap::new();
        let order = self.depth_first();
        let mut indices = vec![0; self.len()];
        let mut drafts: Vec<Option<Draft>> = self.drafts.into_iter().map(Some).collect();
        let mut nodes: Vec<Node> = Vec::with_capacity(order.len());
        for (row, display_name) in order {
            let draft = drafts[row]
                .take()
                .expect("a row has one place in the order");
            let parent = draft.parent.map(|parent| indices[parent]);
            indices[row] = nodes.len();
            nodes.push(Node {
                key: draft.key,
                display_name,
                parent,
                depth: parent.map_or(0, |parent| nodes[parent].depth + 1),
                subtree_end: nodes.len() + 1,
                children_critical: 0,
                figures: draft.figures,
            });
        }
        for index in (0..nodes.len()).rev() {
            nodes[index].settle();
            if let Some(parent) = nodes[index].parent {
                let (end, critical) = (
                    nodes[index].subtree_end,
                    nodes[index].figures.split.critical,
                );
                let parent = &mut nodes[parent];
                parent.subtree_end = parent.subtree_end.max(end);
                parent.children_critical = parent.children_critical.saturating_add(critical);
            }
        }
        let mut kept = self.kept;
        kept.renumber(|row| indices[row]);
        let blamed = settle_waits(&mut nodes, &kept);
        // The rows that were not kept have left their drafts.
        let cohorts = self
            .cohorts
            .moved(|row| drafts[row].is_none().then(|| indices[row]));
        Contents {
            run,
            blamed,
            nodes,
            kept,
            cohorts,
        }
    }

    /// The rows that are kept, each with its display name.
    fn depth_first(&self) -> Vec<(usize, String)> {
        let top = self.len();
        let mut children = vec![Vec::new(); top + 1];
        for (row, draft) in self.drafts.iter().enumerate().filter(|(_, d)| d.kept) {
            children[draft.parent.unwrap_or(top)].push(row);
        }
        let (mut order, mut pending) = (Vec::with_capacity(top), Vec::new());
        self.queue(&mut children[top], &mut pending);
        while let Some((row, display_name)) = pending.pop() {
            self.queue(&mut children[row], &mut pending);
            order.push((row, display_name));
        }
        order
    }

    /// Puts `siblings` on the stack so that the first to be entered comes off first.
    fn queue(&self, siblings: &mut [usize], pending: &mut Vec<(usize, String)>) {
        siblings.sort_by_key(|&row| (self.drafts[row].figures.first_entry, self.key(row)));
        let keys: Vec<&RowKey> = siblings.iter().map(|&row| &**self.key(row)).collect();
        let named = siblings.iter().copied().zip(names::tell_apart(&keys));
        pending.extend(named.rev());
    }
}

fn settle_waits(nodes: &mut [Node], kept: &KeptCalls) -> RowFinder {
    let of_rows = nodes.iter().flat_map(|node| node.figures.waits.keys());
    let calls = kept.trees().flat_map(|tree| &tree.calls);
    let mut blames = of_rows.chain(calls.filter_map(|call| call.blame.as_deref()));
    let mut rows = RowFinder::default();
    if blames.any(|blame| blame.by.is_some()) {
        rows = RowFinder::new(RowName::of_all(nodes.iter().map(|it| (it.parent, &it.key))));
    }
    drop(blames);
    for node in nodes {
        node.figures.settle_waits(&rows);
    }
    rows
}

impl Node {
    /// Restores what holds in every profile, however it was put together.
    fn settle(&mut self) {
        let figures = &mut self.figures;
        if figures.detached_time_is_unknown || figures.detached_time > figures.time {
            figures.detached_time = figures.time;
        }
        outcome::apply_limit(&mut figures.outcomes);
        // A provisional share can be taken back, and folding brings in calls that had no share.
        let split = &mut figures.split;
        let shares = if self.key.is_overflow() {
            0
        } else {
            self.children_critical
        };
        split.awaited = split.awaited.max(split.own_latency.saturating_add(shares));
        split.own_waiting = split.own_waiting.min(split.own_latency);
    }
}
