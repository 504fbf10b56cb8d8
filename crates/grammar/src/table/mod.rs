//! The rule table: all the rules of a grammar, scored ahead of time and kept in one file.

mod filter;
mod format;
mod store;
mod writer;

pub use filter::write_filtered;
pub use format::FORMAT;
pub use store::Grammar;
pub(crate) use writer::{EncodedRules, GrammarMetadata, GrammarWriter};
