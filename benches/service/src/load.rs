//! What is measured. A step is one span, one request or one poll.

use std::{
    cell::Cell,
    future,
    pin::pin,
    str::FromStr,
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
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
    /// `RequestLayer` stands in for `TraceLayer`.
    Routed,
    /// One poll of a task, and its wake through a clone of its waker, under `instrument`.
    Poll,
    /// The same under `timed`.
    TimedPoll,
    /// The same under `instrument` and tokio-metrics' `TaskMonitor`.
    #[cfg(feature = "peers")]
    MonitoredPoll,
}

impl Load {
    const ALL: &[Self] = &[
        Self::Flat,
        Self::Async,
        Self::Service,
        Self::DebugService,
        Self::Routed,
        Self::Poll,
        Self::TimedPoll,
        #[cfg(feature = "peers")]
        Self::MonitoredPoll,
    ];

    pub fn polls() -> &'static [Self] {
        let first = Self::ALL.iter().position(|&load| load == Self::Poll);
        &Self::ALL[first.unwrap_or(0)..]
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Flat => "flat",
            Self::Async => "async",
            Self::Service => "service",
            Self::DebugService => "debug-service",
            Self::Routed => "routed",
            Self::Poll => "poll",
            Self::TimedPoll => "timed-poll",
            #[cfg(feature = "peers")]
            Self::MonitoredPoll => "monitored-poll",
        }
    }

    pub fn is_service(self) -> bool {
        matches!(self, Self::Service | Self::DebugService | Self::Routed)
    }

    pub fn spans_per_step(self) -> u64 {
        match self {
            Self::Flat | Self::Async => 1,
            _ if self.is_service() => 3,
            _ => 0,
        }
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
            Self::Service => serve(Some(Level::INFO)),
            Self::DebugService => serve(Some(Level::DEBUG)),
            Self::Routed => serve(None),
            Self::Poll => Ok(polls_of(endless().instrument(info_span!("root")))),
            Self::TimedPoll => Ok(polls_of(tracing_timetree::timed(
                info_span!("root"),
                endless(),
            ))),
            #[cfg(feature = "peers")]
            Self::MonitoredPoll => {
                let task = endless().instrument(info_span!("root"));
                let monitor = &tokio_metrics::TaskMonitor::new();
                Ok(polls_of(tokio_metrics::TaskMonitor::instrument(
                    monitor, task,
                )))
            }
        }
    }
}

impl FromStr for Load {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().copied().find(|load| load.name() == name);
        let names: Vec<_> = Self::ALL.iter().copied().map(Self::name).collect();
        found.ok_or_else(|| anyhow!("the loads are {names:?}"))
    }
}

thread_local! {
    /// Where a task leaves its waker, as with a timer or a socket.
    static WAITING: Cell<Option<Waker>> = const { Cell::new(None) };
}

fn endless() -> impl Future<Output = ()> {
    future::poll_fn(|context| {
        WAITING.set(Some(context.waker().clone()));
        Poll::Pending
    })
}

fn polls_of(task: impl Future + 'static) -> Box<dyn FnMut()> {
    /// Its clones are counted, as an executor's are.
    struct Executor;
    impl Wake for Executor {
        fn wake(self: Arc<Self>) {}
    }
    let (mut task, waker) = (Box::pin(task), Waker::from(Arc::new(Executor)));
    Box::new(move || {
        assert!(
            task.as_mut()
                .poll(&mut Context::from_waker(&waker))
                .is_pending()
        );
        WAITING.take().expect("the task waits").wake();
    })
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
