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
    stream::{self, Stream},
    threads,
    watched::Watched,
};
use crate::os;

const QUEUE_BYTES: usize = 64 << 10;
/// The longest that a sender waits for its line.
const PATIENCE: Duration = Duration::from_millis(250);
/// A write that takes longer uses up patience, which grows back by one part in `RECOVERY` of time.
const PROMPT: Duration = Duration::from_millis(2);
const RECOVERY: u32 = 20;
/// The longest that a report, or the end of the program, waits for the queue.
const FLUSH_PATIENCE: Duration = Duration::from_secs(2);
/// The thread ends after this long without a line.
const LINGER: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub(super) struct Lines(Arc<Watched<Queue>>);

#[derive(Default)]
struct Queue {
    lines: VecDeque<String>,
    bytes: usize,
    /// How many lines were ever queued, and how many of those were written or given up.
    queued: u64,
    settled: u64,
    /// Since the last report.
    dropped: u64,
    has_thread: bool,
    /// The reports that are being written. Lines wait for them.
    reports: usize,
    /// Nobody waits for a line until the queue has been empty again.
    is_behind: bool,
    /// The patience that slow writes had used up at that instant.
    lag: Option<(Duration, Instant)>,
}

impl Queue {
    fn lag(&self) -> Duration {
        let recovered =
            |(lag, at): (Duration, Instant)| lag.saturating_sub(at.elapsed() / RECOVERY);
        self.lag.map_or(Duration::ZERO, recovered)
    }

    fn patience(&self) -> Duration {
        if self.is_behind {
            Duration::ZERO
        } else {
            PATIENCE - self.lag()
        }
    }

    fn has_work(&self) -> bool {
        !self.lines.is_empty() && self.reports == 0
    }

    fn settle(&mut self, lines: u64, were_written: bool) {
        self.settled += lines;
        self.dropped += if were_written { 0 } else { lines };
        self.is_behind &= self.settled < self.queued;
    }

    fn drop_all(&mut self) {
        let lines = mem::take(&mut self.lines).len();
        self.bytes = 0;
        self.settle(lines as u64, false);
    }
}

impl Lines {
    pub(super) fn send(&self, line: String, stream: &Arc<Stream>) {
        // A slow span within the writer would call the writer again, without end.
        if stream::is_writing() {
            return;
        }
        let is_full = stream.is_full();
        let Some((ticket, had_thread)) = self.push(line, is_full) else {
            return;
        };
        if !had_thread {
            let (lines, theirs) = (self.clone(), Arc::downgrade(stream));
            let serve = move || lines.serve(&theirs, LINGER);
            if threads::start_service("timetree-lines", serve).is_err() {
                if is_full {
                    self.0.change(Queue::drop_all);
                }
                self.serve(&Arc::downgrade(stream), Duration::ZERO);
            }
        }
        let patience = self.0.lock().patience();
        let is_over = |queue: &Queue| queue.settled >= ticket || queue.is_behind;
        let mut queue = self.0.wait(patience, is_over);
        queue.is_behind |= queue.settled < ticket;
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
    fn serve(&self, stream: &Weak<Stream>, linger: Duration) {
        while let Some(line) = self.next(linger) {
            let began = os::HAS_CLOCK.then(Instant::now);
            let written = (stream.upgrade()).is_some_and(|stream| stream.write(&line).is_ok());
            let took = began.map_or(Duration::ZERO, |began| began.elapsed());
            self.0.change(|queue| {
                if took > PROMPT {
                    queue.lag = Some((PATIENCE.min(queue.lag() + took), Instant::now()));
                }
                queue.settle(1, written);
            });
        }
    }

    /// `None` ends the thread.
    fn next(&self, linger: Duration) -> Option<String> {
        loop {
            let mut queue = self.0.wait(linger, Queue::has_work);
            // A thread of the program's that stands in for ours does not wait for a report.
            if queue.reports == 0 || linger.is_zero() {
                let line = queue.lines.pop_front();
                queue.bytes -= line.as_ref().map_or(0, String::len);
                queue.has_thread = line.is_some();
                return line;
            }
        }
    }

    /// Waits, briefly, for the lines sent so far. Those that are left then are dropped.
    pub(super) fn flush(&self) {
        let sent = self.0.lock().queued;
        let mut queue = self.0.wait(FLUSH_PATIENCE, |queue| queue.settled >= sent);
        if queue.settled < sent {
            queue.drop_all();
        }
    }

    /// Runs `write` between two lines, with the number that were dropped since the last report.
    pub(super) fn make_way_for_report<T>(&self, write: impl FnOnce(u64) -> T) -> T {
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
