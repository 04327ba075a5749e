//! Puts the calls of a kept tree on tracks, on each of which they nest.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::profile::{CallNode, CallTree};

pub(super) struct Layout {
    /// The first is the kept call's.
    pub(super) lanes: Vec<Lane>,
    /// For each call.
    pub(super) places: Vec<Place>,
}

/// One track.
#[derive(Default)]
pub(super) struct Lane {
    /// The earlier lane that it stands under.
    pub(super) parent: Option<usize>,
    /// Its outermost calls, one after the other.
    pub(super) calls: Vec<usize>,
    /// The lanes under it, by the time from which they are free.
    beneath: BinaryHeap<Reverse<(u64, usize)>>,
}

#[derive(Clone, Default)]
pub(super) struct Place {
    lane: usize,
    /// Its children in the same lane, one after the other.
    pub(super) within: Vec<usize>,
    /// Whether the kept call waited for it, directly or not.
    pub(super) is_critical: bool,
}

impl Layout {
    /// A call stays in its parent's lane if it lies within the parent and leaves room for its
    /// siblings, of which the critical ones go first. The others go to lanes under that one.
    pub(super) fn of(tree: &CallTree) -> Self {
        let mut layout = Self {
            lanes: vec![Lane::default()],
            places: vec![Place::default(); tree.calls.len()],
        };
        layout.lanes[0].calls.push(0);
        layout.places[0].is_critical = true;
        for (index, parent) in tree.calls.iter().enumerate() {
            let Place {
                lane, is_critical, ..
            } = layout.places[index];
            let mut children: Vec<usize> = tree.children(index).collect();
            children.sort_by_key(|&child| tree.calls[child].start);
            let stays = staying(parent, children.iter().map(|&child| &tree.calls[child]));
            for (child, stays) in children.into_iter().zip(stays) {
                let call = &tree.calls[child];
                layout.places[child].is_critical = is_critical && call.critical > 0;
                layout.places[child].lane = if stays {
                    layout.places[index].within.push(child);
                    lane
                } else {
                    let aside = layout.take_lane(lane, call);
                    layout.lanes[aside].calls.push(child);
                    aside
                };
            }
        }
        layout
    }

    /// One under `parent` that is free for `call`.
    fn take_lane(&mut self, parent: usize, call: &CallNode) -> usize {
        let lane = match self.lanes[parent].beneath.peek() {
            Some(&Reverse((free_from, lane))) if free_from <= call.start => {
                self.lanes[parent].beneath.pop();
                lane
            }
            _ => {
                self.lanes.push(Lane {
                    parent: Some(parent),
                    ..Lane::default()
                });
                self.lanes.len() - 1
            }
        };
        self.lanes[parent].beneath.push(Reverse((call.end, lane)));
        lane
    }
}

/// Which of the `children`, in order of start, stay in their parent's lane.
fn staying<'a>(
    parent: &CallNode,
    children: impl Iterator<Item = &'a CallNode> + Clone,
) -> Vec<bool> {
    let mut free_from = parent.start;
    let critical_fits = |call: &CallNode| {
        let fits = call.critical > 0 && free_from <= call.start && call.end <= parent.end;
        free_from = if fits { call.end } else { free_from };
        fits
    };
    let mut stays: Vec<bool> = children.clone().map(critical_fits).collect();

    let starts =
        (children.clone().zip(&stays)).filter_map(|(call, stays)| stays.then_some(call.start));
    let mut taken_from = starts.collect::<Vec<_>>().into_iter().peekable();
    let mut free_from = parent.start;
    for (call, stays) in children.zip(&mut stays) {
        if *stays {
            taken_from.next();
        } else {
            *stays =
                free_from <= call.start && call.end <= *taken_from.peek().unwrap_or(&parent.end);
        }
        free_from = if *stays { call.end } else { free_from };
    }
    stays
}
