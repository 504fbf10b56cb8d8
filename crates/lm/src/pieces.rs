//! Work on columns, a piece at a time and on all threads.
//!
//! Nothing here reaches at random beyond one piece. Indices are first dealt to the pieces that they
//! fall in, which suits the caches as it suits a disk.

use std::ops::Range;

use bytemuck::Pod;
use hiero_io::Result;
use hiero_io::scratch::{Column, Grid, Scratch};
use itertools::Itertools;
use rayon::prelude::*;

/// The memory that a thread needs for each item of a piece.
const BYTES_PER_ITEM: usize = 128;
/// Memory allowing, a piece has at least so many items, and a column about so many pieces at most.
const ITEMS: usize = 1 << 16;
const PIECES: usize = 256;

/// Consecutive groups, and the items that they hold.
pub(crate) struct Window {
    pub groups: Range<usize>,
    pub items: Range<usize>,
}

pub(crate) struct Pieces<'a> {
    pub scratch: &'a Scratch,
    /// A piece has two to this power of items.
    bits: u32,
}

impl<'a> Pieces<'a> {
    /// For columns of up to about `items`.
    pub fn new(scratch: &'a Scratch, items: usize) -> Self {
        let size = (items / PIECES).max(ITEMS).min(scratch.items_per_thread(BYTES_PER_ITEM));
        Self { scratch, bits: size.max(1).ilog2() }
    }

    pub fn size(&self) -> usize {
        1 << self.bits
    }

    /// The pieces of a column of `len` items.
    pub fn ranges(&self, len: usize) -> Vec<Range<usize>> {
        (0..len).step_by(self.size()).map(|start| start..len.min(start + self.size())).collect()
    }

    /// The column of what `make` gives for each of `jobs`.
    pub fn build<J: Sync, T: Pod + Send>(
        &self,
        jobs: &[J],
        make: impl Fn(usize, &J) -> Result<Vec<T>> + Sync,
    ) -> Result<Column<T>> {
        let chunk = |(number, job)| self.scratch.keep(make(number, job)?);
        jobs.par_iter().enumerate().map(chunk).collect::<Result<Vec<_>>>().map(Column::from)
    }

    /// The column of what `make` gives for the items of `first` and `second` at each index.
    pub fn zip<A: Pod + Send + Sync, B: Pod + Send + Sync, T: Pod + Send>(
        &self,
        first: &Column<A>,
        second: &Column<B>,
        make: impl Fn(A, B) -> Option<T> + Sync,
    ) -> Result<Column<T>> {
        self.build(&self.ranges(first.len()), |_, range| {
            let (first, second) = (first.read(range.clone())?, second.read(range.clone())?);
            Ok(first.iter().zip(&*second).filter_map(|(&a, &b)| make(a, b)).collect())
        })
    }

    /// Cuts groups of these `sizes` into windows of about a piece. A large group is not cut.
    pub fn windows(&self, sizes: &Column<u32>) -> Result<Vec<Window>> {
        let (mut windows, mut last) = (Vec::new(), Window { groups: 0..0, items: 0..0 });
        for range in self.ranges(sizes.len()) {
            for &size in &*sizes.read(range)? {
                let Window { groups, items } = &last;
                if groups.len().max(items.len()) >= self.size() {
                    let next =
                        Window { groups: groups.end..groups.end, items: items.end..items.end };
                    windows.push(std::mem::replace(&mut last, next));
                }
                last.groups.end += 1;
                last.items.end += size as usize;
            }
        }
        windows.push(last);
        Ok(windows)
    }

    /// The items of `table` at `indices`.
    pub fn gather<T: Pod + Send + Sync>(
        &self,
        table: &Column<T>,
        indices: &Column<u32>,
    ) -> Result<Column<T>> {
        let (asked, hands) = (self.deal(indices, table.len())?, self.ranges(table.len()));
        let answers = Grid::new(self.scratch, hands.len(), |hand| {
            let piece = table.read(hands[hand].clone())?;
            let answer = |places: &[u32]| places.iter().map(|&at| piece[at as usize]).collect();
            Ok(asked.column(hand)?.iter().map(|places| answer(places)).collect())
        })?;
        drop(asked);
        self.build(&self.ranges(indices.len()), |number, range| {
            let answers = answers.column(number)?;
            let mut answers = answers.iter().map(|answers| answers.iter()).collect_vec();
            let answer = |&index: &u32| answers[index as usize >> self.bits].next();
            Ok(indices.read(range.clone())?.iter().filter_map(answer).copied().collect())
        })
    }

    /// How often each index below `len` occurs in `indices`.
    pub fn tally(&self, indices: &Column<u32>, len: usize) -> Result<Column<u32>> {
        let dealt = self.deal(indices, len)?;
        self.build(&self.ranges(len), |hand, range| {
            let mut counts = vec![0; range.len()];
            for places in dealt.column(hand)? {
                places.iter().for_each(|&at| counts[at as usize] += 1);
            }
            Ok(counts)
        })
    }

    /// For each piece of `indices`, their places in each piece of a column of `len` items.
    fn deal(&self, indices: &Column<u32>, len: usize) -> Result<Grid<u32>> {
        let ranges = self.ranges(indices.len());
        Grid::new(self.scratch, ranges.len(), |number| {
            let mut hands = vec![Vec::new(); len.div_ceil(self.size())];
            for &index in &*indices.read(ranges[number].clone())? {
                hands[index as usize >> self.bits].push(index & (self.size() - 1) as u32);
            }
            Ok(hands)
        })
    }
}

/// The places, among all their items, of groups of these `sizes`.
pub(crate) fn spans(sizes: &[u32]) -> impl Iterator<Item = Range<usize>> {
    sizes.iter().scan(0, |end, &size| {
        *end += size as usize;
        Some(*end - size as usize..*end)
    })
}
