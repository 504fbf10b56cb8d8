//! BLEU (Papineni et al. 2002) as sacreBLEU computes it by default: four orders, the closest
//! reference length, and exponential smoothing of the orders that have no match.
//!
//! Tuning scores many candidates against the same references, so these are prepared once, as a
//! trie of their n-grams. A candidate then costs at most four hash lookups a word.

use std::array;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use rustc_hash::FxHashMap;

use crate::trie::{NgramId, advance};
use crate::{Metric, Reading, Tokenization};

const ORDER: usize = 4;

/// The settings of BLEU. The default is sacreBLEU's: `13a`, and case matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bleu {
    /// How segments are split into words.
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
        self.reading().signature(reference_count, &settings)
    }
}

impl Metric for Bleu {
    fn label(&self) -> &'static str {
        "BLEU"
    }

    fn reading(&self) -> Reading {
        Reading { tokenization: self.tokenization, lowercase: self.lowercase }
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

/// The known n-grams that end at some word, shortest first.
type Ngrams = [Option<NgramId>; ORDER];

/// The references of one segment, ready to score any number of hypotheses.
#[derive(Clone, Debug, Default)]
pub struct BleuReferences {
    bleu: Bleu,
    unigrams: FxHashMap<Box<str>, NgramId>,
    /// From an n-gram and a unigram to the two together.
    extensions: FxHashMap<(NgramId, NgramId), NgramId>,
    /// For each n-gram, the most times that it occurs in any one reference.
    limits: Vec<u32>,
    lengths: Vec<u64>,
}

impl BleuReferences {
    fn add(&mut self, reference: &str) {
        let mut counts = vec![0; self.limits.len()];
        let (mut ngrams, mut length) = (Ngrams::default(), 0);
        self.bleu.reading().for_each_word(reference, |word| {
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
        for (count, &limit) in counts.iter_mut().zip(&self.limits) {
            *count = limit.max(*count);
        }
        self.limits = counts;
        self.lengths.push(length);
    }

    /// The statistics of `hypothesis` against these references.
    pub fn statistics(&self, hypothesis: &str) -> BleuStatistics {
        let mut unmatched = self.limits.clone();
        let (mut ngrams, mut length, mut matches) = (Ngrams::default(), 0u64, [0; ORDER]);
        self.bleu.reading().for_each_word(hypothesis, |word| {
            ngrams = advance(ngrams, self.unigrams.get(word).copied(), |prefix, word| {
                self.extensions.get(&(prefix, word)).copied()
            });
            for (matched, ngram) in matches.iter_mut().zip(ngrams) {
                let Some(ngram) = ngram else { break };
                let left = &mut unmatched[ngram as usize];
                *matched += u64::from(*left > 0);
                *left = left.saturating_sub(1);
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

/// The counts behind the BLEU of a segment or, summed, of a corpus.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BleuStatistics {
    /// For each order, the hypothesis's n-grams that a reference has, clipped to its count.
    pub matches: [u64; ORDER],
    /// For each order, all the hypothesis's n-grams.
    pub totals: [u64; ORDER],
    /// The words of the hypothesis.
    pub hypothesis_length: u64,
    /// The words of the reference that is closest in length; the shorter one in a tie.
    pub reference_length: u64,
}

impl BleuStatistics {
    /// The counts in what [`Metric::statistics`] gives for BLEU, or in a sum of such rows.
    pub fn from_row(row: &[f64]) -> Self {
        Self {
            matches: array::from_fn(|n| row[n] as u64),
            totals: array::from_fn(|n| row[ORDER + n] as u64),
            hypothesis_length: row[2 * ORDER] as u64,
            reference_length: row[2 * ORDER + 1] as u64,
        }
    }

    /// BLEU, from 0 to 100. It is 0 if nothing matches or there is no 4-gram.
    pub fn score(&self) -> f64 {
        let product: f64 = self.precisions().iter().product();
        self.brevity_penalty() * product.powf(1.0 / ORDER as f64)
    }

    /// Sentence-level BLEU, from 0 to 100, as sacreBLEU's `sentence_bleu`: the orders that the
    /// hypothesis is too short to have are left out of the mean.
    pub fn sentence_score(&self) -> f64 {
        let orders = self.totals.iter().take_while(|&&total| total > 0).count().max(1);
        let product: f64 = self.precisions()[..orders].iter().product();
        self.brevity_penalty() * product.powf(1.0 / orders as f64)
    }

    /// The precision of each order, from 0 to 100. The k-th order without a match counts as
    /// having 2⁻ᵏ matches, unless no order has any.
    pub fn precisions(&self) -> [f64; ORDER] {
        let mut smoothed = if self.matches == [0; ORDER] { 0.0 } else { 1.0 };
        array::from_fn(|n| match (self.matches[n], self.totals[n]) {
            (_, 0) => 0.0,
            (0, total) => {
                smoothed /= 2.0;
                100.0 * smoothed / total as f64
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

/// Takes a segment back out of a sum that includes it.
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
