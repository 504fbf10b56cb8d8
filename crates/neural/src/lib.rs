//! The multilingual Transformer of "The Missing Ingredient in Zero-Shot Neural Machine Translation"
//! (Arivazhagan et al. 2019): its files, its subwords, beam search and scoring.
//!
//! A [`Translator`] has a [`Backend`] run the network. [`CpuBackend`] is our own, and `hiero-nmt`
//! has one over libtorch, for GPUs. This crate is internal: programs should depend on `hiero`.

pub mod analysis;
mod backend;
mod batching;
mod beam;
mod cpu;
pub mod files;
mod manifest;
mod model;
mod parallel_text;
pub mod recipe;
mod scoring;
mod shape;
mod tensor_file;
mod translator;
mod vocabulary;

pub use backend::{Backend, ForcedSubword, Pair};
pub use batching::{batch_ranges, with_sorted};
pub use beam::{Hypothesis, MAX_BEAM, MAX_LENGTH_PENALTY, Predictions, Rows, Search};
pub use cpu::CpuBackend;
pub use manifest::Manifest;
pub use model::Model;
pub use parallel_text::{EncodedText, LanguageFile, read_parallel};
pub use scoring::{CandidateList, DETAILED_SCORES, NEURAL_SCORES, Scores};
pub use shape::{MAX_SUBWORDS, Shape, Tag};
pub use tensor_file::TensorFile;
pub use translator::{TRANSLATION_FEATURES, Translator};
pub use vocabulary::{END, Id, Language, PAD, Vocabulary};
