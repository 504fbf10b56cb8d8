//! chrF (Popović 2015) as sacreBLEU computes it by default: character n-grams up to order 6, white
//! space removed, β = 2, and for each segment the reference that scores best. chrF++ (Popović 2017)
//! adds word n-grams up to order 2.
//!
//! A *symbol* is a character or a word, as a non-zero integer. A *window* is the highest-order
//! n-gram that starts at one position, packed into one integer with its first symbol in the highest
//! bits. At order 3, `b a b` has the windows `bab`, `ab0` and `b00`, where 0 pads the end. Every
//! n-gram is a prefix of a window, so sorting the windows once sorts the n-grams of every order.
//! The matches of an order are then counted by one merge, without hashing.

use std::array;

use rustc_hash::FxHashMap;

use crate::{Metric, Preprocessing, Tokenization};

/// A character's symbol is its code point plus 1, which fits in 21 bits.
const CHARACTERS: Packing = Packing { orders: 6, symbol_bits: 21 };
const WORDS: Packing = Packing { orders: 2, symbol_bits: 32 };
const TOTAL_ORDERS: usize = CHARACTERS.orders + WORDS.orders;
/// The symbol of every hypothesis word that occurs in no reference.
const UNKNOWN_WORD: u32 = u32::MAX;

/// The settings of chrF. The default is sacreBLEU's: case-sensitive, and no word n-grams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Chrf {
    /// Whether case is ignored.
    pub lowercase: bool,
    /// Whether this is chrF++.
    pub with_word_ngrams: bool,
}

/// The layout of a window, for one kind of symbol.
struct Packing {
    /// The highest n-gram order, which is the number of symbols in a window.
    orders: usize,
    symbol_bits: usize,
}

impl Packing {
    /// Returns the sorted windows of `symbols`. No symbol may be 0, which pads the last windows.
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

    /// The counts of the n-grams of one `order`, from the sorted windows of two segments.
    fn count(&self, hypothesis: &[u128], reference: &[u128], order: usize) -> NgramCounts {
        // sacreBLEU ignores the hypothesis's n-grams of an order that the reference is too short to
        // have.
        if reference.len() < order {
            return NgramCounts::default();
        }
        let unused_bits = self.symbol_bits * (self.orders - order);
        let (ngram_mask, last_symbol_mask) =
            (u128::MAX << unused_bits, ((1 << self.symbol_bits) - 1) << unused_bits);
        let (mut i, mut j, mut matches) = (0, 0, 0);
        while i < hypothesis.len() && j < reference.len() {
            let (hypothesis_ngram, reference_ngram) =
                (hypothesis[i] & ngram_mask, reference[j] & ngram_mask);
            // An n-gram that ends in padding runs past the segment's end, and is no match.
            matches += u32::from(
                (hypothesis_ngram == reference_ngram) & (hypothesis_ngram & last_symbol_mask != 0),
            );
            i += usize::from(hypothesis_ngram <= reference_ngram);
            j += usize::from(hypothesis_ngram >= reference_ngram);
        }
        let ngram_count = |windows: &[u128]| windows.len().saturating_sub(order - 1) as u32;
        NgramCounts {
            hypothesis: ngram_count(hypothesis),
            reference: ngram_count(reference),
            matches,
        }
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
        let whitespace_split =
            Preprocessing { tokenization: Tokenization::None, ..self.preprocessing() };
        whitespace_split.for_each_word(segment, |word| {
            characters.extend(word.chars().map(|c| u128::from(c) + 1));
            if self.with_word_ngrams {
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

/// Splits one ASCII punctuation mark off `word`, as sacreBLEU does: the last character if it is
/// one, and otherwise the first. `(hi)` gives `(hi` and `)`.
fn split_punctuation(word: &str) -> impl Iterator<Item = &str> {
    let is_punctuation = |c: char| c.is_ascii_punctuation();
    let cut = if word.ends_with(is_punctuation) {
        word.len() - 1
    } else {
        usize::from(word.starts_with(is_punctuation))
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
    /// The statistics of `hypothesis` against the reference that scores best. A tie goes to the
    /// first.
    pub fn statistics(&self, hypothesis: &str) -> ChrfStatistics {
        let symbol = |word: &str| self.word_symbols.get(word).copied().unwrap_or(UNKNOWN_WORD);
        let hypothesis_windows = self.chrf.windows(hypothesis, symbol);
        let against = |reference_windows: &Windows| {
            ChrfStatistics(array::from_fn(|n| match n.checked_sub(CHARACTERS.orders) {
                None => CHARACTERS.count(
                    &hypothesis_windows.characters,
                    &reference_windows.characters,
                    n + 1,
                ),
                Some(n) => WORDS.count(&hypothesis_windows.words, &reference_windows.words, n + 1),
            }))
        };
        let all = self.references.iter().map(against);
        let best = all.reduce(|best, next| if next.score() > best.score() { next } else { best });
        best.unwrap_or_default()
    }
}

/// The n-gram counts of one order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NgramCounts {
    /// The number of n-grams in the hypothesis.
    pub hypothesis: u32,
    /// The number of n-grams in the reference.
    pub reference: u32,
    /// The number of matching n-grams, each clipped to its count in the reference.
    pub matches: u32,
}

/// The sufficient statistics of chrF, for one segment or summed over a corpus. The character orders
/// come first. The word orders follow, and are all 0 unless the metric is chrF++.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChrfStatistics(pub [NgramCounts; TOTAL_ORDERS]);

impl ChrfStatistics {
    /// β², the weight of recall relative to precision in the F-score.
    pub const BETA_SQUARED: f64 = 4.0;

    /// chrF, from 0 to 100.
    pub fn score(&self) -> f64 {
        f_score(self.rows().map(|row| row.map(f64::from)))
    }

    /// For each order, the counts `[hypothesis, reference, matches]`.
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

/// The F-score of the mean precision and the mean recall. The means are taken over the effective
/// orders: those of which both the hypothesis and the reference have an n-gram.
fn f_score(rows: impl Iterator<Item = [f64; 3]>) -> f64 {
    let (mut precision, mut recall, mut effective_order) = (0.0, 0.0, 0.0);
    for [hypothesis, reference, matches] in rows {
        if hypothesis > 0.0 && reference > 0.0 {
            precision += matches / hypothesis;
            recall += matches / reference;
            effective_order += 1.0;
        }
    }
    if precision == 0.0 {
        return 0.0;
    }
    let (precision, recall) = (precision / effective_order, recall / effective_order);
    let beta_squared = ChrfStatistics::BETA_SQUARED;
    100.0 * ((1.0 + beta_squared) * precision * recall / (beta_squared * precision + recall))
}

impl Metric for Chrf {
    fn label(&self) -> &'static str {
        if self.with_word_ngrams { "chrF2++" } else { "chrF2" }
    }

    fn preprocessing(&self) -> Preprocessing {
        // Plain chrF ignores white space, which `Characters` expresses. `Chrf::windows` takes only
        // the case from here.
        let tokenization =
            if self.with_word_ngrams { Tokenization::None } else { Tokenization::Characters };
        Preprocessing { tokenization, lowercase: self.lowercase }
    }

    fn signature(&self, reference_count: usize) -> String {
        let word_orders = if self.with_word_ngrams { WORDS.orders } else { 0 };
        let settings = format!("eff:yes|nc:{}|nw:{word_orders}|space:no", CHARACTERS.orders);
        self.preprocessing().signature(reference_count, &settings)
    }

    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let statistics = self.references(references.iter().copied()).statistics(hypothesis);
        let orders = if self.with_word_ngrams { TOTAL_ORDERS } else { CHARACTERS.orders };
        statistics.rows().take(orders).flatten().map(f64::from).collect()
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        f_score(statistics.as_chunks().0.iter().copied())
    }
}
