//! The entry of every heap and sorted list in the search.

/// Packs a score and a number into one integer that orders by score, and then by the smaller
/// number. Heaps of these compare fast and break ties the same way everywhere.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ranked(u64);

impl Ranked {
    #[inline]
    pub fn new(score: f32, item: usize) -> Self {
        let bits = score.to_bits();
        let ordered = if bits >> 31 == 0 { bits | 1 << 31 } else { !bits };
        Self(u64::from(ordered) << 32 | u64::from(!(item as u32)))
    }

    #[inline]
    pub fn score(self) -> f32 {
        let ordered = (self.0 >> 32) as u32;
        f32::from_bits(if ordered >> 31 == 1 { ordered & !(1 << 31) } else { !ordered })
    }

    #[inline]
    pub fn item(self) -> usize {
        !(self.0 as u32) as usize
    }
}
