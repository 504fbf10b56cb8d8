//! Between users' text and a model's words.

pub(crate) mod processing;
pub(crate) mod source_line;
pub(crate) mod unknown_words;
