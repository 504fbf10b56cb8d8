//! Writes a store in one pass, without seeking, so that the output may be a pipe or be compressed.
//! A [*store*](super) is a binary file of named sections, which are memory-mapped and read in
//! place.

use std::io::{self, Write};

use bytemuck::Pod;
use serde::Serialize;

use super::layout::{Format, KIND_BYTES, MAGIC, TableEntry};

/// Sections start on a cache line.
const ALIGNMENT: u64 = 64;

/// Writes a store. What is written through [`Write`] goes to the section last begun.
pub struct StoreWriter<W> {
    out: W,
    position: u64,
    checksum: crc32fast::Hasher,
    table: Vec<TableEntry>,
}

impl<W: Write> StoreWriter<W> {
    /// Starts a store of `format`.
    pub fn new(out: W, format: Format) -> io::Result<Self> {
        let mut writer =
            Self { out, position: 0, checksum: crc32fast::Hasher::new(), table: Vec::new() };
        writer.write_all(MAGIC)?;
        write!(writer, "{:KIND_BYTES$.KIND_BYTES$}", format.kind)?;
        writer.write_all(&format.version.to_le_bytes())?;
        Ok(writer)
    }

    /// Ends the current section and begins one called `name`.
    pub fn begin(&mut self, name: &str) -> io::Result<()> {
        self.end_section();
        let padding = self.position.next_multiple_of(ALIGNMENT) - self.position;
        self.write_all(&[0; ALIGNMENT as usize][..padding as usize])?;
        self.table.push(TableEntry { name: name.to_owned(), range: self.position..self.position });
        Ok(())
    }

    /// Adds a section that holds `items`.
    pub fn section<T: Pod>(&mut self, name: &str, items: &[T]) -> io::Result<()> {
        self.begin(name)?;
        self.write_all(bytemuck::cast_slice(items))
    }

    /// Adds a section that holds one small `value`, serialized with postcard.
    pub fn record(&mut self, name: &str, value: &impl Serialize) -> io::Result<()> {
        self.section(name, &postcard::to_stdvec(value).map_err(io::Error::other)?)
    }

    /// Writes the table and the trailer, without which the store does not open.
    pub fn finish(mut self) -> io::Result<()> {
        self.end_section();
        let table_start = self.position;
        self.write_all(&postcard::to_stdvec(&self.table).map_err(io::Error::other)?)?;
        self.write_all(&table_start.to_le_bytes())?;
        self.out.write_all(&self.checksum.finalize().to_le_bytes())?;
        self.out.write_all(MAGIC)
    }

    fn end_section(&mut self) {
        if let Some(entry) = self.table.last_mut() {
            entry.range.end = self.position;
        }
    }
}

impl<W: Write> Write for StoreWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.checksum.update(&bytes[..written]);
        self.position += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
