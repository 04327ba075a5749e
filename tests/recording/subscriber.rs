//! What only the subscriber must do for itself.

use std::thread;

use tracing::{Level, Span, debug_span, info_span};
use tracing_timetree::builder;

use crate::{common::*, figures};

#[test]
fn the_current_span_follows_the_registrys_rules() {
    on_both("", |_| {
        let current = || Span::current().metadata().map(|site| site.name());
        let (a, b) = (info_span!("a"), info_span!("b"));
        assert_eq!(current(), None);
        let _entered = (a.enter(), b.enter());
        a.in_scope(|| assert_eq!(current(), Some("b")));
        assert_eq!(Span::current(), b);
    });
}

#[test]
fn a_clone_or_a_child_keeps_a_span_open() {
    on_both("slow=0ms", |stage| {
        let parent = info_span!("parent");
        let (clone, child) = (parent.clone(), parent.in_scope(|| info_span!("child")));
        drop(parent);
        stage.spend(&clone, 1);
        drop(clone);
        stage.spend(&child, 2);
        assert_eq!(stage.output.text(), "");
        drop(child);
        assert_eq!(
            stage.output.writes(),
            ["child took 2ms\n", "parent took 1ms\n"]
        );
    });
}

#[test]
fn events_and_filtered_spans_are_disabled() {
    let stage = Stage::with(
        Front::Subscriber,
        builder().with_targets("info,h2=trace".parse().unwrap()),
    );
    stage.run(|| {
        assert!(!tracing::event_enabled!(Level::WARN));
        assert!(tracing::event_enabled!(Level::ERROR));
        let _outer = info_span!("outer").entered();
        let hidden = debug_span!("hidden").entered();
        assert!(hidden.is_disabled());
        stage.spend(&debug_span!(target: "h2::codec", "contextual"), 1);
        stage.spend(&info_span!(parent: &hidden, "explicit"), 1);
    });
    assert_eq!(
        paths(&stage.snapshot()),
        ["outer", "outer/contextual", "explicit"]
    );
}

#[test]
fn a_chain_of_100000_spans_needs_no_stack() {
    let stage = Stage::new(Front::Subscriber, "");
    let chain = || {
        let nested: Vec<_> = (0..100_000)
            .map(|_| info_span!("nested").entered())
            .collect();
        stage.pass(1);
        // All stay open through the innermost, whose drop then closes the whole chain.
        let innermost = Span::current();
        nested.into_iter().rev().for_each(drop);
        drop(innermost);

        let unentered = (0..100_000).fold(
            Span::none(),
            |parent, _| info_span!(parent: &parent, "link"),
        );
        stage.spend(&unentered, 2);
        stage.handle.finish().unwrap();
        stage.snapshot().flat()
    };
    let flat = thread::scope(|scope| {
        let small = thread::Builder::new().stack_size(128 * 1024);
        small
            .spawn_scoped(scope, || stage.run(chain))
            .unwrap()
            .join()
            .unwrap()
    });
    assert_eq!(
        (figures(&flat, &["nested"]), figures(&flat, &["link"])),
        ((100_000, 1, 1), (1, 2, 2))
    );
}

#[test]
fn a_closed_span_that_was_entered_twice_still_hides_those_beneath() {
    on_both("", |stage| {
        let (twice, between) = (info_span!("twice"), info_span!("between"));
        let last = info_span!("last");
        for span in [&twice, &between, &twice, &last] {
            crate::enter(span);
        }
        drop((twice, last));
        for _ in 0..2 {
            assert!(Span::current().is_none());
            for _ in 0..20 {
                crate::enter(&info_span!("forgotten"));
            }
        }
        assert_eq!(row(&stage.snapshot(), &["forgotten"]).calls(), 40);
    });
}
