//! File input and output: the layer under every other crate of hiero. It knows nothing of
//! translation.
//!
//! Lines are read through [`LineReader`] and documents through [`TextInput`]. Files are written atomically through [`OutputFile`],
//! and the binary formats are checksummed [`store`]s or [`tensors`] files. [`scratch`] holds
//! working data under a memory limit. This crate is internal: programs should depend on `hiero`.

mod cache;
mod compression;
mod control_characters;
pub mod directory;
mod durable;
mod error;
mod input;
mod line_reader;
mod line_text;
mod output;
mod pending_file;
pub mod scratch;
mod settings;
mod snapshot_map;
pub mod store;
pub mod tensors;
mod text_checksum;
mod text_input;

pub use cache::CacheEntry;
pub use compression::{strip_compression_extension, write_compressed_by_extension};
pub use control_characters::{escape_controls, for_terminal};
pub use durable::{create_directory, rename_durably, sync_parent_directory};
pub use error::{Error, ErrorKind, Result};
pub use input::Input;
pub use line_reader::{CR_LINE_ENDS, LineReader, MAX_LINE_BYTES, NUL_BYTE};
pub use line_text::{in_characters, normalize_line, trim_line_end_and_bom, words};
pub use output::{OutputFile, write_file, write_together};
pub use settings::{TomlFile, read_settings};
pub use snapshot_map::SnapshotMap;
pub use text_checksum::{read_text, text_checksum};
pub use text_input::TextInput;

/// A progress callback. Any thread may call it, with the units of work done and the total.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);
