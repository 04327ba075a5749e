//! Runs one future at a time on the scripted clock, which jumps to the next timer.

use std::{
    cell::Cell,
    future::poll_fn,
    pin::pin,
    task::{Context, Poll, Waker},
    time::Duration,
};

use crate::common::Clock;

pub struct Timers {
    pub clock: Clock,
    next: Cell<Duration>,
}

impl Timers {
    pub fn new(clock: Clock) -> Self {
        Self {
            clock,
            next: Cell::new(Duration::MAX),
        }
    }

    pub async fn wait(&self, milliseconds: f64) {
        let end = self.clock.now() + Duration::from_secs_f64(milliseconds / 1e3);
        poll_fn(|_| {
            if self.clock.now() >= end {
                return Poll::Ready(());
            }
            self.next.set(self.next.get().min(end));
            Poll::Pending
        })
        .await;
    }

    /// Drops the future if it still waits after so many milliseconds.
    pub fn run(&self, future: impl Future<Output = ()>, patience: Option<f64>) {
        let deadline = patience.map(|it| self.clock.now() + Duration::from_secs_f64(it / 1e3));
        let mut future = pin!(future);
        while future
            .as_mut()
            .poll(&mut Context::from_waker(Waker::noop()))
            .is_pending()
        {
            let next = self.next.replace(Duration::MAX);
            if let Some(deadline) = deadline.filter(|&it| it < next) {
                return self.clock.set(deadline.max(self.clock.now()));
            }
            self.clock.set(next.max(self.clock.now()));
        }
    }
}
