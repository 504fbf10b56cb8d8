//! Interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998), as KenLM's `lmplz` does it.
//!
//! Unigrams are interpolated with the uniform distribution over all words but `<s>`, and that share
//! is all that the unknown word gets. Probabilities are linear until the last pass.

use std::f32::consts::LOG10_E;

use rayon::prelude::*;

use crate::LmWord;
use crate::count::Counted;
use crate::ngram::{IMPOSSIBLE, Ngram};

/// What is taken from a count of 0, 1, 2, and 3 or more.
struct Discounts([f64; 4]);

impl Discounts {
    const FALLBACK: Self = Self([0.0, 0.5, 1.0, 1.5]);

    /// Chen and Goodman's equation 26, if it leaves every context some mass to back off with.
    fn estimate(counts: &[u32]) -> Option<Self> {
        let mut having = [0u64; 6];
        counts.iter().for_each(|&count| having[count.min(5) as usize] += 1);
        if having[1..=3].contains(&0) {
            return None;
        }
        let n = having.map(|n| n as f64);
        let y = n[1] / (n[1] + 2.0 * n[2]);
        let [one, two, more] = [1, 2, 3].map(|k| k as f64 - (k + 1) as f64 * y * n[k + 1] / n[k]);
        // The margin keeps out a zero that rounding has made positive.
        (two.min(more) > 1e-9).then_some(Self([0.0, one, two, more]))
    }

    fn of(&self, count: u32) -> f64 {
        self.0[count.min(3) as usize]
    }
}

/// The n-grams with their log10 weights, and the orders that needed the fallback discounts.
pub(crate) fn smooth(counted: Vec<Counted>) -> (Vec<Vec<Ngram>>, Vec<usize>) {
    let uniform = 1.0 / (counted[0].ngrams.len() - 1) as f32;
    let mut root = [Ngram { probability: uniform, ..Ngram::default() }];
    let (mut orders, mut fallback_orders) = (Vec::<Vec<Ngram>>::new(), Vec::new());
    let mut counted = counted.into_iter().peekable();
    while let Some(Counted { mut ngrams, mut counts }) = counted.next() {
        if let Some(above) = counted.peek() {
            adjust(&mut counts, &above.ngrams);
        }
        let discounts = Discounts::estimate(&counts).unwrap_or_else(|| {
            fallback_orders.push(orders.len() + 1);
            Discounts::FALLBACK
        });
        let below = orders.last_mut().map_or(&mut root[..], |below| below);
        interpolate(&mut ngrams, &counts, &discounts, below);
        orders.push(ngrams);
    }
    for ngrams in &mut orders {
        ngrams.par_iter_mut().for_each(|ngram| {
            ngram.probability = log10(ngram.probability).min(0.0);
            ngram.backoff = log10(ngram.backoff);
        });
    }
    orders[0][LmWord::BEGIN.index()].probability = IMPOSSIBLE;
    (orders, fallback_orders)
}

/// Replaces each count with the number of different words that precede the n-gram. One that starts
/// with `<s>` has none, and keeps its count.
fn adjust(counts: &mut [u32], above: &[Ngram]) {
    let mut preceding = vec![0; counts.len()];
    above.iter().for_each(|ngram| preceding[ngram.suffix as usize] += 1);
    for (count, preceding) in counts.iter_mut().zip(preceding) {
        *count = if preceding > 0 { preceding } else { *count };
    }
}

/// Sets the probabilities of `ngrams`, which are sorted by context, and the backoffs of `below`.
fn interpolate(ngrams: &mut [Ngram], mut counts: &[u32], by: &Discounts, below: &mut [Ngram]) {
    ngrams.par_iter_mut().for_each(|ngram| {
        (ngram.probability, ngram.backoff) = (below[ngram.suffix as usize].probability, 1.0);
    });
    for group in ngrams.chunk_by_mut(|a, b| a.context == b.context) {
        let own;
        (own, counts) = counts.split_at(group.len());
        let (total, freed) = own.iter().fold((0.0, 0.0), |(total, freed), &count| {
            (total + f64::from(count), freed + by.of(count))
        });
        let share = 1.0 / total;
        below[group[0].context as usize].backoff = (freed * share) as f32;
        for (ngram, &count) in group.iter_mut().zip(own) {
            let mass = f64::from(count) - by.of(count) + freed * f64::from(ngram.probability);
            ngram.probability = (mass * share) as f32;
        }
    }
}

/// By way of `ln`, which is faster than `log10`.
fn log10(value: f32) -> f32 {
    (value.ln() * LOG10_E).max(IMPOSSIBLE)
}
