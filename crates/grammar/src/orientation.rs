//! Orientation: which neighbours of a rule's words are still untranslated when its target begins.
//!
//! It is counted for each rule, and for each source word at or next to the edge of a phrase.

use std::sync::atomic::{AtomicU32, Ordering};

use bytemuck::{Pod, Zeroable};
use hiero_corpus::WordId;
use serde::{Deserialize, Serialize};

/// The neighbours that are left to translate, in target order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    /// Neither.
    Closed,
    /// The left one alone.
    Left,
    /// The right one alone, as in monotone translation.
    Right,
    /// Both, the left one first.
    LeftThenRight,
    /// Both, the right one first.
    RightThenLeft,
}

impl Orientation {
    /// All orientations, each at its own number.
    pub const ALL: [Self; 5] =
        [Self::Closed, Self::Left, Self::Right, Self::LeftThenRight, Self::RightThenLeft];

    /// The orientation of neighbours that are translated at these later times, or already (`None`).
    #[inline]
    pub fn of(left: Option<usize>, right: Option<usize>) -> Self {
        match (left, right) {
            (None, None) => Self::Closed,
            (Some(_), None) => Self::Left,
            (None, Some(_)) => Self::Right,
            (Some(left), Some(right)) if left <= right => Self::LeftThenRight,
            (Some(_), Some(_)) => Self::RightThenLeft,
        }
    }
}

/// Occurrences, indexed by [`Orientation`].
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize,
)]
#[repr(transparent)]
pub struct OrientationCounts(pub [u32; 5]);

impl OrientationCounts {
    /// The occurrences in any orientation.
    pub fn total(&self) -> u64 {
        self.0.iter().copied().map(u64::from).sum()
    }

    /// Adds `other`. Saturation keeps the sum independent of order.
    pub fn add(&mut self, other: &Self) {
        for (count, &more) in self.0.iter_mut().zip(&other.0) {
            *count = count.saturating_add(more);
        }
    }
}

/// Where a word stands in relation to a phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// Just before it.
    Before,
    /// Its first word.
    First,
    /// Its last word.
    Last,
    /// Just after it.
    After,
}

/// One word's counts, indexed by [`Boundary`].
pub(crate) type BoundaryCounts = [OrientationCounts; 4];

/// The [`BoundaryCounts`] of every source word, which all threads add to.
pub(crate) struct BoundaryTable(Vec<[[AtomicU32; 5]; 4]>);

impl BoundaryTable {
    pub fn new(words: usize) -> Self {
        Self(std::iter::repeat_with(Default::default).take(words).collect())
    }

    pub fn add(&self, word: WordId, counts: &BoundaryCounts) {
        let totals = self.0[word.index()].as_flattened();
        for (total, &more) in totals.iter().zip(counts.iter().flat_map(|counts| &counts.0)) {
            if more > 0 {
                total.update(Ordering::Relaxed, Ordering::Relaxed, |total| {
                    total.saturating_add(more)
                });
            }
        }
    }

    pub fn finish(self) -> Vec<BoundaryCounts> {
        let counts = |row: [AtomicU32; 5]| OrientationCounts(row.map(AtomicU32::into_inner));
        self.0.into_iter().map(|word| word.map(counts)).collect()
    }
}
