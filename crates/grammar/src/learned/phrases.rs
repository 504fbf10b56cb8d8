//! An index of one side of the learned text, which grows in constant time for each word.
//!
//! Each phrase of up to three words has its count and its latest place. Each place leads to the one
//! before it, so the occurrences of a phrase are a linked list from the newest to the oldest. A
//! longer phrase is found through the list of its rarest trigram.

use hiero_corpus::WordId;
use hiero_io::SnapshotMap;

pub(super) const MAX_INDEXED_WORDS: usize = 3;
const NO_WORD: WordId = WordId(u32::MAX);

/// Where a phrase begins.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub pair: u32,
    pub position: u8,
}

/// For the phrases of one, two and three words at one place, their previous places.
pub(super) type PreviousPlaces = [Option<Place>; MAX_INDEXED_WORDS];

#[derive(Clone, Copy, Default)]
pub(super) struct Occurrences {
    pub count: u32,
    /// It may be in a pair that has been replaced, and that `count` no longer includes.
    pub latest: Option<Place>,
}

#[derive(Clone, Default)]
pub(super) struct PhraseIndex(SnapshotMap<[WordId; MAX_INDEXED_WORDS], Occurrences>);

#[inline]
fn padded(phrase: &[WordId]) -> [WordId; MAX_INDEXED_WORDS] {
    std::array::from_fn(|index| phrase.get(index).copied().unwrap_or(NO_WORD))
}

impl PhraseIndex {
    /// Adds the `sentence` of the pair with this number, and returns the previous places for each
    /// of its positions.
    pub fn add(&mut self, pair: u32, sentence: &[WordId]) -> Vec<PreviousPlaces> {
        let at = |position: usize| {
            std::array::from_fn(|last| {
                let occurrences =
                    self.0.get_or_default(padded(sentence.get(position..=position + last)?));
                occurrences.count += 1;
                occurrences.latest.replace(Place { pair, position: position as u8 })
            })
        };
        (0..sentence.len()).map(at).collect()
    }

    /// Takes a sentence out of the counts. Its places stay in the lists.
    pub fn remove(&mut self, sentence: &[WordId]) {
        for phrase in (1..=MAX_INDEXED_WORDS).flat_map(|length| sentence.windows(length)) {
            self.0.get_or_default(padded(phrase)).count -= 1;
        }
    }

    /// The occurrences of `phrase`, or if it is too long to be indexed, those of its rarest trigram.
    /// They come with the offset of that trigram.
    #[inline]
    pub fn rarest_part(&self, phrase: &[WordId]) -> (usize, Occurrences) {
        let parts = phrase.windows(phrase.len().clamp(1, MAX_INDEXED_WORDS));
        let occurrences = parts.map(|part| self.0.get(&padded(part)).copied().unwrap_or_default());
        occurrences.enumerate().min_by_key(|(_, it)| it.count).unwrap_or_default()
    }

    /// The number of occurrences of `phrase`. For one of over three words, it is an upper bound.
    #[inline]
    pub fn count(&self, phrase: &[WordId]) -> u32 {
        let (_, occurrences) = self.rarest_part(phrase);
        occurrences.count
    }
}
