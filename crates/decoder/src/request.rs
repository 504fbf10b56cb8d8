//! What a caller gives the decoder for one line.

use std::ops::Range;

use hiero_nbest::Candidate;
use hiero_tokenize::Constraints;

/// A word to translate.
#[derive(Clone, Copy, Debug)]
pub struct SourceWord<'a> {
    /// The form that is looked up in the grammar.
    pub key: &'a str,
    /// The form that is copied to the output if the grammar has no translation of `key`.
    pub surface: &'a str,
    /// Whether it is copied even if unknown words are dropped, and does not count as one. A number
    /// and a placeholder are literals.
    pub is_literal: bool,
}

/// A line to translate.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// Its words.
    pub words: &'a [SourceWord<'a>],
    /// The positions of its sentences, which are translated apart. With none, it is one sentence.
    pub sentences: &'a [Range<usize>],
    /// What the translation must obey.
    pub constraints: Option<&'a Constraints>,
    /// For each sentence, any translation that must come first. It may have fewer entries.
    pub given: &'a [Option<GivenTranslation>],
}

/// A whole sentence's translation that comes from elsewhere, such as a translation memory.
#[derive(Clone, Debug)]
pub struct GivenTranslation {
    /// The target words, with single spaces between them.
    pub text: String,
    /// The word alignment, as (source, target) positions within the sentence.
    pub links: Vec<(usize, usize)>,
}

impl<'a> Input<'a> {
    /// One sentence, with no constraints.
    pub fn sentence(words: &'a [SourceWord<'a>]) -> Self {
        Self { words, sentences: &[], constraints: None, given: &[] }
    }
}

impl<'a> From<&'a str> for SourceWord<'a> {
    fn from(word: &'a str) -> Self {
        Self { key: word, surface: word, is_literal: false }
    }
}

/// What is wanted of one line.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The most candidates (translations) to return.
    pub nbest: usize,
    /// Whether they come with their derivations.
    pub derivations: bool,
    /// Whether an unknown word is dropped. Otherwise it is copied.
    pub drop_unknown: bool,
}

impl Default for Request {
    fn default() -> Self {
        Self { nbest: 1, derivations: false, drop_unknown: false }
    }
}

/// A second ranking of the N-best list. A long line is searched in segments, and each segment's
/// list is reranked separately.
#[derive(Clone, Copy)]
pub struct Reranking<'a> {
    /// How many of the best candidates are reranked. They are found, with their derivations,
    /// however few were requested.
    pub head: usize,
    /// Takes a segment's words and its whole list, whose derivations count source positions from
    /// the segment's start. It may reorder the first `head` candidates and rewrite any score, and
    /// must leave the scores in descending order.
    pub rerank: &'a dyn Fn(&[SourceWord], &mut [Candidate]),
}
