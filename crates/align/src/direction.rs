//! The two ways to model a pair. Models speak of a *given* side and a *generated* one, and each
//! generated word comes from one given word or from none.

use hiero_corpus::{Corpus, MAX_TRAINING_WORDS, ParallelCorpus};

use crate::Link;

/// A word's position in a training pair, or the length of a side.
pub(crate) type Position = u8;
const _: () = assert!(MAX_TRAINING_WORDS <= Position::MAX as usize);

/// Which side generates the other.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    /// The source generates the target.
    Forward,
    /// The target generates the source.
    Backward,
}

impl Direction {
    /// The given side of `corpus`, and the generated one.
    pub fn sides(self, corpus: &ParallelCorpus) -> (&Corpus, &Corpus) {
        match self {
            Self::Forward => (corpus.source(), corpus.target()),
            Self::Backward => (corpus.target(), corpus.source()),
        }
    }

    /// The link between a given word and a generated one.
    pub fn link(self, given: Position, generated: Position) -> Link {
        match self {
            Self::Forward => Link { source: given.into(), target: generated.into() },
            Self::Backward => Link { source: generated.into(), target: given.into() },
        }
    }
}
