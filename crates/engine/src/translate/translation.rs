//! What a call returns for each line.

use std::ops::Range;

/// The translation of one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Translation {
    /// The best translation.
    pub text: String,
    /// The model's score for it. Higher is better, and it compares only with those of its
    /// alternatives.
    pub score: f32,
    /// Its word alignment, in the order of the input. A Transformer alone gives none.
    pub links: Vec<Link>,
    /// The bytes in the input of the words that the statistical system could not translate.
    pub unknown_words: Vec<Range<usize>>,
    /// The next best translations, in order. There are fewer than
    /// [`Options::nbest`](crate::Options::nbest).
    pub alternatives: Vec<Alternative>,
}

/// A translation other than the best.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alternative {
    /// The translation.
    pub text: String,
    /// The model's score for it.
    pub score: f32,
    /// Its word alignment.
    pub links: Vec<Link>,
}

/// A word of the input, and a word of the translation that comes from it. A word may have several
/// links, or none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Link {
    /// The word's bytes in the input, exactly as that was given.
    pub source: Range<usize>,
    /// The word's bytes in the translation's text.
    pub target: Range<usize>,
}
