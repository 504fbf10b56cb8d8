//! The command line of `hiero` and of `hiero-nmt`. Apart from `hiero-nmt`'s panic hook, it is the
//! only code that prints or exits. This crate is internal: programs should depend on `hiero`.

mod commands;
mod console;
mod experiment;
mod flags;
mod invocation;
pub mod nmt;
mod translating;

pub use commands::{main, main_of_script};
