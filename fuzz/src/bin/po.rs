//! Fuzzes [`hiero_fuzz::documents::po`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hiero_fuzz::on_this_thread(
    hiero_fuzz::documents::po,
    bytes
));
