//! Finds the calling thread's place in a recorder, from its first span until after its
//! thread-locals are destroyed.

use std::{
    cell::{Cell, RefCell},
    mem::ManuallyDrop,
    panic::catch_unwind,
    ptr,
    sync::{Arc, Weak},
};

use smallvec::SmallVec;

use super::{
    clock::WallTime,
    recorder::Recorder,
    span::{Bookmark, FreeIds},
    thread::{Reading, Thread},
};
use crate::{
    allocator::{self, Uncounted},
    os,
    sync::{Badge, Guard, SpinLock},
};

thread_local! {
    static SEATS: RefCell<Seats> = const { RefCell::new(Seats(Vec::new())) };
    /// The first of `SEATS`. It has no destructor, so it is quick to reach and outlasts them.
    static AT_HAND: AtHand = const {
        AtHand {
            recorder: Cell::new(ptr::null()),
            seat: Cell::new(ptr::null_mut()),
            is_in_use: Cell::new(false),
        }
    };
}

struct AtHand {
    /// Null unless `seat` is ready for a callback of that recorder.
    recorder: Cell<*const Recorder>,
    seat: Cell<*mut Seat>,
    /// Whether this thread is inside a recorder. A span that a clock or an allocator opens meanwhile
    /// is ignored, so that it can't run into our locks.
    is_in_use: Cell<bool>,
}

/// For a forked child too, whose next callback then finds that its recorder is inherited.
fn forget_seat_at_hand() {
    AT_HAND.with(|at_hand| at_hand.recorder.set(ptr::null()));
}

/// The sole use of this thread's seats.
struct InUse;

impl InUse {
    #[inline(always)]
    fn begin() -> Self {
        AT_HAND.with(|at_hand| at_hand.is_in_use.set(true));
        Self
    }
}

impl Drop for InUse {
    #[inline(always)]
    fn drop(&mut self) {
        AT_HAND.with(|at_hand| at_hand.is_in_use.set(false));
    }
}

/// A thread's way to its place in one recorder, and the little that no other thread looks at.
pub(super) struct Seat {
    /// Also keeps the address from being used again, which is how a recorder is recognised.
    recorder: Weak<Recorder>,
    pub(super) number: u32,
    pub(super) badge: Badge,
    pub(super) thread: Arc<SpinLock<Thread>>,
    pub(super) free_ids: FreeIds,
    /// Its next callback is likely to be for the slot of its last.
    pub(super) likely_span: Option<Bookmark>,
    pub(super) last_reading: WallTime,
    /// The highest net bytes since this recorder's last reading.
    pub(super) peak_bytes: i64,
    /// The recorder's count of reloads when the stack was last known to be right.
    pub(super) checked_reloads: u32,
}

impl Seat {
    fn take(recorder: &Recorder, name: Option<String>) -> Self {
        os::call_in_forked_child(forget_seat_at_hand);
        let (number, thread) = recorder.threads.arrive(&recorder.tables, name);
        let badge = thread.lock().owner.badge();
        Self {
            recorder: recorder.this.clone(),
            number,
            badge,
            thread,
            free_ids: FreeIds::default(),
            likely_span: None,
            last_reading: WallTime::default(),
            peak_bytes: allocator::totals().2,
            checked_reloads: 0,
        }
    }

    fn leave(mut self, recorder: &Recorder) {
        recorder.tables.spans.take_back_ids(&mut self.free_ids);
        let open = self.thread.lock().stack.entries().count();
        // The user's clock may not work this late in a thread's life, so it is read only if needed.
        let now = (open > 0).then(|| self.lock_now(recorder).stack.last);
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

    /// Takes the thread's lock, and charges time and usage up to the last reading of the clock.
    pub(super) fn lock_and_advance(&mut self, recorder: &Recorder) -> Guard<'_, Thread> {
        let mut thread = self.thread.lock();
        let now = recorder.clock.at(self.last_reading);
        thread.stack.advance(now.time);
        if thread.stack.measures_usage() {
            let reading = Reading::take(recorder.measured, &mut self.peak_bytes);
            thread.stack.advance_usage(Some(reading), now.is_paused);
        }
        thread
    }

    /// As [`Seat::lock_and_advance`], up to now.
    pub(super) fn lock_now(&mut self, recorder: &Recorder) -> Guard<'_, Thread> {
        recorder.clock.read(&mut self.last_reading);
        self.lock_and_advance(recorder)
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
        let (_ours, _in_use) = (Uncounted::begin(), InUse::begin());
        forget_seat_at_hand();
        self.share_peak();
        for seat in self.0.drain(..) {
            let recorder = seat.recorder.upgrade();
            if let Some(recorder) = recorder.filter(|recorder| !recorder.is_inherited()) {
                seat.leave(&recorder);
            }
        }
    }
}

/// Runs `action`, unless this thread is already inside a recorder or this is a forked child.
#[inline(always)]
pub(super) fn with_seat<T>(
    recorder: &Recorder,
    action: impl FnOnce(&Recorder, &mut Seat) -> Option<T>,
) -> Option<T> {
    let is_ready =
        |at_hand: &AtHand| ptr::eq(at_hand.recorder.get(), recorder) && !at_hand.is_in_use.get();
    if !AT_HAND.with(is_ready) {
        #[allow(
            clippy::redundant_closure,
            reason = "or the captures go on the stack at every call"
        )]
        return with_any_seat(recorder, move |recorder, seat| action(recorder, seat));
    }
    let (_in_use, seat) = (InUse::begin(), AT_HAND.with(|at_hand| at_hand.seat.get()));
    #[allow(unsafe_code)]
    // SAFETY: `with_any_seat` left the pointer, and every later use of `SEATS` forgets it first. None
    // begins while they are in use, but for their drop as the thread ends.
    action(recorder, unsafe { &mut *seat })
}

/// As [`with_seat`], out of line.
#[cold]
#[inline(never)]
fn with_any_seat<T>(
    recorder: &Recorder,
    action: impl FnOnce(&Recorder, &mut Seat) -> Option<T>,
) -> Option<T> {
    if recorder.is_inherited() {
        return None;
    }
    let _ours = recorder.measured.memory.then(Uncounted::begin);
    with_seats(|seats, is_late| {
        if recorder.measured.memory {
            seats.share_peak();
        }
        if is_late {
            let mut seat = Seat::take(recorder, None);
            let result = action(recorder, &mut seat);
            seat.leave(recorder);
            return result;
        }
        let seat = seats.bring_forward(recorder);
        let result = action(recorder, seat);
        // With the allocator's counters to see to, every callback must come this way.
        if !recorder.measured.memory && !recorder.is_inherited() {
            AT_HAND.with(|at_hand| (at_hand.recorder.set(recorder), at_hand.seat.set(seat)));
        }
        result
    })?
}

/// Runs `action` with this thread's seats, and keeps the thread's own spans out meanwhile. Does
/// nothing if the thread is already inside a recorder.
///
/// In a late destructor or an exit hook there are no seats, and the second argument is true.
pub(super) fn with_seats<T>(action: impl FnOnce(&mut Seats, bool) -> T) -> Option<T> {
    if AT_HAND.with(|at_hand| at_hand.is_in_use.get()) {
        return None;
    }
    let (_in_use, mut action) = (InUse::begin(), Some(action));
    forget_seat_at_hand();
    let mut none = ManuallyDrop::new(Seats(Vec::new()));
    SEATS
        .try_with(|seats| Some(action.take()?(&mut *seats.try_borrow_mut().ok()?, false)))
        .unwrap_or_else(|_| Some(action.take()?(&mut none, true)))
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
