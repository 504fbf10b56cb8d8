//! chrF (Popović 2015) as sacreBLEU computes it by default: six orders of characters, no white
//! space, recall weighted by β = 2, and for each segment the reference that scores best. chrF++
//! (Popović 2017) adds two orders of words.
//!
//! The symbols from each position are packed into one integer, a window. Sorting the windows once
//! sorts the n-grams of every order, so the matches of an order are one merge and need no hashing.

use std::array;

use rustc_hash::FxHashMap;

use crate::{Metric, Reading, Tokenization};

const CHARACTERS: Packing = Packing { orders: 6, symbol_bits: 21 };
const WORDS: Packing = Packing { orders: 2, symbol_bits: 32 };
const ORDERS: usize = CHARACTERS.orders + WORDS.orders;
/// The symbol of every word that no reference has.
const FOREIGN_WORD: u32 = u32::MAX;

/// The settings of chrF. The default is sacreBLEU's: case matters, and words do not count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Chrf {
    /// Whether case is ignored.
    pub lowercase: bool,
    /// Whether this is chrF++.
    pub with_words: bool,
}

/// How the n-grams of one kind of symbol are packed.
struct Packing {
    orders: usize,
    symbol_bits: usize,
}

impl Packing {
    /// The sorted windows of `symbols`, none of which is 0. Zeros stand for what is past the end.
    fn windows(&self, mut symbols: Vec<u128>) -> Vec<u128> {
        let mut following = 0;
        for window in symbols.iter_mut().rev() {
            *window =
                *window << (self.symbol_bits * (self.orders - 1)) | following >> self.symbol_bits;
            following = *window;
        }
        symbols.sort_unstable();
        symbols
    }

    /// The counts of the n-grams of one `order`, from the windows of two segments.
    fn count(&self, hypothesis: &[u128], reference: &[u128], order: usize) -> NgramCounts {
        // sacreBLEU charges nothing for an order that the reference is too short to have.
        if reference.len() < order {
            return NgramCounts::default();
        }
        let beyond = self.symbol_bits * (self.orders - order);
        let (ngram, last) = (u128::MAX << beyond, ((1 << self.symbol_bits) - 1) << beyond);
        let (mut i, mut j, mut matches) = (0, 0, 0);
        while i < hypothesis.len() && j < reference.len() {
            let (one, other) = (hypothesis[i] & ngram, reference[j] & ngram);
            matches += u32::from((one == other) & (one & last != 0));
            i += usize::from(one <= other);
            j += usize::from(one >= other);
        }
        let ngrams = |windows: &[u128]| windows.len().saturating_sub(order - 1) as u32;
        NgramCounts { hypothesis: ngrams(hypothesis), reference: ngrams(reference), matches }
    }
}

/// A segment's sorted windows.
#[derive(Clone, Debug)]
struct Windows {
    characters: Vec<u128>,
    words: Vec<u128>,
}

impl Chrf {
    fn windows(&self, segment: &str, mut word_symbol: impl FnMut(&str) -> u32) -> Windows {
        let (mut characters, mut words) = (Vec::with_capacity(segment.len()), Vec::new());
        let between_spaces = Reading { tokenization: Tokenization::None, ..self.reading() };
        between_spaces.for_each_word(segment, |word| {
            characters.extend(word.chars().map(|c| u128::from(c) + 1));
            if self.with_words {
                words.extend(split_punctuation(word).map(&mut word_symbol).map(u128::from));
            }
        });
        Windows { characters: CHARACTERS.windows(characters), words: WORDS.windows(words) }
    }

    /// Prepares the references of one segment.
    pub fn references<'a>(&self, references: impl IntoIterator<Item = &'a str>) -> ChrfReferences {
        let mut word_symbols = FxHashMap::default();
        let mut symbol = |word: &str| {
            let next = word_symbols.len() as u32 + 1;
            *word_symbols.entry(word.into()).or_insert(next)
        };
        let references = references.into_iter().map(|text| self.windows(text, &mut symbol));
        ChrfReferences { chrf: *self, references: references.collect(), word_symbols }
    }
}

/// `word` with one ASCII punctuation mark split off: its last character, or else its first.
fn split_punctuation(word: &str) -> impl Iterator<Item = &str> {
    let is_mark = |c: char| c.is_ascii_punctuation();
    let cut = if word.ends_with(is_mark) {
        word.len() - 1
    } else {
        usize::from(word.starts_with(is_mark))
    };
    [&word[..cut], &word[cut..]].into_iter().filter(|part| !part.is_empty())
}

/// The references of one segment, ready to score any number of hypotheses.
#[derive(Clone, Debug)]
pub struct ChrfReferences {
    chrf: Chrf,
    references: Vec<Windows>,
    word_symbols: FxHashMap<Box<str>, u32>,
}

impl ChrfReferences {
    /// The statistics of `hypothesis` against the first of the references that score best.
    pub fn statistics(&self, hypothesis: &str) -> ChrfStatistics {
        let symbol = |word: &str| self.word_symbols.get(word).copied().unwrap_or(FOREIGN_WORD);
        let ours = self.chrf.windows(hypothesis, symbol);
        let against = |theirs: &Windows| {
            ChrfStatistics(array::from_fn(|n| match n.checked_sub(CHARACTERS.orders) {
                None => CHARACTERS.count(&ours.characters, &theirs.characters, n + 1),
                Some(n) => WORDS.count(&ours.words, &theirs.words, n + 1),
            }))
        };
        let all = self.references.iter().map(against);
        let best = all.reduce(|best, next| if next.score() > best.score() { next } else { best });
        best.unwrap_or_default()
    }
}

/// The n-grams of one order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NgramCounts {
    /// Those of the hypothesis.
    pub hypothesis: u32,
    /// Those of the reference.
    pub reference: u32,
    /// Those that the two share, each as often as both have it.
    pub matches: u32,
}

/// The counts behind the chrF of a segment or a dev set: of each order of characters, and then of
/// words, which are all 0 unless it is chrF++.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChrfStatistics(pub [NgramCounts; ORDERS]);

impl ChrfStatistics {
    /// How many times as much recall weighs as precision.
    pub const BETA_SQUARED: f64 = 4.0;

    /// chrF, from 0 to 100.
    pub fn score(&self) -> f64 {
        f_score(self.rows().map(|row| row.map(f64::from)))
    }

    /// For each order, the fields of its [`NgramCounts`].
    pub fn rows(&self) -> impl Iterator<Item = [u32; 3]> + use<> {
        self.0.into_iter().map(|order| [order.hypothesis, order.reference, order.matches])
    }

    pub(crate) fn combine(self, other: Self, operation: impl Fn(u32, u32) -> u32) -> Self {
        Self(array::from_fn(|n| {
            let (one, other) = (self.0[n], other.0[n]);
            NgramCounts {
                hypothesis: operation(one.hypothesis, other.hypothesis),
                reference: operation(one.reference, other.reference),
                matches: operation(one.matches, other.matches),
            }
        }))
    }
}

/// The F-score of the mean precision and the mean recall of the orders that both sides have.
fn f_score(rows: impl Iterator<Item = [f64; 3]>) -> f64 {
    let (mut precision, mut recall, mut orders) = (0.0, 0.0, 0.0);
    for [hypothesis, reference, matches] in rows {
        if hypothesis > 0.0 && reference > 0.0 {
            precision += matches / hypothesis;
            recall += matches / reference;
            orders += 1.0;
        }
    }
    if precision == 0.0 {
        return 0.0;
    }
    let (precision, recall) = (precision / orders, recall / orders);
    let beta_squared = ChrfStatistics::BETA_SQUARED;
    100.0 * ((1.0 + beta_squared) * precision * recall / (beta_squared * precision + recall))
}

impl Metric for Chrf {
    fn label(&self) -> &'static str {
        if self.with_words { "chrF2++" } else { "chrF2" }
    }

    fn reading(&self) -> Reading {
        let tokenization =
            if self.with_words { Tokenization::None } else { Tokenization::Characters };
        Reading { tokenization, lowercase: self.lowercase }
    }

    fn signature(&self, reference_count: usize) -> String {
        let word_orders = if self.with_words { WORDS.orders } else { 0 };
        let settings = format!("eff:yes|nc:{}|nw:{word_orders}|space:no", CHARACTERS.orders);
        self.reading().signature(reference_count, &settings)
    }

    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let statistics = self.references(references.iter().copied()).statistics(hypothesis);
        let orders = if self.with_words { ORDERS } else { CHARACTERS.orders };
        statistics.rows().take(orders).flatten().map(f64::from).collect()
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        f_score(statistics.as_chunks().0.iter().copied())
    }
}
