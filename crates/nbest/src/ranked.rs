//! A sort key that packs a score and an index, for the heaps and sorted lists of a search.

use std::marker::PhantomData;

use index_vec::Idx;

/// A score in the high 32 bits, and an item's inverted index in the low 32 bits.
///
/// A higher score compares greater, and among equal scores a smaller index does. So one integer
/// comparison orders two items, and ties are always broken in the same way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ranked<I>(u64, PhantomData<I>);

impl<I: Idx> Ranked<I> {
    /// The `index` must fit in 32 bits.
    #[inline]
    pub fn new(score: f32, index: I) -> Self {
        // Setting the sign bit of a positive float, and inverting a negative one, gives integers
        // that sort as the floats do.
        let bits = score.to_bits();
        let ordered = if bits >> 31 == 0 { bits | 1 << 31 } else { !bits };
        Self(u64::from(ordered) << 32 | u64::from(!(index.index() as u32)), PhantomData)
    }

    /// The score.
    #[inline]
    pub fn score(self) -> f32 {
        let ordered = (self.0 >> 32) as u32;
        f32::from_bits(if ordered >> 31 == 1 { ordered & !(1 << 31) } else { !ordered })
    }

    /// The item's index.
    #[inline]
    pub fn index(self) -> I {
        I::from_usize(!(self.0 as u32) as usize)
    }
}
