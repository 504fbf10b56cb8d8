//! A suffix array over words (Manber and Myers 1990): the position of every word of a text, sorted
//! by the words that begin there. The occurrences of a phrase are one range of it.
//!
//! Only phrases up to some length are ever looked for, so suffixes are sorted only to that depth,
//! and then by position. Markers, which stand between sentences, begin no suffix.

use std::ops::Range;

use hiero_corpus::WordId;
use rayon::prelude::*;

use super::corpus::is_marker;

/// The number of occurrences of each word of a vocabulary of this size in `tokens`.
pub(crate) fn word_counts(tokens: &[WordId], vocabulary_size: usize) -> Vec<u32> {
    let mut counts = vec![0; vocabulary_size];
    tokens.iter().filter(|&&token| !is_marker(token)).for_each(|word| counts[word.index()] += 1);
    counts
}

pub(crate) struct OwnedSuffixArray {
    pub positions: Vec<u32>,
    /// For each word, and then for the end, the index of the first suffix that begins with it.
    pub word_starts: Vec<u32>,
}

impl OwnedSuffixArray {
    /// Sorts the suffixes of `tokens` by their first `depth` words. `tokens` must end in a marker.
    pub fn new(tokens: &[WordId], word_counts: &[u32], depth: u8) -> Self {
        let mut word_starts = vec![0];
        word_counts
            .iter()
            .for_each(|count| word_starts.push(word_starts[word_starts.len() - 1] + count));
        let mut next_free = word_starts.clone();
        let mut positions = vec![0; word_starts[word_counts.len()] as usize];
        for (&word, position) in tokens.iter().zip(0..).filter(|&(&token, _)| !is_marker(token)) {
            positions[next_free[word.index()] as usize] = position;
            next_free[word.index()] += 1;
        }
        let mut rest = &mut positions[..];
        let by_word = word_counts.iter().filter_map(|&count| rest.split_off_mut(..count as usize));
        let by_word: Vec<_> = by_word.filter(|suffixes| suffixes.len() > 1).collect();
        by_word
            .into_par_iter()
            .with_max_len(16)
            .for_each(|suffixes| sort(tokens, suffixes, 1..depth));
        Self { positions, word_starts }
    }

    pub fn over<'a>(&'a self, tokens: &'a [WordId]) -> SuffixArray<'a> {
        SuffixArray { tokens, positions: &self.positions, word_starts: &self.word_starts }
    }
}

/// Sorts `suffixes`, which agree in their earlier words, by their words at these `offsets`.
fn sort(tokens: &[WordId], suffixes: &mut [u32], mut offsets: Range<u8>) {
    let Some(offset) = offsets.next().filter(|_| suffixes.len() > 1) else { return };
    // Each word is read once and sorted along with its position, since reading it misses the cache.
    let with_word = |&position: &u32| {
        u64::from(tokens[position as usize + usize::from(offset)].0) << 32 | u64::from(position)
    };
    let mut keys: Vec<u64> = suffixes.iter().map(with_word).collect();
    keys.sort_unstable();
    suffixes.iter_mut().zip(&keys).for_each(|(position, &key)| *position = key as u32);
    let mut start = 0;
    for same_word in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
        sort(tokens, &mut suffixes[start..][..same_word.len()], offsets.clone());
        start += same_word.len();
    }
}

/// The suffixes that begin with one phrase, as indices into the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PhraseRange {
    pub start: u32,
    pub end: u32,
    /// The number of words of the phrase.
    pub length: u8,
}

impl PhraseRange {
    #[inline]
    pub fn occurrences(self) -> usize {
        (self.end - self.start) as usize
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SuffixArray<'a> {
    pub tokens: &'a [WordId],
    pub positions: &'a [u32],
    pub word_starts: &'a [u32],
}

impl<'a> SuffixArray<'a> {
    /// The range of the phrase that is `word` alone, if it occurs.
    #[inline]
    pub fn of_word(&self, word: WordId) -> Option<PhraseRange> {
        let &[start, end] = self.word_starts.get(word.index()..)?.first_chunk()?;
        (start < end && end as usize <= self.positions.len()).then_some(PhraseRange {
            start,
            end,
            length: 1,
        })
    }

    /// The positions in the text at which the phrase occurs.
    #[inline]
    pub fn positions(&self, phrase: PhraseRange) -> &'a [u32] {
        &self.positions[phrase.start as usize..phrase.end as usize]
    }

    /// The token that follows the occurrence of `phrase` at `position`.
    #[inline]
    fn token_after(&self, phrase: PhraseRange, position: u32) -> WordId {
        let token = self.tokens.get(position as usize + usize::from(phrase.length));
        token.copied().unwrap_or(WordId(u32::MAX))
    }

    /// The range of `phrase` followed by `word`, if that occurs. It must be no longer than the
    /// depth to which the array is sorted.
    #[inline]
    pub fn extended(&self, phrase: PhraseRange, word: WordId) -> Option<PhraseRange> {
        let positions = self.positions(phrase);
        let skipped = positions.partition_point(|&it| self.token_after(phrase, it) < word);
        self.run_at(phrase, phrase.start + skipped as u32, word)
    }

    /// The range of `phrase` followed by `word`, if that begins at the index `start`.
    #[inline]
    fn run_at(&self, phrase: PhraseRange, start: u32, word: WordId) -> Option<PhraseRange> {
        let rest = self.positions(PhraseRange { start, ..phrase });
        let has_word = |&position: &u32| self.token_after(phrase, position) == word;
        rest.first().filter(|first| has_word(first))?;
        // Most runs are short, so their end is found by doubling.
        let mut bound = 1;
        while rest.get(bound).is_some_and(has_word) {
            bound *= 2;
        }
        let known = bound / 2 + 1;
        let count = known + rest[known..bound.min(rest.len()).max(known)].partition_point(has_word);
        Some(PhraseRange { start, end: start + count as u32, length: phrase.length + 1 })
    }

    /// Visits `phrase`, and then in the same way each phrase that is one word longer, up to
    /// `max_length` words. A phrase for which `visit` returns false is not extended.
    pub fn for_each_extension(
        &self,
        phrase: PhraseRange,
        max_length: u8,
        visit: &mut impl FnMut(PhraseRange) -> bool,
    ) {
        if !visit(phrase) || phrase.length == max_length {
            return;
        }
        let mut start = phrase.start;
        while start < phrase.end {
            let word = self.token_after(phrase, self.positions[start as usize]);
            let Some(longer) = self.run_at(phrase, start, word).filter(|_| !is_marker(word)) else {
                return;
            };
            self.for_each_extension(longer, max_length, visit);
            start = longer.end;
        }
    }
}
