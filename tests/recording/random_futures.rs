//! Random futures from tokio's combinators. The generator knows what each parent waited for.

use futures_util::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use proptest::{collection::vec, prelude::*};
use tokio::{join, select, task, time::timeout, try_join};
use tracing::{Instrument, info_span};
use tracing_timetree::Row;

use crate::{common::*, millis, paused::*, stress::check_seeded};

/// A future with a span of its own.
#[derive(Clone, Debug)]
struct Node {
    kind: Kind,
    children: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Sleep(u64),
    Sequence,
    Join,
    Select,
    /// Either branch fails at its end.
    TryJoin,
    AllUnordered,
    FirstUnordered,
    Timeout(u64),
}

fn node() -> impl Strategy<Value = Node> {
    let of = |(kind, children)| Node { kind, children };
    let leaf = (1..1_000u64).prop_map(move |length| of((Kind::Sleep(length), Vec::new())));
    leaf.prop_recursive(4, 14, 3, move |inner| {
        let of_two = prop::sample::select(&[Kind::Join, Kind::Select, Kind::TryJoin][..]);
        let of_any =
            prop::sample::select(&[Kind::Sequence, Kind::AllUnordered, Kind::FirstUnordered][..]);
        prop_oneof![
            3 => (of_two, vec(inner.clone(), 2)).prop_map(of),
            3 => (of_any, vec(inner.clone(), 1..4)).prop_map(of),
            1 => ((1..1_500u64).prop_map(Kind::Timeout), vec(inner, 1)).prop_map(of),
        ]
    })
}

/// How a call comes to its end.
#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Finishes,
    IsDroppedAfter(u64),
}

impl Node {
    /// Its row is labelled with its position among its siblings.
    fn start(self, position: usize) -> BoxFuture<'static, ()> {
        Box::pin(self.run().instrument(info_span!("node", position)))
    }

    async fn run(self) {
        let children = self.children.into_iter().enumerate();
        let mut children = children.map(|(position, child)| child.start(position));
        let mut next = || children.next().unwrap();
        let then_fail = async |future: BoxFuture<'static, ()>| {
            future.await;
            Err::<(), ()>(())
        };
        match self.kind {
            Kind::Sleep(length) => wait(length).await,
            Kind::Sequence => {
                for child in children {
                    child.await;
                }
            }
            Kind::Join => _ = join!(next(), next()),
            Kind::Select => select! { biased; () = next() => {}, () = next() => {} },
            Kind::TryJoin => _ = try_join!(then_fail(next()), then_fail(next())),
            Kind::AllUnordered => FuturesUnordered::from_iter(children).collect().await,
            Kind::FirstUnordered => _ = FuturesUnordered::from_iter(children).next().await,
            Kind::Timeout(limit) => _ = timeout(ms(limit), next()).await,
        }
    }

    fn length(&self) -> u64 {
        let lengths = self.children.iter().map(Self::length);
        match self.kind {
            Kind::Sleep(length) => length,
            Kind::Sequence => lengths.sum(),
            Kind::Join | Kind::AllUnordered => lengths.max().unwrap(),
            Kind::Select | Kind::TryJoin | Kind::FirstUnordered => lengths.min().unwrap(),
            Kind::Timeout(limit) => lengths.fold(limit, u64::min),
        }
    }

    /// Every moment at which a timer would fire if nothing were dropped.
    fn timers(&self, mut start: u64, moments: &mut Vec<u64>) {
        if let Kind::Sleep(length) | Kind::Timeout(length) = self.kind {
            moments.push(start + length);
        }
        for child in &self.children {
            child.timers(start, moments);
            if self.kind == Kind::Sequence {
                start += child.length();
            }
        }
    }

    fn check(&self, row: Row, end: End) {
        let path = path_of(row);
        let latency = match end {
            End::Finishes => self.length(),
            End::IsDroppedAfter(latency) => latency,
        };
        assert_eq!(
            millis(row.latency().sum()),
            latency,
            "the latency of {path}"
        );
        if end == End::Finishes {
            assert_eq!(row.cancelled(), 0, "{path} has finished");
        }
        let own = if self.children.is_empty() { latency } else { 0 };
        assert_eq!(
            millis(row.own_latency().unwrap()),
            own,
            "the own latency of {path}"
        );

        let mut left = latency;
        for (position, child) in self.children.iter().enumerate() {
            if left == 0 {
                break;
            }
            let name = format!("node{{position={position}}}");
            let row = row
                .children()
                .find(|row| row.display_name() == name)
                .unwrap();
            let length = child.length().min(left);
            let has_finished = length == child.length();
            child.check(
                row,
                if has_finished {
                    End::Finishes
                } else {
                    End::IsDroppedAfter(length)
                },
            );

            // Where a parent is dropped while it waits for several, any of them may have the share.
            let share = millis(row.critical().unwrap());
            if self.kind == Kind::Sequence || self.children.len() == 1 {
                assert_eq!(share, length, "the share of {path}/{name}");
                left -= length;
            } else if end == End::Finishes {
                let was_awaited = child.length() == latency;
                assert_eq!(
                    share,
                    if was_awaited { latency } else { 0 },
                    "the share of {path}/{name}"
                );
                assert_eq!(
                    row.cancelled(),
                    u64::from(!has_finished),
                    "{path}/{name} was dropped"
                );
            }
        }
    }
}

#[test]
fn random_futures_end_where_their_parents_stopped_waiting() {
    let without_ties = node().prop_filter("two timers fire together", |root| {
        let mut moments = Vec::new();
        root.timers(0, &mut moments);
        moments.sort_unstable();
        moments.is_sorted_by(|a, b| a < b)
    });
    let abort_at = prop::option::weighted(0.2, 1..1_000u64);
    check_seeded(400, (without_ties, abort_at), |(root, abort_at)| {
        let mut moments = Vec::new();
        root.timers(0, &mut moments);
        let abort_at = abort_at.filter(|at| *at < root.length() && !moments.contains(at));
        on_paused_tokio("field=position", |tokio| {
            tokio.run(async {
                let task = task::spawn(root.clone().start(0));
                if let Some(moment) = abort_at {
                    wait(moment).await;
                    task.abort();
                }
                assert_eq!(task.await.is_err(), abort_at.is_some());
            });
            let profile = tokio.snapshot();
            let top = profile.top_rows().next().unwrap();
            root.check(top, abort_at.map_or(End::Finishes, End::IsDroppedAfter));
        });
    });
}
