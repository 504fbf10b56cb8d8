//! What a caller gives the decoder for one line.

use hiero_nbest::Candidate;

/// A word to translate.
#[derive(Clone, Copy, Debug)]
pub struct SourceWord<'a> {
    /// The form that is looked up in the grammar.
    pub key: &'a str,
    /// The form that is copied if there is no rule for it.
    pub surface: &'a str,
}

impl<'a> From<&'a str> for SourceWord<'a> {
    fn from(word: &'a str) -> Self {
        Self { key: word, surface: word }
    }
}

/// What is wanted of one line.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The most candidates.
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

/// A second ranking of the N-best list. A long line is searched in segments, and each has its own.
#[derive(Clone, Copy)]
pub struct Reranking<'a> {
    /// How many of the best candidates are reranked. They are found, with their derivations,
    /// however few were requested.
    pub head: usize,
    /// Takes a segment's words and its whole list, in which positions are those in the segment. It may
    /// reorder the head and rewrite any score, and must leave the scores in descending order.
    pub rerank: &'a dyn Fn(&[SourceWord], &mut [Candidate]),
}
