//! Finds the calling thread's part of a recorder, from its first span until after its thread-locals
//! are destroyed.

use std::{
    cell::{Cell, RefCell},
    num::NonZeroU64,
    panic::catch_unwind,
    ptr,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::{
    Recorder, ThisThread, current::CurrentSpans, owned_lock::OwnedLock, span_table::BATCH,
    timeline::Timeline,
};
use crate::allocator::{self, Uncounted};

thread_local! {
    /// Borrowed whenever this thread is inside a recorder. A span that a clock or an allocator
    /// opens meanwhile finds it borrowed and is ignored, so it can't run into our locks.
    static LOCALS: RefCell<Locals> = const { RefCell::new(Locals(Vec::new())) };
    /// Does the same job once `LOCALS` is destroyed.
    static IN_LATE_CALL: Cell<bool> = const { Cell::new(false) };
    static TOKEN: Cell<Option<ThreadToken>> = const { Cell::new(None) };
}

/// Tells threads apart. Unlike `ThreadId`, it can be read at any point of a thread's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ThreadToken(NonZeroU64);

impl ThreadToken {
    pub(super) fn of_this_thread() -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(0);
        let issue = || Self(NonZeroU64::MIN.saturating_add(ISSUED.fetch_add(1, Relaxed)));
        let token = TOKEN.get().unwrap_or_else(issue);
        TOKEN.set(Some(token));
        token
    }
}

/// What only its own thread touches, so that it needs no lock.
pub(super) struct Local {
    /// Also keeps the address from being used again, which is how a recorder is recognised.
    recorder: Weak<Recorder>,
    /// The recorder's address, or zero if each call must first see to the allocator's counters.
    quick_key: usize,
    pub(super) timeline: Arc<OwnedLock<Timeline>>,
    pub(super) free_slots: Vec<u32>,
    pub(super) closed_slots: Vec<u32>,
    pub(super) current_spans: CurrentSpans,
    /// The highest net bytes since this recorder's last reading.
    pub(super) peak_bytes: i64,
}

impl Local {
    pub(super) fn new(recorder: &Recorder) -> Self {
        Self {
            recorder: recorder.this.clone(),
            quick_key: if recorder.measured.memory {
                0
            } else {
                ptr::from_ref(recorder).addr()
            },
            timeline: Arc::new(OwnedLock::new(Timeline::for_this_thread(recorder))),
            free_slots: Vec::new(),
            closed_slots: Vec::new(),
            current_spans: CurrentSpans::default(),
            peak_bytes: allocator::totals().2,
        }
    }

    #[inline]
    pub(super) fn belongs_to(&self, recorder: &Recorder) -> bool {
        ptr::eq(self.recorder.as_ptr(), recorder)
    }

    #[inline(never)]
    pub(super) fn reclaim_slots(&mut self, recorder: &Recorder) {
        let mut timeline = self.timeline.lock();
        for span in self
            .closed_slots
            .iter()
            .filter_map(|&slot| recorder.span_in(slot))
        {
            timeline.reclaim(recorder, span);
        }
        if recorder.annexes.is_some() {
            let spans = self
                .closed_slots
                .iter()
                .filter_map(|&slot| recorder.span_in(slot));
            spans
                .filter_map(|span| recorder.annex(span))
                .for_each(|mut annex| annex.clear());
        }
        drop(timeline);
        self.free_slots.append(&mut self.closed_slots);
        // A thread that closes what others open must not hoard the slots.
        if self.free_slots.len() > 8 * BATCH {
            recorder.spans.take_back(self.free_slots.drain(4 * BATCH..));
        }
    }
}

/// One for each recorder that this thread has met.
pub(super) struct Locals(pub(super) Vec<Local>);

impl Locals {
    /// The allocator has one peak per thread, which every recorder must hear of.
    pub(super) fn share_peak(&mut self) {
        let peak_bytes = allocator::take_peak();
        for local in &mut self.0 {
            local.peak_bytes = local.peak_bytes.max(peak_bytes);
        }
    }

    /// Puts the recorder's part first, where the next call looks first.
    #[inline(never)]
    fn bring_forward(&mut self, recorder: &Recorder) {
        let position = self.0.iter().position(|local| local.belongs_to(recorder));
        let position = position.unwrap_or_else(|| {
            self.0.retain(|local| local.recorder.strong_count() > 0);
            // `current` panics in the very last of a thread's destructors.
            let name = catch_unwind(|| std::thread::current().name().map(str::to_owned));
            let local = recorder.roster.lock().arrive(recorder, name.ok().flatten());
            self.0.push(local);
            self.0.len() - 1
        });
        self.0.swap(0, position);
    }
}

impl Drop for Locals {
    fn drop(&mut self) {
        let _ours = Uncounted::begin();
        self.share_peak();
        late_call(|| {
            for local in self.0.drain(..) {
                let recorder = local.recorder.upgrade();
                if let Some(recorder) = recorder.filter(|recorder| !recorder.is_inherited()) {
                    recorder.depart(local, None);
                }
            }
        });
    }
}

impl Recorder {
    /// [`Recorder::on_this_thread`] for the callbacks of every span, with the usual case inline.
    #[inline(always)]
    pub(crate) fn on_hot_path<'r, T>(
        &'r self,
        action: impl FnOnce(&mut ThisThread<'_, 'r>) -> Option<T> + Copy,
    ) -> Option<T> {
        let done = LOCALS.try_with(
            #[inline(always)]
            move |locals| {
                let mut locals = locals.try_borrow_mut().ok()?;
                let (recorder, local) = (self, locals.0.first_mut()?);
                if local.quick_key != ptr::from_ref(self).addr() || self.is_inherited() {
                    return None;
                }
                Some(action(&mut ThisThread { recorder, local }))
            },
        );
        match done {
            Ok(Some(result)) => result,
            // A closure of its own, or the captures would be put on the stack for every call.
            _ => self.on_this_thread(move |thread| action(thread)),
        }
    }

    /// Runs `action`, unless this thread is already inside a recorder or this is a forked child.
    #[cold]
    #[inline(never)]
    pub(crate) fn on_this_thread<'r, T>(
        &'r self,
        action: impl FnOnce(&mut ThisThread<'_, 'r>) -> Option<T>,
    ) -> Option<T> {
        if self.is_inherited() {
            return None;
        }
        let _ours = self.measured.memory.then(Uncounted::begin);
        let mut action = Some(action);
        let mut run = |local: &mut Local| {
            let recorder = self;
            action.take()?(&mut ThisThread { recorder, local })
        };
        let result = LOCALS.try_with(|locals| {
            let mut locals = locals.try_borrow_mut().ok()?;
            if self.measured.memory {
                locals.share_peak();
            }
            if !locals.0.first().is_some_and(|local| local.belongs_to(self)) {
                locals.bring_forward(self);
            }
            run(locals.0.first_mut()?)
        });
        result.unwrap_or_else(|_| self.after_thread_locals(run))
    }

    /// For spans in the destructors of thread-locals that outlive ours, and in exit hooks.
    #[cold]
    #[inline(never)]
    fn after_thread_locals<T>(&self, run: impl FnOnce(&mut Local) -> Option<T>) -> Option<T> {
        late_call(|| {
            let (mut local, left_open) = self.roster.lock().arrive_late(self);
            local.peak_bytes = local.peak_bytes.max(allocator::take_peak());
            let result = run(&mut local);
            self.depart(local, Some(left_open));
            result
        })?
    }
}

/// Runs `action` with this thread's parts of all recorders, and keeps the thread's own spans out
/// meanwhile. Does nothing if the thread is already inside a recorder.
pub(super) fn exclusively<T>(action: impl FnOnce(&mut Locals) -> T) -> Option<T> {
    let _ours = Uncounted::begin();
    let mut action = Some(action);
    LOCALS
        .try_with(|locals| Some(action.take()?(&mut *locals.try_borrow_mut().ok()?)))
        .unwrap_or_else(|_| {
            let mut none = std::mem::ManuallyDrop::new(Locals(Vec::new()));
            late_call(|| Some(action.take()?(&mut none)))?
        })
}

pub(crate) fn recorders_on_this_thread() -> smallvec::SmallVec<[Arc<Recorder>; 2]> {
    let alive = |locals: &mut Locals| {
        locals
            .0
            .iter()
            .filter_map(|l| l.recorder.upgrade())
            .collect()
    };
    exclusively(alive).unwrap_or_default()
}

fn late_call<T>(action: impl FnOnce() -> T) -> Option<T> {
    if IN_LATE_CALL.replace(true) {
        return None;
    }
    let result = action();
    IN_LATE_CALL.set(false);
    Some(result)
}
