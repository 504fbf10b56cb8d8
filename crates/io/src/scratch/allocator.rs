//! Makes glibc give freed memory back, so that it does not count against a limit. Other allocators
//! are left as they are.
#![cfg_attr(all(target_os = "linux", target_env = "gnu"), expect(unsafe_code, reason = "FFI"))]

/// For a program that keeps to a `limit`. glibc raises its thresholds as large buffers are freed,
/// and then keeps them in each thread's arena. Fixed ones that are too low cost page faults.
pub fn return_large_buffers(limit: usize) {
    let _bytes = (limit / 256 / rayon::current_num_threads()).clamp(128 << 10, 32 << 20) as i32;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt only sets the allocator's parameters.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, _bytes);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * _bytes);
    }
}

/// Gives back the holes that dropped chunks have left, which larger ones cannot use.
pub(super) fn return_holes() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: malloc_trim only releases free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}
