//! A sentence pair and its alignment variables.
//!
//! Every word of both sides has one variable, since both directions are sampled together. A pair's
//! variables are stored in one slice, with those of the source words first.

use hiero_corpus::{MAX_TRAINING_WORDS, ParallelCorpus, WordId};

use crate::alignment::Link;
use crate::direction::Position;
use crate::side::{PerSide, SOURCE};

/// The words of a pair. Each side has from 1 to [`MAX_TRAINING_WORDS`].
pub(super) type Pair<'a> = PerSide<&'a [WordId]>;

/// A word's alignment variable, aⱼ in Brown et al. (1993): the position in the other sentence that
/// it is aligned to, counted from 0, or NULL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct AlignedPosition(Position);
const _: () = assert!(MAX_TRAINING_WORDS < Position::MAX as usize);

impl AlignedPosition {
    pub const NULL: Self = Self(Position::MAX);

    pub fn at(position: usize) -> Self {
        Self(position as Position)
    }

    pub fn position(self) -> Option<usize> {
        (self != Self::NULL).then_some(self.0.into())
    }
}

/// Splits a pair's alignment variables into those of the source and of the target words.
pub(super) fn split_sides<'a>(
    pair: Pair,
    aligned_positions: &'a [AlignedPosition],
) -> PerSide<&'a [AlignedPosition]> {
    aligned_positions.split_at(pair[SOURCE].len()).into()
}

/// For each source word of a corpus, the target word that is spelled the same, if there is one.
pub(super) struct IdenticalWords(Vec<Option<WordId>>);

impl IdenticalWords {
    pub fn new(corpus: &ParallelCorpus) -> Self {
        let (source, target) = (corpus.source().vocabulary(), corpus.target().vocabulary());
        Self(source.iter().map(|word| target.id(word)).collect())
    }

    /// Yields a link for every two identically spelled words in a pair of that corpus.
    pub fn links(&self, [source, target]: Pair) -> impl Iterator<Item = Link> {
        let candidates =
            source.iter().zip(0..).filter_map(|(word, at)| Some((self.0[word.index()]?, at)));
        candidates.flat_map(move |(identical_word, source)| {
            let found = target.iter().zip(0..).filter(move |&(&word, _)| word == identical_word);
            found.map(move |(_, target)| Link { source, target })
        })
    }
}
