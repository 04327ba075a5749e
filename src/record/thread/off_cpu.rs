//! How much of a long stretch of Self the thread slept, and how much it had no core.
//!
//! The time between two events is CPU time, time on a run queue, and sleep. The CPU clock is read at
//! the first event after each millisecond, so all but a millisecond since the last reading lies in one
//! stretch. Only what surely lies there is counted.

use crate::os::{self, Scheduling};

pub(crate) const READING_NANOS: u64 = 1_000_000;
/// The scheduler's figures cost ten times as much, so they may be this old when a stretch begins.
const SCHEDULING_NANOS: u64 = 10_000_000;
/// Less is taken for the disagreement of two clocks: so much, and one part in so many.
const NOISE_NANOS: u64 = 200_000;
const NOISE_PARTS: u64 = 50;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct OffCpu {
    pub(crate) asleep: u64,
    pub(crate) preempted: u64,
}

/// The last readings of one thread's clocks, each with its wall time.
#[derive(Default)]
pub(crate) struct ThreadClocks {
    cpu: Option<(u64, u64)>,
    scheduling: Option<(u64, Option<Scheduling>)>,
}

impl ThreadClocks {
    /// `stretch` is the time since the last event. Outside all spans, all that was not on a core is sleep.
    pub(crate) fn read(&mut self, now: u64, stretch: u64, is_in_span: bool) -> OffCpu {
        match os::thread_cpu() {
            Some(cpu) => self.advance(now, stretch, is_in_span, cpu, os::thread_scheduling),
            None => OffCpu::default(),
        }
    }

    fn advance(
        &mut self,
        now: u64,
        stretch: u64,
        is_in_span: bool,
        cpu: u64,
        read_scheduling: impl FnOnce() -> Option<Scheduling>,
    ) -> OffCpu {
        // A new thread's figures are near zero. Reading them would cost as much as starting it.
        if self.cpu.is_none() && cpu < READING_NANOS {
            self.scheduling = Some((now, Some(Scheduling::default())));
        }
        let (then, cpu_then) = self.cpu.replace((now, cpu)).unwrap_or((now, cpu));
        let used = cpu.saturating_sub(cpu_then) + os::CPU_CLOCK_STEP;
        let mut off = stretch.min(now.saturating_sub(then)).saturating_sub(used);
        if off < NOISE_NANOS + stretch / NOISE_PARTS {
            off = 0;
        }
        let is_recent = |(at, _): (u64, _)| now.saturating_sub(at) < SCHEDULING_NANOS;
        if (off == 0 || !is_in_span) && self.scheduling.is_some_and(is_recent) {
            return OffCpu {
                asleep: off,
                preempted: 0,
            };
        }
        let after = read_scheduling();
        let before = self.scheduling.replace((now, after)).and_then(|(_, it)| it);
        let preempted = match before.zip(after) {
            _ if !is_in_span => 0,
            // What the host of a virtual machine takes away is on no run queue.
            Some((before, after)) if before.sleeps == after.sleeps => off,
            Some((before, after)) => after.run_queue.saturating_sub(before.run_queue).min(off),
            None => 0,
        };
        OffCpu {
            asleep: off - preempted,
            preempted,
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// Each event has its time, its stretch, and the thread's CPU time, time on a run queue and sleeps
    /// so far. Returns the sleep and the preemption of the last. Times are in microseconds.
    fn at_last(events: &[[u64; 5]]) -> [u64; 2] {
        let (mut clocks, mut last) = (ThreadClocks::default(), OffCpu::default());
        for event in [[0; 5]].iter().chain(events) {
            let [now, stretch, cpu, run_queue, sleeps] = event.map(|it| it * 1_000);
            last = clocks.advance(now, stretch, stretch > 0, cpu, || {
                Some(Scheduling { run_queue, sleeps })
            });
        }
        [last.asleep / 1_000, last.preempted / 1_000]
    }

    #[test]
    fn a_stretch_is_cpu_time_and_the_run_queue_and_sleep() {
        assert_eq!(at_last(&[[50_000, 50_000, 49_500, 0, 0]]), [0, 0]);
        assert_eq!(at_last(&[[50_000, 50_000, 10_000, 0, 1]]), [40_000, 0]);
        let both = at_last(&[[50_000, 50_000, 10_000, 15_000, 1]]);
        assert_eq!(both, [25_000, 15_000]);
    }

    #[test]
    fn a_thread_that_never_slept_was_preempted() {
        assert_eq!(at_last(&[[50_000, 50_000, 10_000, 0, 0]]), [0, 40_000]);
    }

    #[test]
    fn a_sleep_before_the_stretch_is_not_part_of_it() {
        assert_eq!(at_last(&[[5_900, 5_000, 5_000, 0, 1]]), [0, 0]);
        let idle_then_busy = [[80_000, 0, 0, 0, 1], [85_000, 5_000, 5_000, 0, 1]];
        assert_eq!(at_last(&idle_then_busy), [0, 0]);
    }
}
