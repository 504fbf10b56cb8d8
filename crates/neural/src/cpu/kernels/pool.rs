//! Recycles aligned buffers.
//!
//! A training step takes and returns thousands of buffers. The system's allocator would hand the
//! large ones back to the kernel and fault them in again. Here each thread reuses the buffer that
//! it returned last, which is likely to be in its cache still.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Buffers are aligned to a cache line, so that no SIMD vector straddles two.
const CACHE_LINE_BYTES: usize = 64;
const CACHE_LINE_FLOATS: usize = CACHE_LINE_BYTES / size_of::<f32>();

/// One thread's free buffers, by the base-2 logarithm of their capacity.
struct FreeLists(Mutex<[Vec<Vec<f32>>; usize::BITS as usize]>);

impl FreeLists {
    fn lock(&self) -> MutexGuard<'_, [Vec<Vec<f32>>; usize::BITS as usize]> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The free buffers of all threads. They are released when the pool and its buffers are dropped.
pub(super) struct Pool(Vec<Arc<FreeLists>>);

impl Pool {
    pub fn new() -> Self {
        let empty = |_| Arc::new(FreeLists(Mutex::new(std::array::from_fn(|_| Vec::new()))));
        Self((0..rayon::current_num_threads()).map(empty).collect())
    }

    /// A buffer of `length` floats, whose values are left from its last use.
    pub fn take(&self, length: usize) -> Buffer {
        let home = &self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()];
        let free = home.lock()[size_class(length)].pop();
        let memory =
            free.unwrap_or_else(|| vec![0.0; (1 << size_class(length)) + CACHE_LINE_FLOATS]);
        let start = memory.as_ptr().addr().wrapping_neg() % CACHE_LINE_BYTES / size_of::<f32>();
        let mut buffer = Buffer { memory, start, length, home: Arc::clone(home) };
        if cfg!(test) {
            // A kernel that reads what it has not written then fails its test.
            buffer.fill(f32::NAN);
        }
        buffer
    }
}

fn size_class(length: usize) -> usize {
    length.next_power_of_two().ilog2() as usize
}

/// Aligned floats, which return to the thread that took them when they are dropped.
pub struct Buffer {
    memory: Vec<f32>,
    start: usize,
    length: usize,
    home: Arc<FreeLists>,
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.memory[self.start..][..self.length]
    }
}

impl DerefMut for Buffer {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.memory[self.start..][..self.length]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.home.lock()[size_class(self.length)].push(std::mem::take(&mut self.memory));
    }
}
