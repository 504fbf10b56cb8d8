//! BLEU (Papineni et al. 2002) as sacreBLEU computes it by default: n-grams up to order 4, the
//! closest reference length, and `exp` smoothing of the orders that have no match.
//!
//! Tuning scores many candidates against the same references, so these are prepared once, as a
//! trie of their n-grams. A candidate then costs at most four hash lookups a word.

use std::array;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use rustc_hash::FxHashMap;

use super::trie::{NgramId, advance};
use crate::{Metric, Preprocessing, Tokenization};

const MAX_NGRAM_ORDER: usize = 4;

/// The settings of BLEU. The default is sacreBLEU's: `13a`, and case matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bleu {
    /// The tokenizer that splits segments into words.
    pub tokenization: Tokenization,
    /// Whether case is ignored.
    pub lowercase: bool,
}

impl Bleu {
    /// Prepares the references of one segment. An empty one counts, as a reference of length 0.
    pub fn references<'a>(&self, references: impl IntoIterator<Item = &'a str>) -> BleuReferences {
        let mut prepared = BleuReferences { bleu: *self, ..Default::default() };
        for reference in references {
            prepared.add(reference);
        }
        prepared
    }

    /// The settings in sacreBLEU's notation, to be reported beside a score.
    pub fn signature(&self, reference_count: usize) -> String {
        let settings = format!("eff:no|tok:{}|smooth:exp", self.tokenization);
        self.preprocessing().signature(reference_count, &settings)
    }
}

impl Metric for Bleu {
    fn label(&self) -> &'static str {
        "BLEU"
    }

    fn preprocessing(&self) -> Preprocessing {
        Preprocessing { tokenization: self.tokenization, lowercase: self.lowercase }
    }

    fn signature(&self, reference_count: usize) -> String {
        Bleu::signature(self, reference_count)
    }

    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let counts = self.references(references.iter().copied()).statistics(hypothesis);
        let lengths = [counts.hypothesis_length, counts.reference_length];
        counts.matches.iter().chain(&counts.totals).chain(&lengths).map(|&n| n as f64).collect()
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        BleuStatistics::from_row(statistics).score()
    }

    fn sentence_score(&self, statistics: &[f64]) -> f64 {
        BleuStatistics::from_row(statistics).sentence_score()
    }

    fn sentence_signature(&self, reference_count: usize) -> String {
        self.signature(reference_count).replace("eff:no", "eff:yes")
    }
}

/// The ids of the reference n-grams that end at one word, shortest first.
type Ngrams = [Option<NgramId>; MAX_NGRAM_ORDER];

/// The references of one segment, ready to score any number of hypotheses.
#[derive(Clone, Debug, Default)]
pub struct BleuReferences {
    bleu: Bleu,
    unigrams: FxHashMap<Box<str>, NgramId>,
    /// The edges of the trie: the ids of an n-gram and of the next word's unigram map to the id of
    /// the n-gram that is one longer.
    extensions: FxHashMap<(NgramId, NgramId), NgramId>,
    /// For each n-gram, its highest count in any one reference. Matches are clipped to this.
    max_counts: Vec<u32>,
    /// The length of each reference, in words.
    lengths: Vec<u64>,
}

impl BleuReferences {
    fn add(&mut self, reference: &str) {
        let mut counts = vec![0; self.max_counts.len()];
        let (mut ngrams, mut length) = (Ngrams::default(), 0);
        self.bleu.preprocessing().for_each_word(reference, |word| {
            let mut new_id = || {
                counts.push(0);
                (counts.len() - 1) as NgramId
            };
            let word = *self.unigrams.entry(word.into()).or_insert_with(&mut new_id);
            ngrams = advance(ngrams, Some(word), |prefix, word| {
                Some(*self.extensions.entry((prefix, word)).or_insert_with(&mut new_id))
            });
            for ngram in ngrams.into_iter().flatten() {
                counts[ngram as usize] += 1;
            }
            length += 1;
        });
        for (count, &max_count) in counts.iter_mut().zip(&self.max_counts) {
            *count = max_count.max(*count);
        }
        self.max_counts = counts;
        self.lengths.push(length);
    }

    /// The statistics of `hypothesis` against these references.
    pub fn statistics(&self, hypothesis: &str) -> BleuStatistics {
        let mut unmatched = self.max_counts.clone();
        let (mut ngrams, mut length, mut matches) = (Ngrams::default(), 0u64, [0; MAX_NGRAM_ORDER]);
        self.bleu.preprocessing().for_each_word(hypothesis, |word| {
            ngrams = advance(ngrams, self.unigrams.get(word).copied(), |prefix, word| {
                self.extensions.get(&(prefix, word)).copied()
            });
            for (matched, ngram) in matches.iter_mut().zip(ngrams) {
                let Some(ngram) = ngram else { break };
                let remaining = &mut unmatched[ngram as usize];
                *matched += u64::from(*remaining > 0);
                *remaining = remaining.saturating_sub(1);
            }
            length += 1;
        });
        let closest = self.lengths.iter().min_by_key(|&&other| (other.abs_diff(length), other));
        BleuStatistics {
            matches,
            totals: array::from_fn(|n| length.saturating_sub(n as u64)),
            hypothesis_length: length,
            reference_length: closest.copied().unwrap_or(0),
        }
    }
}

/// The sufficient statistics of BLEU, for one segment or summed over a corpus.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BleuStatistics {
    /// For each order, the clipped count of hypothesis n-grams that occur in a reference.
    pub matches: [u64; MAX_NGRAM_ORDER],
    /// For each order, the number of n-grams in the hypothesis.
    pub totals: [u64; MAX_NGRAM_ORDER],
    /// The length of the hypothesis, in words.
    pub hypothesis_length: u64,
    /// The length of the reference that is closest in length. A tie goes to the shorter one.
    pub reference_length: u64,
}

impl BleuStatistics {
    /// Unpacks a row that [`Metric::statistics`] returned for BLEU, or a sum of such rows.
    pub fn from_row(row: &[f64]) -> Self {
        Self {
            matches: array::from_fn(|n| row[n] as u64),
            totals: array::from_fn(|n| row[MAX_NGRAM_ORDER + n] as u64),
            hypothesis_length: row[2 * MAX_NGRAM_ORDER] as u64,
            reference_length: row[2 * MAX_NGRAM_ORDER + 1] as u64,
        }
    }

    /// BLEU, from 0 to 100. It is 0 if nothing matches or there is no 4-gram.
    pub fn score(&self) -> f64 {
        let product: f64 = self.precisions().iter().product();
        self.brevity_penalty() * product.powf(1.0 / MAX_NGRAM_ORDER as f64)
    }

    /// Sentence-level BLEU, from 0 to 100, as in sacreBLEU's `sentence_bleu`. It uses the effective
    /// order: orders that the hypothesis is too short to have are left out of the geometric mean.
    pub fn sentence_score(&self) -> f64 {
        let effective_order = self.totals.iter().take_while(|&&total| total > 0).count().max(1);
        let product: f64 = self.precisions()[..effective_order].iter().product();
        self.brevity_penalty() * product.powf(1.0 / effective_order as f64)
    }

    /// The precision of each order, from 0 to 100. The k-th order without a match counts as
    /// having 2⁻ᵏ matches, unless no order has any.
    pub fn precisions(&self) -> [f64; MAX_NGRAM_ORDER] {
        let mut smoothed_matches = if self.matches == [0; MAX_NGRAM_ORDER] { 0.0 } else { 1.0 };
        array::from_fn(|n| match (self.matches[n], self.totals[n]) {
            (_, 0) => 0.0,
            (0, total) => {
                smoothed_matches /= 2.0;
                100.0 * smoothed_matches / total as f64
            }
            (matches, total) => 100.0 * matches as f64 / total as f64,
        })
    }

    /// The factor, from 0 to 1, by which a hypothesis shorter than its reference is penalized.
    pub fn brevity_penalty(&self) -> f64 {
        if self.hypothesis_length >= self.reference_length {
            return 1.0;
        }
        (1.0 - self.reference_length as f64 / self.hypothesis_length as f64).exp()
    }

    fn combine(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            matches: array::from_fn(|n| operation(self.matches[n], other.matches[n])),
            totals: array::from_fn(|n| operation(self.totals[n], other.totals[n])),
            hypothesis_length: operation(self.hypothesis_length, other.hypothesis_length),
            reference_length: operation(self.reference_length, other.reference_length),
        }
    }
}

impl Add for BleuStatistics {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, u64::add)
    }
}

impl AddAssign for BleuStatistics {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Removes a segment's statistics from a sum that includes them.
impl Sub for BleuStatistics {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, u64::sub)
    }
}

impl Sum for BleuStatistics {
    fn sum<I: Iterator<Item = Self>>(statistics: I) -> Self {
        statistics.fold(Self::default(), Self::add)
    }
}
