//! The multilingual Transformer of "The Missing Ingredient in Zero-Shot Neural Machine Translation"
//! (Arivazhagan et al. 2019): its files, its subwords, training, beam search and scoring.
//!
//! One model translates between all its languages. A *tag*, the paper's `<tl>` token, tells it the
//! target language. The *hub* is the language that all others are paired with in training.
//!
//! A [`Device`] trains and runs the network. [`Cpu`] is our own, and `hiero-nmt` has one over
//! libtorch, for GPUs. This crate is internal: programs should depend on `hiero`.

mod alignment;
pub mod analysis;
pub mod architecture;
mod backend;
mod batching;
mod beam;
mod cpu;
pub mod files;
mod guide;
mod layout;
mod learner;
mod manifest;
mod model;
mod number_words;
mod omissions;
pub mod optimizers;
mod parallel_text;
mod precision;
pub mod recipe;
mod renderings;
mod scoring;
mod shape;
mod tensor_file;
mod text;
pub mod train;
mod translator;
mod vocabulary;

pub use backend::{Backend, ForcedSubword, SearchInput, SentencePair};
pub use batching::{batch_ranges, map_in_sorted_order};
pub use beam::{BeamSearch, BeamStep, Hypothesis, MAX_BEAM, MAX_LENGTH_PENALTY, Predictions};
pub use cpu::{Cpu, CpuBackend, Epilogue, Format, InstructionSet, Kernels};
pub use guide::Guide;
pub use layout::{Layout, Parameter, ParameterId, Role};
pub use learner::{
    Device, Example, Learner, LearnerState, LearningTask, OptimizerState, StepSums, TextSize,
    WordLink,
};
pub use manifest::Manifest;
pub use model::{Model, StoredWeights};
pub use parallel_text::{EncodedText, LanguageFile, read_parallel};
pub use precision::Precision;
pub use scoring::{CandidateList, DETAILED_SCORES, NEURAL_SCORES, Scores};
pub use shape::{MAX_SUBWORDS, Positions, Shape, TagPosition};
pub use tensor_file::TensorFile;
pub use text::direction::Direction;
pub use translator::{NeuralList, NeuralRequest, TRANSLATION_FEATURES, Translator};
pub use vocabulary::{EOS, Language, PAD, SubwordId, Vocabulary};
