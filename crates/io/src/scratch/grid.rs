//! A table of lists that is written by rows and read by columns. This is how data too large for
//! memory is regrouped: each batch deals its items to hands, and each hand is then taken alone.

use std::borrow::Cow;

use bytemuck::Pod;
use rayon::prelude::*;

use super::{Chunk, Scratch};
use crate::Result;

/// For each row, its lists one after another, and where each ends.
pub struct Grid<T>(Vec<(Chunk<T>, Vec<u32>)>);

impl<T: Pod + Send + Sync> Grid<T> {
    /// Makes so many `rows` on all threads. Each has as many lists as the others.
    pub fn new(
        scratch: &Scratch,
        rows: usize,
        make: impl Fn(usize) -> Result<Vec<Vec<T>>> + Sync,
    ) -> Result<Self> {
        Self::with_extras(scratch, rows, |number| Ok((make(number)?, ()))).map(|made| made.0)
    }

    /// The same, where making a row gives something more.
    pub fn with_extras<X: Send>(
        scratch: &Scratch,
        rows: usize,
        make: impl Fn(usize) -> Result<(Vec<Vec<T>>, X)> + Sync,
    ) -> Result<(Self, Vec<X>)> {
        let row = |number| {
            let (lists, extra) = make(number)?;
            let ends = lists.iter().scan(0, |end, list| {
                *end += list.len();
                Some(u32::try_from(*end).expect("a row is what one thread works on"))
            });
            Ok(((scratch.keep(lists.concat())?, ends.collect()), extra))
        };
        let (rows, extras) = (0..rows).into_par_iter().map(row).collect::<Result<_>>()?;
        Ok((Self(rows), extras))
    }

    /// The list that each row has at `index`.
    pub fn column(&self, index: usize) -> Result<Vec<Cow<'_, [T]>>> {
        let start = |ends: &[u32]| index.checked_sub(1).map_or(0, |before| ends[before] as usize);
        self.0.iter().map(|(items, ends)| items.read(start(ends)..ends[index] as usize)).collect()
    }
}
