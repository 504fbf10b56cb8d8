//! Keeps the process alive when a mapped file is cut short under it, which is how `cp` begins.
//!
//! Reading a page past the new end raises SIGBUS. The handler puts zeros in place of the whole
//! mapping and marks it, so that the reader runs on to its next check and reports an error. A
//! SIGBUS at any other address goes to the handler that was there before. Windows refuses to
//! truncate a mapped file, and needs no handler.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// The addresses of one mapping. Slots form a list that only grows, since a signal handler may
/// not take a lock, and a slot is used again when its mapping is gone.
#[derive(Default)]
struct Slot {
    is_taken: AtomicBool,
    start: AtomicUsize,
    /// 0 while the slot guards nothing.
    length: AtomicUsize,
    has_faulted: AtomicBool,
    next: OnceLock<Box<Slot>>,
}

static FIRST: OnceLock<Slot> = OnceLock::new();

/// Guards a mapping for as long as it lives. It must be dropped before the mapping is.
pub(super) struct TruncationGuard(&'static Slot);

impl TruncationGuard {
    pub fn new(mapping: &[u8]) -> Self {
        #[cfg(unix)]
        handler::install();
        let mut slot = FIRST.get_or_init(Slot::default);
        while slot.is_taken.swap(true, SeqCst) {
            slot = slot.next.get_or_init(Box::default);
        }
        slot.has_faulted.store(false, SeqCst);
        slot.start.store(mapping.as_ptr().addr(), SeqCst);
        slot.length.store(mapping.len(), SeqCst);
        Self(slot)
    }

    /// Whether the mapping has been replaced by zeros.
    pub fn has_faulted(&self) -> bool {
        self.0.has_faulted.load(SeqCst)
    }
}

impl Drop for TruncationGuard {
    fn drop(&mut self) {
        self.0.length.store(0, SeqCst);
        self.0.is_taken.store(false, SeqCst);
    }
}

#[cfg(unix)]
#[expect(unsafe_code)]
mod handler {
    use std::ffi::{c_int, c_void};
    use std::sync::OnceLock;
    use std::sync::atomic::Ordering::SeqCst;
    use std::{iter, mem, ptr};

    use super::FIRST;

    static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

    pub fn install() {
        // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature of SA_SIGINFO.
        PREVIOUS.get_or_init(|| unsafe {
            let [mut action, mut previous]: [libc::sigaction; 2] = mem::zeroed();
            action.sa_sigaction = on_bus_error as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGBUS, &action, &mut previous);
            previous
        });
    }

    /// When it returns, the instruction that faulted runs again.
    extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: the kernel passes a valid `siginfo_t`.
        let address = unsafe { (*info).si_addr() }.addr();
        for slot in iter::successors(FIRST.get(), |slot| slot.next.get().map(Box::as_ref)) {
            let (length, start) = (slot.length.load(SeqCst), slot.start.load(SeqCst));
            if address.wrapping_sub(start) >= length {
                continue;
            }
            slot.has_faulted.store(true, SeqCst);
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
            // SAFETY: these pages are one read-only mapping of ours, which the faulting thread is
            // reading and so keeps alive. They stay mapped and readable.
            let zeros = unsafe {
                libc::mmap(
                    ptr::without_provenance_mut(start),
                    length,
                    libc::PROT_READ,
                    flags,
                    -1,
                    0,
                )
            };
            if zeros != libc::MAP_FAILED {
                return;
            }
        }
        if let Some(previous) = PREVIOUS.get() {
            // SAFETY: it is an action that `sigaction` gave.
            unsafe { libc::sigaction(signal, previous, ptr::null_mut()) };
        }
    }
}
