//! The states and arcs of the back-off automaton, in whichever encoding it is stored.
//!
//! A state's number is the address of its own arcs. A state that takes several units of its table is
//! a hash table of them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::LmWord;

/// Everything that a language model needs to know about the words so far. Equal states give equal
/// scores to every continuation, so a search may recombine them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct LmState(pub u32);

impl LmState {
    /// The state of the empty context, in which words get their unigram probabilities.
    pub const EMPTY: Self = Self(0);

    /// The state that occupies `size` units of a table, starting at `first`.
    ///
    /// `size` is a power of two that divides `first`, so it can be recovered as the lowest set bit.
    /// For example, the units 8..12 have the number 2 × 8 + 4 = 0b10100.
    pub(crate) fn of_units(first: usize, size: usize) -> Self {
        Self((2 * first + size) as u32)
    }

    /// The inverse of [`Self::of_units`].
    #[inline]
    pub(crate) fn units(self) -> Range<usize> {
        let number = self.0 as usize;
        let size = number & number.wrapping_neg();
        let first = (number - size) / 2;
        first..first + size
    }
}

/// A move to another state, on a word or by backing off, with its log10 weight.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Transition {
    pub score: f32,
    pub next: LmState,
}

/// An arc of the automaton: the transition that a state makes on `word`.
#[derive(Clone, Copy)]
pub(crate) struct WordArc {
    pub word: LmWord,
    pub transition: Transition,
}

/// Returns the bucket to try for `word` at this `attempt`, counted from 0.
#[inline]
pub(crate) fn probe(buckets: &Range<usize>, word: LmWord, attempt: usize) -> usize {
    let size = buckets.end - buckets.start;
    // Fibonacci hashing: the constant is 2³² divided by the golden ratio, and the product's top
    // bits choose the bucket.
    let home = (u64::from(word.0.wrapping_mul(0x9e37_79b9)) * size as u64) >> 32;
    buckets.start + ((home as usize + attempt) & (size - 1))
}
