//! Tokenization and lowercasing, which turn a segment into the words that a metric compares.

mod mismatch;
pub(crate) mod preprocessing;
pub(crate) mod tokenization;
mod unspaced_scripts;
