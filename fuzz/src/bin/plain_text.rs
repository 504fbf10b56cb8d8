//! Fuzzes [`hiero_fuzz::documents::plain_text`].
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| hiero_fuzz::on_this_thread(
    hiero_fuzz::documents::plain_text,
    bytes
));
