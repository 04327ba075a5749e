//! Ends the command with an error and the code 2 when memory is refused, where Rust would abort.
//!
//! What a profile needs depends on its shape and on the command, so no check in advance is sure.
//!
//! A row takes 1 to 2 KB. Under a container's limit no allocation is refused: the kernel kills the
//! process.

#![allow(unsafe_code)]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    fmt,
    io::{self, Write},
    sync::OnceLock,
};

use super::{outcome::BAD_USAGE_OR_INPUT, stream::Patient};

static BEFORE_EXIT: OnceLock<fn()> = OnceLock::new();

/// The system's allocator, for the binary to install.
#[derive(Debug)]
pub struct Allocator;

// SAFETY: every call goes to `System` unchanged, and `granted` neither allocates nor unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs, and `block` came from it.
        granted(unsafe { System.realloc(block, layout, new_size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are those that `System` needs, and `block` came from it.
        unsafe { System.dealloc(block, layout) }
    }
}

/// `tidy` runs before the error is printed. It must not allocate or panic.
pub(super) fn before_exit(tidy: fn()) {
    BEFORE_EXIT.get_or_init(|| tidy);
}

fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        exit();
    }
    block
}

#[cold]
fn exit() -> ! {
    if let Some(tidy) = BEFORE_EXIT.get() {
        tidy();
    }
    // It stays locked, so that the error is printed once if two threads run out.
    let mut stderr = Patient(io::stderr().lock());
    let _ = writeln!(stderr, "error: {Shortage}");
    // SAFETY: it has no precondition. Unlike `process::exit`, it runs nothing that may allocate.
    unsafe { libc::_exit(BAD_USAGE_OR_INPUT.into()) }
}

/// Says that memory ran out, and at which limit. It does not allocate.
pub(super) struct Shortage;

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("not enough memory: this needs more than ")?;
        match limit_in_mebibytes() {
            Some(limit) => write!(f, "the limit of {limit} MiB (ulimit -v); raise it")?,
            None => f.write_str("the system grants; give it more")?,
        }
        f.write_str(", or record fewer rows with the setting max_rows")
    }
}

#[cfg(target_os = "linux")]
fn limit_in_mebibytes() -> Option<libc::rlim_t> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `limit` is valid for the write.
    let is_known = unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) } == 0;
    (is_known && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur >> 20)
}

#[cfg(not(target_os = "linux"))]
fn limit_in_mebibytes() -> Option<u64> {
    None
}
