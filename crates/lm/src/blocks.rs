//! Parallel operations on columns, which are arrays in *scratch space*: memory up to a limit, and
//! disk beyond it.
//!
//! A column is processed in *blocks* of consecutive items, and random access never goes beyond one
//! block. An operation that needs arbitrary indices first sorts them by the block that they fall
//! in. This suits the processor's caches as well as a disk.
//!
//! Many columns consist of consecutive *groups*, such as the n-grams that share a context. These
//! are processed in [`Partition`]s, which never split a group.
//!
//! A [`Grid`] is a table of lists that is written by rows and read by columns. `Grid::column`
//! returns one list from each row, and has nothing to do with a [`Column`].

use std::ops::Range;

use bytemuck::Pod;
use hiero_io::Result;
use hiero_io::scratch::{Column, Grid, Scratch};
use itertools::Itertools;
use rayon::prelude::*;

/// The memory that a thread needs for each item of a block.
const BYTES_PER_ITEM: usize = 128;
/// If memory allows, a block has at least this many items, and a column has at most about
/// `MAX_BLOCKS` blocks.
const MIN_BLOCK_SIZE: usize = 1 << 16;
const MAX_BLOCKS: usize = 256;

/// A range of consecutive groups, and the range of the items that they hold.
pub(crate) struct Partition {
    pub groups: Range<usize>,
    pub items: Range<usize>,
}

/// A block size, and the scratch space in which results are stored.
pub(crate) struct Blocks<'a> {
    pub scratch: &'a Scratch,
    /// The block size is a power of two, so that an index splits into a block and an offset by a
    /// shift and a mask.
    log2_size: u32,
}

impl<'a> Blocks<'a> {
    /// Chooses a block size for columns of up to about this many `items`.
    pub fn new(scratch: &'a Scratch, items: usize) -> Self {
        let size =
            (items / MAX_BLOCKS).max(MIN_BLOCK_SIZE).min(scratch.items_per_thread(BYTES_PER_ITEM));
        Self { scratch, log2_size: size.max(1).ilog2() }
    }

    pub fn size(&self) -> usize {
        1 << self.log2_size
    }

    /// The index range of each block of a column of `len` items.
    pub fn ranges(&self, len: usize) -> Vec<Range<usize>> {
        (0..len).step_by(self.size()).map(|start| start..len.min(start + self.size())).collect()
    }

    /// Calls `make` on each of `jobs` and its index in parallel, and concatenates the results in
    /// order.
    pub fn build<J: Sync, T: Pod + Send>(
        &self,
        jobs: &[J],
        make: impl Fn(usize, &J) -> Result<Vec<T>> + Sync,
    ) -> Result<Column<T>> {
        let chunk = |(number, job)| self.scratch.keep(make(number, job)?);
        jobs.par_iter().enumerate().map(chunk).collect::<Result<Vec<_>>>().map(Column::from)
    }

    /// Calls `make` on the items of `first` and `second` at each index, and keeps the results that
    /// are not `None`.
    pub fn zip_filter_map<A: Pod + Send + Sync, B: Pod + Send + Sync, T: Pod + Send>(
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

    /// Splits groups of these `sizes` into partitions of about one block. A partition that has a
    /// large group can be much larger than a block.
    pub fn partitions(&self, sizes: &Column<u32>) -> Result<Vec<Partition>> {
        let (mut partitions, mut last) = (Vec::new(), Partition { groups: 0..0, items: 0..0 });
        for range in self.ranges(sizes.len()) {
            for &size in &*sizes.read(range)? {
                let Partition { groups, items } = &last;
                if groups.len().max(items.len()) >= self.size() {
                    let next =
                        Partition { groups: groups.end..groups.end, items: items.end..items.end };
                    partitions.push(std::mem::replace(&mut last, next));
                }
                last.groups.end += 1;
                last.items.end += size as usize;
            }
        }
        partitions.push(last);
        Ok(partitions)
    }

    /// Returns `table[index]` for each of `indices`, in order.
    ///
    /// Each block of `table` is read once, and looks up all the indices that fall in it. Each block
    /// of `indices` then merges those values back into its own order.
    pub fn gather<T: Pod + Send + Sync>(
        &self,
        table: &Column<T>,
        indices: &Column<u32>,
    ) -> Result<Column<T>> {
        let offsets = self.offsets_by_block(indices, table.len())?;
        let table_blocks = self.ranges(table.len());
        let values = Grid::new(self.scratch, table_blocks.len(), |number| {
            let block = table.read(table_blocks[number].clone())?;
            let look_up = |offsets: &[u32]| offsets.iter().map(|&at| block[at as usize]).collect();
            Ok(offsets.column(number)?.iter().map(|offsets| look_up(offsets)).collect())
        })?;
        drop(offsets);
        self.build(&self.ranges(indices.len()), |number, range| {
            let values = values.column(number)?;
            let mut values = values.iter().map(|values| values.iter()).collect_vec();
            let next_value = |&index: &u32| values[index as usize >> self.log2_size].next();
            Ok(indices.read(range.clone())?.iter().filter_map(next_value).copied().collect())
        })
    }

    /// Counts how often each index below `len` occurs in `indices`.
    pub fn count_occurrences(&self, indices: &Column<u32>, len: usize) -> Result<Column<u32>> {
        let all_offsets = self.offsets_by_block(indices, len)?;
        self.build(&self.ranges(len), |number, range| {
            let mut counts = vec![0; range.len()];
            for offsets in all_offsets.column(number)? {
                offsets.iter().for_each(|&at| counts[at as usize] += 1);
            }
            Ok(counts)
        })
    }

    /// Sorts `indices` by the block that they point to, in a column of `len` items. The grid's cell
    /// (r, c) lists, in order, the offsets into block c of the indices in block r.
    fn offsets_by_block(&self, indices: &Column<u32>, len: usize) -> Result<Grid<u32>> {
        let ranges = self.ranges(indices.len());
        Grid::new(self.scratch, ranges.len(), |number| {
            let mut lists = vec![Vec::new(); len.div_ceil(self.size())];
            for &index in &*indices.read(ranges[number].clone())? {
                lists[index as usize >> self.log2_size].push(index & (self.size() - 1) as u32);
            }
            Ok(lists)
        })
    }
}

/// Yields the item range of each group. The sizes [2, 0, 3] give 0..2, 2..2 and 2..5.
pub(crate) fn group_ranges(sizes: &[u32]) -> impl Iterator<Item = Range<usize>> {
    sizes.iter().scan(0, |end, &size| {
        *end += size as usize;
        Some(*end - size as usize..*end)
    })
}
