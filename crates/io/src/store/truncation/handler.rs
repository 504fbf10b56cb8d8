//! The handler of SIGBUS, which a read of a mapped file raises if the file has been truncated. If
//! the address is in a mapping of the [`registry`], the handler flags that mapping and replaces it
//! by pages of zeros. It leaves any other fault to the handler that was installed before it.
#![expect(unsafe_code, reason = "FFI")]

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::{mem, ptr};

use super::registry;

static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

/// Installs the handler, on the first call only.
pub(super) fn install() {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature of SA_SIGINFO.
    PREVIOUS.get_or_init(|| unsafe {
        let [mut action, mut previous]: [libc::sigaction; 2] = mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &action, &mut previous);
        previous
    });
}

/// When this returns, the instruction that faulted runs again.
extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`.
    let address = unsafe { (*info).si_addr() }.addr();
    for slot in registry::slots() {
        let (length, start) = (slot.length.load(SeqCst), slot.start.load(SeqCst));
        if address.wrapping_sub(start) >= length {
            continue;
        }
        slot.has_faulted.store(true, SeqCst);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        // SAFETY: these pages are one read-only mapping of ours, which the faulting thread is
        // reading and so keeps alive. They stay mapped and readable.
        let zeros = unsafe {
            libc::mmap(ptr::without_provenance_mut(start), length, libc::PROT_READ, flags, -1, 0)
        };
        if zeros != libc::MAP_FAILED {
            return;
        }
    }
    if let Some(previous) = PREVIOUS.get() {
        // SAFETY: `previous` is an action that `sigaction` returned.
        unsafe { libc::sigaction(signal, previous, ptr::null_mut()) };
    }
}
