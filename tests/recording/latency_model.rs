//! Random trees of calls, against a model that keeps every call and follows the definitions word
//! for word: the split, the slowest calls and their trees.

use std::{cmp::Reverse, collections::BTreeMap};

use proptest::{collection::vec, prelude::*};
use tracing::{Span, error, info_span};
use tracing_timetree::{Call, Profile};

use crate::{common::*, enter, exit, millis, stress::check_seeded};

#[derive(Clone, Copy, Debug)]
enum Step {
    /// Under one of the spans that we still hold, or at the top level.
    Open {
        parent: usize,
        is_a: bool,
    },
    /// Enters a span, first its parent too if `attached`.
    Enter {
        span: usize,
        attached: bool,
    },
    Exit,
    /// Lets go of a span that is not entered. It closes with its last child.
    Drop(usize),
    Fail,
    Pass(u64),
    Check,
}

fn step() -> impl Strategy<Value = Step> {
    let choice = || 0..60usize;
    prop_oneof![
        5 => (choice(), any::<bool>()).prop_map(|(parent, is_a)| Step::Open { parent, is_a }),
        9 => (choice(), any::<bool>()).prop_map(|(span, attached)| Step::Enter { span, attached }),
        12 => Just(Step::Exit),
        5 => choice().prop_map(Step::Drop),
        1 => Just(Step::Fail),
        // Short steps among long ones make children that overshoot by little.
        8 => prop_oneof![1..3u64, 30..200u64].prop_map(Step::Pass),
        1 => Just(Step::Check),
    ]
}

#[derive(Clone, Default)]
struct ModelCall {
    path: String,
    parent: Option<usize>,
    /// Each with whether it is attached. The end of a running one moves with the clock.
    entries: Vec<(u64, u64, bool)>,
    self_time: u64,
    failed: bool,
    /// `None` once we have let go.
    span: Option<Span>,
}

impl ModelCall {
    fn start(&self) -> Option<u64> {
        Some(self.entries.first()?.0)
    }

    fn latency(&self) -> u64 {
        (self.entries.last()).map_or(0, |&(_, end, _)| end - self.entries[0].0)
    }

    fn awaited(&self) -> Option<(u64, u64)> {
        let attached = self.entries.iter().rfind(|entry| entry.2);
        Some((self.start()?, attached.or(self.entries.last())?.1))
    }
}

#[derive(Default)]
struct Model {
    calls: Vec<ModelCall>,
    stack: Vec<usize>,
    now: u64,
}

impl Model {
    fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        (0..self.calls.len()).filter(move |&child| self.calls[child].parent == Some(parent))
    }

    /// Each call's share, or `None` if two children are so alike that either may have it.
    fn shares(&self) -> Option<Vec<u64>> {
        let mut shares = vec![0; self.calls.len()];
        for (parent, call) in self.calls.iter().enumerate() {
            let Some((first, mut t)) = call.awaited() else {
                continue;
            };
            while t > first {
                let mut qualified: Vec<_> = (self.children(parent))
                    .filter_map(|child| Some((child, self.calls[child].awaited()?)))
                    .filter(|&(_, (start, end))| start < t && end > first)
                    .filter(|&(_, (start, end))| end <= t || 20 * (end - t) <= end - start)
                    .map(|(child, (start, end))| (end.abs_diff(t), start, end, child))
                    .collect();
                qualified.sort_unstable();
                match qualified[..] {
                    [] => break,
                    [a, b, ..] if (a.0, a.1) == (b.0, b.1) && a.1 < a.2 => return None,
                    [(_, start, end, child), ..] => {
                        shares[child] = end.min(t) - start.max(first);
                        t = start.max(first);
                    }
                }
            }
        }
        Some(shares)
    }

    fn is_in_trees(&self, call: usize) -> bool {
        self.calls[call].start().is_some() || self.children(call).any(|c| self.is_in_trees(c))
    }

    fn check_tree(&self, found: Call, shares: &[u64]) {
        let numbers: Vec<usize> = found.fields().map(|(_, n)| n.parse().unwrap()).collect();
        let index = *numbers.last().unwrap();
        let upwards = std::iter::successors(Some(index), |&call| self.calls[call].parent);
        assert!(numbers.iter().rev().copied().eq(upwards));

        let call = &self.calls[index];
        assert_eq!(
            [found.latency(), found.self_time(), found.critical()].map(millis),
            [call.latency(), call.self_time, shares[index]],
            "call {index}"
        );
        assert_eq!(found.count(), u64::from(call.start().is_some()));
        assert_eq!(found.failed(), call.failed);
        assert!(call.start().is_none_or(|at| at == millis(found.start())));
        assert_eq!(path_of(found.row()), call.path);
        assert_eq!(
            found.children().count(),
            (self.children(index).filter(|&c| self.is_in_trees(c))).count()
        );
        assert!(found.children().map(|child| child.start()).is_sorted());
        (found.children()).for_each(|child| self.check_tree(child, shares));
    }

    fn check(&self, profile: &Profile) {
        let Some(shares) = self.shares() else { return };
        // Critical, own latency, own waiting and errors; then the latencies.
        let mut rows = BTreeMap::<&str, ([u64; 4], Vec<u64>)>::new();
        for (index, call) in self.calls.iter().enumerate() {
            let Some((start, end)) = call.awaited() else {
                continue;
            };
            let own = end - start - self.children(index).map(|c| shares[c]).sum::<u64>();
            let errors = u64::from(call.failed && call.span.is_none());
            let figures = [
                shares[index],
                own,
                own.saturating_sub(call.self_time),
                errors,
            ];
            let (sums, latencies) = rows.entry(&call.path).or_default();
            *sums = std::array::from_fn(|at| sums[at] + figures[at]);
            latencies.push(call.latency());
        }
        for row in profile.rows() {
            let path = path_of(row);
            let (sums, mut latencies) = rows.remove(&*path).unwrap_or_default();
            assert_eq!(row.critical().is_some(), row.parent().is_some());
            let split = [row.critical(), row.own_latency(), row.own_waiting()];
            let [critical, own, waiting] = split.map(|time| millis(time.unwrap_or_default()));
            assert_eq!([critical, own, waiting, row.errors()], sums, "{path}");

            latencies.sort_by_key(|&latency| Reverse(latency));
            latencies.truncate(2);
            let kept: Vec<_> = row.slowest().map(|call| millis(call.latency())).collect();
            assert_eq!(kept, latencies, "{path}");
            (row.slowest()).for_each(|call| self.check_tree(call, &shares));
        }
        assert!(rows.is_empty());
    }

    fn held(&self, choice: usize) -> Option<usize> {
        let held = (0..self.calls.len()).filter(|&call| self.calls[call].span.is_some());
        held.clone().nth(choice % held.count().max(1))
    }

    fn span(&self, call: usize) -> &Span {
        self.calls[call].span.as_ref().unwrap()
    }

    fn enter(&mut self, call: usize) {
        if self.calls[call].span.is_some() && !self.stack.contains(&call) {
            let attached = (self.calls[call].parent).is_some_and(|p| self.stack.contains(&p));
            (self.calls[call].entries).push((self.now, self.now, attached));
            self.stack.push(call);
            enter(self.span(call));
        }
    }

    fn take(&mut self, step: Step, stage: &Stage) {
        match step {
            Step::Open { parent, is_a } => {
                let parent = self.held(parent).filter(|_| parent > 3);
                let (id, n) = (parent.and_then(|p| self.span(p).id()), self.calls.len());
                let (span, name) = match is_a {
                    true => (info_span!(parent: id, "a", n), "a"),
                    false => (info_span!(parent: id, "b", n), "b"),
                };
                let above = parent.map(|parent| format!("{}/", self.calls[parent].path));
                self.calls.push(ModelCall {
                    path: above.unwrap_or_default() + name,
                    parent,
                    span: Some(span),
                    ..ModelCall::default()
                });
            }
            Step::Enter { span, attached } => {
                let Some(call) = self.held(span) else { return };
                let parent = self.calls[call].parent.filter(|_| attached);
                for call in parent.into_iter().chain([call]) {
                    // So it is with middleware, which enters its span to call a service and to poll it.
                    if matches!(self.calls[call].entries[..], [(start, ..)] if start == self.now) {
                        self.take(Step::Pass(1), stage);
                    }
                    self.enter(call);
                }
            }
            Step::Exit => {
                let Some(&call) = self.stack.last() else {
                    return;
                };
                // These are synchronous spans. A later entry of no length is the drop of a future.
                if matches!(self.calls[call].entries[..], [_, .., (start, end, _)] if start == end)
                {
                    self.take(Step::Pass(1), stage);
                }
                self.stack.pop();
                exit(self.span(call));
            }
            Step::Drop(choice) => {
                if let Some(call) = self.held(choice).filter(|c| !self.stack.contains(c)) {
                    self.calls[call].span = None;
                }
            }
            Step::Fail => {
                error!("failed");
                (self.stack.last().into_iter()).for_each(|&call| self.calls[call].failed = true);
            }
            Step::Pass(time) => {
                stage.pass(time);
                self.now += time;
                for &call in &self.stack {
                    self.calls[call].entries.last_mut().unwrap().1 = self.now;
                }
                (self.stack.last().into_iter()).for_each(|&at| self.calls[at].self_time += time);
            }
            Step::Check => self.check(&stage.snapshot()),
        }
    }
}

#[test]
fn random_trees_match_the_definitions() {
    check_seeded(150, vec(step(), 0..200), |steps| {
        on_both("quiet,capture=n,slowest=2", |stage| {
            let mut model = Model::default();
            steps.iter().for_each(|&step| model.take(step, stage));
            model.take(Step::Check, stage);
            while !model.stack.is_empty() {
                model.take(Step::Exit, stage);
            }
            model.calls.iter_mut().for_each(|call| call.span = None);
            model.take(Step::Check, stage);
        });
    });
}
