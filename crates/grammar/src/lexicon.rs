//! Estimates the lexical translation tables t(e|f) and t(f|e), as the relative frequencies of the
//! links of a corpus (Koehn et al. 2003). An unaligned word counts as linked to the empty word.
//!
//! The result is a hash table, which serves to score rules during extraction. `lexical_tables` has
//! the stored form.

use std::ops::Range;

use hiero_align::Alignment;
use hiero_corpus::{ParallelCorpus, WordId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::lexical_tables::{EMPTY_WORD, LexicalEntry};
use crate::per_side::PerSide;

/// A word *explains* a word of the other language if it is linked to it at least this fraction as
/// often as to its most frequent translation. If `Haus` is linked to `house` 90 times, to `home` 10
/// times and to `the` twice, it explains the first two. The insertion and deletion features count
/// the words of a rule that nothing on its other side explains.
pub(crate) const MIN_EXPLAINING_RATIO: f64 = 0.1;

/// The memory for one linked pair of words, in the [`LinkCounts`] and the [`Lexicon`] together.
pub(crate) const BYTES_PER_WORD_PAIR: usize = 64;

/// The number of links between each (source word, target word).
pub(crate) type LinkCounts = FxHashMap<(WordId, WordId), u64>;

/// The estimates for one source word and one target word.
#[derive(Clone, Copy, Default)]
pub(crate) struct WordPair {
    pub target_given_source: f32,
    pub source_given_target: f32,
    pub source_explains_target: bool,
    pub target_explains_source: bool,
}

/// Lexical tables, in any form that rules can be scored with.
pub(crate) trait WordPairs {
    /// Words that were never linked have probability 0, and do not explain each other.
    fn pair(&self, source: WordId, target: WordId) -> WordPair;

    /// t(`target` | the empty word).
    fn target_given_empty(&self, target: WordId) -> f32 {
        self.pair(EMPTY_WORD, target).target_given_source
    }

    /// t(`source` | the empty word).
    fn source_given_empty(&self, source: WordId) -> f32 {
        self.pair(source, EMPTY_WORD).source_given_target
    }
}

/// The lexical tables in memory, keyed by (source word, target word).
pub(crate) struct Lexicon(FxHashMap<(WordId, WordId), WordPair>);

impl Lexicon {
    pub fn estimate(counts: LinkCounts, vocabulary_sizes: PerSide<usize>) -> Self {
        let mut marginals = vocabulary_sizes.map(Marginals::new);
        for (&(source, target), &count) in &counts {
            marginals.source.add(source, target, count);
            marginals.target.add(target, source, count);
        }
        let pairs = counts.into_iter().map(|((source, target), count)| {
            let source_marginal = marginals.source.get(source);
            let target_marginal = marginals.target.get(target);
            let pair = WordPair {
                target_given_source: source_marginal.relative_frequency(count),
                source_given_target: target_marginal.relative_frequency(count),
                source_explains_target: source_marginal.explains(count),
                target_explains_source: target_marginal.explains(count),
            };
            ((source, target), pair)
        });
        Self(pairs.collect())
    }

    /// The tables as they are stored, sorted by source word and then by target word.
    pub fn entries(&self) -> Vec<LexicalEntry> {
        let entries = self.0.iter().map(|(&(source, target), pair)| LexicalEntry {
            source,
            target,
            target_given_source: pair.target_given_source,
            source_given_target: pair.source_given_target,
        });
        let mut entries: Vec<_> = entries.collect();
        entries.par_sort_unstable_by_key(|entry| (entry.source, entry.target));
        entries
    }
}

impl WordPairs for Lexicon {
    #[inline]
    fn pair(&self, source: WordId, target: WordId) -> WordPair {
        self.0.get(&(source, target)).copied().unwrap_or_default()
    }
}

/// A summary of all the links of one word.
#[derive(Clone, Copy, Default)]
struct Marginal {
    total: u64,
    /// The count of the word's most frequent translation, not counting the empty word.
    max: u64,
}

impl Marginal {
    fn relative_frequency(self, count: u64) -> f32 {
        (count as f64 / self.total as f64) as f32
    }

    /// Whether this word explains a word to which it has `count` links.
    fn explains(self, count: u64) -> bool {
        count as f64 >= MIN_EXPLAINING_RATIO * self.max as f64
    }
}

/// The [`Marginal`] of each word of one language by its id, followed by the empty word's.
struct Marginals(Vec<Marginal>);

impl Marginals {
    fn new(vocabulary_size: usize) -> Self {
        Self(vec![Marginal::default(); vocabulary_size + 1])
    }

    /// The empty word's id is `u32::MAX`, so the minimum sends it to the last entry.
    fn index(&self, word: WordId) -> usize {
        word.index().min(self.0.len() - 1)
    }

    fn get(&self, word: WordId) -> Marginal {
        self.0[self.index(word)]
    }

    fn add(&mut self, word: WordId, translation: WordId, count: u64) {
        let index = self.index(word);
        let marginal = &mut self.0[index];
        marginal.total += count;
        marginal.max = marginal.max.max(if translation == EMPTY_WORD { 0 } else { count });
    }
}

/// Counts the links of these `lines` of `corpus` under all its `alignments`, on all threads.
pub(crate) fn count_links(
    corpus: &ParallelCorpus,
    alignments: &[Alignment],
    lines: Range<usize>,
) -> LinkCounts {
    let count_line = |mut counts: LinkCounts, line: usize| {
        let Some((source, target)) = corpus.pair(line) else { return counts };
        for alignment in alignments {
            // Each word starts with a link to the empty word, which its first real link removes.
            let mut unaligned_source: Vec<_> =
                source.iter().map(|&word| Some((word, EMPTY_WORD))).collect();
            let mut unaligned_target: Vec<_> =
                target.iter().map(|&word| Some((EMPTY_WORD, word))).collect();
            for link in alignment.links(line) {
                let (from, to) = (usize::from(link.source), usize::from(link.target));
                (unaligned_source[from], unaligned_target[to]) = (None, None);
                *counts.entry((source[from], target[to])).or_default() += 1;
            }
            for pair in unaligned_source.into_iter().chain(unaligned_target).flatten() {
                *counts.entry(pair).or_default() += 1;
            }
        }
        counts
    };
    let lines_per_block = lines.len().div_ceil(rayon::current_num_threads()).max(1);
    let block_counts =
        lines.into_par_iter().fold_chunks(lines_per_block, LinkCounts::default, count_line);
    let sum = block_counts.reduce_with(|mut sum, counts| {
        counts.into_iter().for_each(|(pair, count)| *sum.entry(pair).or_default() += count);
        sum
    });
    sum.unwrap_or_default()
}
