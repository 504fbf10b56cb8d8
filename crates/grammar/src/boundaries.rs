//! Counts, for each source word of a corpus, the orientations of the phrases that have it at or
//! beside an edge.

use std::sync::atomic::{AtomicU32, Ordering};

use hiero_align::Alignment;
use hiero_corpus::{ParallelCorpus, WordId};

use crate::enumeration::{Words, count_boundaries};
use crate::orientation::{BoundaryCounts, OrientationCounts};
use crate::phrase_pairs::{AlignedPair, ShortLink};

/// The [`BoundaryCounts`] of every source word. They are atomic, so that all threads share them.
pub(crate) struct AtomicBoundaryTable(Vec<[[AtomicU32; 5]; 4]>);

impl AtomicBoundaryTable {
    pub fn new(vocabulary_size: usize) -> Self {
        Self(std::iter::repeat_with(Default::default).take(vocabulary_size).collect())
    }

    /// Counts these `lines` of `corpus` under each of its `alignments`. `visit` is shown each of
    /// those aligned pairs, with all its tight phrase pairs.
    pub fn count(
        &self,
        corpus: &ParallelCorpus,
        alignments: &[Alignment],
        lines: impl Iterator<Item = usize>,
        mut visit: impl FnMut(&AlignedPair, Words),
    ) {
        let (mut pair, mut by_position) = (AlignedPair::default(), Vec::new());
        for line in lines {
            let Some((source, target)) = corpus.pair(line) else { continue };
            by_position.clear();
            by_position.resize(source.len(), BoundaryCounts::default());
            for alignment in alignments {
                let links = alignment.links(line).iter().map(ShortLink::from);
                pair.load(source.len() as u8, target.len() as u8, links);
                pair.find_tight_pairs(pair.whole_target());
                count_boundaries(&pair, &mut by_position);
                visit(&pair, Words { source, target });
            }
            source.iter().zip(&by_position).for_each(|(&word, counts)| self.add(word, counts));
        }
    }

    fn add(&self, word: WordId, counts: &BoundaryCounts) {
        let totals = self.0[word.index()].as_flattened();
        for (total, &more) in totals.iter().zip(counts.iter().flat_map(|counts| &counts.0)) {
            if more > 0 {
                total.update(Ordering::Relaxed, Ordering::Relaxed, |total| {
                    total.saturating_add(more)
                });
            }
        }
    }

    pub fn into_counts(self) -> Vec<BoundaryCounts> {
        let counts = |row: [AtomicU32; 5]| OrientationCounts(row.map(AtomicU32::into_inner));
        self.0.into_iter().map(|word| word.map(counts)).collect()
    }
}
