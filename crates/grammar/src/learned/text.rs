//! The learned sentence pairs, with the indexes through which rules are extracted from them.

use std::sync::Arc;

use hiero_align::Link;
use hiero_corpus::{MAX_TRAINING_WORDS, WordId};
use hiero_io::SnapshotMap;

use super::lexicon::LearnedLexicon;
use super::mixed_sides::MixedSides;
use super::phrases::{MAX_INDEXED_WORDS, PhraseIndex, Place, PreviousPlaces};
use super::words::AddedWords;
use crate::enumeration::Words;
use crate::grammar::Grammar;
use crate::index::memory::MemoryEntry;
use crate::per_side::PerSide;
use crate::source::Revision;

/// The most places that are looked at to find the occurrences of one phrase.
const MAX_VISITED_PLACES: usize = 1000;

/// A sentence pair as text. Its source words are in the forms under which a grammar looks them up.
#[derive(Clone, Copy)]
pub struct PairText<'a> {
    /// The source words.
    pub source: &'a [&'a str],
    /// The target words.
    pub target: &'a [&'a str],
}

impl PairText<'_> {
    /// Whether rules can be extracted from it: neither side is empty or too long for training.
    pub fn is_learnable(&self) -> bool {
        [self.source, self.target].iter().all(|side| (1..=MAX_TRAINING_WORDS).contains(&side.len()))
    }
}

pub(super) struct LearnedPair {
    words: PerSide<Vec<WordId>>,
    pub links: Vec<Link>,
    /// These two have an entry for each source position.
    previous: Vec<PreviousPlaces>,
    weights: Vec<f64>,
}

impl LearnedPair {
    pub fn words(&self) -> Words<'_> {
        self.words.as_ref().map(Vec::as_slice)
    }
}

/// The pairs that one stored grammar has learned. A clone is a cheap snapshot.
#[derive(Clone)]
pub struct LearnedText {
    pub(super) added_words: PerSide<AddedWords>,
    /// By their numbers, from 0, each with whether a later one has replaced it.
    pairs: SnapshotMap<u32, (Arc<LearnedPair>, bool)>,
    pair_count: u32,
    by_source: SnapshotMap<Arc<[WordId]>, u32>,
    pub(super) phrases: PerSide<PhraseIndex>,
    pub(super) lexicon: LearnedLexicon,
    /// The number of source words in the pairs that have not been replaced, and in the stored
    /// grammar's training text.
    pub(super) source_words: u64,
    pub(super) stored_source_words: u64,
    /// For sentences to which the text does not apply, and for those to which it does.
    pub(super) revisions: [Revision; 2],
    pub(super) mixed_sides: Arc<MixedSides>,
}

impl LearnedText {
    /// No pairs yet. All other methods must be given the same `stored` grammar.
    pub fn new(stored: &Grammar) -> Self {
        let words = (0..stored.source_words().len() as u32).map(WordId);
        Self {
            added_words: PerSide::default(),
            pairs: SnapshotMap::default(),
            pair_count: 0,
            by_source: SnapshotMap::default(),
            phrases: PerSide::default(),
            lexicon: LearnedLexicon::default(),
            source_words: 0,
            stored_source_words: words.map(|word| stored.occurrences(word)).sum(),
            revisions: [Revision::unique(), Revision::unique()],
            mixed_sides: Arc::default(),
        }
    }

    /// The ids of the words of `pair`.
    pub(super) fn intern(&mut self, stored: &Grammar, pair: PairText) -> PerSide<Vec<WordId>> {
        let PerSide { source, target } = &mut self.added_words;
        PerSide {
            source: pair
                .source
                .iter()
                .map(|word| source.intern(stored.source_words(), word))
                .collect(),
            target: pair
                .target
                .iter()
                .map(|word| target.intern(stored.target_words(), word))
                .collect(),
        }
    }

    /// Adds a pair that [is learnable](PairText::is_learnable), with its sorted `links`, which must
    /// lie within it. It replaces any earlier pair with the same source, whose target is returned.
    /// Unless it `may_correct` words, it only adds to the counts.
    pub fn add(
        &mut self,
        stored: &Grammar,
        pair: PairText,
        links: Vec<Link>,
        may_correct: bool,
    ) -> Option<Vec<WordId>> {
        let (words, number) = (self.intern(stored, pair), self.pair_count);
        let earlier = self.by_source.insert(words.source[..].into(), number);
        let replaced = earlier.and_then(|earlier| self.remove(earlier));
        let previous = self.phrases.source.add(number, &words.source);
        self.phrases.target.add(number, &words.target);
        let as_slices = words.as_ref().map(Vec::as_slice);
        let weights = self.lexicon.add(stored, as_slices, pair.target, &links, may_correct);
        self.source_words += words.source.len() as u64;
        self.pairs.insert(number, (LearnedPair { words, links, previous, weights }.into(), false));
        self.pair_count += 1;
        self.revisions = [Revision::unique(), Revision::unique()];
        self.mixed_sides = Arc::default();
        replaced
    }

    fn remove(&mut self, number: u32) -> Option<Vec<WordId>> {
        let (pair, _) = self.pairs.get(&number)?.clone();
        self.phrases.source.remove(&pair.words.source);
        self.phrases.target.remove(&pair.words.target);
        self.lexicon.remove(pair.words(), &pair.links, &pair.weights);
        self.source_words -= pair.words.source.len() as u64;
        let target = pair.words.target.clone();
        self.pairs.insert(number, (pair, true));
        Some(target)
    }

    /// The latest translation of the whole `sentence`.
    pub(super) fn recall(&self, sentence: &[WordId]) -> Option<MemoryEntry> {
        let (pair, _) = self.pairs.get(self.by_source.get(sentence)?)?;
        let links = pair.links.iter().map(|link| (link.source.into(), link.target.into()));
        Some(MemoryEntry { target: pair.words.target.clone(), links: links.collect() })
    }

    /// The pairs from the newest to the oldest, without those that have been replaced.
    pub(super) fn latest_pairs(&self) -> impl Iterator<Item = &LearnedPair> {
        let pairs = (0..self.pair_count).rev().filter_map(|number| self.pairs.get(&number));
        pairs.filter(|(_, is_replaced)| !is_replaced).map(|(pair, _)| &**pair)
    }

    /// The pairs and the positions at which the source `phrase` occurs, from the newest to the
    /// oldest.
    pub(super) fn occurrences(
        &self,
        phrase: &[WordId],
    ) -> impl Iterator<Item = (&LearnedPair, u8)> {
        let (offset, occurrences) = self.phrases.source.rarest_part(phrase);
        let list = phrase.len().min(MAX_INDEXED_WORDS) - 1;
        let visit = |place: Option<Place>| {
            Some((self.pairs.get(&place?.pair)?, usize::from(place?.position)))
        };
        let places =
            std::iter::successors(visit(occurrences.latest), move |((pair, _), position)| {
                visit(pair.previous[*position][list])
            });
        places.take(MAX_VISITED_PLACES).filter_map(move |((pair, is_replaced), position)| {
            let start = position.checked_sub(offset)?;
            (!is_replaced && pair.words.source[start..].starts_with(phrase))
                .then_some((&**pair, start as u8))
        })
    }
}
