//! Lists every source side of a grammar with its rules, in the order of their keys. An indexed
//! grammar's rare phrases are extracted on all threads, for a batch of first words at a time.

use std::convert::Infallible;

use hiero_corpus::WordId;
use itertools::{Itertools, iproduct};
use rayon::prelude::*;

use crate::enumeration::{MAX_GAPPED_SOURCE_SYMBOLS, MAX_PHRASE_SOURCE_WORDS};
use crate::grammar::Grammar;
use crate::index::extractor::{Extractor, Index};
use crate::key;
use crate::rule::Rules;
use crate::symbol::Symbol;
use crate::table::EncodedRules;

/// The first words of a batch have about so many occurrences.
const BATCH_OCCURRENCES: u64 = 50_000;

/// How some source sides begin: with a word, or with a gap and a word.
struct Beginning {
    key: Vec<u8>,
    has_gap: bool,
    word: WordId,
}

impl Grammar {
    /// Visits every source side that has rules, with its symbols, in the order of their keys.
    pub fn try_for_each_side<E>(
        &self,
        mut visit: impl FnMut(&[Symbol], Rules) -> Result<(), E>,
    ) -> Result<(), E> {
        self.try_for_each_key(|key, rules| visit(&key::symbols(key).collect_vec(), rules))
    }

    pub(crate) fn try_for_each_key<E>(
        &self,
        mut visit: impl FnMut(&[u8], Rules) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(index) = self.index() else { return self.table.try_for_each_side(&[], visit) };
        let beginning = |(has_gap, word)| {
            let mut key = Vec::from_iter(bool::then_some(has_gap, key::GAP));
            key::push_word(&mut key, WordId(word));
            Beginning { key, has_gap, word: WordId(word) }
        };
        let beginnings =
            iproduct!([true, false], 0..self.source_words().len() as u32).map(beginning);
        let mut beginnings = beginnings.sorted_unstable_by(|a, b| a.key.cmp(&b.key));
        while beginnings.len() > 0 {
            let mut occurrences = 0;
            let batch = beginnings.by_ref().take_while_inclusive(|beginning| {
                occurrences += self.frequency(beginning.word);
                occurrences < BATCH_OCCURRENCES
            });
            let batch = batch.collect_vec();
            let sides = |extractor: &mut _, beginning| self.sides_of(&index, beginning, extractor);
            let sides: Vec<_> = batch.par_iter().map_init(Extractor::default, sides).collect();
            for (beginning, sides) in batch.iter().zip(&sides) {
                let sides = sides.sides().filter(|(key, _)| key.starts_with(&beginning.key));
                sides
                    .sorted_unstable_by_key(|&(key, _)| key)
                    .try_for_each(|(key, rules)| visit(key, rules))?;
            }
        }
        Ok(())
    }

    /// The sides that have this `beginning`, in any order, among some others.
    fn sides_of(
        &self,
        index: &Index,
        beginning: &Beginning,
        extractor: &mut Extractor,
    ) -> EncodedRules {
        let mut sides = EncodedRules::default();
        let copy = |key: &[u8], rules: Rules| {
            sides.copy_side(key, rules);
            Ok::<(), Infallible>(())
        };
        let Ok(()) = self.table.try_for_each_side(&beginning.key, copy);
        let max_length = match beginning.has_gap {
            true => MAX_GAPPED_SOURCE_SYMBOLS - 1,
            false => MAX_PHRASE_SOURCE_WORDS,
        };
        if let Some(word) = index.suffixes.of_word(beginning.word) {
            index.suffixes.for_each_extension(word, max_length, &mut |phrase| {
                if index.is_rare(phrase) {
                    extractor.contiguous(index, phrase, &mut sides);
                }
                true
            });
        }
        sides
    }
}
