//! Indices for the two sides of a parallel corpus. The side opposite `side` is `1 - side`.
//!
//! A value that belongs to a direction is stored under the side that the direction *generates*. For
//! example, `links[TARGET]` holds the links of the source-to-target model, which has at most one
//! for each target word.

/// One value for each side, indexed by [`SOURCE`] and [`TARGET`].
pub(crate) type PerSide<T> = [T; 2];

pub(crate) const SOURCE: usize = 0;
pub(crate) const TARGET: usize = 1;
