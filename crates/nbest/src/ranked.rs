//! The entry of every heap and sorted list in a search.

use std::marker::PhantomData;

use index_vec::Idx;

/// A score and the index of an item, packed into one integer. The higher score is the greater, and
/// of equal scores the smaller index. Heaps of these compare fast and always break ties alike.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ranked<I>(u64, PhantomData<I>);

impl<I: Idx> Ranked<I> {
    /// The `index` must fit in 32 bits.
    #[inline]
    pub fn new(score: f32, index: I) -> Self {
        // These bits, read as an integer, have the order of the floats.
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
