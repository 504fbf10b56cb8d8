//! Scores rules with the stored lexical tables, as rules that are extracted on demand need.
//!
//! The tables are one array of entries, sorted by source word and then by target word. [`RowIndex`]
//! adds where each source word's row begins, and the greatest probability of each word, against
//! which a translation is measured to see whether the word *explains* it.

use std::io::{self, Write};

use hiero_corpus::WordId;
use hiero_io::Result;
use hiero_io::store::{Section, Store, StoreWriter};

use crate::lexical_tables::{EMPTY_WORD, LexicalEntry};
use crate::lexicon::{MIN_EXPLAINING_RATIO, WordPair, WordPairs};
use crate::per_side::PerSide;

/// Rounding must not put a translation with just enough links below the ratio.
const ROUNDING_MARGIN: f32 = 1.0 - 1e-6;

/// `A` holds an array of integers, and `B` one of floats.
pub(crate) struct RowIndex<A, B> {
    /// For each source word, and then for the empty word, the index of its first entry.
    row_starts: A,
    /// For each word, the probability of its likeliest translation other than the empty word.
    best: PerSide<B>,
}

pub(crate) type OwnedRowIndex = RowIndex<Vec<u32>, Vec<f32>>;
pub(crate) type StoredRowIndex = RowIndex<Section<u32>, Section<f32>>;

impl OwnedRowIndex {
    pub fn new(entries: &[LexicalEntry], vocabulary_sizes: PerSide<usize>) -> Self {
        let mut best = vocabulary_sizes.map(|size| vec![0.0f32; size]);
        for entry in entries {
            if let (Some(source), Some(target)) = (
                best.source.get_mut(entry.source.index()),
                best.target.get_mut(entry.target.index()),
            ) {
                *source = source.max(entry.target_given_source);
                *target = target.max(entry.source_given_target);
            }
        }
        let start = |word| entries.partition_point(|entry| entry.source.index() < word) as u32;
        Self { row_starts: (0..=vocabulary_sizes.source).map(start).collect(), best }
    }

    pub fn write(&self, store: &mut StoreWriter<impl Write>) -> io::Result<()> {
        store.section("lexicon.rows", &self.row_starts)?;
        store.section("lexicon.source", &self.best.source)?;
        store.section("lexicon.target", &self.best.target)
    }
}

impl StoredRowIndex {
    pub fn open(store: &Store) -> Result<Self> {
        let (source, target) = (store.section("lexicon.source")?, store.section("lexicon.target")?);
        Ok(Self { row_starts: store.section("lexicon.rows")?, best: PerSide { source, target } })
    }
}

impl<A: std::ops::Deref<Target = [u32]>, B: std::ops::Deref<Target = [f32]>> RowIndex<A, B> {
    /// `entries` must be those that the index was made from.
    pub fn over<'a>(&'a self, entries: &'a [LexicalEntry]) -> LexicalRows<'a> {
        let best = self.best.as_ref().map(|best| &**best);
        LexicalRows { entries, row_starts: &self.row_starts, best }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct LexicalRows<'a> {
    entries: &'a [LexicalEntry],
    row_starts: &'a [u32],
    best: PerSide<&'a [f32]>,
}

impl LexicalRows<'_> {
    #[inline]
    fn row(&self, source: WordId) -> Option<&[LexicalEntry]> {
        if source == EMPTY_WORD {
            return self.entries.get(*self.row_starts.last()? as usize..);
        }
        let bounds = self.row_starts.get(source.index()..source.index() + 2)?;
        self.entries.get(bounds[0] as usize..bounds[1] as usize)
    }
}

impl WordPairs for LexicalRows<'_> {
    #[inline]
    fn pair(&self, source: WordId, target: WordId) -> WordPair {
        let row = self.row(source).unwrap_or_default();
        let Ok(index) = row.binary_search_by_key(&target, |entry| entry.target) else {
            return WordPair::default();
        };
        let LexicalEntry { target_given_source, source_given_target, .. } = row[index];
        let explains = |probability: f32, best: &[f32], word: WordId| {
            let least = |best: &f32| best * (MIN_EXPLAINING_RATIO as f32 * ROUNDING_MARGIN);
            best.get(word.index()).is_some_and(|best| probability >= least(best))
        };
        WordPair {
            target_given_source,
            source_given_target,
            source_explains_target: explains(target_given_source, self.best.source, source),
            target_explains_source: explains(source_given_target, self.best.target, target),
        }
    }
}
