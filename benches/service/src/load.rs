//! What is measured. A step is one span, or one request.

use std::{
    future,
    pin::pin,
    str::FromStr,
    task::{Context, Poll, Waker},
};

use anyhow::{Error, Result, anyhow};
use tracing::{Instrument, Level, info_span};

use crate::service::Service;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Load {
    /// An empty span inside another.
    Flat,
    /// A future that is polled three times and dropped.
    Async,
    /// The request's span is at INFO, so the logger alone has it too.
    Service,
    /// The request's span is at DEBUG, as tower-http has it by default.
    DebugService,
}

impl Load {
    const ALL: [Self; 4] = [Self::Flat, Self::Async, Self::Service, Self::DebugService];

    pub fn name(self) -> &'static str {
        match self {
            Self::Flat => "flat",
            Self::Async => "async",
            Self::Service => "service",
            Self::DebugService => "debug-service",
        }
    }

    pub fn is_service(self) -> bool {
        matches!(self, Self::Service | Self::DebugService)
    }

    pub fn spans_per_step(self) -> u64 {
        if self.is_service() { 3 } else { 1 }
    }

    pub fn steps_per_batch(self) -> u64 {
        if self.is_service() { 100 } else { 2_000 }
    }

    /// Returns a function that makes one step.
    pub fn start(self) -> Result<Box<dyn FnMut()>> {
        let in_root = |step: fn()| -> Box<dyn FnMut()> {
            let root = info_span!("root").entered();
            Box::new(move || {
                let _ = &root;
                step();
            })
        };
        let serve = |level| -> Result<Box<dyn FnMut()>> {
            let mut service = Service::start(level)?;
            Ok(Box::new(move || service.request()))
        };
        match self {
            Self::Flat => Ok(in_root(empty_span)),
            Self::Async => Ok(in_root(polled_future)),
            Self::Service => serve(Level::INFO),
            Self::DebugService => serve(Level::DEBUG),
        }
    }
}

impl FromStr for Load {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|load| load.name() == name);
        found.ok_or_else(|| anyhow!("the loads are {:?}", Self::ALL.map(Self::name)))
    }
}

fn empty_span() {
    let span = info_span!("step");
    let _entered = span.enter();
}

fn polled_future() {
    let mut polls = 0;
    let future = future::poll_fn(move |_| {
        polls += 1;
        if polls < 3 {
            Poll::Pending
        } else {
            Poll::Ready(())
        }
    });
    let mut task = pin!(future.instrument(info_span!("task")));
    let mut context = Context::from_waker(Waker::noop());
    while task.as_mut().poll(&mut context).is_pending() {}
}
