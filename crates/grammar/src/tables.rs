//! The stored lexical tables t(e|f) and t(f|e), with the words that they are over.

use std::io::{self, Write};

use hiero_corpus::{StoredVocabulary, WordId};
use hiero_io::Result;
use hiero_io::store::{Section, Store, StoreWriter};

use crate::lexicon::{EMPTY_WORD, Entry};

/// A grammar's lexical tables, which another store can hold a copy of.
#[derive(Clone)]
pub struct LexicalTables {
    /// The source words.
    pub source: StoredVocabulary,
    /// The target words.
    pub target: StoredVocabulary,
    pub(crate) entries: Section<Entry>,
}

/// The part of the tables that is about one source word.
#[derive(Clone, Copy, Default)]
pub struct LexicalRow<'a>(&'a [Entry]);

impl LexicalTables {
    /// Opens the tables in `store`.
    pub fn open(store: &Store) -> Result<Self> {
        Ok(Self {
            source: StoredVocabulary::open(store, "source")?,
            target: StoredVocabulary::open(store, "target")?,
            entries: store.section("lexicon")?,
        })
    }

    /// Adds them to another store.
    pub fn write(&self, store: &mut StoreWriter<impl Write>) -> io::Result<()> {
        self.source.write(store, "source")?;
        self.target.write(store, "target")?;
        store.section("lexicon", &self.entries)
    }

    /// The row of a source word, or of the empty word for `None`.
    pub fn row(&self, source: Option<WordId>) -> LexicalRow<'_> {
        let source = source.unwrap_or(EMPTY_WORD);
        let rest = &self.entries[self.entries.partition_point(|entry| entry.source < source)..];
        LexicalRow(&rest[..rest.partition_point(|entry| entry.source == source)])
    }
}

impl LexicalRow<'_> {
    /// t(target | source) and t(source | target), where `None` is the empty word.
    pub fn probabilities(&self, target: Option<WordId>) -> [f32; 2] {
        let found =
            self.0.binary_search_by_key(&target.unwrap_or(EMPTY_WORD), |entry| entry.target);
        found
            .map_or([0.0; 2], |at| [self.0[at].target_given_source, self.0[at].source_given_target])
    }
}
