//! The counts of the lexicalized reordering model.
//!
//! A rule's neighbours are the source words just left and right of its own words. Its orientation
//! is which of them are still untranslated when its target begins, and in what order they follow.
//! In `hat es gelesen / has read it`, the phrase `es / it` is [`Orientation::Closed`], since both
//! neighbours are translated before it. `gelesen / read` is [`Orientation::Left`].
//!
//! Orientations are counted for each rule, and for each source word at a [`Boundary`] of a phrase.

use std::ops::{Index, IndexMut};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// Which neighbours of a rule are still untranslated, in the order in which they will be
/// translated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    /// Both neighbours are translated already.
    Closed,
    /// Only the left neighbour is untranslated.
    Left,
    /// Only the right neighbour is untranslated, as in monotone translation.
    Right,
    /// Both are untranslated, and the left neighbour comes first.
    LeftThenRight,
    /// Both are untranslated, and the right neighbour comes first.
    RightThenLeft,
}

impl Orientation {
    /// All orientations, in the order of their discriminants.
    pub const ALL: [Self; 5] =
        [Self::Closed, Self::Left, Self::Right, Self::LeftThenRight, Self::RightThenLeft];

    /// `left` and `right` are the positions in target order at which the neighbours will be
    /// translated. `None` is a neighbour that is translated already, or does not exist.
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

/// A value for each orientation.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct PerOrientation<T>([T; Orientation::ALL.len()]);

impl<T> PerOrientation<T> {
    /// Calls `value` for each orientation.
    #[inline]
    pub fn from_fn(value: impl FnMut(Orientation) -> T) -> Self {
        Self(Orientation::ALL.map(value))
    }

    /// Applies `change` to each value.
    #[inline]
    pub fn map<U>(self, change: impl FnMut(T) -> U) -> PerOrientation<U> {
        PerOrientation(self.0.map(change))
    }

    /// The values, in the order of [`Orientation::ALL`].
    pub fn values(self) -> impl Iterator<Item = T> {
        self.0.into_iter()
    }
}

impl<T> Index<Orientation> for PerOrientation<T> {
    type Output = T;

    #[inline]
    fn index(&self, orientation: Orientation) -> &T {
        &self.0[orientation as usize]
    }
}

impl<T> IndexMut<Orientation> for PerOrientation<T> {
    #[inline]
    fn index_mut(&mut self, orientation: Orientation) -> &mut T {
        &mut self.0[orientation as usize]
    }
}

/// Numbers of occurrences, indexed by [`Orientation`].
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize,
)]
#[repr(transparent)]
pub struct OrientationCounts(pub [u32; 5]);

impl OrientationCounts {
    /// The sum over all orientations.
    pub fn total(&self) -> u64 {
        self.0.iter().copied().map(u64::from).sum()
    }

    #[inline]
    pub(crate) fn increment(&mut self, orientation: Orientation) {
        self.0[orientation as usize] += 1;
    }

    /// Adds `other`. The counts saturate, so even a sum that overflows does not depend on its
    /// order.
    pub fn add(&mut self, other: &Self) {
        for (count, &more) in self.0.iter_mut().zip(&other.0) {
            *count = count.saturating_add(more);
        }
    }
}

/// The position of a source word relative to a phrase.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// The word just before the phrase.
    Before,
    /// The phrase's first word.
    First,
    /// The phrase's last word.
    Last,
    /// The word just after the phrase.
    After,
}

/// The orientations of the phrases around one word, indexed by [`Boundary`].
pub(crate) type BoundaryCounts = [OrientationCounts; 4];
