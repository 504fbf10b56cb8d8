//! Sentences as users bring them: plain lines, bitext tables, and the XML of IWSLT and WMT sets.
//!
//! [`SentenceReader`] reads any of those as one sentence after another. A [`Corpus`] holds the
//! sentences as the [`WordId`]s of a [`Vocabulary`], and [`checks`] finds a corpus that is unfit
//! to train on. This crate is internal: programs should depend on `hiero`.

mod bitext;
pub mod checks;
mod corpus;
mod escape;
mod language_id;
mod long_lines;
mod markup;
mod outline;
mod pairing;
mod parallel;
mod sentences;
mod shard;
mod side;
mod vocabulary;

pub use bitext::{Bitext, Columns, read_joined};
pub use corpus::Corpus;
pub use escape::{escape, unescape};
pub use language_id::LanguageIdentifier;
pub use long_lines::{check_word_count, segments};
pub use outline::Outline;
pub use pairing::{Extent, check_line_counts, check_pairing};
pub use parallel::{MAX_TRAINING_WORDS, ParallelCorpus, Skipped};
pub use sentences::SentenceReader;
pub use shard::Shard;
pub use side::Side;
pub use vocabulary::{StoredVocabulary, Vocabulary, WordId};
