//! Decides which rules of another toolkit can be imported: a rule must be in target normalized
//! form, and within the limits of the table's encoding. In that form, the target side is one or
//! more words followed only by gaps (nonterminals).

use std::fmt;

use super::parser::{ParsedRule, Token, gap_numbers};
use crate::key::MAX_SYMBOLS;
use crate::rule::MAX_GAPS;

/// The reason why import leaves a rule out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rejection {
    /// The rule has a nonterminal other than X, as glue rules and syntactic rules do.
    OtherLabel,
    /// One side has no word.
    NoWord,
    /// A target word follows a gap.
    WordAfterGap,
    /// The rule has more than [`MAX_GAPS`] gaps.
    TooManyGaps,
    /// Two gaps are adjacent in the source.
    AdjacentGaps,
    /// One side has more than [`MAX_SYMBOLS`] symbols.
    TooLong,
    /// An earlier rule has the same two sides.
    Duplicate,
}

/// The text completes a phrase such as "12 with …".
impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherLabel => write!(f, "a nonterminal other than X"),
            Self::NoWord => write!(f, "no word on one side"),
            Self::WordAfterGap => write!(f, "a target word after a gap"),
            Self::TooManyGaps => write!(f, "more than {MAX_GAPS} gaps"),
            Self::AdjacentGaps => write!(f, "adjacent gaps in the source"),
            Self::TooLong => write!(f, "more than {MAX_SYMBOLS} symbols on one side"),
            Self::Duplicate => write!(f, "the sides of an earlier rule"),
        }
    }
}

/// Returns the first reason to reject `rule`. Duplicates are found later, when all rules are read.
pub(super) fn check_rule(rule: &ParsedRule) -> Result<(), Rejection> {
    let ParsedRule { source, target, .. } = rule;
    let is_gap = |token: &Token| matches!(token, Token::Gap(_));
    let gap_count = gap_numbers(source).len();
    let checks = [
        (rule.has_other_label, Rejection::OtherLabel),
        (source.len() == gap_count || target.len() == gap_count, Rejection::NoWord),
        (!target.iter().is_sorted_by_key(is_gap), Rejection::WordAfterGap),
        (gap_count > MAX_GAPS, Rejection::TooManyGaps),
        (source.windows(2).any(|pair| pair.iter().all(is_gap)), Rejection::AdjacentGaps),
        (source.len().max(target.len()) > MAX_SYMBOLS, Rejection::TooLong),
    ];
    checks
        .into_iter()
        .try_for_each(|(fails, rejection)| if fails { Err(rejection) } else { Ok(()) })
}
