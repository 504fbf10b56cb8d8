//! The memory that training takes at its peak, which is in the first sweep.
//!
//! Most of it is the lexicon of the first, random links. Its size depends on how often two words
//! meet again, which differs widely between corpora. So such links are drawn and counted here, in
//! a bit set that takes a byte a word.

use std::hash::BuildHasher;
use std::ops::Range;

use hiero_corpus::{ParallelCorpus, WordId};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxBuildHasher;

use super::lexicon::{self, Event};
use super::pair::Pair;
use super::training::{batch_pairs, random_origin};
use super::{SOURCE, TARGET, structure};

/// For each distinct word: the header of its row, its totals, and two sets of fertility counts.
const TYPE_BYTES: usize = 120;
/// For each line: its number, and where its origins start.
const LINE_BYTES: usize = 16;
/// For each word of a batch: the event that goes and the one that comes, in lists that have grown
/// to about one and a half times their length.
const CHANGE_BYTES: usize = 3 * size_of::<(Event, i32)>();

/// The peak, for these `lines` of `corpus`, which have so many `words` and distinct `types`.
pub(crate) fn training_bytes(
    corpus: &ParallelCorpus,
    lines: Range<usize>,
    words: usize,
    types: usize,
) -> usize {
    let batch_words = words * batch_pairs(lines.len()) / lines.len().max(1);
    let origins = words;
    let beside_lexicon = origins
        + lines.len() * LINE_BYTES
        + types * TYPE_BYTES
        + batch_words * CHANGE_BYTES
        + structure::jump_bytes(words, types);
    let rows = first_row_lengths(corpus, lines, words);
    beside_lexicon + rows.into_iter().map(lexicon::row_bytes).sum::<usize>()
}

/// For each source word, about how many different target words random links join it to.
fn first_row_lengths(corpus: &ParallelCorpus, lines: Range<usize>, words: usize) -> Vec<usize> {
    // At most one bit in eight is ever set, so collisions hide at most one entry in sixteen.
    let mut seen = vec![0u8; words + 1];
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
            random_origin(pair[side].len(), &mut rng).position().map(|at| pair[side][at])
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
