//! A stored grammar together with what it has learned, as one source of rules.
//!
//! Learned rules have contiguous words, with or without gaps at their edges. Where the learned text
//! does not apply to the sentence, it gives rules only for the words that the stored grammar cannot
//! translate.

use std::hash::BuildHasher;

use hiero_corpus::WordId;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::mixed_sides::Listing;
use super::mixing::Mixer;
use super::phrases::MAX_INDEXED_WORDS;
use super::text::LearnedText;
use crate::enumeration::{MAX_GAPPED_SOURCE_SYMBOLS, MAX_PHRASE_SOURCE_WORDS};
use crate::grammar::{Grammar, GrammarPrefix};
use crate::index::memory::MemoryEntry;
use crate::key;
use crate::orientation::{Boundary, OrientationCounts, PerOrientation};
use crate::rule_buffer::RuleBuffer;
use crate::source::{Revision, RuleSource, SourcePrefix, SourceSide};
use crate::symbol::Symbol;

/// A side that may have learned rules is named by a hash of its symbols, under these two high bits.
/// No side of a stored grammar has them both.
const LEARNED_SIDE: u64 = 0b11 << 62;

/// A view of a stored grammar and its learned text.
#[derive(Clone, Copy)]
pub struct AdaptedGrammar<'a> {
    /// The stored grammar.
    pub stored: &'a Grammar,
    learned: Option<&'a LearnedText>,
    applies: bool,
}

impl<'a> AdaptedGrammar<'a> {
    /// A view in which `learned`, which must be of this `stored` grammar, applies.
    pub fn new(stored: &'a Grammar, learned: Option<&'a LearnedText>) -> Self {
        Self { stored, learned, applies: learned.is_some() }
    }

    /// The view with which to translate `words`.
    pub fn for_words<'w>(self, words: impl Iterator<Item = &'w str>) -> Self {
        let applies = self.learned.is_some_and(|learned| {
            let known = words.filter_map(|word| self.source_word_id(word));
            learned.applies_to(self.stored, &known.collect_vec())
        });
        Self { applies, ..self }
    }

    /// Whether there is learned text, and it applies.
    pub fn is_adapted(&self) -> bool {
        self.applies
    }

    /// The source word with this `id`.
    pub fn source_word(&self, id: WordId) -> &'a str {
        let added = || self.learned?.added_words.source.word(id);
        let is_added = id.index() >= self.stored.source_words().len();
        is_added.then(added).flatten().unwrap_or_else(|| self.stored.source_words().word(id))
    }

    /// The target word with this `id`.
    pub fn target_text(&self, id: WordId) -> &'a str {
        let added = || self.learned?.added_words.target.word(id);
        let is_added = id.index() >= self.stored.target_words().len();
        is_added.then(added).flatten().unwrap_or_else(|| self.stored.target_words().word(id))
    }

    /// About how often the source `word` has occurred, or `None` if it has no translation.
    pub fn frequency(&self, word: &str) -> Option<u64> {
        let word = self.source_word_id(word)?;
        let stored = self.stored.is_translated(word).then(|| self.stored.frequency(word));
        let learned = self.learned.filter(|learned| learned.lexicon.source(word).weight > 0.0);
        let learned = learned.map(|learned| learned.phrases.source.count(&[word]).into());
        stored.into_iter().chain(learned).reduce(u64::saturating_add)
    }

    /// Whether the learned text links the two words, and not only by chance.
    pub fn has_learned_link(&self, source: WordId, target: WordId) -> bool {
        self.learned.is_some_and(|LearnedText { lexicon, .. }| {
            10.0 * lexicon.link(source, target).weight > lexicon.source(source).weight.max(0.0)
        })
    }

    /// The latest learned translation of the source `word`, if the learned text applies and the
    /// stored grammar would hardly have given that translation.
    pub fn correction_of(&self, word: &str) -> Option<&'a str> {
        let lexicon = &self.learned.filter(|_| self.applies)?.lexicon;
        lexicon.source(self.source_word_id(word)?).correction.map(|target| self.target_text(target))
    }

    /// The latest learned translation of the whole `sentence`.
    pub fn recall_learned(&self, sentence: &[WordId]) -> Option<MemoryEntry> {
        self.learned?.recall(sentence)
    }
}

impl RuleSource for AdaptedGrammar<'_> {
    fn revision(&self) -> Revision {
        self.learned.map_or(self.stored.revision(), |it| it.revisions[usize::from(self.applies)])
    }

    #[inline]
    fn root(&self) -> impl SourcePrefix {
        let learned = self.learned.map(|_| LearnedPrefix::default());
        AdaptedPrefix { grammar: self, stored: Some(self.stored.empty_prefix()), learned }
    }

    #[inline]
    fn prefetch(&self, side: SourceSide) {
        self.stored.prefetch(side);
    }

    fn list(&self, side: SourceSide, symbols: &[Symbol], most: usize, buffer: &mut RuleBuffer) {
        let mixer = self.learned.map(|learned| Mixer { stored: self.stored, learned });
        let is_learned = side.0 & LEARNED_SIDE == LEARNED_SIDE;
        let Some(mixer) = mixer.filter(|it| is_learned || (self.applies && it.concerns(symbols)))
        else {
            return self.stored.list(side, symbols, most, buffer);
        };
        let (listing, mixed_sides) = (Listing { side, most }, &mixer.learned.mixed_sides);
        if mixed_sides.copy_to(listing, &mut buffer.listed) {
            return;
        }
        let start = buffer.listed.end();
        match is_learned {
            true => self.stored.list_rules_of(symbols, most, buffer),
            false => self.stored.list(side, symbols, most, buffer),
        }
        let stored = buffer.listed.split_off(start);
        let mut source = Vec::new();
        key::push_symbols(&mut source, symbols);
        let (finder, tally) = buffer.extractor.buffers();
        let (mut learned, mut sampled) = (Vec::new(), 0);
        if is_learned {
            let phrase: SmallVec<[_; 8]> = symbols.iter().filter_map(|it| it.word()).collect();
            sampled = mixer.count(&phrase, finder, tally);
            learned = tally.sorted(|key, _| key.source == source);
        }
        let stored = stored.between(0..stored.end());
        mixer.mix(&source, stored, (&learned, sampled), most, &mut buffer.listed);
        mixed_sides.keep(listing, &buffer.listed, start);
    }

    fn starting_weights(&self) -> impl Iterator<Item = (&str, f32)> {
        self.stored.starting_weights()
    }

    fn source_word_id(&self, word: &str) -> Option<WordId> {
        self.stored.source_word_id(word).or_else(|| self.learned?.added_words.source.id(word))
    }

    fn target_word_id(&self, word: &str) -> Option<WordId> {
        self.stored.target_word_id(word).or_else(|| self.learned?.added_words.target.id(word))
    }

    fn target_word(&self, id: WordId) -> &str {
        self.target_text(id)
    }

    /// A word that only the learned text has takes the longest word that it was last linked to.
    fn best_translation(&self, word: WordId) -> Option<WordId> {
        self.stored.best_translation(word).or_else(|| {
            self.learned?.occurrences(&[word]).find_map(|(pair, position)| {
                let links = pair.links.iter().filter(|link| link.source == u16::from(position));
                let targets = links.map(|link| pair.words().target[usize::from(link.target)]);
                targets.max_by_key(|&target| self.target_text(target).len())
            })
        })
    }

    fn has_orientations(&self) -> bool {
        self.stored.has_orientations()
    }

    fn orientation_totals(&self) -> PerOrientation<u64> {
        self.stored.orientation_totals()
    }

    fn boundary_counts(&self, word: WordId, boundary: Boundary) -> OrientationCounts {
        self.stored.boundary_counts(word, boundary)
    }
}

/// A prefix without an inner gap, each of whose trigrams the learned text has.
#[derive(Clone, Copy, Default)]
struct LearnedPrefix {
    /// Of all its symbols.
    hash: u64,
    /// The last `word_count` of these are its last words.
    last_words: [WordId; MAX_INDEXED_WORDS],
    word_count: u8,
    gap_count: u8,
    ends_in_gap: bool,
    has_untranslated_word: bool,
}

#[derive(Clone, Copy)]
struct AdaptedPrefix<'a> {
    grammar: &'a AdaptedGrammar<'a>,
    stored: Option<GrammarPrefix<'a>>,
    learned: Option<LearnedPrefix>,
}

impl LearnedPrefix {
    fn then(mut self, symbol: Symbol, grammar: &AdaptedGrammar) -> Option<Self> {
        if self.ends_in_gap && self.word_count > 0 {
            return None;
        }
        self.hash = FxBuildHasher.hash_one((self.hash, symbol.word()));
        self.ends_in_gap = symbol == Symbol::Gap;
        if let Symbol::Word(word) = symbol {
            self.last_words.rotate_left(1);
            self.last_words[MAX_INDEXED_WORDS - 1] = word;
            self.word_count += 1;
            self.has_untranslated_word |= !grammar.applies && !grammar.stored.is_translated(word);
            let part = &self.last_words[MAX_INDEXED_WORDS.saturating_sub(self.word_count.into())..];
            (grammar.learned?.phrases.source.count(part) > 0).then_some(())?;
        } else {
            self.gap_count += 1;
        }
        let max_symbols =
            if self.gap_count > 0 { MAX_GAPPED_SOURCE_SYMBOLS } else { MAX_PHRASE_SOURCE_WORDS };
        (self.word_count + self.gap_count <= max_symbols).then_some(self)
    }
}

impl SourcePrefix for AdaptedPrefix<'_> {
    #[inline]
    fn then(&self, symbol: Symbol) -> Option<Self> {
        let stored = self.stored.as_ref().and_then(|prefix| prefix.then(symbol));
        let learned = self.learned.and_then(|prefix| prefix.then(symbol, self.grammar));
        (stored.is_some() || learned.is_some()).then_some(Self {
            grammar: self.grammar,
            stored,
            learned,
        })
    }

    #[inline]
    fn side(&self) -> Option<SourceSide> {
        match self.learned {
            Some(prefix)
                if prefix.word_count > 0
                    && (self.grammar.applies || prefix.has_untranslated_word) =>
            {
                Some(SourceSide(LEARNED_SIDE | prefix.hash))
            }
            _ => self.stored.as_ref()?.side(),
        }
    }
}
