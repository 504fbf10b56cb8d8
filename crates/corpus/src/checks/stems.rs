//! A corpus as the search for slips reads it: each sentence as its length and its stems.
//!
//! A stem is the first letters of a lowercased word, a punctuation mark, or one East Asian
//! character. Stems are numbered by their hash, so a name or a number has the same id in both
//! languages and in every file, and tables of stems have one size for any corpus.

use hiero_tokenize::{unescape, unmarked};

use super::fingerprint::{TextHash, folded, is_ignored};
use crate::Corpus;

/// A stem's number, which is below [`STEM_IDS`].
pub(super) type StemId = u32;
pub(super) const STEM_IDS: usize = 1 << 18;

const STEM_LETTERS: usize = 5;

/// The rest of a sentence is not read, which bounds the cost of one pair.
const MAX_STEMS: usize = 100;

/// From here on, Unicode has scripts in which a character is a syllable or a word.
const FIRST_EAST_ASIAN: char = '\u{2e80}';

pub(super) struct Stems<'a> {
    pub corpus: &'a Corpus,
    /// The stems of word N of the vocabulary are `ids[bounds[N]..bounds[N + 1]]`.
    ids: Vec<StemId>,
    bounds: Vec<usize>,
    /// The characters of each word of the vocabulary.
    word_lengths: Vec<u32>,
}

impl<'a> Stems<'a> {
    pub fn new(corpus: &'a Corpus) -> Self {
        let mut stems = Self { corpus, ids: Vec::new(), bounds: vec![0], word_lengths: Vec::new() };
        let stands_alone = |c: char| is_ignored(c) || c >= FIRST_EAST_ASIAN;
        let mut characters = Vec::new();
        for word in corpus.vocabulary().iter() {
            characters.clear();
            characters.extend(folded(&unescape(unmarked(word))));
            for run in characters.chunk_by(|&a, &b| !stands_alone(a) && !stands_alone(b)) {
                let hash = TextHash::of(run.iter().copied().take(STEM_LETTERS));
                stems.ids.push((hash.value % STEM_IDS as u64) as StemId);
            }
            stems.bounds.push(stems.ids.len());
            stems.word_lengths.push(characters.len() as u32);
        }
        stems
    }

    pub fn lines(&self) -> usize {
        self.corpus.len()
    }

    /// The characters of the sentence at `line`, without its spaces.
    pub fn length(&self, line: usize) -> usize {
        self.corpus.sentence(line).iter().map(|word| self.word_lengths[word.index()] as usize).sum()
    }

    /// The distinct stems of the sentence at `line`.
    pub fn sentence(&self, line: usize) -> Vec<StemId> {
        let words = self.corpus.sentence(line).iter().map(|word| word.index());
        let stems = words.flat_map(|word| &self.ids[self.bounds[word]..self.bounds[word + 1]]);
        let mut stems: Vec<StemId> = stems.copied().take(MAX_STEMS).collect();
        stems.sort_unstable();
        stems.dedup();
        stems
    }
}

/// Up to `count` of the first `lines` lines, spread evenly.
pub(super) fn spread(lines: usize, count: usize) -> impl Iterator<Item = usize> + Clone {
    let count = count.min(lines);
    (0..count).map(move |index| (index as u64 * lines as u64 / count as u64) as usize)
}
