//! Keeps the process alive when a mapped file is truncated, as `cp` does to its destination before
//! it writes.
//!
//! Reading a page past the new end raises SIGBUS. The handler replaces the whole mapping by zeros
//! and marks it as faulted, so the reader runs on to its next check and reports an error there.
//! Windows refuses to truncate a mapped file, and needs no handler.

#[cfg(unix)]
mod handler;
mod registry;

use std::sync::atomic::Ordering::SeqCst;

use registry::Slot;

/// Guards a mapping for as long as this value lives. It must be dropped before the mapping is.
pub(super) struct TruncationGuard {
    slot: &'static Slot,
}

impl TruncationGuard {
    pub fn new(mapping: &[u8]) -> Self {
        #[cfg(unix)]
        handler::install();
        Self { slot: Slot::claim(mapping) }
    }

    /// Whether the mapping has been replaced by zeros.
    pub fn has_faulted(&self) -> bool {
        self.slot.has_faulted.load(SeqCst)
    }
}

impl Drop for TruncationGuard {
    fn drop(&mut self) {
        self.slot.release();
    }
}
