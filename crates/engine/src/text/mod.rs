//! Converts users' text to the words that a model knows, and its output back to text.

pub(crate) mod processing;
pub(crate) mod source_line;
pub(crate) mod unknown_words;
