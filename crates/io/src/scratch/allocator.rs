//! Makes glibc's allocator return freed memory to the system, so that it does not count against a
//! memory limit. With other allocators these functions do nothing.
#![cfg_attr(all(target_os = "linux", target_env = "gnu"), expect(unsafe_code, reason = "FFI"))]

/// Fixes glibc's mmap and trim thresholds, for a program with a memory `limit` in bytes.
///
/// By default glibc raises the thresholds as large buffers are freed, and then keeps such buffers
/// in each thread's arena. Low thresholds cost page faults, so they are set in proportion to the
/// limit.
pub fn return_large_buffers(limit: usize) {
    // All threads' thresholds add up to 1/256 of the limit. The bounds are glibc's initial
    // threshold and the highest that it raises it to.
    let _threshold = (limit / 256 / rayon::current_num_threads()).clamp(128 << 10, 32 << 20) as i32;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt only sets the allocator's parameters.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, _threshold);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * _threshold);
    }
}

/// Returns free heap pages to the system. Freed arrays leave holes that larger ones cannot reuse.
pub fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: malloc_trim only releases free memory.
    unsafe {
        libc::malloc_trim(0);
    }
}
