//! The address ranges of the *guarded* mappings: those that the SIGBUS handler replaces by zeros if
//! they are read after their file has been truncated.
//!
//! A signal handler may not take a lock, so the ranges are kept in a linked list of atomic slots.
//! The list only grows: a slot is never freed, but is reused once its mapping is gone.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// The address range of one mapping.
#[derive(Default)]
pub(super) struct Slot {
    is_taken: AtomicBool,
    pub start: AtomicUsize,
    /// 0 while the slot guards nothing.
    pub length: AtomicUsize,
    pub has_faulted: AtomicBool,
    next: OnceLock<Box<Slot>>,
}

static FIRST: OnceLock<Slot> = OnceLock::new();

impl Slot {
    /// Records the range of `mapping` in the first free slot.
    pub fn claim(mapping: &[u8]) -> &'static Self {
        let mut slot = FIRST.get_or_init(Self::default);
        while slot.is_taken.swap(true, SeqCst) {
            slot = slot.next.get_or_init(Box::default);
        }
        slot.has_faulted.store(false, SeqCst);
        slot.start.store(mapping.as_ptr().addr(), SeqCst);
        slot.length.store(mapping.len(), SeqCst);
        slot
    }

    pub fn release(&self) {
        self.length.store(0, SeqCst);
        self.is_taken.store(false, SeqCst);
    }
}

/// All slots, free ones included. This neither locks nor allocates.
#[cfg(unix)]
pub(super) fn slots() -> impl Iterator<Item = &'static Slot> {
    std::iter::successors(FIRST.get(), |slot| slot.next.get().map(Box::as_ref))
}
