//! The threads of a recording: those that run, and what is left of those that have ended.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use rustc_hash::FxHashMap;

use super::{
    Recorder,
    local::{Local, ThreadToken},
    meter::Reading,
    owned_lock::OwnedLock,
    rows::RowId,
    tally::Counters,
    timeline::Timeline,
};
use crate::profile::{ThreadName, limit};

const MOST_DEPARTED: usize = 64;

struct LiveThread {
    name: ThreadName,
    timeline: Arc<OwnedLock<Timeline>>,
}

/// A thread whose thread-locals were destroyed while it was inside a span. It may be about to leave
/// the span in a later destructor, or be the one that called `exit`, so it is not retired at once.
struct Departed {
    local: Local,
    time: u64,
    /// How many entries were open at that point. Any beyond those began later, and are under way.
    left_open: usize,
}

#[derive(Default)]
pub(super) struct EndedThreads {
    pub(super) count: u64,
    pub(super) rows: FxHashMap<RowId, Counters>,
}

#[derive(Default)]
pub(super) struct Roster {
    live: FxHashMap<ThreadToken, LiveThread>,
    departed: FxHashMap<ThreadToken, Departed>,
    /// The latest threads to be retired, which can come back for a span in a later destructor.
    recently_retired: std::collections::VecDeque<(ThreadToken, ThreadName)>,
    pub(super) ended: BTreeMap<ThreadName, EndedThreads>,
    ended_are_grouped: bool,
    arrivals: u64,
    /// The profile's clock at the last reset.
    pub(super) epoch: u64,
    pub(super) resets: u64,
}

impl Roster {
    pub(super) fn threads(
        &self,
    ) -> impl Iterator<Item = (ThreadToken, &ThreadName, &OwnedLock<Timeline>)> {
        (self.live.iter()).map(|(&token, thread)| (token, &thread.name, &*thread.timeline))
    }

    pub(super) fn arrive(&mut self, recorder: &Recorder, name: Option<String>) -> Local {
        // Only to bound memory: the latest may be the thread that is calling `exit`.
        if self.departed.len() > MOST_DEPARTED {
            self.retire_ended(recorder, None);
        }
        self.arrivals += 1;
        let number = self.arrivals;
        self.enrol(recorder, ThreadName::One { number, name })
    }

    /// Returns the part of a thread that has departed, and how many entries it left open.
    pub(super) fn arrive_late(&mut self, recorder: &Recorder) -> (Local, usize) {
        let token = ThreadToken::of_this_thread();
        if let Some(departed) = self.departed.remove(&token) {
            return (departed.local, departed.left_open);
        }
        let position = self
            .recently_retired
            .iter()
            .rposition(|&(retired, _)| retired == token);
        let Some((_, name)) = position.and_then(|position| self.recently_retired.remove(position))
        else {
            return (self.arrive(recorder, None), 0);
        };
        let group = self.group_of(&name);
        if let Some(ended) = self.ended.get_mut(&group) {
            // It is counted again when it departs again.
            ended.count = ended.count.saturating_sub(1);
        }
        (self.enrol(recorder, name), 0)
    }

    /// Ends the entries that departed threads left open, but for those of the thread `spared`.
    pub(super) fn retire_ended(&mut self, recorder: &Recorder, spared: Option<ThreadToken>) {
        let is_over = |token: &ThreadToken, departed: &mut Departed| {
            Some(*token) != spared
                && departed.local.timeline.visit().frames.len() <= departed.left_open
        };
        let over: Vec<_> = self.departed.extract_if(is_over).collect();
        for (token, departed) in over {
            self.retire(recorder, token, departed.time);
        }
        (recorder.has_departed).store(!self.departed.is_empty(), Relaxed);
    }

    pub(super) fn forget_ended(&mut self) {
        self.ended.clear();
        self.ended_are_grouped = false;
    }

    /// Threads outlive a recorder, and hold their timelines until they end or meet another.
    pub(super) fn free_timelines(&mut self) {
        for thread in self.live.values() {
            *thread.timeline.visit() = Timeline::default();
        }
    }

    fn enrol(&mut self, recorder: &Recorder, name: ThreadName) -> Local {
        let local = Local::new(recorder);
        let timeline = Arc::clone(&local.timeline);
        (self.live).insert(ThreadToken::of_this_thread(), LiveThread { name, timeline });
        local
    }

    fn retire(&mut self, recorder: &Recorder, token: ThreadToken, time: u64) {
        let Some(thread) = self.live.remove(&token) else {
            return;
        };
        let mut timeline = std::mem::take(&mut *thread.timeline.visit());
        for position in (0..timeline.frames.len()).rev() {
            timeline.end_stray(recorder, position, time);
        }
        timeline.tallies.hand_over_samples(recorder);
        if timeline.tallies.iter().next().is_some() {
            let rows = timeline
                .tallies
                .iter()
                .map(|tally| (tally.row, &tally.counters));
            self.add_ended(&thread.name, 1, rows);
        }
        if !self.ended_are_grouped && self.ended.len() > limit::ENDED_THREADS {
            self.ended_are_grouped = true;
            for (name, ended) in std::mem::take(&mut self.ended) {
                let rows = ended.rows.iter().map(|(&row, counters)| (row, counters));
                self.add_ended(&name, ended.count, rows);
            }
        }
        if self.recently_retired.len() == limit::ENDED_THREADS {
            self.recently_retired.pop_front();
        }
        self.recently_retired.push_back((token, thread.name));
    }

    fn add_ended<'a>(
        &mut self,
        name: &ThreadName,
        count: u64,
        rows: impl Iterator<Item = (RowId, &'a Counters)>,
    ) {
        let ended = self.ended.entry(self.group_of(name)).or_default();
        ended.count += count;
        for (row, counters) in rows {
            ended.rows.entry(row).or_default().add(counters);
        }
    }

    /// Where a thread's counters go when it ends.
    fn group_of(&self, thread: &ThreadName) -> ThreadName {
        let (true, ThreadName::One { name, .. }) = (self.ended_are_grouped, thread) else {
            return thread.clone();
        };
        let group = ThreadName::Ended { name: name.clone() };
        if self.ended.len() < limit::ENDED_THREADS || self.ended.contains_key(&group) {
            group
        } else {
            ThreadName::Others
        }
    }
}

impl Recorder {
    /// For an entry into a span that seems to be running. It may be on a thread that has ended, and
    /// then it has been waiting since.
    #[cold]
    pub(super) fn retire_ended_threads(&self) {
        if self.has_departed.load(Relaxed) {
            self.roster.lock().retire_ended(self, None);
        }
    }

    /// Takes over the part of a thread that can no longer keep it. `left_open` is `None` the first
    /// time, when its thread-locals are destroyed.
    pub(super) fn depart(&self, mut local: Local, left_open: Option<usize>) {
        local.reclaim_slots(self);
        self.spans.take_back(local.free_slots.drain(..));
        let open = local.timeline.lock().frames.len();
        // The user's clock may not work this late in a thread's life, so it is read only if needed.
        let time = if open > 0 { self.clock.now() } else { 0 };
        if self.metered {
            let reading = Reading::take(self.measured, &mut local.peak_bytes);
            local.timeline.lock().advance_meter(self, Some(reading));
        }

        let token = ThreadToken::of_this_thread();
        let mut roster = self.roster.lock();
        if open == 0 {
            roster.retire(self, token, time);
        } else {
            let left_open = left_open.unwrap_or(open).min(open);
            let departed = Departed {
                local,
                time,
                left_open,
            };
            roster.departed.insert(token, departed);
            self.has_departed.store(true, Relaxed);
        }
    }
}
