//! Opens a store, verifies it, and finds its sections by name. A [*store*](super) is a binary file
//! of named sections, which are memory-mapped and read in place.

use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use serde::de::DeserializeOwned;

use super::layout::{self, Format, MAGIC, TableEntry};
use super::mapping::Mapping;
use super::section::Section;
use crate::error::damaged_file;
use crate::scratch::{Chunk, Scratch, SharedFile};
use crate::{Error, Input, Result};

/// An open store.
pub struct Store {
    mapping: Arc<Mapping>,
    checksum: u32,
    table: Vec<TableEntry>,
    format: Format,
}

impl Store {
    /// Opens the store at `path`, which must be of `format`.
    pub fn open(path: &Path, format: Format) -> Result<Self> {
        Self::from_input(Input::open(path)?, format)
    }

    /// Opens the store at `path`, which may be of any of the `known` formats.
    pub fn open_any(path: &Path, known: &[Format]) -> Result<Self> {
        Self::read(Input::open(path)?, known)
    }

    /// Maps `input` if it is a regular, uncompressed file, and otherwise reads it into memory.
    pub fn from_input(input: Input, format: Format) -> Result<Self> {
        Self::read(input, &[format])
    }

    fn read(mut input: Input, known: &[Format]) -> Result<Self> {
        if !input.starts_with(MAGIC)? {
            return Err(Error::file(
                input.name,
                format!("not a hiero {}", layout::expected_kind(known)),
            ));
        }
        let io_error = |cause| Error::io(&input.name, cause);
        let mapping = match &input.plain_file {
            Some(file) => Mapping::of_file(&input.name, file),
            None => {
                let mut bytes = Vec::new();
                input
                    .bytes
                    .read_to_end(&mut bytes)
                    .and_then(|_| Mapping::of_copy(&input.name, &bytes))
            }
        };
        Self::new(mapping.map_err(io_error)?, known)
    }

    /// Opens the store that `fill` writes. It is held in memory, or in a temporary file if
    /// `scratch` has a memory limit.
    pub fn build(
        format: Format,
        scratch: &Scratch,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        if scratch.room().is_none() {
            let mut bytes = Vec::new();
            fill(&mut bytes).map_err(|cause| Error::io(format.kind, cause))?;
            return Self::from_bytes(format.kind, &bytes, format);
        }
        let mut out = BufWriter::new(scratch.temporary_file()?);
        fill(&mut out).and_then(|()| out.flush()).map_err(|cause| scratch.disk_error(&cause))?;
        let mapping = Mapping::of_file(format.kind, out.get_ref());
        Self::new(mapping.map_err(|cause| scratch.disk_error(&cause))?, &[format])
    }

    /// Opens the store at `path`, and also returns its section `name` as a [`Chunk`]: an array
    /// whose ranges are read from the file and not from the mapping, so that a large section does
    /// not become resident.
    pub fn open_with_chunk(path: &Path, format: Format, name: &str) -> Result<(Self, Chunk<u8>)> {
        let input = Input::open(path)?;
        let io_error = |cause| Error::io(path.display(), cause);
        let Some(file) = &input.plain_file else {
            let message = format!("a {} must be a file, and not compressed", format.kind);
            return Err(Error::file(input.name, message));
        };
        let file = file.try_clone().map_err(io_error)?;
        let store = Self::read(input, &[format])?;
        let range = store.section_range(name)?;
        let file = SharedFile::new(&store.mapping.name, file);
        Ok((store, Chunk::in_file(file, range.start as u64, range.len())))
    }

    /// Opens a copy of a store that is held in memory.
    pub fn from_bytes(name: &str, bytes: &[u8], format: Format) -> Result<Self> {
        let mapping = Mapping::of_copy(name, bytes).map_err(|cause| Error::io(name, cause))?;
        Self::new(mapping, &[format])
    }

    fn new(mapping: Arc<Mapping>, known: &[Format]) -> Result<Self> {
        let format = layout::read_format(&mapping, known)
            .map_err(|message| Error::file(&mapping.name, message))?;
        let checksum = mapping.verify()?;
        let table = postcard::from_bytes(layout::table_bytes(&mapping))
            .map_err(|cause| damaged_file(&mapping.name, cause))?;
        Ok(Self { mapping, checksum, table, format })
    }

    /// The store's kind, and the version that it was written in.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The CRC-32 in the trailer, which also serves to identify the store.
    pub fn checksum(&self) -> u32 {
        self.checksum
    }

    /// Checks that no other program has written to the file since it was opened. A result that was
    /// computed from the sections is valid only if this succeeds afterwards.
    pub fn check_unchanged(&self) -> Result<()> {
        self.mapping.check_unchanged(self.checksum)
    }

    /// All of the store's bytes, as a file holds them.
    pub fn bytes(&self) -> &[u8] {
        &self.mapping
    }

    /// The error to return if the contents are invalid, with `cause` as the reason.
    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        damaged_file(&self.mapping.name, cause)
    }

    /// Whether there is a section called `name`.
    pub fn has_section(&self, name: &str) -> bool {
        self.section_names().any(|known| known == name)
    }

    /// The names of the sections.
    pub fn section_names(&self) -> impl Iterator<Item = &str> {
        self.table.iter().map(|entry| entry.name.as_str())
    }

    /// The section called `name`.
    pub fn section<T: Pod>(&self, name: &str) -> Result<Section<T>> {
        Section::new(&self.mapping, self.section_range(name)?)
            .ok_or_else(|| self.invalid_section(name))
    }

    fn section_range(&self, name: &str) -> Result<Range<usize>> {
        let entry = self.table.iter().find(|entry| entry.name == name);
        let range = entry.map(|entry| entry.range.start as usize..entry.range.end as usize);
        range
            .filter(|range| self.mapping.get(range.clone()).is_some())
            .ok_or_else(|| self.invalid_section(name))
    }

    fn invalid_section(&self, name: &str) -> Error {
        self.damaged(format_args!("no valid section {name}"))
    }

    /// Deserializes the section `name`, which [`record`](super::StoreWriter::record) wrote.
    pub fn record<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        postcard::from_bytes(&self.section::<u8>(name)?).map_err(|cause| self.damaged(cause))
    }
}
