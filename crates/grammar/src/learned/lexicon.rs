//! What the links of the learned text say of each word, and how far they override the stored
//! lexical tables.
//!
//! Later occurrences of a word weigh more, by [`recency_weight`]. Beyond that gradual shift, a word
//! may have a *correction*, which the search must all but obey: a translation that the stored
//! grammar would hardly give, and that the word's latest occurrence has. Translators also vary their
//! words, so once a word has been learned a few times without one, it takes two such occurrences in
//! a row.

use hiero_align::Link;
use hiero_corpus::WordId;
use hiero_io::SnapshotMap;
use hiero_tokenize::casing::folded;
use hiero_tokenize::unmarked;

use crate::enumeration::Words;
use crate::grammar::Grammar;
use crate::lexical_tables::{EMPTY_WORD, FUNCTION_WORD_SHARE, LexicalRow};
use crate::per_side::PerSide;

/// Up to so many occurrences of a word, a single one can correct it.
pub(super) const FEW_OCCURRENCES: u32 = 3;
/// A word explains a translation that has this probability.
pub(super) const EXPLAINED: f32 = 0.1;
/// A translation is unexpected if the word's best one is so many times as probable.
const UNEXPECTED_RATIO: f32 = 10.0;

/// The weight of a word's or a phrase's nth occurrence, counted from 1. The latest of n has a share
/// of 4 / (n + 3).
pub(super) fn recency_weight(nth: u32) -> f64 {
    (0..3).map(|more| f64::from(nth + more)).product()
}

/// The links between one source word and one target word, either of which may be the empty word.
#[derive(Clone, Copy, Default)]
pub(super) struct LinkSums {
    pub count: u32,
    /// The sum of the recency weights of the source word's occurrences that have the link.
    pub weight: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct WordSums {
    /// Its links, including those to the empty word.
    pub links: u32,
    /// The rest is only for source words, and counts only occurrences that have a link.
    pub occurrences: u32,
    pub weight: f64,
    /// Those of its occurrences that could have corrected it.
    chances: u32,
    /// The translation of the latest of those, if the stored grammar would hardly give that.
    unexpected: Option<WordId>,
    /// The same, if that counts as a correction.
    pub correction: Option<WordId>,
}

impl WordSums {
    fn observe(&mut self, unexpected: Option<WordId>) {
        self.chances += 1;
        let is_repeated = std::mem::replace(&mut self.unexpected, unexpected) == unexpected;
        let is_trusted =
            is_repeated || self.correction.is_some() || self.chances <= FEW_OCCURRENCES;
        self.correction = unexpected.filter(|_| is_trusted);
    }
}

#[derive(Clone, Default)]
pub(super) struct LearnedLexicon {
    links: SnapshotMap<(WordId, WordId), LinkSums>,
    words: PerSide<SnapshotMap<WordId, WordSums>>,
}

/// The two words of each link, and then each unaligned word with the empty word.
pub(super) fn linked_words(words: Words, links: &[Link]) -> Vec<(WordId, WordId)> {
    let mut unaligned = words.map(|words| words.iter().copied().map(Some).collect::<Vec<_>>());
    let mut pairs = Vec::new();
    for link in links {
        let (source, target) = (usize::from(link.source), usize::from(link.target));
        (unaligned.source[source], unaligned.target[target]) = (None, None);
        pairs.push((words.source[source], words.target[target]));
    }
    pairs.extend(unaligned.source.into_iter().flatten().map(|word| (word, EMPTY_WORD)));
    pairs.extend(unaligned.target.into_iter().flatten().map(|word| (EMPTY_WORD, word)));
    pairs
}

impl LearnedLexicon {
    #[inline]
    pub fn link(&self, source: WordId, target: WordId) -> LinkSums {
        self.links.get(&(source, target)).copied().unwrap_or_default()
    }

    #[inline]
    pub fn source(&self, word: WordId) -> WordSums {
        self.words.source.get(&word).copied().unwrap_or_default()
    }

    #[inline]
    pub fn target(&self, word: WordId) -> WordSums {
        self.words.target.get(&word).copied().unwrap_or_default()
    }

    /// Adds a pair with its sorted `links`. `target_text` has its target words as text. Returns
    /// the weight that each source word has got.
    pub fn add(
        &mut self,
        stored: &Grammar,
        words: Words,
        target_text: &[&str],
        links: &[Link],
        may_correct: bool,
    ) -> Vec<f64> {
        self.count_links(words, links, 1);
        let expectations = may_correct.then(|| Expectations::new(stored, words, target_text));
        let mut weights = vec![0.0; words.source.len()];
        for same_word in links.chunk_by(|a, b| a.source == b.source) {
            let position = usize::from(same_word[0].source);
            let targets = same_word.iter().map(|link| usize::from(link.target));
            let word = words.source[position];
            let sums = self.words.source.get_or_default(word);
            sums.occurrences += 1;
            let weight = recency_weight(sums.occurrences);
            sums.weight += weight;
            if let Some(expectations) = &expectations {
                let unexpected = expectations.unexpected(position, targets.clone());
                sums.observe(unexpected.map(|at| words.target[at]));
            }
            targets.for_each(|at| {
                self.links.get_or_default((word, words.target[at])).weight += weight
            });
            weights[position] = weight;
        }
        weights
    }

    /// Takes out a pair, for which [`Self::add`] returned these `weights`.
    pub fn remove(&mut self, words: Words, links: &[Link], weights: &[f64]) {
        self.count_links(words, links, -1);
        for same_word in links.chunk_by(|a, b| a.source == b.source) {
            let position = usize::from(same_word[0].source);
            let (word, weight) = (words.source[position], weights[position]);
            for link in same_word {
                self.links.get_or_default((word, words.target[usize::from(link.target)])).weight -=
                    weight;
            }
            let is_unlinked = |&target: &WordId| self.link(word, target).count == 0;
            let is_withdrawn = self.source(word).unexpected.as_ref().is_some_and(is_unlinked);
            let sums = self.words.source.get_or_default(word);
            (sums.weight, sums.occurrences) = (sums.weight - weight, sums.occurrences - 1);
            sums.chances = sums.chances.min(sums.occurrences);
            if is_withdrawn {
                (sums.unexpected, sums.correction) = (None, None);
            }
        }
    }

    fn count_links(&mut self, words: Words, links: &[Link], change: i32) {
        for (source, target) in linked_words(words, links) {
            let Self { links, words } = self;
            for count in [
                &mut links.get_or_default((source, target)).count,
                &mut words.source.get_or_default(source).links,
                &mut words.target.get_or_default(target).links,
            ] {
                *count = count.saturating_add_signed(change);
            }
        }
    }
}

/// What the stored lexical tables expect of one pair.
struct Expectations<'a> {
    /// For each source word, and for the empty word.
    rows: Vec<LexicalRow<'a>>,
    empty_row: LexicalRow<'a>,
    target_text: &'a [&'a str],
    /// Each target word's id, and that of its plain form in lower case. A usual translation in
    /// another case, or with other spacing, is still expected.
    target_forms: Vec<[WordId; 2]>,
}

impl<'a> Expectations<'a> {
    fn new(stored: &'a Grammar, words: Words, target_text: &'a [&'a str]) -> Self {
        let tables = stored.lexical_tables();
        let forms = |(&id, text): (&WordId, &&str)| {
            let plain = folded(unmarked(text));
            [id, if plain == *text { id } else { stored.target_words().id(&plain).unwrap_or(id) }]
        };
        Self {
            rows: words.source.iter().map(|&word| tables.row(Some(word))).collect(),
            empty_row: tables.row(None),
            target_text,
            target_forms: words.target.iter().zip(target_text).map(forms).collect(),
        }
    }

    fn probability(&self, row: &LexicalRow, target: usize) -> f32 {
        let [own, plain] = self.target_forms[target].map(|id| row.probabilities(Some(id))[0]);
        own.max(plain)
    }

    /// The position of the unexpected translation of the source word at `position`, which is linked
    /// to `targets`. There is none if the pair has a usual translation of the word anywhere, or if
    /// the links are likely wrong, since other words explain those targets. A function word's
    /// translation depends on its context, so it neither has nor is an unexpected one.
    fn unexpected(&self, position: usize, targets: impl Iterator<Item = usize>) -> Option<usize> {
        let row = &self.rows[position];
        let [_, share_of_all_unlinked] = row.probabilities(None);
        let is_free = |&target: &usize| {
            self.target_text[target].contains(char::is_alphanumeric)
                && self.probability(&self.empty_row, target) < FUNCTION_WORD_SHARE
                && self.rows.iter().all(|row| self.probability(row, target) < EXPLAINED)
        };
        let targets =
            targets.filter(|_| share_of_all_unlinked < FUNCTION_WORD_SHARE).filter(is_free);
        let longest = targets.max_by_key(|&target| self.target_text[target].len())?;
        let best = row.translations().map(|(_, [probability, _])| probability).fold(0.0, f32::max);
        let is_usual = |target: usize| {
            self.probability(row, target) * UNEXPECTED_RATIO > best
                && (target == longest
                    || self.probability(&self.empty_row, target) < FUNCTION_WORD_SHARE)
        };
        (!(0..self.target_text.len()).any(is_usual)).then_some(longest)
    }
}
