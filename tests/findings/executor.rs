//! Polls that hold their thread.

use tracing::{Instrument, Span, info_span};
use tracing_timetree::{FindingKind::LongPoll, Profile};

use crate::{
    Cpu, assert_silent, common::profile_of, of_kind, profile_of_async, sentences, wait, wait_in,
};

fn uploads(handle: impl AsyncFn(u64, &Cpu)) -> Profile {
    profile_of_async("", async |cpu| {
        for id in 0..20 {
            handle(id, &cpu).instrument(info_span!("upload")).await;
        }
    })
}

#[test]
fn the_innermost_span_of_a_long_poll_is_blamed() {
    let profile = uploads(async |id, cpu| {
        wait_in(info_span!("read"), 5).await;
        info_span!("resize").in_scope(|| cpu.work(if id == 7 { 140 } else { 1 }));
    });
    assert_eq!(
        of_kind(&profile, LongPoll),
        [
            "resize in upload held its thread for 140.0 ms in one poll. Move the work off the executor."
        ]
    );
}

#[test]
fn a_handler_that_blocks_and_never_awaits() {
    assert_eq!(
        sentences(&uploads(async |_, cpu| cpu.work(30))),
        [
            "upload held its thread for 30.00 ms in one poll, the longest of 20 over 10 ms. \
             Move the work off the executor."
        ]
    );
}

#[test]
fn work_in_short_polls_is_not_blamed() {
    let profile = uploads(async |_, cpu| {
        for _ in 0..5 {
            cpu.work(9);
            tokio::task::yield_now().await;
        }
    });
    assert_silent(&profile);
}

#[test]
fn a_few_preempted_polls_are_not_blamed() {
    let profile = uploads(async |id, cpu| cpu.work(if id < 9 { 45 } else { 1 }));
    assert_silent(&profile);
}

#[test]
fn long_entries_of_synchronous_spans_are_no_polls() {
    assert_silent(&profile_of("", |stage| {
        let kept = info_span!("kept");
        for _ in 0..20 {
            stage.spend(&info_span!("once"), 140);
            let twice = info_span!("twice");
            (0..2).for_each(|_| stage.spend(&twice, 140));
            stage.spend(&kept, 0);
            stage.spend(&kept, 140);
        }
    }));
}

#[test]
fn work_that_was_moved_off_the_executor_is_not_blamed() {
    let in_own_span: fn(&Span) -> Span = |upload| info_span!(parent: upload, "resize");
    for span_of_work in [in_own_span, Span::clone] {
        let profile = profile_of("", |stage| {
            for _ in 0..20 {
                let upload = info_span!("upload");
                stage.spend(&upload, 1);
                stage.on_thread("blocking", || stage.spend(&span_of_work(&upload), 140));
                (0..2).for_each(|_| stage.spend(&upload, 0));
            }
        });
        assert_eq!(of_kind(&profile, LongPoll), [""; 0]);
    }
}

#[test]
fn a_future_that_is_polled_often_may_still_block() {
    let profile = uploads(async |_, cpu| {
        for _ in 0..200 {
            wait(1).await;
        }
        cpu.work(30);
    });
    assert_eq!(
        of_kind(&profile, LongPoll),
        [
            "upload held its thread for 30.00 ms in one poll, the longest of 20 over 10 ms. \
          Move the work off the executor."
        ]
    );
}
