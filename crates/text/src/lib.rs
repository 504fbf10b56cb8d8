//! Files in and out, corpora and vocabularies: the layer under every other crate of hiero.
//!
//! All text enters through [`LineReader`], and sentences through [`SentenceReader`] on top of it.
//! All files leave through [`write_file`], and every binary format is a [`store`]. This crate is
//! internal: programs should depend on `hiero`.

mod bitext;
mod compression;
mod corpus;
mod durable;
mod error;
mod escape;
mod input;
mod lines;
mod markup;
mod outline;
mod output;
mod pairing;
mod parallel;
mod partial;
mod pieces;
pub mod scratch;
mod sentences;
mod settings;
mod shard;
mod side;
pub mod store;
pub mod tensors;
mod text_checksum;
pub mod transformer;
mod visible;
mod vocabulary;
mod windows;

pub use bitext::{Bitext, Columns, read_joined};
pub use compression::{without_compression, write_as_named};
pub use corpus::Corpus;
pub use durable::{create_directory, rename_durably, sync_name};
pub use error::{Error, Result, check_line_counts};
pub use escape::{escape, unescape};
pub use input::Input;
pub use lines::{LineReader, MAX_LINE_BYTES, clean, words};
pub use outline::Outline;
pub use output::{OutputFile, claim, write_file, write_together};
pub use pairing::{Extent, check_pairing};
pub use parallel::{MAX_TRAINING_WORDS, ParallelCorpus, Skipped};
pub use partial::is_partial_file;
pub use pieces::{check_words, pieces};
pub use sentences::SentenceReader;
pub use settings::{TomlFile, read_settings};
pub use shard::Shard;
pub use side::Side;
pub use text_checksum::{read_text, text_checksum};
pub use visible::{for_terminal, visible};
pub use vocabulary::{StoredVocabulary, Vocabulary, WordId};
pub use windows::for_each_window;

/// Told, from any thread, how many units of a job are done and how many there are in all.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);
