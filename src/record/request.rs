//! What `RequestLayer` needs beside a [`Task`].

use std::sync::atomic::Ordering::Relaxed;

use super::{
    clock::WallTime,
    probe::{Probe, Probed, StartThread},
    recorder::Recorder,
    span::{Route, Status},
    task::Task,
    this_thread::ThisThread,
};

impl Task {
    /// The executor is probed until the request ends. Only the user's own threads may read the user's clock.
    pub(crate) fn begin_request(&mut self, start: StartThread) {
        self.is_request = true;
        let recorder = self.recorder();
        if recorder.config.explains && !recorder.clock.is_custom() {
            Probe::add_request(recorder, start);
            self.is_in_flight = true;
        }
    }

    pub(super) fn end_request(&mut self) {
        if std::mem::take(&mut self.is_in_flight) {
            self.recorder().probe.remove_request();
        }
    }

    /// Whether its call has only begun: it is entered, and no child has taken any time.
    pub(crate) fn is_new(&self) -> bool {
        let mut is_new = false;
        self.with_call(|thread, span| {
            is_new = span.call(&mut thread.owner).is_some_and(|call| {
                let details = call.details.as_ref();
                call.is_entered() && details.is_none_or(|it| it.children.are_none())
            });
        });
        is_new
    }

    /// As the span's fields would.
    pub(crate) fn describe(&self, route: &mut Route, status: Status) {
        let recorder = &**self.recorder();
        if let Some(span) = recorder
            .span(self.span)
            .filter(|_| recorder.config.conventions)
        {
            ThisThread::with(recorder, |mut this| this.describe(span, route, status));
        }
    }
}

/// The call of a service can panic before there is a future.
impl Drop for Task {
    fn drop(&mut self) {
        self.end_request();
    }
}

impl Probed for Recorder {
    fn probe(&self) -> &Probe {
        &self.probe
    }

    fn begin_probe(&self) -> bool {
        let now = self.clock.time(&mut WallTime::default());
        let since = &self.tables.executor.probe_since;
        since
            .compare_exchange(0, now.max(1), Relaxed, Relaxed)
            .is_ok()
    }

    fn run_probe(&self) {
        ThisThread::with(self, |mut this| {
            let thread = &mut *this.lock_now();
            thread
                .stalls
                .note_poll(thread.stack.last, &self.tables.executor);
        });
    }

    fn end_probe(&self) {
        self.tables.executor.probe_since.store(0, Relaxed);
    }
}
