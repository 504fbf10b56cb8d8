//! *Plain tokens*: the words and punctuation of a text, with no notion of markup or sentences. They
//! are what `hiero tokenize` prints, and what users' word alignments count, so they never change.

pub(crate) mod detokenizer;
pub(crate) mod marks;
pub(crate) mod spacing;
pub(crate) mod split;
pub(crate) mod tokenizer;
