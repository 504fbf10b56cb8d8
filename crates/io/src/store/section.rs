//! One named section of a [*store*](super), hiero's memory-mapped binary file, as a typed slice.
//! Its bounds and alignment are checked once, on creation, since searches index it very often.

use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::Pod;

use super::mapping::Mapping;

/// A section of a store as a slice. It keeps the store's bytes alive.
#[derive(Clone)]
pub struct Section<T> {
    items: NonNull<[T]>,
    _mapping: Arc<Mapping>,
}

// SAFETY: this acts as a shared slice of plain data, in a mapping that any thread may read or drop.
#[expect(unsafe_code)]
unsafe impl<T: Sync> Send for Section<T> {}
// SAFETY: as above.
#[expect(unsafe_code)]
unsafe impl<T: Sync> Sync for Section<T> {}

impl<T: Pod> Section<T> {
    /// The items in `range`, if it is within `mapping` and is aligned and sized for `T`.
    pub(super) fn new(mapping: &Arc<Mapping>, range: Range<usize>) -> Option<Self> {
        let items: &[T] = bytemuck::try_cast_slice(mapping.get(range)?).ok()?;
        Some(Self { items: items.into(), _mapping: Arc::clone(mapping) })
    }

    /// Starts to load the item at `index` into the CPU's cache. The index may be out of range. This
    /// has an effect only on x86-64.
    #[inline]
    pub fn prefetch(&self, index: usize) {
        let _address = self.as_ptr().wrapping_add(index);
        #[cfg(target_arch = "x86_64")]
        #[expect(unsafe_code)]
        // SAFETY: every x86-64 has the instruction, and it is a hint that never faults.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(_address.cast());
        }
    }
}

impl<T: Pod> Deref for Section<T> {
    type Target = [T];

    #[inline]
    #[expect(unsafe_code)]
    fn deref(&self) -> &[T] {
        // SAFETY: this was a slice of the mapping, which is read-only, never moves and is still
        // held.
        unsafe { self.items.as_ref() }
    }
}

impl AsRef<[u8]> for Section<u8> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}
