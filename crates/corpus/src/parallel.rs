//! A parallel corpus. Training skips a pair that has an empty or overlong side, but the pair stays
//! in the corpus, so that indices still match the lines of the files and of their alignments.

use std::fmt;

use hiero_io::{Error, Result};

use crate::{Corpus, WordId, check_pairing};

/// The most words that a side of a training pair may have. Longer pairs are skipped.
pub const MAX_TRAINING_WORDS: usize = 200;

/// Two corpora that pair up line by line, with at least one pair fit for training.
#[derive(Clone, Debug, Hash)]
pub struct ParallelCorpus {
    source: Corpus,
    target: Corpus,
}

impl ParallelCorpus {
    /// Pairs two corpora. Blank lines by which one is longer than the other are left out.
    pub fn new(mut source: Corpus, mut target: Corpus) -> Result<Self> {
        let pairs = check_pairing(source.summary(), target.summary())?;
        source.truncate(pairs);
        target.truncate(pairs);
        let corpus = Self { source, target };
        if (0..corpus.len()).all(|index| corpus.pair(index).is_none()) {
            return Err(Error::Invalid(format!(
                "{} and {} have no pair of lines with 1 to {MAX_TRAINING_WORDS} words on both sides; \
                 they must hold one sentence a line, each ended by LF or CRLF",
                corpus.source.name(),
                corpus.target.name(),
            )));
        }
        Ok(corpus)
    }

    /// The source side, skipped pairs included.
    pub fn source(&self) -> &Corpus {
        &self.source
    }

    /// The target side, skipped pairs included.
    pub fn target(&self) -> &Corpus {
        &self.target
    }

    /// The source and target at `index`, or `None` if training skips them.
    pub fn pair(&self, index: usize) -> Option<(&[WordId], &[WordId])> {
        let (source, target) = (self.source.sentence(index), self.target.sentence(index));
        let fits = |side: &[WordId]| (1..=MAX_TRAINING_WORDS).contains(&side.len());
        (fits(source) && fits(target)).then_some((source, target))
    }

    /// The number of lines, skipped pairs included.
    #[expect(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        self.source.len()
    }

    /// An estimate of the memory that both sides take.
    pub fn bytes_in_memory(&self) -> usize {
        self.source.bytes_in_memory() + self.target.bytes_in_memory()
    }

    /// The pairs that training skips, if there are any.
    pub fn skipped(&self) -> Option<Skipped> {
        let skipped = || (0..self.len()).filter(|&index| self.pair(index).is_none());
        let is_empty = |&index: &usize| {
            self.source.sentence(index).is_empty() || self.target.sentence(index).is_empty()
        };
        let empty = skipped().filter(is_empty).count();
        let first_line = self.source.outline().line(skipped().next()?);
        Some(Skipped { first_line, empty, long: skipped().count() - empty })
    }
}

/// A count of the pairs that training skips. It displays as the warning about them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Skipped {
    /// Pairs with an empty side.
    pub empty: usize,
    /// Pairs with a side of more than [`MAX_TRAINING_WORDS`].
    pub long: usize,
    /// The line of the first skipped pair in the source file, counted from 1.
    pub first_line: usize,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { empty, long, first_line } = self;
        write!(
            f,
            "skipped {} of the training pairs, the first at line {first_line}: \
             {empty} with an empty side, {long} with more than {MAX_TRAINING_WORDS} words",
            empty + long
        )
    }
}
