//! What a call returns for each line.

use std::ops::Range;

/// The translation of one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Translation {
    /// The best translation.
    pub text: String,
    /// The model's score of `text`. Higher is better. It can be compared only with the scores of
    /// this line's alternatives.
    pub score: f32,
    /// The word alignment of `text`, sorted by position in the input. It is empty if
    /// [`Options::links`](crate::Options::links) is off.
    pub links: Vec<Link>,
    /// The byte ranges, in the input, of the words that the statistical system could not translate.
    /// It is empty if `links` are off, or if the model is only a Transformer.
    pub unknown_words: Vec<Range<usize>>,
    /// The next best translations, the best first. With `text`, there are at most
    /// [`Options::nbest`](crate::Options::nbest).
    pub alternatives: Vec<Alternative>,
    /// Whether a Transformer reached its limit on length in one of the sentences, which is then cut
    /// short. The limit is twice the sentence's subwords, plus 10.
    pub is_truncated: bool,
    /// The parts of the input whose translation in `text` is from the translation memory, in order.
    pub memory: Vec<MemoryMatch>,
}

/// A sentence or a whole line that was not translated anew, since the model has its translation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryMatch {
    /// Its byte range in the input line.
    pub source: Range<usize>,
    /// Where its translation is from.
    pub origin: MemoryOrigin,
}

/// Where a remembered translation is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MemoryOrigin {
    /// The training text, in which it is the sentence's usual translation.
    Corpus,
    /// A pair that was [learned](crate::Engine::learn).
    Learned,
}

impl MemoryOrigin {
    /// Its name in JSON: `corpus` or `learned`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Corpus => "corpus",
            Self::Learned => "learned",
        }
    }
}

/// An entry of a line's N-best list other than the best.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alternative {
    /// The translated text.
    pub text: String,
    /// The model's score, as in [`Translation::score`].
    pub score: f32,
    /// The word alignment, as in [`Translation::links`].
    pub links: Vec<Link>,
}

/// One point of a word alignment: a word of the input, and a word of the translation that comes
/// from it. A word may have several links, or none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Link {
    /// The source word's byte range in the input line, exactly as that line was given.
    pub source: Range<usize>,
    /// The target word's byte range in the translation's `text`.
    pub target: Range<usize>,
}
