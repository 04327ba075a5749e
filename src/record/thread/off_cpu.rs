//! How much of a long stretch of Self the thread slept, and how much it had no core.
//!
//! The time between two events is CPU time, time on a run queue, and sleep. The CPU clock is read at
//! the first event after each millisecond, so all but a millisecond since the last reading lies in one
//! stretch. Only what surely lies there is counted.

use crate::os::{self, Switches};

pub(crate) const READING_NANOS: u64 = 1_000_000;
/// What we know of a thread's switches and its run queue may be this old when a stretch begins.
const SCHEDULING_NANOS: u64 = 10_000_000;
/// The run queue costs twenty times as much as the rest. So while it hardly grows, it is read only this
/// often, and after a sleep of `SCHEDULING_NANOS`.
const CALM_NANOS: u64 = 50_000_000;
/// It hardly grows if that is by less than one part in so many of the time.
const CALM_PARTS: u64 = 10;
/// Less is taken for the disagreement of two clocks: so much, and one part in so many.
const NOISE_NANOS: u64 = 200_000;
const NOISE_PARTS: u64 = 50;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct OffCpu {
    pub(crate) asleep: u64,
    pub(crate) preempted: u64,
}

/// The last readings of one thread's clocks.
#[derive(Default)]
pub(crate) struct ThreadClocks {
    cpu: Option<Moment>,
    switches: Option<(Moment, Switches)>,
    run_queue: RunQueue,
}

#[derive(Clone, Copy)]
struct Moment {
    wall: u64,
    cpu: u64,
}

/// The time in which the thread could run and had no core.
#[derive(Default)]
struct RunQueue {
    nanos: u64,
    /// The wall time of the last reading. `None` before the first.
    read_at: Option<u64>,
    is_growing: bool,
}

impl RunQueue {
    fn grow(&mut self, nanos: u64, within: u64) {
        self.nanos = self.nanos.saturating_add(nanos);
        self.is_growing = nanos > NOISE_NANOS + within / CALM_PARTS;
    }

    /// Returns by how much it has grown.
    fn set(&mut self, nanos: u64, now: u64) -> u64 {
        let grown = nanos.saturating_sub(self.nanos);
        let earlier = self.read_at.replace(now);
        self.grow(grown, now.saturating_sub(earlier.unwrap_or(0)));
        self.nanos = nanos;
        earlier.map_or(0, |_| grown)
    }

    fn is_older_than(&self, age: u64, now: u64) -> bool {
        self.read_at.is_none_or(|at| now.saturating_sub(at) >= age)
    }
}

/// The scheduler's figures for the calling thread.
trait Scheduler {
    fn switches(&self) -> Option<Switches>;
    fn run_queue(&self) -> Option<u64>;
}

struct Os;

impl Scheduler for Os {
    fn switches(&self) -> Option<Switches> {
        os::thread_switches()
    }

    fn run_queue(&self) -> Option<u64> {
        os::thread_run_queue()
    }
}

impl ThreadClocks {
    /// `stretch` is the time since the last event. Outside all spans, all that was not on a core is sleep.
    pub(crate) fn read(&mut self, now: u64, stretch: u64, is_in_span: bool) -> OffCpu {
        match os::thread_cpu() {
            Some(cpu) => self.advance(Moment { wall: now, cpu }, stretch, is_in_span, &Os),
            None => OffCpu::default(),
        }
    }

    fn advance(
        &mut self,
        now: Moment,
        stretch: u64,
        is_in_span: bool,
        scheduler: &impl Scheduler,
    ) -> OffCpu {
        // A new thread's figures are near zero. Reading them would cost as much as starting it.
        if self.cpu.is_none() && now.cpu < READING_NANOS {
            self.switches = Some((now, Switches::default()));
            self.run_queue.read_at = Some(now.wall);
        }
        let then = self.cpu.replace(now).unwrap_or(now);
        let used = now.cpu.saturating_sub(then.cpu) + os::CPU_CLOCK_STEP;
        let passed = now.wall.saturating_sub(then.wall);
        let mut off = stretch.min(passed).saturating_sub(used);
        if off < NOISE_NANOS + stretch / NOISE_PARTS {
            off = 0;
        }
        let to_split = if is_in_span { off } else { 0 };
        let is_recent = |(at, _): (Moment, _)| now.wall.saturating_sub(at.wall) < SCHEDULING_NANOS;
        let mut preempted = 0;
        if to_split > 0 || !self.switches.is_some_and(is_recent) {
            preempted = self.preempted_part(to_split, now, scheduler);
        }
        OffCpu {
            asleep: off - preempted,
            preempted,
        }
    }

    /// For the `off` nanoseconds that the thread has just spent off its core.
    fn preempted_part(&mut self, off: u64, now: Moment, scheduler: &impl Scheduler) -> u64 {
        let Some(after) = scheduler.switches() else {
            return 0;
        };
        let earlier = self.switches.replace((now, after));
        if let Some((then, before)) = earlier
            && before.sleeps == after.sleeps
        {
            let passed = now.wall.saturating_sub(then.wall);
            let used = now.cpu.saturating_sub(then.cpu);
            // What the host of a virtual machine takes away is on no run queue.
            if before.preemptions != after.preemptions {
                self.run_queue.grow(passed.saturating_sub(used), passed);
            }
            return off;
        }
        let is_calm = !self.run_queue.is_growing
            && earlier.is_some_and(|(_, before)| before.preemptions == after.preemptions);
        let is_needed = if is_calm {
            off >= SCHEDULING_NANOS || self.run_queue.is_older_than(CALM_NANOS, now.wall)
        } else {
            off > 0 || self.run_queue.is_older_than(SCHEDULING_NANOS, now.wall)
        };
        if !is_needed {
            return 0;
        }
        let nanos = scheduler.run_queue().unwrap_or(0);
        self.run_queue.set(nanos, now.wall).min(off)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// An event's time and its stretch. Then the thread's CPU time, time on a run queue, sleeps and
    /// preemptions so far. Times are in microseconds.
    type Event = [u64; 6];

    #[derive(Default)]
    struct Scripted {
        event: Event,
        run_queue_readings: Cell<u32>,
    }

    impl Scheduler for Scripted {
        fn switches(&self) -> Option<Switches> {
            let [.., sleeps, preemptions] = self.event;
            Some(Switches {
                sleeps,
                preemptions,
            })
        }

        fn run_queue(&self) -> Option<u64> {
            self.run_queue_readings.update(|count| count + 1);
            Some(self.event[3] * 1_000)
        }
    }

    /// The sleep and the preemption of the last event, and how often the run queue was read.
    fn run(events: &[Event]) -> ([u64; 2], u32) {
        let (mut clocks, mut last) = (ThreadClocks::default(), OffCpu::default());
        let mut scheduler = Scripted::default();
        for &event in [[0; 6]].iter().chain(events) {
            let [wall, stretch, cpu, ..] = event.map(|it| it * 1_000);
            scheduler.event = event;
            last = clocks.advance(Moment { wall, cpu }, stretch, stretch > 0, &scheduler);
        }
        let parts = [last.asleep / 1_000, last.preempted / 1_000];
        (parts, scheduler.run_queue_readings.get())
    }

    fn at_last(events: &[Event]) -> [u64; 2] {
        run(events).0
    }

    fn repeated(times: u64, event: impl Fn(u64) -> Event) -> Vec<Event> {
        (1..=times).map(event).collect()
    }

    #[test]
    fn a_stretch_is_cpu_time_and_the_run_queue_and_sleep() {
        assert_eq!(at_last(&[[50_000, 50_000, 49_500, 0, 0, 0]]), [0, 0]);
        assert_eq!(at_last(&[[50_000, 50_000, 10_000, 0, 1, 0]]), [40_000, 0]);
        for preemptions in [0, 1] {
            let both = at_last(&[[50_000, 50_000, 10_000, 15_000, 1, preemptions]]);
            assert_eq!(both, [25_000, 15_000]);
        }
    }

    #[test]
    fn a_thread_that_never_slept_was_preempted() {
        assert_eq!(at_last(&[[50_000, 50_000, 10_000, 0, 0, 0]]), [0, 40_000]);
    }

    #[test]
    fn a_sleep_before_the_stretch_is_not_part_of_it() {
        assert_eq!(at_last(&[[5_900, 5_000, 5_000, 0, 1, 0]]), [0, 0]);
        let idle_then_busy = [[80_000, 0, 0, 0, 1, 0], [85_000, 5_000, 5_000, 0, 1, 0]];
        assert_eq!(at_last(&idle_then_busy), [0, 0]);
    }

    #[test]
    fn a_short_preemption_right_after_a_sleep_is_no_sleep() {
        let events = [[2_000, 0, 0, 0, 1, 0], [6_000, 4_000, 1_000, 3_000, 1, 1]];
        assert_eq!(at_last(&events), [0, 3_000]);
    }

    #[test]
    fn short_sleeps_seldom_need_the_run_queue_unless_it_grows() {
        let calm = repeated(100, |n| [n * 2_000, 2_000, 0, 0, n, 0]);
        assert_eq!(run(&calm), ([2_000, 0], 4));
        let waking_late = repeated(100, |n| [n * 4_000, 4_000, 0, n * 3_000, n, 0]);
        assert_eq!(at_last(&waking_late), [1_000, 3_000]);
    }

    #[test]
    fn preemptions_alone_never_need_the_run_queue_and_are_not_counted_again() {
        let mut events = repeated(100, |n| [n * 4_000, 4_000, n * 1_000, n * 3_000, 0, n]);
        assert_eq!(run(&events), ([0, 3_000], 0));
        events.push([450_000, 50_000, 100_000, 305_000, 1, 100]);
        assert_eq!(run(&events), ([45_000, 5_000], 1));
    }
}
