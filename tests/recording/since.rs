use tracing::info_span;

use crate::{common::*, figures};

#[test]
fn an_interval_has_its_own_figures_and_percentiles() {
    on_both("", |stage| {
        stage.spend(&info_span!("before"), 1);
        (0..100).for_each(|_| stage.spend(&info_span!("request"), 100));
        let earlier = stage.snapshot();
        for time in [2, 2, 2, 300] {
            stage.spend(&info_span!("request"), time);
        }

        let interval = stage.snapshot().since(&earlier);
        assert_eq!(
            (paths(&interval), interval.total()),
            (vec!["request".into()], ms(306))
        );
        assert_eq!(figures(&interval, &["request"]), (4, 306, 306));
        let latency = row(&interval, &["request"]).latency();
        assert_eq!(
            (latency.quantile(0.5), latency.max(), latency.sum()),
            (ms(2), ms(300), ms(306))
        );
    });
}

#[test]
fn a_long_call_spreads_its_time_and_is_counted_where_it_ends() {
    on_both("", |stage| {
        let call = info_span!("long").entered();
        stage.at(10);
        let first = stage.snapshot();
        stage.at(30);
        let second = stage.snapshot();
        stage.at(70);
        drop(call);

        assert_eq!(figures(&second.since(&first), &["long"]), (0, 20, 20));
        let last = stage.snapshot().since(&second);
        assert_eq!(
            (
                figures(&last, &["long"]),
                row(&last, &["long"]).latency().max()
            ),
            ((1, 40, 40), ms(70))
        );
    });
}

#[test]
fn threads_that_were_grouped_meanwhile_keep_their_share_right() {
    on_both("", |stage| {
        let run = |count| {
            (0..count)
                .for_each(|_| stage.on_thread("worker", || stage.spend(&info_span!("job"), 1)))
        };
        run(200);
        let earlier = stage.snapshot();
        run(100);
        let interval = stage.snapshot().since(&earlier);
        assert!(
            row(&interval, &["job"])
                .threads()
                .map(|share| share.time())
                .eq([ms(100)])
        );
    });
}

#[test]
fn after_a_reset_everything_came_since_and_backwards_nothing_did() {
    on_both("", |stage| {
        stage.spend(&info_span!("a"), 50);
        let earlier = stage.snapshot();
        stage.spend(&info_span!("a"), 1);
        assert_eq!(earlier.since(&stage.snapshot()).rows().len(), 0);
        stage.handle.reset();
        stage.spend(&info_span!("a"), 5);
        assert_eq!(
            figures(&stage.snapshot().since(&earlier), &["a"]),
            (1, 5, 5)
        );
    });
}
