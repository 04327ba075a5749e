//! Slow calls and warnings: a thread of ours writes them, so that no stream can block the program.
//!
//! While the stream keeps up, whoever sends a line waits for it. So the line stands in its place
//! among the program's own output, and outlives a crash. Otherwise lines queue, and then are dropped.

use std::{
    collections::VecDeque,
    mem,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use super::{
    limits::{IDLE_LIMIT, SHORT_WAIT},
    stream::{self, Stream},
    threads,
    waitable::Waitable,
};
use crate::os;

const QUEUE_BYTES: usize = 64 << 10;
/// A write that takes longer adds its time to the queue's lag, and senders wait that much less.
const FAST_WRITE: Duration = Duration::from_millis(2);
/// The lag shrinks by one part in so many of the time that passes. So a slow stream can take only
/// that share of the program's time.
const LAG_DECAY: u32 = 20;
/// The thread ends after this long without a line.
const KEEP_ALIVE: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub(super) struct Lines(Arc<Waitable<Queue>>);

#[derive(Default)]
struct Queue {
    lines: VecDeque<String>,
    bytes: usize,
    /// How many lines were ever queued, and how many of those were written or given up.
    queued: u64,
    finished: u64,
    /// Since the last report.
    dropped: u64,
    has_thread: bool,
    /// The reports that are being written. Lines wait for them.
    reports: usize,
    /// Nobody waits for a line until the queue has been empty again.
    is_behind: bool,
    /// The lag, and when it was last raised.
    lag: Option<(Duration, Instant)>,
}

impl Queue {
    fn lag(&self) -> Duration {
        let Some((lag, raised_at)) = self.lag else {
            return Duration::ZERO;
        };
        lag.saturating_sub(raised_at.elapsed() / LAG_DECAY)
    }

    /// How long a sender waits for its line.
    fn timeout(&self) -> Duration {
        if self.is_behind {
            Duration::ZERO
        } else {
            SHORT_WAIT - self.lag()
        }
    }

    fn has_work(&self) -> bool {
        !self.lines.is_empty() && self.reports == 0
    }

    fn finish(&mut self, lines: u64, were_written: bool) {
        self.finished += lines;
        if !were_written {
            self.dropped += lines;
        }
        self.is_behind &= self.finished < self.queued;
    }

    fn drop_all(&mut self) {
        let lines = mem::take(&mut self.lines).len();
        self.bytes = 0;
        self.finish(lines as u64, false);
    }
}

impl Lines {
    pub(super) fn send(&self, line: String, stream: &Arc<Stream>) {
        // A slow span within the writer would call the writer again, without end.
        if stream.is_custom() && stream::is_writing() {
            return;
        }
        let is_full = stream.is_full();
        let Some((number, had_thread)) = self.push(line, is_full) else {
            return;
        };
        if !had_thread {
            let (lines, weak_stream) = (self.clone(), Arc::downgrade(stream));
            let write = move || lines.write_queued(&weak_stream, KEEP_ALIVE);
            if threads::start_service("timetree-lines", write).is_err() {
                if is_full {
                    self.0.change(Queue::drop_all);
                }
                self.write_queued(&Arc::downgrade(stream), Duration::ZERO);
            }
        }
        let timeout = self.0.lock().timeout();
        let is_over = |queue: &Queue| queue.finished >= number || queue.is_behind;
        let mut queue = self.0.wait(timeout, is_over);
        queue.is_behind |= queue.finished < number;
    }

    /// Returns the line's number and whether a thread is there to write it, unless it is dropped.
    fn push(&self, line: String, stream_is_full: bool) -> Option<(u64, bool)> {
        self.0.change(|queue| {
            if queue.is_behind && queue.bytes >= QUEUE_BYTES {
                queue.dropped += 1;
                return None;
            }
            queue.is_behind |= stream_is_full;
            queue.bytes += line.len();
            queue.lines.push_back(line);
            queue.queued += 1;
            Some((queue.queued, mem::replace(&mut queue.has_thread, true)))
        })
    }

    /// The stream is held weakly, so that the program's writer is dropped with the subscriber.
    fn write_queued(&self, stream: &Weak<Stream>, keep_alive: Duration) {
        while let Some(line) = self.next(keep_alive) {
            let began = os::HAS_CLOCK.then(Instant::now);
            let stream = stream.upgrade();
            let written = stream.is_some_and(|stream| stream.write(&line).is_ok());
            let took = began.map_or(Duration::ZERO, |began| began.elapsed());
            self.0.change(|queue| {
                if took > FAST_WRITE {
                    queue.lag = Some((SHORT_WAIT.min(queue.lag() + took), Instant::now()));
                }
                queue.finish(1, written);
            });
        }
    }

    /// `None` ends the thread.
    fn next(&self, keep_alive: Duration) -> Option<String> {
        loop {
            let mut queue = self.0.wait(keep_alive, Queue::has_work);
            // If ours could not start, this is a thread of the program's, and must not wait for a report.
            if queue.reports == 0 || keep_alive.is_zero() {
                let line = queue.lines.pop_front();
                queue.bytes -= line.as_ref().map_or(0, String::len);
                queue.has_thread = line.is_some();
                return line;
            }
        }
    }

    /// Waits for the lines sent so far, and drops those that are left at the limit. It counts from
    /// the start, since a slow stream could take minutes over a full queue.
    pub(super) fn flush(&self) {
        let sent = self.0.lock().queued;
        let mut queue = self.0.wait(IDLE_LIMIT, |queue| queue.finished >= sent);
        if queue.finished < sent {
            queue.drop_all();
        }
    }

    /// Runs `write` between two lines, with the number that were dropped since the last report.
    pub(super) fn pause_for_report<T>(&self, write: impl FnOnce(u64) -> T) -> T {
        self.flush();
        let dropped = self.0.change(|queue| {
            queue.reports += 1;
            mem::take(&mut queue.dropped)
        });
        let written = write(dropped);
        self.0.change(|queue| queue.reports -= 1);
        written
    }
}
