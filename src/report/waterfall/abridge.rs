//! Cuts a long waterfall down to its longest steps.

use std::cmp::Reverse;

use super::step::{Step, Subject};
use crate::{profile::Nanos, report::note::LeftOut};

/// Keeps the `most` longest steps that reach `least`, and their ancestors. The rest go into a
/// `(N more)` after their siblings.
pub(super) fn abridge<'a>(
    steps: Vec<Step<'a>>,
    least: Nanos,
    most: usize,
    left_out: &mut LeftOut,
) -> Vec<Step<'a>> {
    let weights = longest_within(&steps);
    let mut ranking: Vec<usize> = (0..steps.len()).collect();
    // The sort is stable, so a parent comes before its children.
    ranking.sort_by_key(|&index| Reverse(weights[index]));
    let mut is_shown = vec![true; steps.len()];
    for (rank, index) in ranking.into_iter().enumerate().skip(1) {
        let cause = match weights[index] {
            weight if weight < least => &mut left_out.by_min,
            _ if rank >= most => &mut left_out.by_rows,
            _ => continue,
        };
        *cause += 1;
        is_shown[index] = false;
    }

    let (mut shown, mut unfinished) = (Vec::new(), Vec::<Step>::new());
    let mut hidden_below = usize::MAX;
    for (step, is_shown) in steps.into_iter().zip(is_shown) {
        if step.depth > hidden_below {
            continue;
        }
        let deeper = unfinished.partition_point(|more| more.depth <= step.depth);
        shown.extend(unfinished.drain(deeper..).rev());
        hidden_below = if is_shown { usize::MAX } else { step.depth };
        if is_shown {
            shown.push(step);
        } else {
            let more = unfinished.pop_if(|more| more.depth == step.depth);
            unfinished.push(with_hidden(more, step));
        }
    }
    shown.extend(unfinished.into_iter().rev());
    shown
}

/// For each step, the longest latency among it and those below it.
fn longest_within(steps: &[Step]) -> Vec<Nanos> {
    let mut weights = vec![0; steps.len()];
    // By depth: the longest of the siblings met so far, from the end.
    let mut longest: Vec<Nanos> = Vec::new();
    for (weight, step) in weights.iter_mut().zip(steps).rev() {
        longest.resize(step.depth + 2, 0);
        *weight = longest.pop().unwrap_or(0).max(step.latency);
        longest[step.depth] = longest[step.depth].max(*weight);
    }
    weights
}

fn with_hidden<'a>(more: Option<Step<'a>>, mut hidden: Step<'a>) -> Step<'a> {
    let mut more = more.unwrap_or_else(|| Step::new(Subject::More(0), hidden.depth));
    if let Subject::More(steps) = &mut more.subject {
        *steps += 1;
    }
    more.count = more.count.saturating_add(hidden.count);
    for (sum, calls) in more.bad_ends.iter_mut().zip(hidden.bad_ends) {
        *sum = sum.saturating_add(calls);
    }
    more.is_open |= hidden.is_open;
    more.latency += hidden.latency;
    more.self_time += hidden.self_time;
    more.critical += hidden.critical;
    more.stretches.append(&mut hidden.stretches);
    (more.critical_stretches).append(&mut hidden.critical_stretches);
    more
}
