//! The one report, within a process that goes on.

use std::{
    io::{self, ErrorKind, Write},
    time::{Duration, Instant},
};

use tracing::info_span;
use tracing_timetree::{Builder, builder};

use crate::{common::*, figures};

/// Runs its closure for each write.
#[derive(Clone)]
struct OnWrite<F>(F);

impl<F: Fn() -> io::Result<()>> Write for OnWrite<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.0)().map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn finish_with(builder: impl Fn() -> Builder) -> [io::Result<()>; 2] {
    [Front::Layer, Front::Subscriber].map(|front| {
        let (dispatch, handle) = front.build(builder());
        tracing::dispatcher::with_default(&dispatch, || {
            drop(info_span!("a").entered());
            let outcome = handle.finish();
            assert_eq!(row(&handle.snapshot(), &["a"]).calls(), 1);
            outcome
        })
    })
}

#[test]
fn the_drop_reports_in_one_write_though_a_handle_is_held() {
    for front in [Front::Layer, Front::Subscriber] {
        let stage = Stage::new(front, "");
        stage.run(|| stage.spend(&info_span!("a"), 1));
        let Stage {
            dispatch,
            handle,
            output,
            ..
        } = stage;
        assert_eq!(output.text(), "");
        drop(dispatch);
        // Another test that registers a callsite just now may be the one to drop the subscriber.
        let deadline = Instant::now() + Duration::from_secs(30);
        while output.writes().is_empty() {
            assert!(Instant::now() < deadline, "the drop gave no report");
            std::thread::yield_now();
        }
        handle.finish().unwrap();
        assert_eq!(output.writes(), [handle.snapshot().to_string()]);
    }
}

#[test]
fn recording_goes_on_after_finish_and_nothing_more_is_written() {
    on_both("", |stage| {
        for _ in 0..2 {
            stage.spend(&info_span!("a"), 1);
            stage.handle.finish().unwrap();
        }
        assert_eq!(
            (
                stage.output.writes().len(),
                figures(&stage.snapshot(), &["a"])
            ),
            (1, (2, 2, 2))
        );
    });
}

#[test]
fn a_writer_that_fails_or_panics_loses_only_the_text() {
    let broken = || builder().with_writer(|| OnWrite(|| Err(ErrorKind::BrokenPipe.into())));
    assert_eq!(
        finish_with(broken).map(|outcome| outcome.unwrap_err().kind()),
        [ErrorKind::BrokenPipe; 2]
    );

    let panicking = || builder().with_writer(|| OnWrite(|| panic!("on purpose")));
    assert_eq!(
        finish_with(panicking).map(|outcome| outcome.unwrap_err().to_string()),
        ["the writer panicked"; 2]
    );
}

#[test]
fn a_writer_or_a_clock_may_open_spans() {
    let open_span = || drop(info_span!("callback").entered());
    let locked_writer = || {
        std::sync::Mutex::new(OnWrite(move || {
            open_span();
            Ok(())
        }))
    };
    let announcing = || builder().with_slow(ms(0)).with_writer(locked_writer());
    assert!(finish_with(announcing).iter().all(Result::is_ok));

    let clock = move || (open_span(), 0).1;
    assert!(
        finish_with(|| builder().with_clock(clock).with_writer(io::sink))
            .iter()
            .all(Result::is_ok)
    );
}

#[test]
fn a_clock_that_panics_does_not_take_the_program_with_it() {
    let panicking = || {
        builder()
            .with_clock(|| panic!("on purpose"))
            .with_writer(io::sink)
    };
    assert!(finish_with(panicking).iter().all(Result::is_ok));
}

#[test]
fn a_bad_setting_is_an_error_that_names_it() {
    let error = builder()
        .with_settings("cpu, nest=tree")
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("`nest=tree`") && error.contains("stack"),
        "{error}"
    );
}

#[test]
#[cfg(feature = "json")]
fn our_cost_is_estimated_only_for_our_own_clocks_and_adds_no_row() {
    let report = |builder: Builder| {
        let (dispatch, handle) = Front::Subscriber.build(builder.with_writer(io::sink));
        tracing::dispatcher::with_default(&dispatch, || {
            (0..1_000).for_each(|_| drop(info_span!("empty").entered()))
        });
        assert_eq!(paths(&handle.snapshot()), ["empty"]);
        let mut json = Vec::new();
        handle
            .snapshot()
            .write(tracing_timetree::Format::Json, &mut json)
            .unwrap();
        String::from_utf8(json).unwrap().contains("overhead")
    };
    assert_eq!(
        (report(builder()), report(builder().with_clock(|| 0))),
        (true, false)
    );
}
