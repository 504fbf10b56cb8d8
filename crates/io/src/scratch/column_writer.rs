//! Builds a [`Column`] of bytes through [`Write`]. A column is one long array in *chunks*, each of
//! which [`Scratch`] keeps in memory or spills to disk, so the output may exceed the memory limit.

use std::io::{self, Write};

use super::column::Column;
use super::space::Scratch;

/// The bytes that a [`ColumnWriter`] gathers into one chunk.
const CHUNK_BYTES: usize = 1 << 18;

/// Makes a column of the bytes that are written to it.
pub struct ColumnWriter {
    scratch: Scratch,
    column: Column<u8>,
    pending: Vec<u8>,
}

impl ColumnWriter {
    /// A writer that keeps its chunks in `scratch`.
    pub fn new(scratch: &Scratch) -> Self {
        Self { scratch: scratch.clone(), column: Column::default(), pending: Vec::new() }
    }

    /// The column of all the bytes that were written.
    pub fn finish(mut self) -> io::Result<Column<u8>> {
        self.flush().map(|()| self.column)
    }
}

impl Write for ColumnWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() >= CHUNK_BYTES {
            self.flush()?;
        }
        self.pending.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.column.push(self.scratch.keep(std::mem::take(&mut self.pending))?);
        Ok(())
    }
}
