//! The translation memory: for each distinct source sentence of the corpus, the pair that has its
//! usual translation.
//!
//! A corpus has misaligned pairs, and such a pair must not be given out as a translation. A word of
//! a pair is *accounted for* if it is linked to a word that explains it or that it explains, as the
//! insertion and deletion features define that, or if the corpus usually leaves it without a link.

use std::cmp::Reverse;

use hiero_corpus::WordId;
use itertools::Itertools;
use rayon::prelude::*;

use super::corpus::{CorpusPair, IndexedCorpus};
use crate::lexical_tables::EMPTY_WORD;
use crate::lexicon::WordPairs;
use crate::per_side::PerSide;

/// The least share of the words of each side that must be accounted for.
const MIN_ACCOUNTED_SHARE: f32 = 0.6;

/// A sentence's translation, from a translation memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryEntry {
    /// The target words.
    pub target: Vec<WordId>,
    /// The word alignment, as (source, target) positions.
    pub links: Vec<(usize, usize)>,
}

impl From<CorpusPair<'_>> for MemoryEntry {
    fn from(pair: CorpusPair) -> Self {
        let lengths = pair.words.map(<[WordId]>::len);
        let links = pair.alignments().take(1).flatten();
        let links = links.map(|link| (usize::from(link.source), usize::from(link.target)));
        let is_within = |&(source, target): &_| source < lengths.source && target < lengths.target;
        Self { target: pair.words.target.to_vec(), links: links.filter(is_within).collect() }
    }
}

/// The share of the words that are accounted for under the first alignment, on the side of `pair`
/// that has the lower one. Each word weighs its probability of having a link.
fn accounted_share(pair: &CorpusPair, lexicon: &impl WordPairs) -> f32 {
    let PerSide { source, target } = pair.words;
    let mut is_accounted = pair.words.map(|words| vec![false; words.len()]);
    for link in pair.alignments().take(1).flatten() {
        let (from, to) = (usize::from(link.source), usize::from(link.target));
        let words = lexicon.pair(source[from], target[to]);
        if words.source_explains_target || words.target_explains_source {
            (is_accounted.source[from], is_accounted.target[to]) = (true, true);
        }
    }
    let share = |unlinked_shares: &mut dyn Iterator<Item = f32>, is_accounted: &[bool]| {
        let (mut accounted, mut all) = (0.0, f32::MIN_POSITIVE);
        for (unlinked, &is_accounted) in unlinked_shares.zip(is_accounted) {
            // A word that was never linked is no function word, but one of a bad pair.
            let weight = if unlinked < 1.0 { 1.0 - unlinked } else { 1.0 };
            (accounted, all) = (accounted + f32::from(is_accounted) * weight, all + weight);
        }
        accounted / all
    };
    let source = &mut source.iter().map(|&it| lexicon.pair(it, EMPTY_WORD).target_given_source);
    let target = &mut target.iter().map(|&it| lexicon.pair(EMPTY_WORD, it).source_given_target);
    share(source, &is_accounted.source).min(share(target, &is_accounted.target))
}

/// The numbers of the pairs of the memory, sorted by their source words. Of a sentence's
/// translations that align well, the most frequent is chosen, and of those the one that aligns best.
pub(crate) fn choose_pairs(corpus: IndexedCorpus, lexicon: &(impl WordPairs + Sync)) -> Vec<u32> {
    let pair = |number: u32| corpus.pair(number).expect("the corpus has just been made");
    let mut numbers = (0..corpus.pair_count()).collect_vec();
    numbers.par_sort_unstable_by_key(|&number| {
        let PerSide { source, target } = pair(number).words;
        (source, target, number)
    });
    let usual = |same_source: &[u32]| {
        let translations =
            same_source.chunk_by(|&a, &b| pair(a).words.target == pair(b).words.target);
        let scored = translations.map(|same| (same, accounted_share(&pair(same[0]), lexicon)));
        let sound = scored.filter(|&(_, share)| share >= MIN_ACCOUNTED_SHARE);
        let best =
            sound.max_by_key(|&(same, share)| (same.len(), share.to_bits(), Reverse(same[0])));
        best.map(|(same, _)| same[0])
    };
    let by_source = numbers.par_chunk_by(|&a, &b| pair(a).words.source == pair(b).words.source);
    by_source.filter_map(usual).collect()
}

/// The pair whose source is `sentence`, among those that [`choose_pairs`] has `chosen`.
pub(crate) fn find<'a>(
    corpus: IndexedCorpus<'a>,
    chosen: &[u32],
    sentence: &[WordId],
) -> Option<CorpusPair<'a>> {
    let source = |&number: &u32| corpus.pair(number).map(|pair| pair.words.source);
    corpus.pair(chosen[chosen.binary_search_by_key(&Some(sentence), source).ok()?])
}
