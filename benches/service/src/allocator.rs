//! An allocator that takes the same instructions every time.
//!
//! What `malloc` takes depends on all that was allocated before. That moved the count of a request by
//! hundreds from run to run, with the very same allocations in it.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    ptr,
};

/// It keeps each freed block for the next of its size.
pub struct FreeLists;

thread_local! {
    /// The first free block of each power of two. A free block begins with the address of the next.
    static FIRST: [Cell<*mut u8>; usize::BITS as usize] =
        const { [const { Cell::new(ptr::null_mut()) }; usize::BITS as usize] };
}

/// The size of the block for `layout`, which is also its alignment.
fn block_size(layout: Layout) -> usize {
    let least = layout.align().max(size_of::<usize>());
    layout.size().max(least).next_power_of_two()
}

// SAFETY: a block is as large and as aligned as any layout that it serves. It is in use or in one list.
unsafe impl GlobalAlloc for FreeLists {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = block_size(layout);
        FIRST.with(|lists| {
            let first = &lists[size.ilog2() as usize];
            if first.get().is_null() {
                let block = Layout::from_size_align(size, size);
                // SAFETY: the size is not zero.
                return block.map_or(ptr::null_mut(), |block| unsafe { System.alloc(block) });
            }
            // SAFETY: `dealloc` has written the address there.
            first.replace(unsafe { first.get().cast::<*mut u8>().read() })
        })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let list = block_size(layout).ilog2() as usize;
        let next = FIRST.with(|lists| lists[list].replace(block));
        // SAFETY: the block is ours again, and has room for an address.
        unsafe { block.cast::<*mut u8>().write(next) };
    }
}
