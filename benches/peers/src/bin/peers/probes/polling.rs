//! Futures without a runtime, whose cost would blur the span's.

use std::future;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use crate::load::{POLLS, SPANS_PER_PASS};

/// A future that is ready at its [`POLLS`]th poll.
pub fn yielding() -> impl Future<Output = ()> {
    let mut polls = 0;
    future::poll_fn(move |_| {
        polls += 1;
        if polls < POLLS {
            Poll::Pending
        } else {
            Poll::Ready(())
        }
    })
}

/// Runs one pass of tasks to completion, one after another.
pub fn pass<F: Future>(new_task: impl Fn() -> F) {
    let mut context = Context::from_waker(Waker::noop());
    for _ in 0..SPANS_PER_PASS {
        let mut task = pin!(new_task());
        while task.as_mut().poll(&mut context).is_pending() {}
    }
}
