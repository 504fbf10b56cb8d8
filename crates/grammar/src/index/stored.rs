//! The index as sections of a grammar's file, which `table::format` lists.

use std::io::{self, Write};

use hiero_corpus::WordId;
use hiero_io::Result;
use hiero_io::store::{Section, Store, StoreWriter};

use super::corpus::{CorpusPair, IndexedCorpus, StoredCorpus};
use super::extractor::{Extracting, Index};
use super::memory;
use super::suffix_array::SuffixArray;
use super::target_counts::TargetCounts;
use crate::lexical_rows::{OwnedRowIndex, StoredRowIndex};
use crate::lexical_tables::LexicalEntry;

/// The sentence pairs that a grammar's file holds, and the translation memory among them.
pub(crate) struct StoredText {
    pub corpus: StoredCorpus,
    memory: Section<u32>,
}

impl StoredText {
    /// Returns `None` if the file holds no text.
    pub fn open(store: &Store) -> Result<Option<Self>> {
        let open =
            || Ok(Self { corpus: StoredCorpus::open(store)?, memory: store.section("memory")? });
        store.has_section("memory").then(open).transpose()
    }

    /// `memory` has the numbers of some pairs of `corpus`, sorted by their source words.
    pub fn write(
        store: &mut StoreWriter<impl Write>,
        corpus: IndexedCorpus,
        memory: &[u32],
    ) -> io::Result<()> {
        corpus.write(store)?;
        store.section("memory", memory)
    }

    /// The pair that has the usual translation of `sentence`.
    pub fn recall(&self, sentence: &[WordId]) -> Option<CorpusPair<'_>> {
        memory::find(self.corpus.view(), &self.memory, sentence)
    }
}

/// What extraction on demand needs beside the text and the lexical tables.
pub(crate) struct StoredIndex {
    pub settings: Extracting,
    positions: Section<u32>,
    word_starts: Section<u32>,
    target_word_counts: Section<u32>,
    target_codes: Section<u32>,
    rows: StoredRowIndex,
}

impl StoredIndex {
    /// Returns `None` if the file has only a table.
    pub fn open(store: &Store) -> Result<Option<Self>> {
        let open = || {
            Ok(Self {
                settings: store.record("extracting")?,
                positions: store.section("suffixes")?,
                word_starts: store.section("suffixes.words")?,
                target_word_counts: store.section("target.counts")?,
                target_codes: store.section("target.codes")?,
                rows: StoredRowIndex::open(store)?,
            })
        };
        store.has_section("extracting").then(open).transpose()
    }

    pub fn write(
        store: &mut StoreWriter<impl Write>,
        index: &Index,
        rows: &OwnedRowIndex,
    ) -> io::Result<()> {
        store.record("extracting", &index.settings)?;
        store.section("suffixes", index.suffixes.positions)?;
        store.section("suffixes.words", index.suffixes.word_starts)?;
        store.section("target.counts", index.target_counts.word_counts)?;
        store.section("target.codes", index.target_counts.codes)?;
        rows.write(store)
    }

    #[inline]
    pub fn suffixes<'a>(&'a self, corpus: IndexedCorpus<'a>) -> SuffixArray<'a> {
        let (positions, word_starts) = (&self.positions, &self.word_starts);
        SuffixArray { tokens: corpus.source_tokens(), positions, word_starts }
    }

    pub fn over<'a>(&'a self, corpus: IndexedCorpus<'a>, lexicon: &'a [LexicalEntry]) -> Index<'a> {
        Index {
            settings: self.settings,
            corpus,
            suffixes: self.suffixes(corpus),
            target_counts: TargetCounts {
                tokens: corpus.target_tokens(),
                word_counts: &self.target_word_counts,
                codes: &self.target_codes,
            },
            lexicon: self.rows.over(lexicon),
        }
    }
}
