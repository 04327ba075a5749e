//! Finds the calling thread's place in a recorder, from its first span until after its
//! thread-locals are destroyed.

use std::{
    cell::{Cell, RefCell},
    panic::catch_unwind,
    ptr,
    sync::{Arc, Weak},
};

use smallvec::SmallVec;

use super::{
    clock::{Now, WallTime},
    recorder::Recorder,
    span::{FreeIds, Span},
    thread::{Reading, Thread},
};
use crate::{
    allocator::{self, Uncounted},
    sync::{Badge, Guard, SpinLock},
};

thread_local! {
    /// Borrowed whenever this thread is inside a recorder. A span that a clock or an allocator
    /// opens meanwhile finds it borrowed and is ignored, so it can't run into our locks.
    static SEATS: RefCell<Seats> = const { RefCell::new(Seats(Vec::new())) };
    /// Does the same job once `SEATS` is destroyed.
    static IN_LATE_CALL: Cell<bool> = const { Cell::new(false) };
}

/// A thread's way to its place in one recorder, and the little that no other thread looks at.
pub(super) struct Seat {
    /// Also keeps the address from being used again, which is how a recorder is recognised.
    recorder: Weak<Recorder>,
    /// The recorder's address, or zero if each call must first see to the allocator's counters.
    key: usize,
    pub(super) number: u32,
    badge: Badge,
    thread: Arc<SpinLock<Thread>>,
    pub(super) free_ids: FreeIds,
    pub(super) last_reading: WallTime,
    /// The highest net bytes since this recorder's last reading.
    pub(super) peak_bytes: i64,
    /// The recorder's count of reloads when the stack was last known to be right.
    pub(super) checked_reloads: u32,
}

impl Seat {
    fn take(recorder: &Recorder, name: Option<String>) -> Self {
        let (number, thread) = recorder.threads.arrive(&recorder.tables, name);
        let badge = thread.lock().owner.badge();
        let address = ptr::from_ref(recorder).addr();
        Self {
            recorder: recorder.this.clone(),
            key: if recorder.measured.memory { 0 } else { address },
            number,
            badge,
            thread,
            free_ids: FreeIds::default(),
            last_reading: WallTime::default(),
            peak_bytes: allocator::totals().2,
            checked_reloads: 0,
        }
    }

    fn leave(mut self, recorder: &Recorder) {
        recorder.tables.spans.take_back_ids(&mut self.free_ids);
        let open = self.thread.lock().stack.entries().count();
        // The user's clock may not work this late in a thread's life, so it is read only if needed.
        let seat = &mut self;
        let now = (open > 0).then(|| ThisThread { recorder, seat }.lock_now().1.time);
        recorder.threads.depart(open, now.unwrap_or(0));
        if let Some(mut archive) = recorder.archive_unless_busy() {
            recorder
                .threads
                .archive_ended(&recorder.tables, &mut archive);
        }
    }

    pub(super) fn is_in(&self, recorder: &Recorder) -> bool {
        ptr::eq(self.recorder.as_ptr(), recorder)
    }
}

/// One for each recorder that this thread has met, the latest first.
pub(super) struct Seats(pub(super) Vec<Seat>);

impl Seats {
    /// The allocator has one peak per thread, which every recorder must hear of.
    pub(super) fn share_peak(&mut self) {
        let peak_bytes = allocator::take_peak();
        for seat in &mut self.0 {
            seat.peak_bytes = seat.peak_bytes.max(peak_bytes);
        }
    }

    fn bring_forward(&mut self, recorder: &Recorder) -> &mut Seat {
        let position = self.0.iter().position(|seat| seat.is_in(recorder));
        let position = position.unwrap_or_else(|| {
            self.0.retain(|seat| seat.recorder.strong_count() > 0);
            // `current` panics in the very last of a thread's destructors.
            let name = catch_unwind(|| std::thread::current().name().map(str::to_owned));
            self.0.push(Seat::take(recorder, name.ok().flatten()));
            self.0.len() - 1
        });
        self.0.swap(0, position);
        &mut self.0[0]
    }
}

impl Drop for Seats {
    fn drop(&mut self) {
        let _ours = Uncounted::begin();
        self.share_peak();
        late_call(|| {
            for seat in self.0.drain(..) {
                let recorder = seat.recorder.upgrade();
                if let Some(recorder) = recorder.filter(|recorder| !recorder.is_inherited()) {
                    seat.leave(&recorder);
                }
            }
        });
    }
}

/// A recorder, as the calling thread sees it.
pub(crate) struct ThisThread<'a> {
    pub(super) recorder: &'a Recorder,
    pub(super) seat: &'a mut Seat,
}

impl ThisThread<'_> {
    /// Runs `action`, unless this thread is already inside a recorder or this is a forked child.
    #[inline(always)]
    pub(crate) fn with<T>(
        recorder: &Recorder,
        action: impl FnOnce(&mut ThisThread) -> Option<T> + Copy,
    ) -> Option<T> {
        let done = SEATS.try_with(
            #[inline(always)]
            move |seats| {
                let mut seats = seats.try_borrow_mut().ok()?;
                let seat = seats.0.first_mut()?;
                if seat.key != ptr::from_ref(recorder).addr() || recorder.is_inherited() {
                    return None;
                }
                Some(action(&mut ThisThread { recorder, seat }))
            },
        );
        match done {
            Ok(Some(result)) => result,
            // A closure of its own, or the captures would be put on the stack for every call.
            _ => Self::with_any_seat(recorder, move |this| action(this)),
        }
    }

    /// As [`ThisThread::with`], out of line.
    #[cold]
    #[inline(never)]
    pub(crate) fn with_any_seat<T>(
        recorder: &Recorder,
        action: impl FnOnce(&mut ThisThread) -> Option<T>,
    ) -> Option<T> {
        if recorder.is_inherited() {
            return None;
        }
        let _ours = recorder.measured.memory.then(Uncounted::begin);
        with_seats(|seats, is_late| {
            if recorder.measured.memory {
                seats.share_peak();
            }
            let mut late_seat = is_late.then(|| Seat::take(recorder, None));
            let seat = late_seat
                .as_mut()
                .unwrap_or_else(|| seats.bring_forward(recorder));
            let result = action(&mut ThisThread { recorder, seat });
            if let Some(seat) = late_seat {
                seat.leave(recorder);
            }
            result
        })?
    }

    /// Takes this thread's lock, with which it can use the spans that it has [reached](Self::reach).
    #[inline(always)]
    pub(super) fn lock(&self) -> Guard<'_, Thread> {
        self.seat.thread.lock()
    }

    /// As [`ThisThread::lock`], and charges time and usage up to now.
    #[inline(always)]
    pub(super) fn lock_now(&mut self) -> (Guard<'_, Thread>, Now) {
        let recorder = self.recorder;
        let wall_time = recorder.clock.read(&mut self.seat.last_reading);
        let mut thread = self.seat.thread.lock();
        let mut now = recorder.clock.at(wall_time);
        now.time = thread.stack.advance(now.time);
        if thread.stack.measures_usage() {
            charge_usage(recorder, &mut thread, &mut self.seat.peak_bytes);
        }
        (thread, now)
    }

    /// Has the span and its ancestors shared if they are another thread's. Returns whether the span
    /// is open. No lock may be held.
    #[inline(always)]
    pub(super) fn reach(&self, span: Span) -> bool {
        span.belongs_to(self.seat.badge) || share(self.recorder, span, self.seat.number)
    }

    /// As [`ThisThread::reach`], for a slot in which a span is about to open. Returns whether it is
    /// free.
    #[inline(always)]
    pub(super) fn reach_slot(&self, span: Span) -> bool {
        span.is_free_for(self.seat.badge) || {
            share(self.recorder, span, self.seat.number);
            span.occupant().is_none()
        }
    }
}

#[cold]
#[inline(never)]
fn share(recorder: &Recorder, span: Span, asking: u32) -> bool {
    let owner = span.owner().filter(|&owner| owner != asking);
    if let Some(owner) = owner.and_then(|owner| recorder.threads.get(owner)) {
        recorder.tables.spans.share(span, &mut owner.lock().owner);
    }
    span.is_open()
}

#[cold]
#[inline(never)]
fn charge_usage(recorder: &Recorder, thread: &mut Thread, peak_bytes: &mut i64) {
    let reading = Reading::take(recorder.measured, peak_bytes);
    (thread.stack).advance_usage(Some(reading), recorder.clock.is_paused());
}

/// Runs `action` with this thread's seats, and keeps the thread's own spans out meanwhile. Does
/// nothing if the thread is already inside a recorder.
///
/// In a late destructor or an exit hook there are no seats, and the second argument is true.
pub(super) fn with_seats<T>(action: impl FnOnce(&mut Seats, bool) -> T) -> Option<T> {
    let mut action = Some(action);
    SEATS
        .try_with(|seats| Some(action.take()?(&mut *seats.try_borrow_mut().ok()?, false)))
        .unwrap_or_else(|_| {
            let mut none = std::mem::ManuallyDrop::new(Seats(Vec::new()));
            late_call(|| Some(action.take()?(&mut none, true)))?
        })
}

/// Runs `action`, which may take a lock of ours, unless this thread is inside a recorder.
pub(crate) fn outside_spans<T>(action: impl FnOnce() -> T) -> Option<T> {
    let _ours = Uncounted::begin();
    with_seats(|_, _| action())
}

pub(crate) fn recorders_on_this_thread() -> SmallVec<[Arc<Recorder>; 2]> {
    let alive = |seat: &Seat| seat.recorder.upgrade();
    with_seats(|seats, _| seats.0.iter().filter_map(alive).collect()).unwrap_or_default()
}

fn late_call<T>(action: impl FnOnce() -> T) -> Option<T> {
    if IN_LATE_CALL.replace(true) {
        return None;
    }
    let result = action();
    IN_LATE_CALL.set(false);
    Some(result)
}
