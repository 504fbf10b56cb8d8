//! chrF (Popović 2015) as sacreBLEU computes it by default: six orders of characters, no white
//! space, recall weighted by β = 2, and for each segment the reference that scores best.
//!
//! The six characters from each position are packed into one integer. Sorting these once sorts the
//! n-grams of every order, so the matches of an order are one merge and need no hashing.

use crate::{Metric, Reading, Tokenization};

const ORDER: usize = 6;
const BETA_SQUARED: f64 = 4.0;
const CHARACTER_BITS: usize = 21;

/// The settings of chrF. The default is sacreBLEU's: case matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Chrf {
    /// Whether case is ignored.
    pub lowercase: bool,
}

impl Chrf {
    /// The packed characters from each position, sorted. Zeros stand for what is past the end.
    fn windows(&self, segment: &str) -> Vec<u128> {
        let mut windows = Vec::with_capacity(segment.len());
        let between_spaces = Reading { tokenization: Tokenization::None, ..self.reading() };
        between_spaces.for_each_word(segment, |word| {
            windows.extend(word.chars().map(|c| u128::from(c) + 1));
        });
        let mut following = 0;
        for window in windows.iter_mut().rev() {
            *window = *window << (CHARACTER_BITS * (ORDER - 1)) | following >> CHARACTER_BITS;
            following = *window;
        }
        windows.sort_unstable();
        windows
    }
}

/// The n-grams that two segments share, each as often as both have it.
fn matches(ours: &[u128], theirs: &[u128], order: usize) -> usize {
    let beyond = CHARACTER_BITS * (ORDER - order);
    let (ngram, last) = (u128::MAX << beyond, ((1 << CHARACTER_BITS) - 1) << beyond);
    let (mut i, mut j, mut count) = (0, 0, 0);
    while i < ours.len() && j < theirs.len() {
        let (one, other) = (ours[i] & ngram, theirs[j] & ngram);
        count += usize::from((one == other) & (one & last != 0));
        i += usize::from(one <= other);
        j += usize::from(one >= other);
    }
    count
}

impl Metric for Chrf {
    fn label(&self) -> &'static str {
        "chrF2"
    }

    fn reading(&self) -> Reading {
        Reading { tokenization: Tokenization::Characters, lowercase: self.lowercase }
    }

    fn signature(&self, reference_count: usize) -> String {
        self.reading().signature(reference_count, "eff:yes|nc:6|nw:0|space:no")
    }

    /// For each order: the n-grams of the hypothesis, of the reference, and of both.
    fn statistics(&self, hypothesis: &str, references: &[&str]) -> Vec<f64> {
        let ours = self.windows(hypothesis);
        let against = |reference: &&str| -> Vec<f64> {
            let theirs = self.windows(reference);
            let counts = (0..ORDER).flat_map(|n| match theirs.len().saturating_sub(n) {
                // sacreBLEU charges nothing for an order that the reference is too short to have.
                0 => [0; 3],
                wanted => [ours.len().saturating_sub(n), wanted, matches(&ours, &theirs, n + 1)],
            });
            counts.map(|count| count as f64).collect()
        };
        let best = references
            .iter()
            .map(against)
            .reduce(|best, next| if self.score(&next) > self.score(&best) { next } else { best });
        best.unwrap_or_else(|| against(&""))
    }

    fn score(&self, statistics: &[f64]) -> f64 {
        let (mut precision, mut recall, mut orders) = (0.0, 0.0, 0.0);
        for &[offered, wanted, matched] in statistics.as_chunks().0 {
            if offered > 0.0 && wanted > 0.0 {
                precision += matched / offered;
                recall += matched / wanted;
                orders += 1.0;
            }
        }
        if precision == 0.0 {
            return 0.0;
        }
        let (precision, recall) = (precision / orders, recall / orders);
        100.0 * ((1.0 + BETA_SQUARED) * precision * recall / (BETA_SQUARED * precision + recall))
    }
}
