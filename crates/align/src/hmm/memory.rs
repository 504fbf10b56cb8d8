//! Estimates the peak memory of training, which is reached in the sampler's first sweep over the
//! corpus.
//!
//! Most of that memory is the *lexicon* of the random initial links: a hash table, or *row*, for
//! each source word, which counts its links to each target word. Its size depends on how often the
//! same two words are linked again, which differs widely between corpora. So this module draws such
//! links, and counts the distinct ones with a bit set that takes one byte for each token.

use std::hash::BuildHasher;
use std::ops::Range;

use hiero_corpus::{ParallelCorpus, WordId};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxBuildHasher;

use super::chain::{batch_size, random_aligned_position};
use super::jump_fertility;
use super::lexicon::{self, CountChange};
use super::pair::Pair;
use crate::side::{SOURCE, TARGET};

/// The bytes for each word type: the header of its row, its totals, and two sets of fertility
/// counts.
const TYPE_BYTES: usize = 120;
/// The bytes for each line: its index, and the offset of its alignment variables.
const LINE_BYTES: usize = 16;
/// The bytes for each token of a *batch*, the pairs that are sampled between two updates of the
/// lexicon. A token has one change of count for its old link and one for its new link, in vectors
/// whose capacity is about one and a half times their length.
const CHANGE_BYTES: usize = 3 * size_of::<CountChange>();

/// Estimates the peak for these `lines` of `corpus`, which have this many `tokens` and `types`.
pub(crate) fn training_bytes(
    corpus: &ParallelCorpus,
    lines: Range<usize>,
    tokens: usize,
    types: usize,
) -> usize {
    let batch_tokens = tokens * batch_size(lines.len()) / lines.len().max(1);
    // A token's link takes one byte.
    let aligned_position_bytes = tokens;
    let beside_lexicon = aligned_position_bytes
        + lines.len() * LINE_BYTES
        + types * TYPE_BYTES
        + batch_tokens * CHANGE_BYTES
        + jump_fertility::jump_bytes(tokens, types);
    let rows = initial_row_lengths(corpus, lines, tokens);
    beside_lexicon + rows.into_iter().map(lexicon::row_bytes).sum::<usize>()
}

/// Estimates, for each source word, the number of distinct target words that random links join it
/// to.
fn initial_row_lengths(corpus: &ParallelCorpus, lines: Range<usize>, tokens: usize) -> Vec<usize> {
    // At most one bit in eight is ever set, so collisions hide at most one entry in sixteen.
    let mut seen = vec![0u8; tokens + 1];
    let mut lengths = vec![0; corpus.source().vocabulary().len()];
    let mut count = |source: WordId, target: WordId| {
        let hash = FxBuildHasher.hash_one(u64::from(source.0) << 32 | u64::from(target.0));
        let (byte, bit) = ((hash / 8) as usize % seen.len(), 1 << (hash % 8));
        lengths[source.index()] += usize::from(seen[byte] & bit == 0);
        seen[byte] |= bit;
    };
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for pair in lines.filter_map(|line| corpus.pair(line)).map(Pair::from) {
        let mut draw = |side: usize| {
            random_aligned_position(pair[side].len(), &mut rng).position().map(|at| pair[side][at])
        };
        for &source in pair[SOURCE] {
            draw(TARGET).into_iter().for_each(|target| count(source, target));
        }
        for &target in pair[TARGET] {
            draw(SOURCE).into_iter().for_each(|source| count(source, target));
        }
    }
    lengths
}
