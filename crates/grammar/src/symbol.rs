//! The symbols that a rule's source side is made of.

use hiero_corpus::WordId;

/// A terminal or a nonterminal of a rule's source side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A source word.
    Word(WordId),
    /// The nonterminal X.
    Gap,
}

impl Symbol {
    /// The word, or `None` for a gap.
    #[inline]
    pub fn word(self) -> Option<WordId> {
        match self {
            Self::Word(word) => Some(word),
            Self::Gap => None,
        }
    }
}
