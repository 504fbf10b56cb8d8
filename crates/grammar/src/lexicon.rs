//! The lexical tables t(e|f) and t(f|e): relative frequencies of the corpus's word links.
//! An unaligned word counts as linked to the empty word.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use hiero_align::Alignment;
use hiero_corpus::{ParallelCorpus, WordId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) const EMPTY_WORD: WordId = WordId(u32::MAX);

/// A word explains another if it gives it at least this share of its best translation's count.
const EXPLAINS: f64 = 0.1;

/// A row of the stored tables.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Entry {
    pub source: WordId,
    pub target: WordId,
    pub target_given_source: f32,
    pub source_given_target: f32,
}

/// The entries of the stored tables that link `source` to a word.
pub(crate) fn translations(entries: &[Entry], source: WordId) -> impl Iterator<Item = &Entry> {
    let row = &entries[entries.partition_point(|entry| entry.source < source)..];
    row.iter().take_while(move |entry| entry.source == source && entry.target != EMPTY_WORD)
}

/// The word that `source` goes with best in both directions.
pub(crate) fn best_translation(entries: &[Entry], source: WordId) -> Option<WordId> {
    let strength = |entry: &Entry| entry.target_given_source * entry.source_given_target;
    let best = translations(entries, source).max_by(|a, b| strength(a).total_cmp(&strength(b)));
    best.map(|entry| entry.target)
}

/// What is known of a pair of words. Index 0 is about the target given the source, and 1 the reverse.
#[derive(Clone, Copy, Default)]
pub(crate) struct WordPair {
    pub probability: [f32; 2],
    pub explained: [bool; 2],
}

/// The total and the greatest count of a word's links, the latter without the empty word.
#[derive(Clone, Copy, Default)]
struct Marginal {
    total: u64,
    best: u64,
}

/// How often each source word is linked to each target word.
pub(crate) type LinkCounts = FxHashMap<(WordId, WordId), u64>;

/// The memory for a pair of words, in the [`LinkCounts`] and the [`Lexicon`] made of them.
pub(crate) const BYTES_PER_PAIR: usize = 64;

pub(crate) struct Lexicon(FxHashMap<(WordId, WordId), WordPair>);

impl Lexicon {
    /// From the links between so many source and target `words`.
    pub fn estimate(counts: LinkCounts, words: [usize; 2]) -> Self {
        // The empty word has the last place.
        let mut marginals = words.map(|words| vec![Marginal::default(); words + 1]);
        let last = [marginals[0].len() - 1, marginals[1].len() - 1];
        for (&(source, target), &count) in &counts {
            for (side, word, other) in [(0, source, target), (1, target, source)] {
                let marginal = &mut marginals[side][word.index().min(last[side])];
                marginal.total += count;
                marginal.best = marginal.best.max(if other == EMPTY_WORD { 0 } else { count });
            }
        }
        let pairs = counts.into_iter().map(|((source, target), count)| {
            let given = [
                marginals[0][source.index().min(last[0])],
                marginals[1][target.index().min(last[1])],
            ];
            let pair = WordPair {
                probability: given.map(|word| (count as f64 / word.total as f64) as f32),
                explained: given.map(|word| count as f64 >= EXPLAINS * word.best as f64),
            };
            ((source, target), pair)
        });
        Self(pairs.collect())
    }

    #[inline]
    pub fn pair(&self, source: WordId, target: WordId) -> WordPair {
        self.0.get(&(source, target)).copied().unwrap_or_default()
    }

    /// t(`target` | the empty word).
    pub fn unaligned_target(&self, target: WordId) -> f32 {
        self.pair(EMPTY_WORD, target).probability[0]
    }

    /// t(`source` | the empty word).
    pub fn unaligned_source(&self, source: WordId) -> f32 {
        self.pair(source, EMPTY_WORD).probability[1]
    }

    /// The tables as they are stored, sorted by source and target.
    pub fn entries(&self) -> Vec<Entry> {
        let entry = |(&(source, target), pair): (&(WordId, WordId), &WordPair)| {
            let [target_given_source, source_given_target] = pair.probability;
            Entry { source, target, target_given_source, source_given_target }
        };
        let mut entries: Vec<Entry> = self.0.iter().map(entry).collect();
        entries.par_sort_unstable_by_key(|entry| (entry.source, entry.target));
        entries
    }
}

pub(crate) fn count_links(
    corpus: &ParallelCorpus,
    alignments: &[Alignment],
    lines: Range<usize>,
) -> LinkCounts {
    let count_line = |mut counts: LinkCounts, line: usize| {
        let Some((source, target)) = corpus.pair(line) else { return counts };
        for alignment in alignments {
            let mut unaligned_source: Vec<_> =
                source.iter().map(|&word| Some((word, EMPTY_WORD))).collect();
            let mut unaligned_target: Vec<_> =
                target.iter().map(|&word| Some((EMPTY_WORD, word))).collect();
            for link in alignment.links(line) {
                let (f, e) = (usize::from(link.source), usize::from(link.target));
                (unaligned_source[f], unaligned_target[e]) = (None, None);
                *counts.entry((source[f], target[e])).or_default() += 1;
            }
            for pair in unaligned_source.into_iter().chain(unaligned_target).flatten() {
                *counts.entry(pair).or_default() += 1;
            }
        }
        counts
    };
    let lines_per_thread = lines.len().div_ceil(rayon::current_num_threads()).max(1);
    let partial =
        lines.into_par_iter().fold_chunks(lines_per_thread, LinkCounts::default, count_line);
    let sum = partial.reduce_with(|mut sum, more| {
        more.into_iter().for_each(|(pair, count)| *sum.entry(pair).or_default() += count);
        sum
    });
    sum.unwrap_or_default()
}
