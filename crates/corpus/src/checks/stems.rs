//! A corpus as the misalignment check reads it: each sentence is its length and its set of stems.
//!
//! A *stem* is the first five letters of a lowercased word, a punctuation mark, or one East Asian
//! character. A stem's id is its hash. So a name or a number has the same id in both languages and
//! in every file, and a table that is indexed by stem has the same size for any corpus.

use hiero_tokenize::{unescape, unmarked};

use super::fingerprint::{TextHash, case_folded, is_punctuation_or_symbol};
use crate::Corpus;

/// A stem's hash, reduced to below [`STEM_ID_COUNT`]. Different stems may collide.
pub(super) type StemId = u32;
pub(super) const STEM_ID_COUNT: usize = 1 << 18;

const STEM_LETTERS: usize = 5;

/// Only this many stems of a sentence are read, which bounds the cost of scoring a pair.
const MAX_STEMS: usize = 100;

/// In the scripts from this code point on, a character is a syllable or a word.
const FIRST_EAST_ASIAN: char = '\u{2e80}';

pub(super) struct StemmedCorpus<'a> {
    pub corpus: &'a Corpus,
    /// The stems of word N of the vocabulary are `ids[bounds[N]..bounds[N + 1]]`.
    ids: Vec<StemId>,
    bounds: Vec<usize>,
    /// The number of characters in each word of the vocabulary.
    word_lengths: Vec<u32>,
}

impl<'a> StemmedCorpus<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        let mut stems = Self { corpus, ids: Vec::new(), bounds: vec![0], word_lengths: Vec::new() };
        let stands_alone = |c: char| is_punctuation_or_symbol(c) || c >= FIRST_EAST_ASIAN;
        let mut characters = Vec::new();
        for word in corpus.vocabulary().iter() {
            characters.clear();
            // The tokenizer's spacing marks (`￭`, `▁`) and Moses' escapes are undone first.
            characters.extend(case_folded(&unescape(unmarked(word))));
            for run in characters.chunk_by(|&a, &b| !stands_alone(a) && !stands_alone(b)) {
                let hash = TextHash::of(run.iter().copied().take(STEM_LETTERS));
                stems.ids.push((hash.value % STEM_ID_COUNT as u64) as StemId);
            }
            stems.bounds.push(stems.ids.len());
            stems.word_lengths.push(characters.len() as u32);
        }
        stems
    }

    pub fn line_count(&self) -> usize {
        self.corpus.len()
    }

    /// The number of characters in the sentence at `line`, not counting spaces.
    pub fn length(&self, line: usize) -> usize {
        self.corpus.sentence(line).iter().map(|word| self.word_lengths[word.index()] as usize).sum()
    }

    /// The distinct stems of the sentence at `line`, sorted by id.
    pub fn sentence(&self, line: usize) -> Vec<StemId> {
        let words = self.corpus.sentence(line).iter().map(|word| word.index());
        let stems = words.flat_map(|word| &self.ids[self.bounds[word]..self.bounds[word + 1]]);
        let mut stems: Vec<StemId> = stems.copied().take(MAX_STEMS).collect();
        stems.sort_unstable();
        stems.dedup();
        stems
    }
}
