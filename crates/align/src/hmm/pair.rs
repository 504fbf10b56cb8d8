//! A sentence pair and the state of its chain: the origin of every word of both sides.

use hiero_corpus::{MAX_TRAINING_WORDS, ParallelCorpus, WordId};

use super::Both;
use crate::Link;
use crate::direction::Position;

/// The words of a pair that training does not skip.
pub(super) type Pair<'a> = Both<&'a [WordId]>;

/// The position on the other side that a word comes from, or none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin(Position);
const _: () = assert!(MAX_TRAINING_WORDS < Position::MAX as usize);

impl Origin {
    pub const NULL: Self = Self(Position::MAX);

    pub fn at(position: usize) -> Self {
        Self(position as Position)
    }

    pub fn position(self) -> Option<usize> {
        (self != Self::NULL).then_some(self.0.into())
    }
}

/// Divides the origins of a pair, which are stored source side first.
pub(super) fn sides<'a>(pair: Pair, origins: &'a [Origin]) -> Both<&'a [Origin]> {
    origins.split_at(pair[0].len()).into()
}

/// For each source word of a corpus, the target word that is spelled the same.
pub(super) struct Twins(Vec<Option<WordId>>);

impl Twins {
    pub fn new(corpus: &ParallelCorpus) -> Self {
        let (source, target) = (corpus.source().vocabulary(), corpus.target().vocabulary());
        Self(source.iter().map(|word| target.id(word)).collect())
    }

    /// The links between the twins in a pair of that corpus.
    pub fn links(&self, [source, target]: Pair) -> impl Iterator<Item = Link> {
        let twins =
            source.iter().zip(0..).filter_map(|(word, at)| Some((self.0[word.index()]?, at)));
        twins.flat_map(move |(twin, source)| {
            let found = target.iter().zip(0..).filter(move |&(&word, _)| word == twin);
            found.map(move |(_, target)| Link { source, target })
        })
    }
}
