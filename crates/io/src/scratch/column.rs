//! A *column* is a long array that is stored as a sequence of *chunks*: immutable arrays, each of
//! which is in memory or has been spilled to disk.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use bytemuck::Pod;

use super::chunk::Chunk;
use crate::Result;

/// An array of any length, which can only be appended to.
pub struct Column<T> {
    chunks: Vec<Chunk<T>>,
    /// The index just past each chunk's last item. Chunks of 2 and 3 items give `[2, 5]`.
    ends: Vec<usize>,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), ends: Vec::new() }
    }
}

impl<T: Pod> From<Vec<Chunk<T>>> for Column<T> {
    fn from(chunks: Vec<Chunk<T>>) -> Self {
        let mut column = Self::default();
        chunks.into_iter().for_each(|chunk| column.push(chunk));
        column
    }
}

impl<T: Pod> Column<T> {
    /// Appends `chunk`.
    pub fn push(&mut self, chunk: Chunk<T>) {
        self.ends.push(self.len() + chunk.len());
        self.chunks.push(chunk);
    }

    /// The number of items.
    #[expect(clippy::len_without_is_empty, reason = "no caller needs it")]
    pub fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// The items in `range`, which must be within bounds. They are borrowed if they all lie in one
    /// chunk in memory.
    pub fn read(&self, range: Range<usize>) -> Result<Cow<'_, [T]>> {
        let first = self.ends.partition_point(|&end| end <= range.start);
        let mut items = Cow::default();
        for (chunk, &end) in self.chunks[first..].iter().zip(&self.ends[first..]) {
            let start = end - chunk.len();
            if start >= range.end {
                break;
            }
            let overlap = chunk.read(range.start.max(start) - start..range.end.min(end) - start)?;
            if start <= range.start {
                items = overlap;
            } else {
                items.to_mut().extend_from_slice(&overlap);
            }
        }
        Ok(items)
    }

    /// Writes the items' bytes, and frees each chunk once it is written.
    pub fn drain_to(self, out: &mut impl Write) -> io::Result<()> {
        self.chunks
            .into_iter()
            .try_for_each(|chunk| out.write_all(bytemuck::cast_slice(&chunk.read_all()?)))
    }
}
