//! The stored lexical translation tables t(e|f) and t(f|e), with their vocabularies.
//!
//! Both tables are one array of entries, sorted by source word and then by target word, and read
//! by binary search. The empty word has the greatest id, so it comes last in each row.

use std::io::{self, Write};

use bytemuck::{Pod, Zeroable};
use hiero_corpus::{StoredVocabulary, WordId};
use hiero_io::Result;
use hiero_io::store::{Section, Store, StoreWriter};

use crate::per_side::PerSide;

/// The NULL word of the IBM models, to which an unaligned word counts as linked.
pub(crate) const EMPTY_WORD: WordId = WordId(u32::MAX);
/// A *function word* makes up this share of all the words of its language that have no link.
pub const FUNCTION_WORD_SHARE: f32 = 0.005;

/// The probabilities of one pair of words that are linked somewhere in the corpus.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct LexicalEntry {
    pub source: WordId,
    pub target: WordId,
    pub target_given_source: f32,
    pub source_given_target: f32,
}

/// A grammar's lexical tables. Another file, such as a reranker's, can hold a copy of them.
#[derive(Clone)]
pub struct LexicalTables {
    /// The source vocabulary.
    pub source: StoredVocabulary,
    /// The target vocabulary.
    pub target: StoredVocabulary,
    pub(crate) entries: Section<LexicalEntry>,
}

/// The entries of one source word.
#[derive(Clone, Copy, Default)]
pub struct LexicalRow<'a>(&'a [LexicalEntry]);

/// Adds the sections that [`LexicalTables::open`] reads to `store`.
pub(crate) fn write_lexical_tables(
    store: &mut StoreWriter<impl Write>,
    vocabularies: PerSide<&StoredVocabulary>,
    entries: &[LexicalEntry],
) -> io::Result<()> {
    vocabularies.source.write(store, "source")?;
    vocabularies.target.write(store, "target")?;
    store.section("lexicon", entries)
}

impl LexicalTables {
    /// Opens the tables in `store`.
    pub fn open(store: &Store) -> Result<Self> {
        Ok(Self {
            source: StoredVocabulary::open(store, "source")?,
            target: StoredVocabulary::open(store, "target")?,
            entries: store.section("lexicon")?,
        })
    }

    /// Copies the tables into another store.
    pub fn write(&self, store: &mut StoreWriter<impl Write>) -> io::Result<()> {
        write_lexical_tables(store, self.vocabularies(), &self.entries)
    }

    /// A checksum of the probabilities, by which another file can name these tables.
    pub fn checksum(&self) -> u32 {
        crc32fast::hash(bytemuck::cast_slice(&self.entries))
    }

    pub(crate) fn vocabularies(&self) -> PerSide<&StoredVocabulary> {
        PerSide { source: &self.source, target: &self.target }
    }

    /// The row of a source word, or of the empty word for `None`.
    pub fn row(&self, source: Option<WordId>) -> LexicalRow<'_> {
        let source = source.unwrap_or(EMPTY_WORD);
        let entries = self.entries_from(source);
        LexicalRow(&entries[..entries.partition_point(|entry| entry.source == source)])
    }

    /// The entries that pair `source` with a target word other than the empty word.
    pub(crate) fn translations(&self, source: WordId) -> impl Iterator<Item = &LexicalEntry> {
        let entries = self.entries_from(source).iter();
        entries.take_while(move |entry| entry.source == source && entry.target != EMPTY_WORD)
    }

    /// The target word that maximizes t(target | `source`) · t(`source` | target).
    pub(crate) fn best_translation(&self, source: WordId) -> Option<WordId> {
        let product = |entry: &LexicalEntry| entry.target_given_source * entry.source_given_target;
        let best = self.translations(source).max_by(|a, b| product(a).total_cmp(&product(b)));
        best.map(|entry| entry.target)
    }

    /// The row of `source` and all later rows.
    fn entries_from(&self, source: WordId) -> &[LexicalEntry] {
        &self.entries[self.entries.partition_point(|entry| entry.source < source)..]
    }
}

impl LexicalRow<'_> {
    /// Each target word that the source word was linked to, by its id, with their
    /// [`Self::probabilities`]. The empty word is left out.
    pub fn translations(&self) -> impl Iterator<Item = (WordId, [f32; 2])> {
        let entries = self.0.iter().filter(|entry| entry.target != EMPTY_WORD);
        entries.map(|entry| (entry.target, [entry.target_given_source, entry.source_given_target]))
    }

    /// `[t(target | source), t(source | target)]`, where a `target` of `None` is the empty word.
    /// Both are 0 for words that were never linked.
    pub fn probabilities(&self, target: Option<WordId>) -> [f32; 2] {
        let Self(entries) = self;
        let target = target.unwrap_or(EMPTY_WORD);
        match entries.binary_search_by_key(&target, |entry| entry.target) {
            Ok(index) => [entries[index].target_given_source, entries[index].source_given_target],
            Err(_) => [0.0; 2],
        }
    }
}
