//! The checks of a training corpus. This crate is internal: programs should depend on `hiero`.
