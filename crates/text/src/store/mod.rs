//! The container of every binary format: named sections that are read in place.
//!
//! A file is a header (magic, kind, version), the sections, a table of them, and a trailer
//! (the table's offset, a CRC-32 of all that comes before it, the magic again). The table comes
//! last so that a store can be written as a stream, and a cut file lacks its trailer.

pub(crate) mod envelope;
mod section;
mod writer;

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};
use serde::de::DeserializeOwned;

use crate::scratch::{Chunk, Scratch, SharedFile};
use crate::{Error, Input, Result};
use envelope::TRAILER_BYTES;
pub use envelope::{Format, MAGIC, verify_open_stores};
pub use section::Section;
pub use writer::StoreWriter;

const _: () =
    assert!(cfg!(target_endian = "little"), "sections are little-endian and read in place");

/// Larger files are not checksummed on opening, which would read all of a file mapped to avoid that.
const CHECKED_BYTES: usize = 64 << 20;

type Table = Vec<(String, Range<u64>)>;

/// An open store.
pub struct Store {
    name: String,
    bytes: Arc<Mmap>,
    table: Table,
    format: Format,
}

impl Store {
    /// Opens the store at `path`, which must be of `format`.
    pub fn open(path: &Path, format: Format) -> Result<Self> {
        Self::from_input(Input::open(path)?, format)
    }

    /// Opens the store at `path`, which may be of any of the `known` formats, and checks it in full.
    pub fn open_verified(path: &Path, known: &[Format]) -> Result<Self> {
        Self::read(Input::open(path)?, known, usize::MAX)
    }

    /// Maps `input` if it is a plain file, and otherwise reads it into memory.
    pub fn from_input(input: Input, format: Format) -> Result<Self> {
        Self::read(input, &[format], CHECKED_BYTES)
    }

    fn read(mut input: Input, known: &[Format], checked: usize) -> Result<Self> {
        if !input.starts_with(MAGIC)? {
            return Err(Error::file(
                input.name,
                format!("not a hiero {}", envelope::wanted(known)),
            ));
        }
        let failed = |cause| Error::io(&input.name, cause);
        let bytes = match &input.plain_file {
            Some(file) => map(file),
            None => {
                let mut bytes = Vec::new();
                input.bytes.read_to_end(&mut bytes).and_then(|_| copy(&bytes))
            }
        };
        Self::new(&input.name, bytes.map_err(failed)?, input.plain_file.as_ref(), known, checked)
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
        let bytes = map(out.get_ref()).map_err(|cause| scratch.failure(&cause))?;
        Self::new(format.kind, bytes, Some(out.get_ref()), &[format], CHECKED_BYTES)
    }

    /// Opens the store at `path` to read it once, with its large section `name` as a chunk that is
    /// not mapped. It is checked in full, whatever its size.
    pub fn open_with_chunk(path: &Path, format: Format, name: &str) -> Result<(Self, Chunk<u8>)> {
        let input = Input::open(path)?;
        let failed = |cause| Error::io(path.display(), cause);
        let Some(file) = &input.plain_file else {
            let message = format!("a {} must be a file, and not gzipped", format.kind);
            return Err(Error::file(input.name, message));
        };
        let file = file.try_clone().map_err(failed)?;
        let store = Self::read(input, &[format], usize::MAX)?;
        let range = store.range(name)?;
        let file = SharedFile::new(&store.name, file);
        Ok((store, Chunk::in_file(file, range.start as u64, range.len())))
    }

    /// Opens a copy of a store that is held in memory.
    pub fn from_bytes(name: &str, bytes: &[u8], format: Format) -> Result<Self> {
        let bytes = copy(bytes).map_err(|cause| Error::io(name, cause))?;
        Self::new(name, bytes, None, &[format], usize::MAX)
    }

    /// Verifies the checksum if there are at most `checked` bytes.
    fn new(
        name: &str,
        bytes: Mmap,
        file: Option<&File>,
        known: &[Format],
        checked: usize,
    ) -> Result<Self> {
        let format =
            envelope::format(&bytes, known).map_err(|message| Error::file(name, message))?;
        let mut store =
            Self { name: name.to_owned(), bytes: Arc::new(bytes), table: Table::new(), format };
        match store.bytes.len() <= checked {
            true => envelope::verify(name, &store.bytes, file)?,
            false => envelope::put_off(name, &store.bytes),
        }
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

    /// All of the store's bytes, as a file holds them.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The error for contents that no writer would have made.
    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        envelope::damaged(&self.name, cause)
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

#[expect(unsafe_code)]
fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the mapping is read-only, and hiero replaces files by renaming, never in place.
    unsafe { Mmap::map(file) }
}

fn copy(bytes: &[u8]) -> io::Result<Mmap> {
    let mut copy = MmapMut::map_anon(bytes.len())?;
    copy.copy_from_slice(bytes);
    copy.make_read_only()
}
