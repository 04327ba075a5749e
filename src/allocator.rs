//! Counts each thread's allocations. Nothing here may allocate or lock.

#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

static INSTALLED: AtomicBool = AtomicBool::new(false);

thread_local! {
    // Constant and without a destructor, so it is there for a thread's whole life.
    static COUNTS: Counts = const {
        Counts {
            suspended: Cell::new(false),
            allocations: Cell::new(0),
            bytes: Cell::new(0),
            net_bytes: Cell::new(0),
            peak_bytes: Cell::new(0),
        }
    };
}

struct Counts {
    suspended: Cell<bool>,
    allocations: Cell<u64>,
    bytes: Cell<u64>,
    net_bytes: Cell<i64>,
    peak_bytes: Cell<i64>,
}

/// A global allocator that lets each row show its allocation count, bytes, net bytes and peak bytes.
///
/// Installing it is all that it takes. A row is charged only with what its own thread allocates and
/// frees, and not with the recorder's allocations.
///
/// What the `Registry` or another layer allocates within a span does count. A snapshot has the figures
/// of another thread only up to that thread's last enter or exit.
///
/// ```
/// use tracing_timetree::CountingAllocator;
///
/// #[global_allocator]
/// static ALLOCATOR: CountingAllocator = CountingAllocator::new(std::alloc::System);
///
/// fn main() {
///     let handle = tracing_timetree::init();
///     let buffer = tracing::info_span!("load").in_scope(|| vec![1u8; 4096]);
///
///     let profile = handle.snapshot();
///     let memory = profile.get(&["load"]).unwrap().memory().unwrap();
///     assert_eq!(memory.bytes(), buffer.len() as u64);
/// }
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct CountingAllocator<A = System> {
    inner: A,
}

impl<A> CountingAllocator<A> {
    /// Wraps the allocator that does the work.
    pub const fn new(inner: A) -> Self {
        Self { inner }
    }
}

// SAFETY: every call goes to `inner` unchanged, and counting neither allocates nor unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for CountingAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `inner` needs.
        count_allocation(unsafe { self.inner.alloc(layout) }, 0, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `inner` needs.
        count_allocation(unsafe { self.inner.alloc_zeroed(layout) }, 0, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's promises are those that `inner` needs, and `block` came from it.
        let moved = unsafe { self.inner.realloc(block, layout, new_size) };
        count_allocation(moved, layout.size(), new_size)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(|counts| {
            (counts.net_bytes).update(|net| net.wrapping_sub(layout.size() as i64));
        });
        // SAFETY: the caller's promises are those that `inner` needs, and `block` came from it.
        unsafe { self.inner.dealloc(block, layout) }
    }
}

#[inline]
fn count_allocation(block: *mut u8, old_size: usize, new_size: usize) -> *mut u8 {
    if !INSTALLED.load(Relaxed) {
        INSTALLED.store(true, Relaxed);
    }
    if !block.is_null() {
        count(|counts| {
            let growth = (new_size as i64).wrapping_sub(old_size as i64);
            counts.allocations.update(|count| count.wrapping_add(1));
            (counts.bytes).update(|bytes| bytes.wrapping_add(growth.max(0) as u64));
            counts.net_bytes.update(|net| net.wrapping_add(growth));
            (counts.peak_bytes).update(|peak| peak.max(counts.net_bytes.get()));
        });
    }
    block
}

#[inline]
fn count(update: impl FnOnce(&Counts)) {
    let _ = COUNTS.try_with(|counts| {
        if !counts.suspended.get() {
            update(counts);
        }
    });
}

pub(crate) fn is_installed() -> bool {
    // The program may not have allocated yet.
    drop(std::hint::black_box(Box::new(0u8)));
    INSTALLED.load(Relaxed)
}

/// Whether the system would grant so many bytes now. The global allocator is not asked, since it
/// may end the process rather than refuse.
#[cfg(feature = "json")]
pub(crate) fn has_room(bytes: usize) -> bool {
    let Ok(layout) = Layout::array::<u8>(bytes.max(1)) else {
        return false;
    };
    // SAFETY: the size is not zero. `black_box` keeps the unused block from being optimised away.
    let block = std::hint::black_box(unsafe { System.alloc(layout) });
    if block.is_null() {
        return false;
    }
    // SAFETY: `System` has just given this block for this layout.
    unsafe { System.dealloc(block, layout) };
    true
}

/// This thread's allocations, allocated bytes and net bytes so far.
pub(crate) fn totals() -> (u64, u64, i64) {
    let read = |counts: &Counts| {
        (
            counts.allocations.get(),
            counts.bytes.get(),
            counts.net_bytes.get(),
        )
    };
    COUNTS.try_with(read).unwrap_or_default()
}

/// The highest net bytes on this thread since the last call.
pub(crate) fn take_peak() -> i64 {
    let take = |counts: &Counts| counts.peak_bytes.replace(counts.net_bytes.get());
    COUNTS.try_with(take).unwrap_or_default()
}

/// While one of these lives, this thread's allocations are ours and are not counted.
pub(crate) struct Uncounted {
    was_suspended: bool,
}

impl Uncounted {
    #[inline]
    pub(crate) fn begin() -> Self {
        let was_suspended = COUNTS.try_with(|counts| counts.suspended.replace(true));
        Self {
            was_suspended: was_suspended.unwrap_or(false),
        }
    }
}

impl Drop for Uncounted {
    #[inline]
    fn drop(&mut self) {
        let _ = COUNTS.try_with(|counts| counts.suspended.set(self.was_suspended));
    }
}
