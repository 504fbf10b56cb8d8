//! Hash or range partitioning of data that may be too large for memory, as in MapReduce's shuffle.
//!
//! A [`Grid`] is a table of lists that is written by rows and read by columns. A row comes from one
//! block of the input, and has a list of that block's items for each partition. A column is thus
//! one whole partition, which can be processed alone. For numbers partitioned into even and odd:
//!
//! ```text
//!                  column 0   column 1
//! block 4 7 2  ->  [4, 2]     [7]
//! block 5 8    ->  [8]        [5]
//! ```
//!
//! A second grid, with a row for each partition and a column for each block, takes results back to
//! the blocks.

use std::borrow::Cow;

use bytemuck::Pod;
use rayon::prelude::*;

use super::chunk::Chunk;
use super::space::Scratch;
use crate::Result;

/// A table of lists that is written by rows and read by columns.
pub struct Grid<T> {
    rows: Vec<Row<T>>,
}

struct Row<T> {
    /// The row's lists, concatenated.
    items: Chunk<T>,
    /// The index just past each list's last item.
    ends: Vec<u32>,
}

impl<T: Pod> Row<T> {
    fn new(scratch: &Scratch, lists: &[Vec<T>]) -> Result<Self> {
        let ends = lists.iter().scan(0, |end, list| {
            *end += list.len();
            Some(u32::try_from(*end).expect("a row is what one thread works on"))
        });
        Ok(Self { items: scratch.keep(lists.concat())?, ends: ends.collect() })
    }

    fn list(&self, index: usize) -> Result<Cow<'_, [T]>> {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize);
        self.items.read(start..self.ends[index] as usize)
    }
}

impl<T: Pod + Send + Sync> Grid<T> {
    /// Builds `row_count` rows in parallel. `make_row` is given a row's index, and must return the
    /// same number of lists for every row.
    pub fn new(
        scratch: &Scratch,
        row_count: usize,
        make_row: impl Fn(usize) -> Result<Vec<Vec<T>>> + Sync,
    ) -> Result<Self> {
        let (grid, _) = Self::with_extras(scratch, row_count, |index| Ok((make_row(index)?, ())))?;
        Ok(grid)
    }

    /// Like [`Self::new`], but `make_row` also returns an extra value. Those values are returned in
    /// the order of the rows.
    pub fn with_extras<X: Send>(
        scratch: &Scratch,
        row_count: usize,
        make_row: impl Fn(usize) -> Result<(Vec<Vec<T>>, X)> + Sync,
    ) -> Result<(Self, Vec<X>)> {
        let row_and_extra = |index| {
            let (lists, extra) = make_row(index)?;
            Ok((Row::new(scratch, &lists)?, extra))
        };
        let (rows, extras) =
            (0..row_count).into_par_iter().map(row_and_extra).collect::<Result<_>>()?;
        Ok((Self { rows }, extras))
    }

    /// One partition: the list at `index` of each row, in the order of the rows.
    pub fn column(&self, index: usize) -> Result<Vec<Cow<'_, [T]>>> {
        self.rows.iter().map(|row| row.list(index)).collect()
    }
}
