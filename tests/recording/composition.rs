//! The layer beside other layers and filters.

use tracing::{Subscriber, debug_span, info, info_span, subscriber::with_default, trace};
use tracing_subscriber::{filter::LevelFilter, fmt, prelude::*, registry, reload};
use tracing_timetree::{Builder, Handle, TimingLayer, blocked, builder};

use crate::{common::*, figures};

fn layer(builder: Builder, clock: &Clock) -> (Handle, TimingLayer) {
    keep_callsites_enabled();
    let layer = clock.drive(builder).with_writer(std::io::sink).layer();
    (layer.handle(), layer)
}

fn info_debug_info(clock: &Clock) {
    let _outer = info_span!("outer").entered();
    let _hidden = debug_span!("hidden", n = 1).entered();
    clock.advance(ms(1));
    let _inner = info_span!("inner").entered();
    info!("hello");
    trace!("detail");
    blocked(|| clock.advance(ms(2)));
}

#[test]
fn a_hidden_parent_is_skipped_and_the_logger_sees_no_change() {
    let clock = Clock::default();
    let log_beside = |timing: Box<dyn tracing_subscriber::Layer<_> + Send + Sync>| {
        let log = Buffer::default();
        let writer = log.clone();
        let logger = fmt::layer()
            .without_time()
            .with_span_events(fmt::format::FmtSpan::ENTER);
        let subscriber = registry()
            .with(timing)
            .with(logger.with_writer(move || writer.clone()));
        with_default(subscriber, || info_debug_info(&clock));
        log.text()
    };
    keep_callsites_enabled();
    let alone = log_beside(Box::new(tracing_subscriber::layer::Identity::new()));
    assert!(alone.contains("detail"));

    let (outside, filtered) = layer(builder(), &clock);
    let (inside, with_targets) = layer(builder().with_targets("info".parse().unwrap()), &clock);
    assert_eq!(
        log_beside(filtered.with_filter(LevelFilter::INFO).boxed()),
        alone
    );
    assert_eq!(log_beside(with_targets.boxed()), alone);
    assert_eq!(
        log_beside(layer(builder().with_off(true), &clock).1.boxed()),
        alone
    );
    for handle in [outside, inside] {
        assert_eq!(
            paths(&handle.snapshot()),
            ["outer", "outer/inner", "outer/inner/(blocked)"]
        );
        assert_eq!(figures(&handle.snapshot(), &["outer"]), (1, 3, 1));
    }
}

#[test]
fn a_hidden_span_passes_on_its_own_parent_and_not_the_threads() {
    let clock = Clock::default();
    let (inside, with_targets) = layer(builder().with_targets("info".parse().unwrap()), &clock);
    let (outside, plain) = layer(builder(), &clock);
    let (_, everything) = layer(builder(), &clock);
    let filtered = plain.with_filter(LevelFilter::INFO);
    with_default(
        registry()
            .with(with_targets)
            .with(filtered)
            .with(everything),
        || {
            let task = info_span!("request").in_scope(|| debug_span!("task"));
            let _worker = info_span!("worker").entered();
            task.in_scope(|| drop(info_span!("query").entered()));
        },
    );
    for handle in [inside, outside] {
        assert_eq!(
            paths(&handle.snapshot()),
            ["request", "request/query", "worker"]
        );
    }
}

#[test]
fn two_layers_with_different_filters_are_both_right() {
    let clock = Clock::default();
    let ((coarse, first), (fine, second)) = (layer(builder(), &clock), layer(builder(), &clock));
    let subscriber = registry()
        .with(first.with_filter(LevelFilter::INFO))
        .with(second);
    with_default(subscriber, || info_debug_info(&clock));

    assert_eq!(
        figures(&coarse.snapshot(), &["outer", "inner", "(blocked)"]),
        (1, 2, 2)
    );
    assert_eq!(figures(&fine.snapshot(), &["outer", "hidden"]), (1, 3, 1));
    assert_eq!(
        figures(&fine.snapshot(), &["outer", "hidden", "inner", "(blocked)"]),
        (1, 2, 2)
    );
}

#[test]
fn a_layer_switched_on_inside_a_span_invents_no_time() {
    let clock = Clock::default();
    let (handle, timing) = layer(builder(), &clock);
    let (slot, switch) = reload::Layer::new(None::<TimingLayer>);
    with_default(registry().with(slot), || {
        let _before = info_span!("before").entered();
        clock.advance(ms(10));
        switch.reload(Some(timing)).unwrap();
        info_span!("after").in_scope(|| clock.advance(ms(3)));
    });
    assert_eq!(paths(&handle.snapshot()), ["after"]);
    assert_eq!(figures(&handle.snapshot(), &["after"]), (1, 3, 3));
}

#[test]
fn ids_that_repeat_within_and_across_registries_stay_apart() {
    let (first, second) = (Stage::new(Front::Layer, ""), Stage::new(Front::Layer, ""));
    for _ in 0..10_000 {
        let _a = first.run(|| info_span!("a").entered());
        second.run(|| second.spend(&info_span!("b"), 1));
    }
    assert_eq!(figures(&first.snapshot(), &["a"]), (10_000, 0, 0));
    assert_eq!(
        figures(&second.snapshot(), &["b"]),
        (10_000, 10_000, 10_000)
    );
}

#[test]
fn calls_on_a_span_after_its_close_are_ignored() {
    on_both("", |stage| {
        let closed = info_span!("closed").entered().id().unwrap();
        let _open = info_span!("open").entered();
        stage.pass(1);
        stage.dispatch.exit(&closed);
        stage.pass(1);
        assert_eq!(figures(&stage.snapshot(), &["open"]), (1, 2, 2));
    });
}

#[test]
fn the_layer_gives_no_level_hint_even_when_off() {
    let off = builder().with_off(true).layer();
    assert_eq!(registry().with(off).max_level_hint(), None);
}

#[test]
fn a_span_from_before_the_layer_passes_on_its_own_parent_after_any_reload() {
    let (handle, timing) = layer(builder(), &Clock::default());
    let (slot, switch) = reload::Layer::new(None::<TimingLayer>);
    with_default(registry().with(slot), || {
        let task = info_span!("task");
        switch.reload(Some(timing)).unwrap();
        let _executor = info_span!("executor").entered();
        let _task = task.enter();
        switch.modify(|_| {}).unwrap();
        info_span!("step").in_scope(|| {});
    });
    assert_eq!(paths(&handle.snapshot()), ["executor", "step"]);
}

#[test]
fn an_entry_whose_exit_came_while_the_layer_was_reloaded_out_ends() {
    for closes_meanwhile in [true, false] {
        let clock = Clock::default();
        let (handle, timing) = layer(builder(), &clock);
        let (slot, switch) = reload::Layer::new(Some(timing));
        with_default(registry().with(slot), || {
            let _outer = info_span!("outer").entered();
            let left = info_span!("left").entered();
            clock.advance(ms(2));
            let mut aside = None;
            switch.modify(|layer| aside = layer.take()).unwrap();
            let _held = Some(left.exit()).filter(|_| !closes_meanwhile);
            switch.reload(aside).unwrap();
            info_span!("later").in_scope(|| clock.advance(ms(3)));
        });
        let profile = handle.snapshot();
        assert_eq!(paths(&profile), ["outer", "outer/left", "outer/later"]);
        assert_eq!(figures(&profile, &["outer", "left"]), (1, 2, 2));
        assert!(profile.rows().all(|row| row.running() == 0));
        assert!(
            profile.to_string().contains("1 entry got no exit"),
            "{profile}"
        );
    }
}
