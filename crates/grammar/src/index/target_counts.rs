//! How often each phrase of the target text occurs, which is the denominator of p(f|e).
//!
//! A rule is always extracted from some place in the text, so the counts are stored by place and
//! need no search. Each position has 32 bits: a code of six bits for each of the phrases of two to
//! six words that begin there. A single word has its own exact count, and a longer phrase takes
//! that of its first six words.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use hiero_corpus::WordId;
use rayon::prelude::*;

use super::suffix_array::OwnedSuffixArray;

const MAX_COUNTED_WORDS: u8 = 6;
const CODE_BITS: u8 = 6;

/// The count that each code stands for. They are exact up to 8, and then grow by a quarter.
static COUNTS: LazyLock<[u32; 1 << CODE_BITS]> = LazyLock::new(|| {
    let mut count = 0u32;
    std::array::from_fn(|_| {
        count += (count / 4).max(1);
        count
    })
});

/// Where the code for phrases of `length` words lies in a position's bits.
fn shift(length: u8) -> u8 {
    (length - 2) * CODE_BITS
}

/// The codes of each position of `tokens`.
pub(crate) fn phrase_codes(tokens: &[WordId], word_counts: &[u32]) -> Vec<u32> {
    let suffixes = OwnedSuffixArray::new(tokens, word_counts, MAX_COUNTED_WORDS);
    let suffixes = suffixes.over(tokens);
    let codes: Vec<AtomicU32> = tokens.iter().map(|_| AtomicU32::new(0)).collect();
    let words = (0..word_counts.len() as u32).into_par_iter().with_max_len(16);
    words.filter_map(|word| suffixes.of_word(WordId(word))).for_each(|word| {
        suffixes.for_each_extension(word, MAX_COUNTED_WORDS, &mut |phrase| {
            let count = phrase.occurrences() as u32;
            if phrase.length > 1 && count > 1 {
                let code = COUNTS.partition_point(|&coded| coded <= count) as u32 - 1;
                for &position in suffixes.positions(phrase) {
                    // Only this thread has the phrases that begin with this word.
                    let codes = &codes[position as usize];
                    let bits = codes.load(Ordering::Relaxed) | code << shift(phrase.length);
                    codes.store(bits, Ordering::Relaxed);
                }
            }
            count > 1
        });
    });
    codes.into_iter().map(AtomicU32::into_inner).collect()
}

#[derive(Clone, Copy)]
pub(crate) struct TargetCounts<'a> {
    pub tokens: &'a [WordId],
    pub word_counts: &'a [u32],
    /// From [`phrase_codes`].
    pub codes: &'a [u32],
}

impl TargetCounts<'_> {
    /// About how often the phrase at these `positions` occurs. It is at least 1.
    #[inline]
    pub fn of(&self, positions: Range<u32>) -> u32 {
        let (start, length) = (positions.start as usize, positions.len() as u8);
        let count = match length.min(MAX_COUNTED_WORDS) {
            0 | 1 => self.tokens.get(start).and_then(|word| self.word_counts.get(word.index())),
            length => (self.codes.get(start))
                .map(|codes| &COUNTS[(codes >> shift(length)) as usize % COUNTS.len()]),
        };
        count.map_or(1, |&count| count.max(1))
    }
}
