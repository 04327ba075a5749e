//! Profiles that come from the recorder, at any moment of any program.

use std::{
    sync::atomic::{AtomicU64, Ordering::SeqCst},
    thread,
    time::Duration,
};

use proptest::{collection::vec, prelude::*, sample::Index};
use tracing::{Span, info_span, span::EnteredSpan};
use tracing_timetree::{Profile, Row, RowKind};

use crate::{
    common::{Front, Stage},
    support::*,
};

#[derive(Clone, Copy, Debug)]
enum Step {
    Open(u8),
    Reenter(Index),
    Exit(Index),
    Close(Index),
    Lend(Index),
    Burst,
    Fail,
    Block,
    Record,
    Exclude,
    Pause,
    Resume,
}

/// Each step with the nanoseconds that it takes.
fn script() -> impl Strategy<Value = Vec<(Step, u64)>> {
    use Step::*;
    let step = prop_oneof![
        5 => (0..4u8).prop_map(Open),
        2 => any::<Index>().prop_map(Reenter),
        4 => any::<Index>().prop_map(Exit),
        2 => any::<Index>().prop_map(Close),
        1 => any::<Index>().prop_map(Lend),
        4 => prop::sample::select(&[Burst, Fail, Block, Record, Exclude, Pause, Resume, Resume][..]),
    ];
    let nanos = (0..1u64 << 36, 0..36u32).prop_map(|(bits, shift)| bits >> shift);
    vec((step, nanos), 1..40)
}

fn take<T>(items: &mut Vec<T>, which: Index) -> Option<T> {
    (!items.is_empty()).then(|| items.remove(which.index(items.len())))
}

/// A snapshot after each step. The row limit is low enough to be hit.
fn snapshots(script: &[(Step, u64)]) -> Vec<Profile> {
    let stage = Stage::new(
        Front::Subscriber,
        "field=n,capture=n,outcome=n,cpu,max_rows=12",
    );
    let (mut kept, mut entered) = (Vec::<Span>::new(), Vec::<EnteredSpan>::new());
    let play = |&(step, nanos): &(Step, u64)| {
        let time = Duration::from_nanos(nanos);
        let pass = || stage.clock.advance(time);
        match step {
            Step::Open(0) => entered.push(info_span!(target: "other", "walk").entered()),
            Step::Open(1) => entered.push(info_span!("walk").entered()),
            Step::Open(n) => entered.push(info_span!("item", n).entered()),
            Step::Reenter(which) => entered.extend(take(&mut kept, which).map(Span::entered)),
            Step::Exit(which) => kept.extend(take(&mut entered, which).map(EnteredSpan::exit)),
            Step::Close(which) => drop(take(&mut kept, which)),
            Step::Lend(which) => {
                let span = take(&mut kept, which).unwrap_or_else(|| info_span!("task"));
                stage.on_thread("worker", move || span.in_scope(pass));
            }
            Step::Burst => (0..300).for_each(|_| info_span!("burst").in_scope(pass)),
            Step::Fail => tracing::error!("failed"),
            Step::Block => tracing_timetree::blocked(pass),
            Step::Record => stage.handle.record("gpu", time),
            Step::Exclude => stage.handle.exclude(time),
            Step::Pause => stage.handle.pause(),
            Step::Resume => stage.handle.resume(),
        }
        pass();
        stage.snapshot()
    };
    stage.run(|| script.iter().map(play).collect())
}

fn errors(profile: &Profile) -> u64 {
    profile.rows().map(|row| row.errors()).sum()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_snapshot_and_interval_survives_saving(script in script()) {
        let snapshots = snapshots(&script);
        for pair in snapshots.windows(2) {
            let interval = pair[1].since(&pair[0]);
            for profile in [&pair[1], &pair[1].folded(), &pair[1].flat(), &interval] {
                reload(profile);
            }
        }
        let (middle, last) = (&snapshots[snapshots.len() / 2], &snapshots[snapshots.len() - 1]);
        assert_survives_saving(last);
        assert_survives_saving(&last.since(middle));
    }

    #[test]
    fn folding_and_flattening_lose_nothing_of_a_calls_own(script in script()) {
        let sums = |profile: &Profile| {
            let of = |row: Row| [row.own_latency().unwrap(), row.own_waiting().unwrap()];
            let sum = |figure: usize| profile.rows().map(|row| of(row)[figure]).sum::<Duration>();
            let slowest = profile.rows().flat_map(|row| row.slowest()).map(|call| call.latency());
            (sum(0), sum(1), errors(profile), slowest.max())
        };
        for snapshot in snapshots(&script) {
            for shape in [snapshot.folded(), snapshot.flat()] {
                prop_assert_eq!(sums(&shape), sums(&snapshot));
            }
        }
    }

    #[test]
    fn intervals_share_out_the_errors_and_the_calls(script in script()) {
        let snapshots = snapshots(&script);
        let mut counted = errors(&snapshots[0]);
        for pair in snapshots.windows(2) {
            let interval = pair[1].since(&pair[0]);
            counted += errors(&interval);
            prop_assert_eq!(counted, errors(&pair[1]));
            let is_timed = |row: &Row| row.kind() == RowKind::Span && row.name() != "gpu";
            for row in interval.rows().filter(is_timed) {
                let kept: Vec<Duration> = row.slowest().map(|call| call.latency()).collect();
                prop_assert_eq!(kept.len() as u64, row.calls().min(5), "{:?}", row);
                if row.calls() <= 5 {
                    prop_assert_eq!(kept.iter().sum::<Duration>(), row.latency().sum());
                }
            }
        }
    }

    #[cfg(feature = "export")]
    #[test]
    fn no_counter_goes_down_or_away(script in script()) {
        let export = |snapshot| text(snapshot, tracing_timetree::Format::OpenMetrics);
        let snapshots = snapshots(&script);
        for pair in snapshots.iter().map(export).collect::<Vec<_>>().windows(2) {
            assert_no_counter_falls(&pair[0], &pair[1]);
        }
    }
}

#[test]
fn a_snapshot_of_busy_threads_can_be_saved() {
    let builder = tracing_timetree::builder()
        .with_settings("outcome=n")
        .unwrap();
    let (dispatch, handle) = Front::Layer.build(builder.with_writer(std::io::sink));
    let (rounds, saves) = (AtomicU64::new(0), AtomicU64::new(0));
    let work = || {
        while saves.load(SeqCst) < 20 {
            info_span!("outer")
                .in_scope(|| info_span!("inner", n = 1).in_scope(|| tracing::error!("failed")));
            rounds.fetch_add(1, SeqCst);
        }
    };
    let mut snapshots = Vec::new();
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| tracing::dispatcher::with_default(&dispatch, work));
        }
        while rounds.load(SeqCst) == 0 {
            thread::yield_now();
        }
        while saves.fetch_add(1, SeqCst) < 20 {
            snapshots.push(handle.snapshot());
        }
    });
    for snapshot in &snapshots {
        assert_eq!(reload(snapshot).rows().len(), 2);
    }
    let loaded = reload(&handle.snapshot());
    assert_eq!(
        loaded.get(&["outer", "inner"]).unwrap().calls(),
        rounds.into_inner()
    );
}

#[test]
fn many_samples_of_any_length_can_be_saved() {
    let stage = Stage::new(Front::Subscriber, "");
    for shift in (0..64).cycle().take(640) {
        (stage.handle).record("any", Duration::from_nanos(u64::MAX >> shift));
    }
    let loaded = reload(&stage.snapshot());
    let latency = loaded.get(&["any"]).unwrap().latency();
    assert_eq!(
        (latency.count(), latency.max()),
        (640, Duration::from_nanos(u64::MAX))
    );
}
