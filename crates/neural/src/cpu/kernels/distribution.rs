//! The probabilities of the next subword, kept as logits and their normalizer.

use pulp::{Arch, Simd, WithSimd};

use super::vectors::{exp, max, sum};

/// The logits that are taken at a time.
const CHUNK: usize = 64;

/// What may follow a node.
pub struct Distribution<'a> {
    logits: &'a mut [f32],
    most: f32,
    /// The log of the sum of the logits' exponentials, with `most` taken from each.
    normalizer: f32,
}

impl<'a> Distribution<'a> {
    pub(crate) fn new(logits: &'a mut [f32]) -> Self {
        let (most, normalizer) = Arch::new().dispatch(Normalizer(logits));
        Self { logits, most, normalizer }
    }

    /// The log probability of `id`.
    pub fn of(&self, id: u32) -> f32 {
        self.logits[id as usize] - self.most - self.normalizer
    }

    /// The log probability of the likeliest.
    pub fn best(&self) -> f32 {
        -self.normalizer
    }

    /// The `count` likeliest ids but the `barred` ones, from the best down, with their log
    /// probabilities. Where there are too few, the rest have −∞.
    pub fn likeliest(self, count: usize, barred: &[u32]) -> Vec<(u32, f32)> {
        barred.iter().for_each(|&id| self.logits[id as usize] = f32::NEG_INFINITY);
        let mut best = Arch::new().dispatch(Largest { logits: self.logits, count });
        best.iter_mut().for_each(|(_, logit)| *logit = *logit - self.most - self.normalizer);
        best
    }
}

struct Normalizer<'a>(&'a [f32]);

impl WithSimd for Normalizer<'_> {
    type Output = (f32, f32);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> (f32, f32) {
        let (most, mut sums) = (max(simd, self.0), [0.0; CHUNK]);
        for chunk in self.0.chunks(CHUNK) {
            sums.iter_mut().zip(chunk).for_each(|(sum, logit)| *sum += exp(logit - most));
        }
        (most, sum(simd, &sums).ln())
    }
}

struct Largest<'a> {
    logits: &'a [f32],
    count: usize,
}

impl WithSimd for Largest<'_> {
    type Output = Vec<(u32, f32)>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let (mut best, mut least) = (vec![(0, f32::NEG_INFINITY); self.count], f32::NEG_INFINITY);
        for (chunk, first) in self.logits.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
            if max(simd, chunk) <= least {
                continue;
            }
            for (&logit, id) in chunk.iter().zip(first..) {
                if logit > least {
                    best.pop();
                    best.insert(best.partition_point(|other| other.1 >= logit), (id, logit));
                    least = best[best.len() - 1].1;
                }
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likeliest_are_those_of_a_sort_with_the_probabilities_of_a_softmax() {
        for (size, count) in [(3, 5), (64, 1), (1000, 9), (1000, 201)] {
            let logits: Vec<f32> = (0..size).map(|at| (at * at % 257) as f32 / 9.0).collect();
            let normalizer = logits.iter().map(|&logit| f64::from(logit).exp()).sum::<f64>().ln();
            let mut sorted: Vec<u32> = (0..size).filter(|&id| id != 2).collect();
            sorted.sort_by(|&a, &b| logits[b as usize].total_cmp(&logits[a as usize]));
            let found = Distribution::new(&mut logits.clone()).likeliest(count, &[2]);
            assert_eq!(found.len(), count);
            for (rank, (id, log_probability)) in found.into_iter().enumerate() {
                let Some(&expected) = sorted.get(rank) else {
                    assert_eq!(log_probability, f32::NEG_INFINITY);
                    continue;
                };
                assert_eq!(id, expected);
                let error = f64::from(logits[id as usize] - log_probability) - normalizer;
                assert!(error.abs() < 1e-5, "{error}");
            }
        }
    }
}
