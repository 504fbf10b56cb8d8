//! What all commands share: common flags, progress, messages and exit statuses.

mod common_flags;
mod parsers;
mod progress_log;
mod terminal;

pub(crate) use common_flags::CommonFlags;
pub(crate) use parsers::{integer_within, real_within};
pub use terminal::Console;
pub(crate) use terminal::{STDOUT, observer, print};
