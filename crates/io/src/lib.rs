//! Files in and out: the layer under every other crate of hiero. It knows nothing of translation.
//!
//! All text enters through [`LineReader`], all files leave through [`write_file`], and every binary
//! format is a checksummed [`store`]. This crate is internal: programs should depend on `hiero`.

mod cache;
mod compression;
pub mod directory;
mod durable;
mod error;
mod input;
mod lines;
mod output;
mod partial;
pub mod scratch;
mod settings;
pub mod store;
pub mod tensors;
mod text_checksum;
mod visible;

pub use cache::CacheEntry;
pub use compression::{without_compression, write_as_named};
pub use durable::{create_directory, rename_durably, sync_name};
pub use error::{Error, ErrorKind, Result};
pub use input::Input;
pub use lines::{LineReader, MAX_LINE_BYTES, clean, without_line_marks, words};
pub use output::{OutputFile, write_file, write_together};
pub use settings::{TomlFile, read_settings};
pub use text_checksum::{read_text, text_checksum};
pub use visible::{for_terminal, visible};

/// Told, from any thread, how many units of a job are done and how many there are in all.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);
