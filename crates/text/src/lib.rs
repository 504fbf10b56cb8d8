//! Files in and out, corpora and vocabularies: the layer under every other crate of hiero.
//!
//! All text enters through [`LineReader`], all files leave through [`write_file`], and every
//! binary format is a [`store`]. This crate is internal: programs should depend on `hiero`.

mod bitext;
mod corpus;
mod error;
mod escape;
mod file_lines;
mod input;
mod lines;
mod markup;
mod outline;
mod output;
mod parallel;
mod partial;
mod pieces;
pub mod scratch;
mod settings;
mod shard;
pub mod store;
pub mod tensors;
pub mod transformer;
mod visible;
mod vocabulary;
mod windows;

pub use bitext::{Bitext, read_joined};
pub use corpus::Corpus;
pub use error::{Error, Result, check_line_counts};
pub use escape::{escape, unescape};
pub use file_lines::{MAX_LINE_BYTES, clean};
pub use input::Input;
pub use lines::{LineReader, words};
pub use outline::{Outline, check_pairing};
pub use output::{OutputFile, claim, write_file, write_together};
pub use parallel::{MAX_TRAINING_WORDS, ParallelCorpus, Skipped};
pub use partial::is_partial_file;
pub use pieces::{check_words, pieces};
pub use settings::{TomlFile, read_settings};
pub use shard::Shard;
pub use visible::{for_terminal, visible};
pub use vocabulary::{StoredVocabulary, Vocabulary, WordId};
pub use windows::for_each_window;

/// Told, from any thread, how many units of a job are done and how many there are in all.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);
