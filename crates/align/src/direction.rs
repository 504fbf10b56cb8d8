//! The two directions in which a model can explain a sentence pair.
//!
//! A model of P(f | e) is *given* the sentence e and *generates* the sentence f. Each generated
//! word is aligned to one given word or to NULL. The models use these two terms, because "source"
//! and "target" always mean the sides of the corpus.

use hiero_corpus::{Corpus, MAX_TRAINING_WORDS, ParallelCorpus};

use crate::alignment::Link;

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
    /// Returns the given side of `corpus` and then the generated side.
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
