//! Which rules of another toolkit are in target normalized form, and fit the store.

use std::fmt;

use super::line::{Token, WrittenRule, gaps};
use crate::MAX_GAPS;
use crate::key::MAX_SYMBOLS;

/// Why a rule is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Misfit {
    /// It has a nonterminal other than X, as glue rules and syntactic ones do.
    Labelled,
    /// A side has no word.
    Wordless,
    /// Its target is not words followed only by gaps.
    WordAfterGap,
    /// It has more gaps than [`MAX_GAPS`].
    TooManyGaps,
    /// Two gaps touch in its source.
    AdjacentGaps,
    /// A side is too long.
    TooLong,
    /// An earlier rule has the same two sides.
    Repeated,
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Labelled => write!(f, "a nonterminal other than X"),
            Self::Wordless => write!(f, "no word on one side"),
            Self::WordAfterGap => write!(f, "a target word after a gap"),
            Self::TooManyGaps => write!(f, "more than {MAX_GAPS} gaps"),
            Self::AdjacentGaps => write!(f, "adjacent gaps in the source"),
            Self::TooLong => write!(f, "more than {MAX_SYMBOLS} symbols on one side"),
            Self::Repeated => write!(f, "the sides of an earlier rule"),
        }
    }
}

/// What is wrong with `rule` itself, if anything.
pub(super) fn misfit(rule: &WrittenRule) -> Option<Misfit> {
    let WrittenRule { source, target, .. } = rule;
    let (is_gap, gaps) = (|token: &Token| matches!(token, Token::Gap(_)), gaps(source).len());
    let faults = [
        (rule.is_labelled, Misfit::Labelled),
        (source.len() == gaps || target.len() == gaps, Misfit::Wordless),
        (!target.iter().is_sorted_by_key(is_gap), Misfit::WordAfterGap),
        (gaps > MAX_GAPS, Misfit::TooManyGaps),
        (source.windows(2).any(|pair| pair.iter().all(is_gap)), Misfit::AdjacentGaps),
        (source.len().max(target.len()) > MAX_SYMBOLS, Misfit::TooLong),
    ];
    faults.into_iter().find_map(|(applies, misfit)| applies.then_some(misfit))
}
