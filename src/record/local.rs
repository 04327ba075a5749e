//! The thread-locals: the calling thread's link to each recorder, from its first span until after
//! its thread-locals are destroyed.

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
    span::{Blame, SpanId},
    thread::{READING_NANOS, Reading, Thread, ThreadClocks},
};
use crate::{
    allocator::{self, Uncounted},
    os,
    profile::Cause,
    sync::{Guard, ThreadLock},
};

thread_local! {
    static LOCALS: RefCell<Locals> = const { RefCell::new(Locals(Vec::new())) };
    static LATEST: Latest = const {
        Latest {
            recorder: Cell::new(0),
            local: Cell::new(ptr::null_mut()),
        }
    };
}

/// The recorder of the last callback, and its element of `LOCALS`. It has no destructor, so it is
/// quick to reach and outlasts them.
struct Latest {
    /// Its address or zero, plus [`INSIDE`].
    recorder: Cell<usize>,
    local: Cell<*mut Local>,
}

/// The bit for a thread that is inside a recorder. A span that a clock or an allocator opens meanwhile
/// is ignored, so that it can't run into our locks.
const INSIDE: usize = 1;

/// A forked child does this too, so that its next callback finds that its recorder is inherited.
fn forget_latest() {
    LATEST.with(|latest| latest.recorder.update(|bits| bits & INSIDE));
}

struct InsideRecorder;

impl InsideRecorder {
    #[inline(always)]
    fn begin() -> Self {
        LATEST.with(|latest| latest.recorder.update(|bits| bits | INSIDE));
        Self
    }
}

impl Drop for InsideRecorder {
    #[inline(always)]
    fn drop(&mut self) {
        LATEST.with(|latest| latest.recorder.update(|bits| bits & !INSIDE));
    }
}

/// A thread's link to its [`Thread`] in one recorder, and the little that no other thread looks at.
pub(super) struct Local {
    /// Also keeps the address from being used again, which is how a recorder is recognised.
    recorder: Weak<Recorder>,
    pub(super) number: u32,
    pub(super) thread: Arc<ThreadLock<Thread>>,
    pub(super) free_ids: Vec<SpanId>,
    pub(super) last_reading: WallTime,
    /// The highest net bytes since this recorder's last reading.
    pub(super) peak_bytes: i64,
    /// The recorder's count of reloads when the stack was last known to be right.
    pub(super) checked_reloads: u32,
    clocks: ThreadClocks,
    /// The first event from this wall time on reads them.
    next_reading: i64,
}

impl Local {
    fn join(recorder: &Recorder, name: Option<String>) -> Self {
        os::call_in_forked_child(forget_latest);
        let (number, thread) = recorder.threads.arrive(&recorder.tables, name);
        Self {
            recorder: recorder.this.clone(),
            number,
            thread,
            free_ids: Vec::new(),
            last_reading: WallTime::default(),
            peak_bytes: allocator::totals().2,
            checked_reloads: 0,
            clocks: ThreadClocks::default(),
            // The user's clock need not agree with the thread's.
            next_reading: if recorder.clock.is_custom() {
                i64::MAX
            } else {
                0
            },
        }
    }

    fn leave(mut self, recorder: &Recorder) {
        let Recorder {
            tables, threads, ..
        } = recorder;
        tables.spans.take_back_ids(&mut self.free_ids);
        let open = self.thread.lock().stack.entries().count();
        // The user's clock may not work this late in a thread's life, so it is read only if needed.
        let now = (open > 0).then(|| self.lock_now(recorder).stack.last);
        threads.depart(open, now.unwrap_or(0));
        if let Some(mut archive) = recorder.archive.try_lock() {
            threads.archive_ended(tables, &mut archive);
        }
    }

    pub(super) fn is_in(&self, recorder: &Recorder) -> bool {
        ptr::eq(self.recorder.as_ptr(), recorder)
    }

    /// Takes the thread's lock, and charges time and usage up to now.
    pub(super) fn lock_now(&mut self, recorder: &Recorder) -> Guard<'_, Thread> {
        let wall_time = recorder.clock.read(&mut self.last_reading);
        self.read_clocks_if_due(recorder, wall_time);
        let mut thread = self.thread.lock();
        let now = recorder.clock.at(wall_time);
        thread.stack.advance(now.time);
        if thread.stack.measures_usage() {
            let reading = Reading::take(recorder.measured, &mut self.peak_bytes);
            thread.stack.advance_usage(Some(reading), now.is_paused);
        }
        thread
    }

    /// Comes before the time up to `now` is charged.
    #[inline(always)]
    pub(super) fn read_clocks_if_due(&mut self, recorder: &Recorder, now: WallTime) {
        if now.nanos().cast_signed() >= self.next_reading {
            self.read_clocks(recorder, now);
        }
    }

    /// Tells the innermost entry's row how much of its Self since the last event was not on a core.
    #[cold]
    #[inline(never)]
    fn read_clocks(&mut self, recorder: &Recorder, now: WallTime) {
        self.next_reading = now.nanos().saturating_add(READING_NANOS).cast_signed();
        let thread = &mut *self.thread.lock();
        let time = recorder.clock.at(now).time;
        let stretch = time.saturating_sub(thread.stack.last);
        let innermost = thread.stack.innermost().copied();
        let row = innermost.and_then(|frame| frame.row);
        let off = self.clocks.read(now.nanos(), stretch, row.is_some());
        if innermost.is_none_or(|frame| frame.runs_executor) && off.asleep > stretch / 2 {
            thread.idle_until = time;
        }
        for (cause, nanos) in [
            (Cause::Asleep, off.asleep),
            (Cause::Preempted, off.preempted),
        ] {
            if let Some(row) = row.filter(|_| nanos > 0) {
                let waits = &mut thread.nodes.of(row).counters.waits;
                waits
                    .get_or_insert_default()
                    .add_one(Blame::of(cause), nanos);
            }
        }
    }
}

/// One for each recorder that this thread has met, the latest first.
pub(super) struct Locals(pub(super) Vec<Local>);

impl Locals {
    /// The allocator has one peak per thread, which every recorder must hear of.
    pub(super) fn share_peak(&mut self) {
        let peak_bytes = allocator::take_peak();
        for local in &mut self.0 {
            local.peak_bytes = local.peak_bytes.max(peak_bytes);
        }
    }

    fn find_or_join(&mut self, recorder: &Recorder) -> &mut Local {
        let position = self.0.iter().position(|local| local.is_in(recorder));
        let position = position.unwrap_or_else(|| {
            self.0.retain(|local| local.recorder.strong_count() > 0);
            // `current` panics in the very last of a thread's destructors.
            let name = catch_unwind(|| std::thread::current().name().map(str::to_owned));
            self.0.push(Local::join(recorder, name.ok().flatten()));
            self.0.len() - 1
        });
        self.0.swap(0, position);
        &mut self.0[0]
    }
}

impl Drop for Locals {
    fn drop(&mut self) {
        let (_ours, _inside) = (Uncounted::begin(), InsideRecorder::begin());
        forget_latest();
        self.share_peak();
        for local in self.0.drain(..) {
            if let Some(recorder) = local.recorder.upgrade()
                && !recorder.is_inherited()
            {
                local.leave(&recorder);
            }
        }
    }
}

/// Runs `action`, unless this thread is already inside a recorder or this is a forked child.
#[inline(always)]
pub(super) fn with_local<T>(
    recorder: &Recorder,
    action: impl FnOnce(&Recorder, &mut Local) -> T,
) -> Option<T> {
    let Some(mut latest) = LatestLocal::of(recorder) else {
        #[allow(
            clippy::redundant_closure,
            reason = "or the captures go on the stack at every call"
        )]
        return look_up_local(recorder, move |recorder, local| action(recorder, local));
    };
    Some(action(recorder, latest.get()))
}

/// The link to the recorder of this thread's last callback. The thread is inside it meanwhile.
pub(super) struct LatestLocal {
    local: *mut Local,
    _inside: InsideRecorder,
}

impl LatestLocal {
    /// `None` for another recorder, or if the thread is inside one.
    #[inline(always)]
    pub(super) fn of(recorder: &Recorder) -> Option<Self> {
        let address = ptr::from_ref(recorder).addr();
        LATEST.with(|latest| {
            (latest.recorder.get() == address).then(|| {
                latest.recorder.set(address + INSIDE);
                Self {
                    local: latest.local.get(),
                    _inside: InsideRecorder,
                }
            })
        })
    }

    #[inline(always)]
    pub(super) fn get(&mut self) -> &mut Local {
        #[allow(unsafe_code)]
        // SAFETY: the pointer is to an element of `LOCALS`, and every use of those forgets it first. No
        // such use begins while this thread is inside a recorder.
        unsafe {
            &mut *self.local
        }
    }
}

#[cold]
#[inline(never)]
fn look_up_local<T>(
    recorder: &Recorder,
    action: impl FnOnce(&Recorder, &mut Local) -> T,
) -> Option<T> {
    if recorder.is_inherited() {
        return None;
    }
    let _ours = recorder.measured.memory.then(Uncounted::begin);
    with_locals(|locals, are_destroyed| {
        if recorder.measured.memory {
            locals.share_peak();
        }
        if are_destroyed {
            let mut local = Local::join(recorder, None);
            let result = action(recorder, &mut local);
            local.leave(recorder);
            return result;
        }
        let local = locals.find_or_join(recorder);
        let result = action(recorder, local);
        // With the allocator's counters to see to, every callback must come this way.
        if !recorder.measured.memory && !recorder.is_inherited() {
            LATEST.with(|latest| {
                latest.recorder.set(ptr::from_ref(recorder).addr() | INSIDE);
                latest.local.set(local);
            });
        }
        result
    })
}

/// Runs `action`, and keeps this thread's spans out meanwhile. Does nothing if the thread is already
/// inside a recorder.
///
/// In a late destructor or an exit hook the list is empty, and the second argument is true.
pub(super) fn with_locals<T>(action: impl FnOnce(&mut Locals, bool) -> T) -> Option<T> {
    if LATEST.with(|latest| latest.recorder.get() & INSIDE != 0) {
        return None;
    }
    let _inside = InsideRecorder::begin();
    forget_latest();
    if LOCALS.try_with(|_| ()).is_err() {
        return Some(action(&mut ManuallyDrop::new(Locals(Vec::new())), true));
    }
    LOCALS.with(|locals| Some(action(&mut *locals.try_borrow_mut().ok()?, false)))
}

/// Runs `action`, which may take a lock of ours, unless this thread is inside a recorder.
pub(crate) fn outside_spans<T>(action: impl FnOnce() -> T) -> Option<T> {
    let _ours = Uncounted::begin();
    with_locals(|_, _| action())
}

pub(crate) fn recorders_on_this_thread() -> SmallVec<[Arc<Recorder>; 2]> {
    let alive = |local: &Local| local.recorder.upgrade();
    with_locals(|locals, _| locals.0.iter().filter_map(alive).collect()).unwrap_or_default()
}

/// As [`with_local`], but a thread that has not met the recorder is left so.
pub(super) fn if_joined<T>(
    recorder: &Recorder,
    action: impl FnOnce(Option<&mut Local>) -> T,
) -> Option<T> {
    if recorder.is_inherited() {
        return None;
    }
    let _ours = Uncounted::begin();
    with_locals(|locals, _| action(locals.0.iter_mut().find(|local| local.is_in(recorder))))
}
