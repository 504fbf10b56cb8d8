//! A statistical system's side of the text path: what `hiero-tokenize` needs to know of a grammar,
//! and what the decoder is given for a line.

pub(crate) mod case_lexicon;
pub(crate) mod faithful_rules;
pub(crate) mod keys;
pub(crate) mod names;
pub(crate) mod processing;
pub(crate) mod unknown_words;
