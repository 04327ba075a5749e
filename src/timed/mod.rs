//! Futures that tell the recorder of their wakes and of their end.

#[cfg(feature = "tower")]
mod grpc;
#[cfg(feature = "tower")]
mod request;
#[cfg(feature = "tower")]
mod route;

use std::{
    fmt,
    pin::Pin,
    task::{Context, Poll},
};

use pin_project_lite::pin_project;
use tracing::Span;

#[cfg(feature = "tower")]
pub use self::request::{RequestFuture, RequestLayer, RequestService};
use crate::record::{End, Task};

/// As [`instrument`](tracing::Instrument::instrument), and also records [why](crate::Row::waits) the
/// future waits, and exactly where it ends.
///
/// One at the top of a task explains the waits of all spans beneath it. It works with any executor,
/// and allocates once. Without a layer or subscriber of this crate, it only instruments.
///
/// ```
/// # async fn refresh() {}
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// tokio::spawn(tracing_timetree::timed(tracing::info_span!("refresh"), refresh()));
/// # });
/// ```
pub fn timed<F: Future>(span: Span, future: F) -> Timed<F> {
    Timed {
        future: Some(future),
        task: task_of(&span),
        span,
        has_finished: false,
    }
}

fn task_of(span: &Span) -> Option<Task> {
    Task::of(span.id()?.into_non_zero_u64(), span.metadata()?)
}

pin_project! {
    /// The future that [`timed`] returns.
    #[must_use = "a future does nothing unless it is polled"]
    pub struct Timed<F> {
        // It is `None` only during the drop.
        #[pin]
        future: Option<F>,
        task: Option<Task>,
        // It is disabled where middleware around this future enters the task's span.
        span: Span,
        has_finished: bool,
    }

    impl<F> PinnedDrop for Timed<F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            this.span.in_scope(|| this.future.set(None));
            if let Some(task) = this.task {
                if !*this.has_finished {
                    task.end(End::Dropped);
                }
                *this.span = Span::none();
                task.note_close();
            }
        }
    }
}

impl<F: Future> Future for Timed<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let Some(future) = this.future.as_pin_mut() else {
            return Poll::Pending;
        };
        let Some(task) = this.task else {
            return this.span.in_scope(|| future.poll(context));
        };
        let polled = task.poll(context.waker(), |context, has_entered| {
            let _inside = this.span.enter();
            has_entered();
            future.poll(context)
        });
        if polled.is_ready() {
            *this.has_finished = true;
            task.end(End::Finished);
        }
        polled
    }
}

impl<F> fmt::Debug for Timed<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut timed = f.debug_struct("Timed");
        timed.field("span", &self.span).finish_non_exhaustive()
    }
}
