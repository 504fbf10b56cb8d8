//! The container of every binary format: named sections that are read in place.
//!
//! A file is a header (magic, kind, version), the sections, a table of them, and a trailer
//! (the table's offset, a CRC-32 of all that comes before it, the magic again). The table comes
//! last so that a store can be written as a stream, and a cut file lacks its trailer.
//! The checksum is verified on opening, whatever the file's size.

mod checksum;
pub(crate) mod envelope;
mod mapping;
mod section;
mod truncation;
mod writer;

use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use serde::de::DeserializeOwned;

use crate::scratch::{Chunk, Scratch, SharedFile};
use crate::{Error, Input, Result};
pub use checksum::file_checksum;
use envelope::TRAILER_BYTES;
pub use envelope::{Format, MAGIC};
use mapping::Mapping;
pub use mapping::check_all_unchanged;
pub use section::Section;
pub use writer::StoreWriter;

const _: () =
    assert!(cfg!(target_endian = "little"), "sections are little-endian and read in place");

type Table = Vec<(String, Range<u64>)>;

/// An open store.
pub struct Store {
    bytes: Arc<Mapping>,
    checksum: u32,
    table: Table,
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

    /// Maps `input` if it is a plain file, and otherwise reads it into memory.
    pub fn from_input(input: Input, format: Format) -> Result<Self> {
        Self::read(input, &[format])
    }

    fn read(mut input: Input, known: &[Format]) -> Result<Self> {
        if !input.starts_with(MAGIC)? {
            return Err(Error::file(
                input.name,
                format!("not a hiero {}", envelope::wanted(known)),
            ));
        }
        let failed = |cause| Error::io(&input.name, cause);
        let bytes = match &input.plain_file {
            Some(file) => Mapping::of_file(&input.name, file),
            None => {
                let mut bytes = Vec::new();
                input
                    .bytes
                    .read_to_end(&mut bytes)
                    .and_then(|_| Mapping::of_copy(&input.name, &bytes))
            }
        };
        Self::new(bytes.map_err(failed)?, known)
    }

    /// The store that `fill` writes: in memory, or in a temporary file if `scratch` has a limit.
    pub fn made(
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
        fill(&mut out).and_then(|()| out.flush()).map_err(|cause| scratch.failure(&cause))?;
        let bytes = Mapping::of_file(format.kind, out.get_ref());
        Self::new(bytes.map_err(|cause| scratch.failure(&cause))?, &[format])
    }

    /// Opens the store at `path` to read it once, with its large section `name` as a chunk that is
    /// not mapped.
    pub fn open_with_chunk(path: &Path, format: Format, name: &str) -> Result<(Self, Chunk<u8>)> {
        let input = Input::open(path)?;
        let failed = |cause| Error::io(path.display(), cause);
        let Some(file) = &input.plain_file else {
            let message = format!("a {} must be a file, and not compressed", format.kind);
            return Err(Error::file(input.name, message));
        };
        let file = file.try_clone().map_err(failed)?;
        let store = Self::read(input, &[format])?;
        let range = store.range(name)?;
        let file = SharedFile::new(&store.bytes.name, file);
        Ok((store, Chunk::in_file(file, range.start as u64, range.len())))
    }

    /// Opens a copy of a store that is held in memory.
    pub fn from_bytes(name: &str, bytes: &[u8], format: Format) -> Result<Self> {
        let bytes = Mapping::of_copy(name, bytes).map_err(|cause| Error::io(name, cause))?;
        Self::new(bytes, &[format])
    }

    fn new(bytes: Arc<Mapping>, known: &[Format]) -> Result<Self> {
        let format =
            envelope::format(&bytes, known).map_err(|message| Error::file(&bytes.name, message))?;
        let mut store = Self { checksum: bytes.verify()?, bytes, table: Table::new(), format };
        let trailer = store.bytes.len() - TRAILER_BYTES;
        let table_start: u64 = bytemuck::pod_read_unaligned(&store.bytes[trailer..][..8]);
        let table = store.bytes.get(table_start as usize..trailer).unwrap_or_default();
        store.table = postcard::from_bytes(table).map_err(|cause| store.damaged(cause))?;
        Ok(store)
    }

    /// Its kind, and the version that it was written in.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The CRC-32 in its trailer, which tells it from other stores.
    pub fn checksum(&self) -> u32 {
        self.checksum
    }

    /// Checks that no other program has written to its file since it was opened. A result that was
    /// computed from its sections is right only if this succeeds afterwards.
    pub fn check_unchanged(&self) -> Result<()> {
        self.bytes.check_unchanged(self.checksum)
    }

    /// All of the store's bytes, as a file holds them.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The error for contents that no writer would have made.
    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        envelope::damaged(&self.bytes.name, cause)
    }

    /// Whether there is a section called `name`.
    pub fn has_section(&self, name: &str) -> bool {
        self.section_names().any(|known| known == name)
    }

    /// The names of its sections.
    pub fn section_names(&self) -> impl Iterator<Item = &str> {
        self.table.iter().map(|entry| entry.0.as_str())
    }

    /// The section called `name`.
    pub fn section<T: Pod>(&self, name: &str) -> Result<Section<T>> {
        Section::new(&self.bytes, self.range(name)?)
            .ok_or_else(|| self.damaged(format_args!("no valid section {name}")))
    }

    fn range(&self, name: &str) -> Result<Range<usize>> {
        let entry = self.table.iter().find(|entry| entry.0 == name);
        let range = entry.map(|(_, range)| range.start as usize..range.end as usize);
        range
            .filter(|range| self.bytes.get(range.clone()).is_some())
            .ok_or_else(|| self.damaged(format_args!("no valid section {name}")))
    }

    /// The record in the section called `name`.
    pub fn record<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        postcard::from_bytes(&self.section::<u8>(name)?).map_err(|cause| self.damaged(cause))
    }
}
