//! Reads corpora: plain lines, the SGML and XML sets of IWSLT and WMT, and bitext tables.
//!
//! [`SentenceReader`] reads a file one sentence at a time, and [`read_table`] reads sentence pairs.
//! A [`Corpus`] holds the sentences as the [`WordId`]s of a [`Vocabulary`], and [`checks`] detects
//! a corpus that is unfit to train on. This crate is internal: programs should depend on `hiero`.

mod bitext;
pub mod checks;
mod corpus;
mod escape;
mod iwslt_wmt;
mod language_id;
mod long_lines;
mod outline;
mod pairing;
mod parallel;
mod sentence_reader;
mod shard;
mod side;
mod vocabulary;

pub use bitext::{
    COLUMN_NAMES, Columns, CorpusBuilder, Field, Row, Separator, plain_rows, quoted_rows,
    read_table,
};
pub use corpus::Corpus;
pub use escape::{escape, unescape};
pub use iwslt_wmt::ForeignFormat;
pub use language_id::LanguageIdentifier;
pub use long_lines::{check_word_count, segments};
pub use outline::Outline;
pub use pairing::{FileSummary, check_line_counts, check_pairing};
pub use parallel::{MAX_TRAINING_WORDS, ParallelCorpus, Skipped};
pub use sentence_reader::SentenceReader;
pub use shard::Shard;
pub use side::Side;
pub use vocabulary::{StoredVocabulary, Vocabulary, WordId};
