//! Our code as part of a shared library, which its host may want to unload.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Keeps the library that holds this code in memory until the process ends.
///
/// Our threads and signal handlers run that code. And an unloading would call the exit hook under
/// the loader's lock, where the report's thread can't start.
pub(crate) fn stay_loaded() {
    static IS_PINNED: AtomicBool = AtomicBool::new(false);
    if !IS_PINNED.swap(true, Relaxed) {
        pin((&raw const IS_PINNED).cast());
    }
}

/// False in a shared library, and on systems where we can't tell.
#[cfg(unix)]
pub(crate) fn is_main_program() -> bool {
    /// Where the file that holds `address` is loaded.
    #[cfg(any(target_os = "linux", target_os = "android", target_vendor = "apple"))]
    fn base_of(address: *const std::ffi::c_void) -> Option<*mut std::ffi::c_void> {
        // SAFETY: `found` is pointers that may be null, and is writable. `address` is not read.
        unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(address, &mut found) != 0).then_some(found.dli_fbase)
        }
    }

    #[cfg(any(target_os = "linux", target_os = "android"))]
    {
        // SAFETY: no memory is involved.
        let program_headers = unsafe { libc::getauxval(libc::AT_PHDR) };
        // In a static program neither is found.
        base_of(program_headers as *const _) == base_of(is_main_program as *const _)
    }
    #[cfg(target_vendor = "apple")]
    {
        const EXECUTABLE: u32 = 2;
        // SAFETY: a loaded file begins with its header, whose fourth word is the file's type.
        let file_type = |base: *mut std::ffi::c_void| unsafe { *base.cast::<u32>().add(3) };
        base_of(is_main_program as *const _).map(file_type) == Some(EXECUTABLE)
    }
    #[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple")))]
    cfg!(target_feature = "crt-static")
}

#[allow(unused_variables, reason = "not every system loads libraries")]
fn pin(address: *const std::ffi::c_void) {
    #[cfg(all(
        any(
            target_os = "linux",
            target_os = "android",
            target_os = "freebsd",
            target_vendor = "apple"
        ),
        not(target_feature = "crt-static")
    ))]
    // SAFETY: `found` is pointers that may be null, and is writable. Its name is the loader's own
    // string, and with `RTLD_NOLOAD` nothing is loaded or run.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
        if libc::dladdr(address, &mut found) != 0 && libc::dlopen(found.dli_fname, flags).is_null()
        {
            // This is the program itself. Its next `dlerror` is not to find our error.
            libc::dlerror();
        }
    }

    #[cfg(windows)]
    {
        #[link(name = "kernel32")]
        unsafe extern "system" {
            fn GetModuleHandleExW(flags: u32, name: *const u16, module: *mut usize) -> i32;
        }
        const PIN: u32 = 1;
        const FROM_ADDRESS: u32 = 4;
        // SAFETY: under `FROM_ADDRESS` the name is any address in the module, and is not read.
        unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, address.cast(), &mut 0) };
    }
}
